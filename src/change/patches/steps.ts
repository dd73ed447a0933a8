// The patch files' share of a transaction.

import { readStoredPatch } from "../../activation/history/store.js";
import { readDisk, sameContent, textContent } from "../../activation/plan/disk.js";
import { type PlannedStep, textStep } from "../../activation/plan/plan.js";
import type { StagingContext } from "../../install/sources/source.js";
import { patchFileOf } from "../../manifest/patches/record.js";
import type { Content } from "../../manifest/schemas/generation.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import { hasCode } from "../../platform/errors.js";
import { sha256 } from "../../platform/hash.js";
import type { Packages } from "../../project/packages.js";
import { patchAttributesFile, patchedNames, patchInFile, patchPlace } from "../../project/patch-files.js";
import { layerStates, type ProjectState } from "../../project/state.js";
import { type Change, goesBack, onlyRemoves } from "../candidate.js";
import { overruledBy } from "./conflicts.js";

interface PatchSteps {
  steps: PlannedStep[];
  /** The patch files that the change was worked out from. */
  basis: Record<string, Content | null>;
  /** The texts that the store must gain. */
  unstored: string[];
}

const attributes = "# Some of these patches have CRLF line ends, which git must not convert.\n* -text\n";

/** Makes the patch files say what the final pins do. The file of a package that keeps its patch is left as it is. */
export function patchSteps(
  context: StagingContext,
  { project: whole, intent, repatched }: Change,
  wholeFinal: ProjectState,
  packages: Packages,
): PatchSteps {
  const { scope, warn } = context;
  const [project, final] = [layerStates(whole).team, layerStates(wholeFinal).team];
  const textsOf = ({ pins }: ProjectState) =>
    [...pins].flatMap(([name, pin]) => packages.patchOf(name, pin) ?? []);
  const result: PatchSteps = { steps: [], basis: {}, unstored: [] };
  for (const name of new Set([
    ...patchedNames(scope, project.pins),
    ...patchedNames(scope, final.pins),
    ...repatched,
  ])) {
    const [old, pin] = [project.pins.get(name), final.pins.get(name)];
    if (pin && old?.patch?.hash === pin.patch?.hash && !repatched.has(name)) continue;
    const text = pin?.patch ? packages.patchOf(name, pin) : null;
    if (text === undefined) {
      warn("patch-mismatch", `${patchFileOf(name)} cannot be brought back; restore it from version control.`);
      continue;
    }
    const path = placeOf(scope, patchFileOf(name), onlyRemoves(intent));
    if (path === undefined) continue;
    const before = readDisk(diskPath(scope, path)).content;
    result.basis[path] = before;
    if (pin?.patch ? patchInFile(scope, name, pin) !== undefined : before === null) continue;
    // A patch that is rewritten lives on in the new one. One that is taken back would be lost with its generation.
    const save = before !== null && (text === null || goesBack(intent) || overruledBy(context).has(name));
    result.steps.push({ path, before, after: textContent(text), save, text });
  }
  if (Object.keys(result.basis).length > 0) result.steps.push(...attributeSteps(scope, textsOf(final)));
  const recorded = new Set([...textsOf(project), ...(intent.kind === "write-files" ? [] : textsOf(final))]);
  return {
    ...result,
    unstored: [...recorded].filter((text) => readStoredPatch(scope, sha256(text)) === undefined),
  };
}

/** Nothing may stand in the way of a removal, so that leaves a linked file alone. */
function placeOf(scope: Scope, file: string, maySkip: boolean): string | undefined {
  try {
    return patchPlace(scope, file);
  } catch (error) {
    if (maySkip && hasCode(error, "unsafe-path")) return undefined;
    throw error;
  }
}

/** Git's conversion of a patch can be undone when it is read, unless the patch has CRs of its own. */
function attributeSteps(scope: Scope, patches: readonly string[]): PlannedStep[] {
  const path = placeOf(scope, patchAttributesFile, true);
  if (path === undefined) return [];
  const before = readDisk(diskPath(scope, path)).content;
  const isNeeded = patches.some((text) => text.includes("\r"));
  if (isNeeded) return before ? [] : [textStep(path, null, attributes)];
  return sameContent(before, textContent(attributes)) ? [textStep(path, attributes, null)] : [];
}

/** A package that only loses its patch has its folder saved too, so that the user has their files and not just a diff. */
export function savingDropped({ project, repatched }: Change, steps: readonly PlannedStep[]): PlannedStep[] {
  return steps.map((step) => {
    const { wanted, before } = step;
    if (wanted?.kind !== "package" || wanted.link !== undefined || !repatched.has(wanted.name)) return step;
    const old = project.pins.get(wanted.name);
    const isDropped = old?.patch && !wanted.pin.patch && old.digest === wanted.pin.digest;
    return isDropped && before?.type === "folder" ? { ...step, save: true } : step;
  });
}

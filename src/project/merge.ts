// Reads a project whose two files git has left with conflicts, and gives the state that finishes the merge.

import { join } from "node:path";
import { describePreset } from "../install/presets/summary.js";
import { parseDocument, readText } from "../manifest/documents.js";
import type { Sides } from "../manifest/git-conflicts.js";
import { hasConflictMarkers, isUntouchedMerge, labelsIn, sidesIn } from "../manifest/git-conflicts.js";
import { checkPins, isLive, pinsOf } from "../manifest/lockfile.js";
import type { Side, SideChoices } from "../manifest/merge.js";
import { mergeProject } from "../manifest/merge.js";
import { lockfileName, normaliseName, projectFileName } from "../manifest/names.js";
import { describeRevision } from "../manifest/package-summary.js";
import { presetPinsOf } from "../manifest/presets.js";
import type { ProjectFile } from "../manifest/project-file.js";
import { editProjectFile, parseProjectFile, withPresetPins } from "../manifest/project-file.js";
import type { Pins, PresetPins } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { installedDigest } from "../manifest/transforms.js";
import { openCheckout } from "../platform/checkout.js";
import { conflictVersions } from "../platform/committed.js";
import type { Context } from "../platform/context.js";
import { hasCode, listed, messageOf, rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import { markResolved } from "../platform/git-index.js";
import { quotedCommand } from "../platform/hints.js";
import { mergedSources } from "./merged-sources.js";
import { unmarkedConflicts } from "./unmarked-conflicts.js";

export interface Merge {
  file: ProjectFile;
  pins: Pins;
  /** What the two files hold on disk. Null if there is no such file. */
  fileText: string | null;
  lockText: string | null;
  /** What each side pinned, and so may have committed the files of. */
  sides: Sides<Pins>;
  /** The files that have a conflict, with markers or without. */
  conflicted: string[];
  chosen: ReadonlyMap<string, Side>;
  /** The packages to pin again, since git has merged their source. */
  stale: ReadonlySet<string>;
  /** The packages that only one side asks for, if nothing shows whether it added them or the other removed them. */
  unsure: string[];
}

/**
 * Undefined if neither file has a conflict. It throws if the sides dispute a package that is not among the choices.
 * "either" is for a reader of a prepared change, which has made the choices already.
 */
export async function readMerge(scope: Scope, choices: SideChoices | "either"): Promise<Merge | undefined> {
  const read = (name: string) => readText(join(scope.root, name), name) ?? null;
  const [fileText, lockText] = [read(projectFileName), read(lockfileName)];
  const marked = [fileText, lockText].find((text) => text !== null && hasConflictMarkers(text));
  const chosen = choices === "either" ? new Map<string, Side>() : sidesByName(choices);
  const unmarked = await unmarkedConflicts(scope);
  const conflicted = Object.entries({ [projectFileName]: fileText, [lockfileName]: lockText }).flatMap(
    ([name, text]) => (unmarked.includes(name) || hasConflictMarkers(text ?? "") ? name : []),
  );
  if (conflicted.length === 0) {
    if (chosen.size === 0) return undefined;
    const message = `Neither ${projectFileName} nor ${lockfileName} has a git conflict, so there is no side to choose.`;
    throw new SkillpmError("usage", message, `Run ${quotedCommand`install`}.`);
  }
  // A newer skillpm raises only the lockfile's version, so that file is read first.
  const { ours, theirs, base } = await readSides(scope, lockfileName, lockText, conflicted, uncheckedPins);
  const locks = { ours: ours.pins, theirs: theirs.pins, base: base?.pins };
  const presets = { ours: ours.presets, theirs: theirs.presets, base: base?.presets };
  const files = await readSides(scope, projectFileName, fileText, conflicted, parseProjectFile);
  const settings = { ours: files.ours.settings, theirs: files.theirs.settings, base: files.base?.settings };
  const merged = mergeProject(settings, locks, (name) => chosen.get(normaliseName(name)), presets);
  const requestOf = (side: Side, name: string) =>
    new Map(Object.entries(settings[side].packages ?? {})).get(name);
  const bySource = await mergedSources(scope, merged.disputedPackages, locks);

  if (choices !== "either") {
    const unknown = [...chosen.keys()]
      .filter((name) => !merged.pins.has(name) && !requestOf("ours", name) && !requestOf("theirs", name))
      .filter((name) => ![...merged.presets.keys()].map(normaliseName).includes(name));
    if (unknown.length > 0) {
      const message = `Neither side of the git conflict has a package named ${unknown.map((name) => `"${name}"`).join(", ")}.`;
      throw new SkillpmError(
        "unknown-package",
        message,
        `${quotedCommand`install`} names those that need a choice.`,
      );
    }
    refuseDisputedSettings(merged.disputedSettings);
    refuseOpenSources([...bySource.values()].flat());
    const labels = labelsIn(marked ?? "");
    const disputed = merged.disputedPackages.filter((name) => !bySource.has(name));
    refuseDisputedPackages([...merged.disputedPresets, ...disputed], choices, (side, name) => {
      const label = `${side}${labels[side] ? ` (${labels[side]})` : ""}`;
      const preset = presets[side].get(name);
      if (preset) return `${label}: ${describeRevision(describePreset(name, preset))}`;
      const pin = locks[side].get(name);
      const request = requestOf(side, name);
      const what = pin?.source.type === "git" ? `commit ${pin.source.commit.slice(0, 7)}` : undefined;
      const facts = [
        [request?.source ?? pin?.source.url, request?.ref].filter(Boolean).join("#"),
        pin?.version,
        what,
        pin && (isLive(pin) ? "a live link" : installedDigest(pin).slice(0, 19)),
      ];
      const isRemoved = !request && (!pin || (pin.request && presets[side].size === 0));
      return `${label}: ${isRemoved ? "removed" : facts.filter(Boolean).join(", ")}`;
    });
  }

  const dropped = Object.fromEntries(Object.keys(settings.ours).map((key) => [key, undefined]));
  const isOneSided = (name: string) => !requestOf("ours", name) || !requestOf("theirs", name);
  const file =
    fileText === null ? files.ours : editProjectFile(files.ours, { ...dropped, ...merged.settings });
  return {
    file: withPresetPins(file, presetPinsOf(Object.fromEntries(merged.presets), lockfileName)),
    pins: checkPins(merged.pins, lockfileName),
    fileText,
    lockText,
    sides: locks,
    conflicted,
    chosen,
    stale: new Set(bySource.keys()),
    unsure: files.base
      ? []
      : Object.keys(merged.settings.packages ?? {}).filter((name) => isOneSided(name) && !chosen.has(name)),
  };
}

/**
 * Where our side has won altogether in a file without markers, nothing in it shows that it is merged. It is staged, or
 * the next command would take the conflict up again.
 */
export async function closeUnmarked(scope: Scope, { warn }: Context): Promise<void> {
  try {
    const open = await unmarkedConflicts(scope);
    const checkout = open.length > 0 ? await openCheckout(scope.root) : undefined;
    if (checkout) await markResolved(checkout, open);
  } catch (error) {
    rethrowUnlessUserError(error);
    warn("lock-merged", `Git could not be told that the conflict is merged: ${messageOf(error)}`);
  }
}

export function warnOfMerge({ warn }: Context, { conflicted: merged, unsure }: Merge): void {
  warn(
    "lock-merged",
    `The git conflict in ${merged.join(" and ")} is merged. \`git add\` ${merged.length > 1 ? "them" : "it"}, and whatever else of skillpm's \`git status\` lists.`,
  );
  if (unsure.length > 0)
    warn(
      "lock-merged",
      `Git no longer knows what both sides started from, so these stay, though one side may have removed them:${listed(unsure)}`,
    );
}

function sidesByName({ ours, theirs }: SideChoices): Map<string, Side> {
  const chosen = new Map<string, Side>(ours.map((name) => [normaliseName(name), "ours"]));
  for (const name of theirs.map(normaliseName)) {
    if (chosen.get(name) === "ours")
      throw new SkillpmError("usage", `Both --ours and --theirs name ${name}.`, "Give it to one of them.");
    chosen.set(name, "theirs");
  }
  return chosen;
}

/** One side of the markers can hold a mixture of two pins, so only the pins that the merge keeps are checked. */
function uncheckedPins(text: string | null): { pins: Pins; presets: PresetPins } {
  const locked = text === null ? undefined : parseDocument("lockfile", text, lockfileName);
  return {
    pins: pinsOf(locked?.packages ?? {}, lockfileName),
    presets: new Map(Object.entries(locked?.presets ?? {})),
  };
}

/**
 * Git's index has each side exactly, and the base whatever the conflict style. But once somebody has begun to resolve
 * the file by hand, only the markers show the sides with that work in them.
 */
async function readSides<T>(
  scope: Scope,
  name: string,
  text: string | null,
  conflicted: readonly string[],
  parse: (text: string | null) => T,
): Promise<Sides<T>> {
  if (text === null || !conflicted.includes(name)) {
    const whole = parse(text);
    return { ours: whole, theirs: whole, base: whole };
  }
  const indexed = await conflictVersions(scope.root, name).catch((error: unknown) => {
    if (!hasCode(error, "git-missing")) throw error;
  });
  const marked = sidesIn(text);
  const isUntouched =
    indexed &&
    (!hasConflictMarkers(text) || isUntouchedMerge(text, { ...indexed, base: indexed.base ?? undefined }));
  const { ours, theirs } = isUntouched ? indexed : marked;
  const base = indexed ? indexed.base : marked.base;
  // The index has the text as it is committed, and the checkout may have other line ends.
  const asCheckedOut = (side: string) => side.replace(/\r?\n/g, text.includes("\r\n") ? "\r\n" : "\n");
  try {
    return {
      ours: parse(asCheckedOut(ours)),
      theirs: parse(theirs),
      base: base === undefined ? undefined : unlessInvalid(() => parse(base)),
    };
  } catch (error) {
    if (!hasCode(error, "invalid-file")) throw error;
    const line = text.slice(0, text.search(/^\ufeff?<{7}/m)).split("\n").length;
    const hint =
      indexed && !isUntouched
        ? `Finish resolving it by hand. Or undo your edits to it with \`git checkout --merge ${name}\`, and run ${quotedCommand`install`}.`
        : `Resolve it by hand, and keep the packages of both sides. Then run ${quotedCommand`install`}.`;
    const where = hasConflictMarkers(text)
      ? `${name}:${line}: has a git conflict marker`
      : `${name} has a git conflict`;
    const message = `${where}, and one of its sides is not valid:${listed([messageOf(error)])}`;
    throw new SkillpmError("invalid-file", message, hint);
  }
}

/** The base may be only a part of a file, or itself a merge with conflicts. */
function unlessInvalid<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (hasCode(error, "invalid-file")) return undefined;
    throw error;
  }
}

function refuseDisputedSettings(keys: readonly string[]): void {
  if (keys.length === 0) return;
  throw new SkillpmError(
    "lock-conflict",
    `The two sides of the git conflict in ${projectFileName} set these differently:${listed(keys)}`,
    `Resolve only those lines by hand. ${quotedCommand`install`} then merges the rest.`,
  );
}

function refuseOpenSources(files: readonly string[]): void {
  if (files.length === 0) return;
  throw new SkillpmError(
    "lock-conflict",
    `Both sides edited a package's source, and git has left conflicts in it:${listed(files)}`,
    `Resolve those by hand. ${quotedCommand`install`} then pins the result, and merges the rest.`,
  );
}

function refuseDisputedPackages(
  names: readonly string[],
  { ours, theirs }: SideChoices,
  describe: (side: Side, name: string) => string,
): void {
  if (names.length === 0) return;
  const lines = names.flatMap((name) => [
    name,
    `  ${describe("ours", name)}`,
    `  ${describe("theirs", name)}`,
  ]);
  const line = (left: readonly string[], right: readonly string[]) =>
    quotedCommand`install ${[...(left.length > 0 ? ["--ours", ...left] : []), ...(right.length > 0 ? ["--theirs", ...right] : [])]}`;
  const mixing = names.length > 1 ? " You can give both flags, each with some of the names." : "";
  throw new SkillpmError(
    "lock-conflict",
    `The two sides of the git conflict pin these differently:${listed(lines)}`,
    `Keep ours with ${line([...ours, ...names], theirs)}, or take theirs with ${line(ours, [...theirs, ...names])}.${mixing} All else is merged either way.`,
  );
}

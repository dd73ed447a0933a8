import { isDeepStrictEqual } from "node:util";
import { committedNumbers, pinsOf, requireGeneration } from "../activation/history/generations.js";
import { type Candidate, changedNames, restorable } from "../change/candidate.js";
import { change } from "../change/change.js";
import { pinsChangedOutside, requestsChangedOutside } from "../change/next-generation.js";
import { displacedSince } from "../change/saved-work.js";
import { enabledPins } from "../manifest/dependencies.js";
import { lockfileName, projectFileName } from "../manifest/names.js";
import { editProjectFile, type ProjectFile, parseProjectFile } from "../manifest/project-file.js";
import type { Generation } from "../manifest/schemas/generation.js";
import type { Scope } from "../manifest/scope.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { Current } from "../project/project.js";
import type { ChangeOptions, ChangeResult } from "../types.js";

export interface RollbackOptions extends ChangeOptions {
  /** Any kept generation. Default: the active one's parent. */
  generation?: number | undefined;
}

export function rollback(options: RollbackOptions = {}): Promise<ChangeResult> {
  return change("rollback", options, async (current, context): Promise<Candidate> => {
    const { scope } = context;
    const to = requireGeneration(scope, chooseGeneration(scope, current, options.generation));
    const pins = pinsOf(to);
    const project = restoredProject(current, to);
    const restores = displacedSince(context, current.active, to);
    const keepsPin = (name: string) => isDeepStrictEqual(pins.get(name), current.pins.get(name));
    const enabled = enabledPins(project, pins);
    const unavailable = new Set(to.absent.filter((name) => enabled.has(name)));
    if (unavailable.size > 0) {
      context.warn(
        "not-installed",
        `Generation ${to.number} pins but had not installed ${[...unavailable].join(", ")}; ${quotedCommand`install`} installs what is missing.`,
      );
    }
    const restored = new Set([...restores.values()].map(({ name }) => name));
    const layout = ({ settings }: ProjectFile) => [settings.agents, settings.copy];
    const differing = [...pins.keys(), ...current.pins.keys(), ...current.activePins.keys()].filter(
      (name) => !keepsPin(name) || !isDeepStrictEqual(pins.get(name), current.activePins.get(name)),
    );
    return {
      project,
      pins: to.packages && pins,
      targets: isDeepStrictEqual(layout(project), layout(current.project))
        ? new Set([...differing, ...changedNames(current, project, pins), ...restored])
        : "all",
      skips: (name) => unavailable.has(name) && keepsPin(name) && !restored.has(name),
      rollback: { to, unavailable, restores },
    };
  });
}

function chooseGeneration(scope: Scope, current: Current, asked: number | undefined): number {
  const { active } = current;
  const kept = committedNumbers(scope, current.pointer);
  const hint = `${quotedCommand`generations`} lists the kept ones, and ${quotedCommand`rollback <number>`} goes to any of them.`;
  if (asked !== undefined) {
    if (kept.includes(asked)) return asked;
    throw new SkillpmError("unknown-generation", `No generation ${asked} is kept.`, hint);
  }
  if (active && (pinsChangedOutside(current) || requestsChangedOutside(current))) {
    throw new SkillpmError(
      "project-changed",
      `${projectFileName} or ${lockfileName} has changed since generation ${active.number}, as a pull does, and a rollback would drop that change.`,
      `Run ${quotedCommand`install`} to take it up, or name a generation: ${quotedCommand`rollback ${active.number}`}.`,
    );
  }
  if (!active || active.parent === null || !kept.includes(active.parent)) {
    throw new SkillpmError("unknown-generation", "There is no earlier generation to go back to.", hint);
  }
  if (!active.baseline) return active.parent;
  throw new SkillpmError(
    "project-changed",
    `The pins of generation ${active.number} came from outside skillpm, as in a pull, and a rollback would drop that change.`,
    `To do so anyway, run ${quotedCommand`rollback ${active.parent}`}.`,
  );
}

/** Byte for byte the old file, unless the user has changed something in it that a rollback must keep. */
function restoredProject({ project, active }: Current, to: Generation): ProjectFile {
  const old = parseProjectFile(to.projectFile);
  const edited = editProjectFile(project, restorable(old));
  const isUntouched = project.text === active?.projectFile || project.text === null;
  return isUntouched && isDeepStrictEqual(edited.settings, old.settings) ? old : edited;
}

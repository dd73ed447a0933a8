import { isDeepStrictEqual } from "node:util";
import type { Generation } from "../activation/history/generations.js";
import { committedNumbers, requireGeneration } from "../activation/history/generations.js";
import type { Proposal } from "../change/candidate.js";
import { change } from "../change/change.js";
import { refuseTeams } from "../change/overrides.js";
import { savedWorkSince } from "../change/saved-work.js";
import { proposeTakeBack } from "../change/take-back.js";
import { lockfileName, projectFileName } from "../manifest/names.js";
import { editProjectFile, type ProjectFile, withPresetPins } from "../manifest/project-file.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { lazy } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { withLinksReread } from "../project/live-links.js";
import type { Project } from "../project/project.js";
import { pinsChangedOutside, requestsChangedOutside, restorable } from "../project/project.js";
import { layerStates, recordedFile, recordedState, stateOf, withPersonal } from "../project/state.js";
import type { ChangeOptions, ChangeResult, PersonalOptions } from "../types.js";

export interface RollbackOptions extends ChangeOptions, PersonalOptions {
  /** Any kept generation. Default: the active one's parent. */
  generation?: number | undefined;
  /** Take back only these packages: to what `generation` had, or else to what they were before their last change. */
  names?: readonly string[] | undefined;
}

export async function rollback(options: RollbackOptions = {}): Promise<ChangeResult> {
  const { names = [], generation, personal } = options;
  if (personal && names.length === 0)
    throw new SkillpmError(
      "usage",
      "A whole rollback is of both layers.",
      "Name packages, or leave --personal out.",
    );
  return change("rollback", options, async (layer, context, project): Promise<Proposal> => {
    const { scope } = context;
    if (names.length > 0) {
      if (layer.file.isPersonal) refuseTeams("rollback", names, project);
      return proposeTakeBack(
        layer,
        names,
        generation === undefined ? undefined : chooseGeneration(scope, project, generation),
      );
    }
    const to = requireGeneration(scope, chooseGeneration(scope, project, generation), project.pins);
    const hasLinks = lazy(
      () => project.hasLinks() || [...to.placed.values()].some(({ type }) => type === "link"),
    );
    const { team, own } = layerStates(recordedState(scope, to));
    const restored = stateOf(scope, restoredFile(project, to), team.hasLockfile ? team.pins : null, hasLinks);
    const recorded = to.personal ? withPersonal(restored, own, await project.commits()) : restored;
    // A link that comes back shows agents its folder as it is now, so that is what must be admitted.
    const isBack = (name: string, { source }: Pin) => {
      const now = project.enabled.get(name);
      return !now?.request?.link || !isDeepStrictEqual(now.source, source);
    };
    const candidate = await withLinksReread(recorded, context, isBack);
    const restores = savedWorkSince(context, project.active, to);
    const unavailable = new Set(to.absent.filter((name) => candidate.enabled.has(name)));
    if (unavailable.size > 0) {
      context.warn(
        "not-installed",
        `Generation ${to.number} pins but had not installed ${[...unavailable].join(", ")}; ${quotedCommand`install`} installs what is missing.`,
      );
    }
    return { candidate, intent: { kind: "rollback", to, unavailable, restores } };
  });
}

function chooseGeneration(scope: Scope, project: Project, asked: number | undefined): number {
  const { active } = project;
  const kept = committedNumbers(scope, project.pointer);
  const hint = `${quotedCommand`generations`} lists the kept ones, and ${quotedCommand`rollback <number>`} goes to any of them.`;
  if (asked !== undefined) {
    if (kept.includes(asked)) return asked;
    throw new SkillpmError("unknown-generation", `No generation ${asked} is kept.`, hint);
  }
  if (active && (pinsChangedOutside(project) || requestsChangedOutside(project))) {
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

/**
 * Returns the generation's project file byte for byte if it can. If the user has edited the file, or it has settings
 * that a rollback must keep, only the settings that a rollback restores are edited into the current one.
 */
function restoredFile({ file, active }: Project, to: Generation): ProjectFile {
  const old = recordedFile(to);
  const edited = withPresetPins(editProjectFile(file, restorable(old)), old.presets);
  const isUntouched = file.text === active?.projectFile || file.text === null;
  return isUntouched && isDeepStrictEqual(edited.settings, old.settings) ? old : edited;
}

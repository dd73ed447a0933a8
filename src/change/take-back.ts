// A rollback of some packages. Unlike a whole one it gives a state that no generation had, and so makes a new generation.

import type { Generation } from "../activation/history/generations.js";
import { committedNumbers, requireGeneration } from "../activation/history/generations.js";
import { disagreements } from "../install/resolve/agreement.js";
import { neededBy } from "../manifest/dependencies.js";
import { withoutEmpty } from "../manifest/json.js";
import { isLive, sameLockedPin } from "../manifest/lockfile.js";
import { normaliseName } from "../manifest/names.js";
import { editProjectFile } from "../manifest/project-file.js";
import { assertDefined } from "../platform/collections.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { didYouMean } from "../platform/spelling.js";
import type { Project } from "../project/project.js";
import type { ProjectState } from "../project/state.js";
import { layerStates, recordedState, requireProject, stateWith } from "../project/state.js";
import { approvalsOf, withApprovals } from "../provenance/approvals.js";
import type { Proposal } from "./candidate.js";

/** A generation, and its state of the layer that the command works on. */
interface Past {
  generation: Generation;
  state: ProjectState;
}

/**
 * Gives each named package its entry, pin and approval of generation `to`, or else those that it had before its last
 * change. Other packages keep their pins, though dependencies come and go with those that need them.
 */
export function proposeTakeBack(
  project: Project,
  typed: readonly string[],
  to: number | undefined,
): Proposal {
  const history = to === undefined ? historyOf(project) : [pastOf(project, to)];
  const names = new Set(typed.map(normaliseName));
  const states = [project, ...history.map(({ state }) => state)];
  const unknown = [...names].find((name) => !states.some(({ pins }) => pins.has(name)));
  if (unknown !== undefined)
    throw new SkillpmError(
      "usage",
      `"${unknown}" is neither a package's name nor a generation, which is a whole number and comes first.`,
      `${didYouMean(unknown, project.pins.keys())}${quotedCommand`list`} shows the names, and ${quotedCommand`generations`} the numbers.`,
    );
  requireProject(project);

  const pins = new Map(project.pins);
  const entries = new Map(Object.entries(project.file.settings.packages ?? {}));
  const approvals = approvalsOf(project.file);
  const unadmitted: string[] = [];
  for (const name of names) {
    const { generation, state } =
      to === undefined ? beforeLastChange(name, project, history) : assertDefined(history[0]);
    const entry = state.file.settings.packages?.[name];
    // Whether a package is on is not a part of its version.
    const disabled = project.pins.has(name) ? entries.get(name)?.disabled : entry?.disabled;
    assign(entries, name, entry && withoutEmpty({ ...entry, disabled }));
    const earlierApprovals = approvalsOf(state.file);
    for (const one of neededBy([name], state.pins).keys()) {
      if (one !== name && pins.has(one)) continue;
      const pin = state.pins.get(one);
      if (pin && isLive(pin)) throw linkRefusal(one);
      assign(pins, one, pin);
      assign(approvals, one, earlierApprovals.get(one));
      if (generation.unadmitted.includes(one)) unadmitted.push(one);
    }
  }
  const packages =
    entries.size === 0 && !project.file.settings.packages ? undefined : Object.fromEntries(entries);
  const file = withApprovals(editProjectFile(project.file, { packages }), approvals);
  const { requests } = stateWith(project, { file });
  const [needed, affected] = [neededBy(requests.keys(), pins), neededBy(names, project.pins)];
  // The entry that asked for it may have been a preset's, or another package's.
  const unwanted = [...names].filter((name) => pins.has(name) && !needed.has(name));
  if (unwanted.length > 0) throw misfit(unwanted.map((name) => `Nothing asks for ${name} any more`));
  for (const name of affected.keys()) if (!needed.has(name)) pins.delete(name);
  const candidate = stateWith(project, { file, pins });
  refuseMisfits(project, candidate);
  return { candidate, intent: { kind: "take-back", names, to: { unadmitted } } };
}

function assign<T>(map: Map<string, T>, name: string, value: T | undefined): void {
  if (value === undefined) map.delete(name);
  else map.set(name, value);
}

function pastOf({ scope, file, pins }: Project, number: number): Past {
  const generation = requireGeneration(scope, number, pins);
  return {
    generation,
    state: layerStates(recordedState(scope, generation))[file.isPersonal ? "own" : "team"],
  };
}

/** The active generation and those of its ancestors that are kept, the oldest first. */
function historyOf(project: Project): Past[] {
  const kept = new Set(committedNumbers(project.scope, project.pointer));
  const history: Past[] = [];
  for (let number = project.active?.number ?? null; number !== null && kept.delete(number); ) {
    const past = pastOf(project, number);
    history.push(past);
    number = past.generation.parent;
  }
  return history.toReversed();
}

/** A pin that has been taken back is no step of the way, so that a repeated rollback walks back and does not go to and fro. */
function beforeLastChange(name: string, project: Project, history: readonly Past[]): Past {
  const hasPinOf = (state: ProjectState) => (past: Past | undefined) =>
    past !== undefined && sameLockedPin(past.state.pins.get(name), state.pins.get(name));
  const steps: Past[] = [];
  for (const past of history) {
    const { command, baseline } = past.generation;
    const isSame = hasPinOf(past.state);
    const at = command === "rollback" && !baseline ? steps.findLastIndex(isSame) : -1;
    if (at >= 0) steps.length = at;
    else if (isSame(steps.at(-1))) steps.pop();
    steps.push(past);
  }
  // A proposal was never in use, so it is nothing to return to.
  const earlier = steps.findLast((past) => !hasPinOf(project)(past) && !past.state.pins.get(name)?.proposed);
  if (earlier) return earlier;
  throw new SkillpmError(
    "unknown-generation",
    `No kept generation has an earlier pin of ${name}.`,
    `${quotedCommand`generations`} lists the kept ones. To go to another version, install the package from that tag or commit.`,
  );
}

function linkRefusal(name: string): SkillpmError {
  return new SkillpmError(
    "usage",
    `${name} was a live link then, so it had no pinned bytes to go back to.`,
    `Link its folder again, with ${quotedCommand`install <folder> --link`}.`,
  );
}

/** Only what the rollback itself would break counts, so that nothing about another package stands in its way. */
function refuseMisfits(...states: [ProjectState, ProjectState]): void {
  const [before = [], after = []] = states.map(({ requests, pins, file }) =>
    disagreements(requests, pins, file),
  );
  const known = new Set(before.map(({ message }) => message));
  const found = after.filter(({ message }) => !known.has(message));
  if (found.length > 0) throw misfit(found.map(({ message }) => message));
}

function misfit(problems: readonly string[]): SkillpmError {
  return new SkillpmError(
    "version-conflict",
    `That cannot go back by itself:${listed(problems)}`,
    `Name the packages that must go back with it, or take back the whole change with ${quotedCommand`rollback`}, as you must for what a preset has changed.`,
  );
}

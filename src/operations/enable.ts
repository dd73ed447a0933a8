import picomatch from "picomatch";
import type { Proposal } from "../change/candidate.js";
import { changedNames, refuseNeeded } from "../change/candidate.js";
import { change } from "../change/change.js";
import { withComponents } from "../change/choices.js";
import { withRequests } from "../change/entries.js";
import { obstacleFinder, refuseObstacles, withOnDemand } from "../change/on-demand.js";
import { withOverrides } from "../change/overrides.js";
import { proposedNames } from "../manifest/dependencies.js";
import { isOnDemand } from "../manifest/lockfile.js";
import { normaliseName } from "../manifest/names.js";
import { diskPath } from "../manifest/scope.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { localSources } from "../project/local-sources.js";
import { namesInUse } from "../project/personal.js";
import type { Project } from "../project/project.js";
import { knownNames, type ProjectState, requireProject, stateWith } from "../project/state.js";
import type { ChangeOptions, ChangeResult, PersonalOptions } from "../types.js";

export interface EnableOptions extends ChangeOptions, PersonalOptions {
  /** Names of packages or components, or globs such as `aws-*` that match the names of packages. */
  names: readonly string[];
  /** For `enable`: keep these skills out of the list that the model is always sent. Without it they come back. */
  onDemand?: boolean | undefined;
}

/** Takes packages, and the dependencies that only they need, out of the agents' folders. Their pins stay.
 * A name may also be that of one component of an extension, which is then recorded as left out. */
export function disable(options: EnableOptions): Promise<ChangeResult> {
  return setEnabled("disable", options);
}

export function enable(options: EnableOptions): Promise<ChangeResult> {
  return setEnabled("enable", options);
}

function setEnabled(command: "enable" | "disable", options: EnableOptions): Promise<ChangeResult> {
  return change(command, options, async (layer, context, whole): Promise<Proposal> => {
    requireProject(layer);
    const onDemand = command === "enable" && options.onDemand === true;
    const among = layer.file.isPersonal && !onDemand ? whole : layer;
    const given = options.names.flatMap((word) => namesMatching(word, among, onDemand));
    if (command === "enable" && layer.file.isPersonal) refuseTeamsOnDemand(options.names, whole, onDemand);
    const { project, overridden, others } = await withOverrides(command, given, layer, whole);
    const { requests } = project;
    const isPackage = (word: string) =>
      project.pins.has(normaliseName(word)) || requests.has(normaliseName(word));
    const hasExtensions = [...project.pins.values()].some(({ kind }) => kind === "extension");
    const words = others.filter((word) => hasExtensions && !onDemand && !isPackage(word));
    const names = knownNames(
      others.filter((word) => !words.includes(word)),
      project,
    );
    if (options.names.length === 0)
      throw new SkillpmError("usage", "No package is named.", `Run ${quotedCommand`${command} <name...>`}.`);
    const disabled = new Set(project.disabled);
    for (const name of names) disabled[command === "disable" ? "add" : "delete"](name);
    if (onDemand) refuseObstacles(project, names);
    const switched = stateWith(project, {
      file: withRequests(project.file, { requests, disabled }),
      pins: project.pins,
    });
    const candidate = command === "enable" ? withOnDemand(switched, names, onDemand) : switched;
    const { enabled } = candidate;
    if (command === "disable")
      refuseNeeded(
        command,
        names,
        [...requests.keys()].filter((name) => !disabled.has(name)),
        project.pins,
      );
    const waiting = command === "enable" ? proposedNames(project.pins).filter((name) => names.has(name)) : [];
    if (waiting.length > 0)
      throw new SkillpmError(
        "approval-needed",
        `These updates are only proposed: ${waiting.join(", ")}.`,
        `If you have read them, run ${quotedCommand`approve ${waiting}`}.`,
      );
    const stuck = [...names].find(
      (name) => enabled.has(name) !== (command === "enable") || !project.pins.has(name),
    );
    if (stuck !== undefined) {
      throw requests.has(stuck)
        ? new SkillpmError("lock-mismatch", `${stuck} is not pinned yet.`, `Run ${quotedCommand`install`}.`)
        : new SkillpmError(
            "usage",
            `${stuck} is only a dependency.`,
            `${quotedCommand`info ${stuck}`} shows which package to ${command}.`,
          );
    }
    const targets = new Set([...names, ...changedNames(project, candidate)]);
    if (command === "disable") refuseInPlace(project, targets);
    const { proposal, names: owners } = await withComponents(
      context,
      project,
      { candidate, intent: { kind: "toggle", names: targets } },
      {
        words,
        among: ownersOf(words, project),
        action: command === "disable" ? "leave-out" : "bring-back",
        isExact: true,
      },
    );
    return {
      ...proposal,
      intent: { kind: "toggle", names: new Set([...targets, ...owners, ...overridden]) },
    };
  });
}

/**
 * A glob stands for the requested packages that it matches. With `onDemand` those are only the skills that can be put
 * on demand and are not disabled, so that `*` always works and switches nothing on.
 */
function namesMatching(word: string, state: ProjectState, onDemand: boolean): string[] {
  const pattern = normaliseName(word);
  if (state.requests.has(pattern) || !/[*?[{]/.test(word)) return [word];
  const obstacleTo = obstacleFinder(state);
  const fits = (name: string) => !onDemand || (!state.disabled.has(name) && !obstacleTo(name));
  const matches = picomatch(pattern);
  const names = [...state.requests.keys()].filter((name) => matches(name) && fits(name));
  if (names.length > 0) return names;
  const message = `No ${onDemand ? "enabled skill that can be on demand" : "installed package"} matches "${word}".`;
  throw new SkillpmError("unknown-package", message, `${quotedCommand`list`} shows the names.`);
}

/** Whether one of the team's skills is on demand is the team's choice. A person can only turn it off, and on again. */
function refuseTeamsOnDemand(words: readonly string[], whole: Project, onDemand: boolean): void {
  const inUse = namesInUse(whole);
  const name = words.map(normaliseName).find((one) => {
    const pin = whole.personal?.names.has(one) ? undefined : whole.pins.get(one);
    return pin !== undefined && (onDemand || (isOnDemand(pin) && inUse.has(one)));
  });
  if (name === undefined) return;
  throw new SkillpmError(
    "team-owned",
    `${name} is the team's, so you cannot put it ${onDemand ? "on demand" : "back in the list"} for yourself alone.`,
    `${quotedCommand`enable ${[name, ...(onDemand ? ["--on-demand"] : [])]}`} does it for everyone.`,
  );
}

/** A word that starts with its package's name spares reading the other packages. */
function ownersOf(words: readonly string[], { pins }: Project): Set<string> {
  const owners = words.map((word) => word.split(/[:/]/, 1)[0] ?? "");
  return new Set(owners.every((owner) => pins.has(owner)) ? owners : pins.keys());
}

/** A package whose source lies in an agent's folder cannot be disabled, because skillpm never moves a source. */
function refuseInPlace({ scope, pins, places }: Project, names: ReadonlySet<string>): void {
  const sources = localSources(scope, pins);
  for (const [path, { name }] of places()) {
    if (!names.has(name) || !sources.has(diskPath(scope, path))) continue;
    const hint = "Move the source out of the agents' folders, and install it from there.";
    throw new SkillpmError("source-overlap", `${name} cannot be disabled: ${path} is its source.`, hint);
  }
}

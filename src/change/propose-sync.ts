import { isAbsolute } from "node:path";
import { runningConsumers } from "../activation/history/generations.js";
import { type Difference, isWork } from "../activation/plan/compare.js";
import { sameContent } from "../activation/plan/disk.js";
import { fileOfPath } from "../activation/plan/placement.js";
import { decidePath } from "../activation/plan/plan.js";
import { refuseDisagreement } from "../install/resolve/agreement.js";
import type { StagingContext } from "../install/sources/source.js";
import { neededBy } from "../manifest/dependencies.js";
import { isLive, samePin } from "../manifest/lockfile.js";
import { suggestionsOwner } from "../manifest/names.js";
import { withoutPatch } from "../manifest/patches/record.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { yieldIfDue } from "../platform/context.js";
import { trackedPaths } from "../platform/work-tree.js";
import { abilitiesOf, bytesHash, pinsInUse, policyHash, sourceHashes } from "../project/accepted.js";
import { layerOf } from "../project/chosen-layer.js";
import { openPackages } from "../project/packages.js";
import { type Project } from "../project/project.js";
import { enabledPlaces } from "../project/state.js";
import { suggestionsOf } from "../project/suggestions.js";
import { admissionTest } from "./admit.js";
import { changeOf, type Proposal } from "./candidate.js";
import { withLeftByGit } from "./left-by-git.js";
import { unreadableIn } from "./load.js";
import { diskFor, goalOf, layOut, wholePackages } from "./placements.js";

/** A package that a sync with nobody watching has left as it was. */
export interface HeldPackage {
  name: string;
  /** Why, in a few words. */
  reason: string;
}

/**
 * A frozen install of only what the clone has `accepted`. The other packages are skipped, so nothing of theirs is
 * downloaded or placed. `held` names those of them that `install` would change.
 */
export async function proposeSync(
  project: Project,
  context: StagingContext,
  accepted: ReadonlySet<string>,
): Promise<{ proposal: Proposal; held: HeldPackage[] }> {
  const team = layerOf(project, "team");
  const { scope, enabled, pins } = project;
  refuseDisagreement(team.requests, team.pins, team.file);
  const before = project.activeState().enabled;
  const reasons = new Map<string, string>();
  const hold = (name: string, reason: string) => reasons.has(name) || reasons.set(name, reason);

  const general = reasonToHoldAll(project, accepted);
  if (general) for (const name of namesOf(project)) hold(name, general);
  const isAccepted = (pin: Pin) => sourceHashes(scope, pin).every((hash) => accepted.has(hash));
  for (const [name, pin] of pinsInUse(project))
    if (!isAccepted(pin)) hold(name, isAccepted(withoutPatch(pin)) ? "new patch" : "new source");

  // The lockfile's word on powers counts for nothing, so the bytes are read. Their sources are accepted ones.
  // A link whose folder cannot be read has no bytes, and the pipeline reports it.
  const unknown = [...enabled].filter(
    ([name, pin]) => !reasons.has(name) && pin.files.length > 0 && !accepted.has(bytesHash(name, pin)),
  );
  const packages = openPackages(context, project);
  await packages.fetch(unknown.filter(([, pin]) => !isLive(pin)));
  for (const [name, pin] of unknown) {
    const inspection = await packages.inspect(name, pin);
    const lacking = inspection
      ? abilitiesOf(name, pin, inspection).flatMap(({ what, hash }) =>
          hash && accepted.has(hash) ? [] : what,
        )
      : ["bytes"];
    if (lacking.length > 0) hold(name, `new ${[...new Set(lacking)].join(", ")}`);
  }

  for (const [name, reason] of await obstacles(project, context, new Set(reasons.keys()))) hold(name, reason);

  // A package waits for what it needs, and what a held one needs is not taken from it.
  const isBehind = behindTest(project);
  const waiting = new Set([...reasons.keys()].filter(isBehind));
  for (const name of enabled.keys()) {
    const needed = [...neededBy([name], pins).keys()].find((one) => waiting.has(one));
    if (needed !== undefined) hold(name, `needs ${needed}`);
  }
  for (const name of [...reasons.keys()].filter(isBehind))
    for (const needed of neededBy([name], before).keys()) hold(needed, `needed by ${name}`);

  return {
    proposal: { candidate: team, intent: { kind: "sync", frozen: true, held: new Set(reasons.keys()) } },
    held: [...reasons].flatMap(([name, reason]) => (isBehind(name) ? { name, reason } : [])),
  };
}

/** If no package at all may be taken, those that are behind. There is then no change to make or to record. */
export function heldAltogether(project: Project, accepted: ReadonlySet<string>): HeldPackage[] | undefined {
  const reason = reasonToHoldAll(project, accepted);
  if (reason === undefined) return undefined;
  return [...namesOf(project)].filter(behindTest(project)).map((name) => ({ name, reason }));
}

function namesOf({ pins, placed }: Project): Set<string> {
  return new Set([...pins.keys(), ...[...placed().values()].map(({ name }) => name)]);
}

function reasonToHoldAll(project: Project, accepted: ReadonlySet<string>): string | undefined {
  // A generation may be committed only once its consumers have started, and a later install would not start them.
  if (Object.keys(project.settings.consumers ?? {}).length + runningConsumers(project.scope).size > 0)
    return "consumers must start";
  if (accepted.size === 0) return "nothing accepted yet";
  return accepted.has(policyHash(project)) ? undefined : "another policy";
}

/**
 * Asks the planner what a sync of all but the `held` packages would do. It gives those that would stop it, and then those
 * that would change a file which git tracks: git would refuse to leave the branch afterwards.
 */
async function obstacles(
  opened: Project,
  context: StagingContext,
  held: ReadonlySet<string>,
): Promise<[name: string, reason: string][]> {
  const proposal: Proposal = { candidate: opened, intent: { kind: "sync", frozen: true, held } };
  const project = await withLeftByGit(context, opened, proposal);
  const change = changeOf(project, proposal);
  const packages = openPackages(context, project);
  await packages.fetch(await unreadableIn(wholePackages(change), change, packages));
  // The change itself gives the warnings, for the packages that it then has.
  const layout = await layOut({ ...context, warn() {} }, change, packages.inspect);
  const { goal } = goalOf(change, layout, false);
  const disk = diskFor(change, goal);
  const stopping: [string, string][] = [];
  const written: { name: string; file: string }[] = [];
  for (const [path, one] of new Map([...goal.pinned, ...goal.placed, ...goal.wanted])) {
    await yieldIfDue(context.signal);
    const { name, content } = one;
    const decision = decidePath(path, goal, disk);
    if (decision.action === "refuse") {
      const what = content.type === "entry" ? "an entry" : content.type === "file" ? "a file" : "a folder";
      stopping.push([name, goal.placed.has(path) ? "your edits" : `${what} is in the way`]);
    } else if (decision.action === "spare-source") {
      if (goal.wanted.has(path) && decision.differences.some(isWork)) stopping.push([name, "your edits"]);
    } else if (decision.action === "write") {
      // Git sees no change in repaired line ends or a link that stays text, and has seen one in a deleted path already.
      const isUnseen =
        goal.wanted.has(path) &&
        content.type !== "entry" &&
        disk.compare(path, one).differences.every(({ kind }) => unseenByGit.has(kind));
      if (!isUnseen) written.push({ name, file: fileOfPath(path, content) });
    }
  }
  const files = written.map(({ file }) => file).filter((file) => !isAbsolute(file));
  const tracked = files.length > 0 ? await trackedPaths(project.scope.root, files) : new Set<string>();
  const dirtying = written.filter(({ file }) => tracked.has(file));
  return [...stopping, ...dirtying.map(({ name }): [string, string] => [name, "changes tracked files"])];
}

const unseenByGit = new Set<Difference["kind"]>(["absent", "line-endings", "link-as-file"]);

/** Whether the project's files ask for a package otherwise than this machine last installed it. */
function behindTest(project: Project): (name: string) => boolean {
  const wasAdmitted = admissionTest(project);
  const [placed, wanted] = [
    project.placed(),
    new Map([...enabledPlaces(project), ...suggestionsOf(project)]),
  ];
  const unplaced = new Set(
    [...wanted].flatMap(([path, { name, content }]) =>
      sameContent(content, placed.get(path)?.content) ? [] : name,
    ),
  );
  const present = new Set([...placed.values()].map(({ name }) => name));
  const isCurrent = (name: string, pin: Pin) =>
    !unplaced.has(name) && wasAdmitted(name, pin) && samePin(pin, project.activeState().enabled.get(name));
  return (name) => {
    if (name === suggestionsOwner && project.settings.suggest) return unplaced.has(name);
    const pin = project.enabled.get(name);
    return pin ? !isCurrent(name, pin) : present.has(name);
  };
}

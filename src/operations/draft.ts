import { comparer } from "../activation/compare.js";
import { textContent } from "../activation/disk.js";
import { type Placement, placementsOf } from "../activation/placements.js";
import { type Move, planMoves } from "../activation/plan.js";
import { type Draft, newTransactionId } from "../activation/prepare.js";
import { refuseUnprovenNeeds } from "../install/requirements.js";
import type { Workspace } from "../install/sources/source.js";
import { enabledPins } from "../manifest/dependencies.js";
import { limits, overLimit } from "../manifest/limits.js";
import { formatLockfile, samePins } from "../manifest/lockfile.js";
import { lockfileName, projectFileName, skillFileName } from "../manifest/names.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { diskPath, type Scope, type SkillsRoot } from "../manifest/scope.js";
import { type Candidate, includes, localSources, type Owned } from "./candidate.js";
import { agentsOf, type Current, rootsOf } from "./current.js";
import { ownFilePath } from "./guard.js";
import { adopt, pinsChangedOutside, recordsFor, requestsChangedOutside } from "./records.js";
import { reviewNewPackages } from "./review.js";
import { supplyBytes } from "./supply.js";
import type { ChangeOptions } from "./types.js";
import { unmanagedSkills } from "./unmanaged.js";
import { vendorMoves } from "./vendor.js";

/** From a candidate to a change that is decided and has all its bytes. Writes only in the workspace. */
export async function draftChange(
  current: Current,
  owned: Owned,
  candidate: Candidate,
  workspace: Workspace,
  options: ChangeOptions,
): Promise<{ draft: Draft; wanted: Map<string, Placement> }> {
  const { scope, context } = workspace;
  const { project, targets, rollback, staged = [] } = candidate;
  const pins: Pins = candidate.pins ?? new Map();
  if (pins.size > limits.projectPackages)
    throw overLimit("The project", `${limits.projectPackages} packages`);
  const filesOnly = options.filesOnly ?? false;
  const compare = comparer(scope);
  const roots = rootsOf(scope, project);
  const wanted = placementsOf(
    roots,
    new Map([...enabledPins(project, pins)].filter(([name]) => !rollback?.unavailable.has(name))),
  );
  const sources = localSources(scope, current.activePins, current.pins, pins);
  const managed = [...placementsOf(roots, pins).keys()].filter((path) => !sources.has(diskPath(scope, path)));

  if (staged.length > 0) {
    const neighbours = unmanagedSkills(scope, roots, (path) => wanted.has(path) || owned.placed.has(path));
    reviewNewPackages(scope, staged, { agents: agentsOf(scope, project), neighbours, filesOnly }, context);
  }
  const needsBaseline =
    pinsChangedOutside(current) || (rollback !== undefined && requestsChangedOutside(current));
  const adopted = needsBaseline ? adopt(owned, compare) : owned.placed;
  const kept = (placements: Owned["placed"]) =>
    new Map([...placements].filter(([, { name }]) => !candidate.released?.has(name)));
  const plan = await planMoves(
    scope,
    {
      wanted: new Map([...wanted, ...(rollback?.restores ?? [])]),
      placed: kept(adopted),
      pinned: kept(owned.pinned),
      targets: (name) => includes(targets, name),
      skips: candidate.skips ?? (() => false),
      sources,
      force: candidate.force ?? options.force ?? false,
      repairs: (name) => includes(candidate.repairs, name),
      frozen: candidate.frozen ?? false,
    },
    compare,
    context,
  );
  const supply = await supplyBytes(
    {
      moves: plan.moves,
      resolved: staged,
      held: needsBaseline ? [pins, current.pins] : [pins],
      places: [wanted, owned.pinned, owned.placed],
    },
    compare,
    workspace,
  );
  if (!filesOnly && !rollback) for (const restored of supply.restored) refuseUnprovenNeeds(restored);

  const transaction = newTransactionId();
  const found = needsBaseline
    ? Object.fromEntries([...adopted].map(([path, { content }]) => [path, content]))
    : undefined;
  const { isAtHand } = supply;
  const { records, to } = recordsFor({
    scope,
    command: context.command,
    transaction,
    filesOnly,
    current,
    candidate,
    plan,
    found,
    isAtHand,
  });
  const draft: Draft = {
    transaction,
    filesOnly,
    from: current.active?.number ?? null,
    to,
    basis: {
      [projectFileName]: textContent(current.project.text),
      [lockfileName]: textContent(current.lockText),
    },
    probes: probesOf(plan.moves, roots),
    moves: [
      ...plan.moves,
      ...(candidate.locks ? [] : vendorMoves(scope, project.settings.vendor, managed)),
      ...fileMoves(scope, current, candidate),
    ],
    records,
    staged: supply.staged,
    archives: supply.archives,
  };
  return { draft, wanted };
}

/** A lockfile that holds the right pins is not rewritten, whatever its line ends. */
function fileMoves(scope: Scope, current: Current, { project, pins: active, locks }: Candidate): Move[] {
  const pins = locks ?? active;
  const keepsLock = pins && current.lockText !== null && !current.isMerged && samePins(pins, current.pins);
  const files = [
    { name: projectFileName, old: current.project.text, text: project.text },
    {
      name: lockfileName,
      old: current.lockText,
      text: keepsLock ? current.lockText : pins && formatLockfile(pins),
    },
  ];
  return files
    .filter(({ old, text }) => old !== text)
    .map(({ name, old, text }) => ({
      path: ownFilePath(scope, name),
      before: textContent(old),
      after: textContent(text),
      save: false,
      text,
    }));
}

function probesOf(moves: readonly Move[], roots: readonly SkillsRoot[]): string[] {
  return moves.flatMap(({ path, wanted }) => {
    if (!wanted?.pin) return [];
    const root = roots.find((one) => `${one.path}/${wanted.name}` === path);
    return (root?.via ?? []).map((via) => `${via}/${wanted.name}/${skillFileName}`);
  });
}

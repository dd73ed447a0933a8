import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { comparer } from "../activation/plan/compare.js";
import { textContent } from "../activation/plan/disk.js";
import { type Placement, placementsOf } from "../activation/plan/placement.js";
import { type PlannedStep, planMoves } from "../activation/plan/plan.js";
import { withConfigMoves } from "../activation/transaction/config-steps.js";
import { type Draft, newTransactionId } from "../activation/transaction/prepare.js";
import { configFinder } from "../agents/components/targets.js";
import type { StagingContext } from "../install/sources/source.js";
import { enabledPins } from "../manifest/dependencies.js";
import { limits, overLimit } from "../manifest/limits.js";
import { formatLockfile, samePins } from "../manifest/lockfile.js";
import { lockfileName, projectFileName, skillFileName } from "../manifest/names.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { diskPath, type PackageRoot, type Scope, skillsFolders } from "../manifest/scope.js";
import { openStock } from "../project/packages.js";
import { agentsOf, type Current, rootsOf } from "../project/project.js";
import { unmanagedSkills } from "../project/unmanaged.js";
import { ownFilePath } from "../project/writable-paths.js";
import type { ChangeOptions } from "../types.js";
import type { Admission } from "./admit.js";
import { admit } from "./admit.js";
import { reviewNewPackages } from "./agent-warnings.js";
import { supplyBytes } from "./bytes.js";
import { type Candidate, includes, localSources, type Owned } from "./candidate.js";
import { vendorMoves } from "./git-files.js";
import { adopt, pinsChangedOutside, recordsFor, requestsChangedOutside } from "./next-generation.js";
import { layOut } from "./placements.js";

interface Drafted extends Pick<Admission, "project" | "powers" | "signatures"> {
  /** What the lockfile shall hold. */
  pins: Pins;
  draft: Draft;
  wanted: Map<string, Placement>;
}

/** From a candidate to a change that is decided and has all its bytes. Writes only in the workspace. */
export async function draftChange(
  current: Current,
  ownedWhole: Owned,
  candidate: Candidate,
  context: StagingContext,
  options: ChangeOptions,
): Promise<Drafted> {
  const { scope } = context;
  const { targets, rollback, staged = [] } = candidate;
  const pins: Pins = candidate.pins ?? new Map();
  if (pins.size > limits.projectPackages)
    throw overLimit("The project", `${limits.projectPackages} packages`);
  const filesOnly = options.filesOnly ?? false;
  const compare = comparer(scope, configFinder(scope));
  const roots = rootsOf(scope, candidate.project, pins.values());
  const whole = placementsOf(
    roots,
    new Map([...enabledPins(candidate.project, pins)].filter(([name]) => !rollback?.unavailable.has(name))),
  );
  const places = [whole, ownedWhole.pinned, ownedWhole.placed];
  const stock = openStock(staged, places, compare, context);
  const { wanted, owned, warnings } = await layOut(
    context,
    current,
    candidate,
    { wanted: whole, owned: ownedWhole },
    stock,
  );
  const sources = localSources(scope, current.activePins, current.pins, pins);

  if (staged.length > 0) {
    const neighbours = unmanagedSkills(
      scope,
      skillsFolders(roots),
      (path) => wanted.has(path) || owned.placed.has(path),
    );
    reviewNewPackages(scope, staged, { agents: agentsOf(scope, candidate.project), neighbours }, context);
  }
  const needsBaseline =
    pinsChangedOutside(current) || (rollback !== undefined && requestsChangedOutside(current));
  const found = needsBaseline ? adopt(owned, compare) : undefined;
  const kept = (placements: Owned["placed"]) =>
    new Map([...placements].filter(([, { name }]) => !candidate.released?.has(name)));
  const enabledBefore = enabledPins(current.project, current.pins);
  const plan = await planMoves(
    scope,
    {
      wanted: new Map([...wanted, ...(rollback?.restores ?? [])]),
      placed: kept(found ?? owned.placed),
      // What a rollback goes to is pinned too, so components that are still there, as after --keep-files, are
      // taken back.
      pinned: kept(
        rollback
          ? new Map([...[...wanted].filter(([, one]) => one.isComponent), ...owned.pinned])
          : owned.pinned,
      ),
      wasEnabled: (name) => !rollback && enabledBefore.has(name),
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
  const moves = withConfigMoves(scope, plan.moves, configFinder(scope));
  const held = needsBaseline ? [pins, current.pins] : [pins];
  const supply = await supplyBytes({ moves, resolved: staged, held, places }, stock, context);
  const {
    project,
    pins: locked,
    powers,
    signatures,
    checks,
    servers,
    unadmitted,
  } = await admit(context, current, candidate, { moves: plan.moves, stock }, options);
  const admitted = {
    ...candidate,
    project,
    ...(candidate.locks ? { locks: locked } : { pins: candidate.pins && locked }),
  };
  const hasNewAgents =
    !isDeepStrictEqual(project.settings.agents, current.project.settings.agents) && !candidate.onlyRemoves;
  const placing = new Set([
    ...staged.map(({ name }) => name),
    ...plan.moves.map((move) => move.wanted?.name),
  ]);
  for (const [name, all] of warnings) {
    for (const { code, message } of hasNewAgents || placing.has(name) ? all : []) context.warn(code, message);
  }

  const transaction = newTransactionId();
  const { command } = context;
  const { isAtHand } = supply;
  const { records, to } = recordsFor({
    scope,
    command,
    transaction,
    filesOnly,
    current,
    candidate: admitted,
    plan,
    found,
    unadmitted,
    checks,
    isAtHand,
  });
  const managed = [...placementsOf(roots, pins), ...wanted].filter(
    ([path]) => !sources.has(diskPath(scope, path)),
  );
  const draft: Draft = {
    transaction,
    filesOnly,
    from: current.active?.number ?? null,
    to,
    basis: {
      [projectFileName]: textContent(current.project.text),
      [lockfileName]: textContent(current.lockText),
    },
    probes: probesOf(moves, roots),
    servers,
    moves: [
      ...moves,
      ...(candidate.locks ? [] : vendorMoves(scope, project.settings.vendor, new Map(managed))),
      ...fileMoves(scope, current, admitted),
    ],
    records,
    staged: supply.staged,
    archives: supply.archives,
  };
  return { draft, wanted, project, pins: locked, powers, signatures };
}

/** A lockfile that holds the right pins is not rewritten, whatever its line ends. */
function fileMoves(
  scope: Scope,
  current: Current,
  { project, pins: active, locks }: Candidate,
): PlannedStep[] {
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

function probesOf(moves: readonly PlannedStep[], roots: readonly PackageRoot[]): string[] {
  return moves.flatMap(({ path, wanted }) => {
    if (wanted?.text !== undefined) return path;
    const root = roots.find((one) => one.kind === "skill" && one.path === posix.dirname(path));
    return root && (wanted?.pin ?? wanted?.part)
      ? root.via.map((via) => `${via}/${posix.basename(path)}/${skillFileName}`)
      : [];
  });
}

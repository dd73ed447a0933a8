import { isDeepStrictEqual } from "node:util";
import { filesOf } from "../activation/history/generations.js";
import type { PlannedStep } from "../activation/plan/plan.js";
import { configuredFolders, exportedTo, resolveRuntime } from "../agents/components/folders.js";
import type { StagingContext } from "../install/sources/source.js";
import { enabledPins } from "../manifest/dependencies.js";
import type { Extension } from "../manifest/extension/read.js";
import { requirementsOf } from "../manifest/package-facts.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Checks } from "../manifest/schemas/generation.js";
import type { ServerCheck } from "../manifest/schemas/journal.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { isUnattended } from "../manifest/vocabulary.js";
import { sortedEntries } from "../platform/collections.js";
import type { Inspection } from "../project/inspection.js";
import { asInspected } from "../project/inspection.js";
import type { Stock } from "../project/packages.js";
import type { Current } from "../project/project.js";
import { projectRegistry } from "../project/trust.js";
import { approvalsOf, unapprovedPowers, withApprovals } from "../provenance/approvals.js";
import type { ChangeOptions, ChangeResult } from "../types.js";
import { withApprovalsFor } from "./admit-powers.js";
import { settleSigners } from "./admit-signers.js";
import type { Candidate } from "./candidate.js";
import { includes } from "./candidate.js";

export interface Admission {
  /** With the approvals that were given, and without those of packages that are gone. */
  project: ProjectFile;
  /** What the lockfile shall hold, with the signers that were verified. */
  pins: Pins;
  /** What the packages that are added or changed can do, and who signed them. */
  powers: ChangeResult["powers"];
  signatures: ChangeResult["signatures"];
  checks: Map<string, Checks>;
  servers: ServerCheck[];
  /** Pinned packages that no change has admitted yet, as after a pull. */
  unadmitted: { before: string[]; after: string[] };
}

/**
 * Decides whether what is added or changed may be activated. Nothing else is checked, so a removal is always
 * possible.
 */
export async function admit(
  context: StagingContext,
  current: Current,
  candidate: Candidate,
  { moves, stock }: { moves: readonly PlannedStep[]; stock: Stock },
  options: ChangeOptions,
): Promise<Admission> {
  const { scope } = context;
  const { project, rollback, skips = () => false } = candidate;
  const pins = enabledPins(project, candidate.pins ?? new Map());
  const placed = new Set(moves.flatMap(({ wanted, name }) => (wanted && !wanted.savedAs && name) || []));
  const wasAdmitted = admissionTest(current);

  const inspected = new Map<string, Inspection & { pin: Pin; isNew: boolean }>();
  const approvals = approvalsOf(project);
  for (const [name, pin] of sortedEntries(pins).filter(([one]) => !skips(one))) {
    const isTarget = !candidate.onlyRemoves && includes(candidate.targets, name);
    const isNew = !wasAdmitted(name, pin) && (placed.has(name) || isTarget);
    const isDoubtful =
      includes(candidate.repairs, name) && unapprovedPowers(pin, approvals.get(name)).length > 0;
    const isJudged = isNew || isDoubtful || (placed.has(name) && !candidate.onlyRemoves);
    const inspection = isJudged ? await stock.inspect(name, pin) : undefined;
    if (inspection) inspected.set(name, { ...inspection, pin: asInspected(pin, inspection), isNew });
  }
  const fresh = [...inspected].filter(([, { isNew }]) => isNew);
  // A rollback goes to what has been checked before, and must work offline.
  const checked = options.filesOnly || rollback ? [] : fresh;
  const needs = new Map(checked.map(([name, { facts }]) => [name, requirementsOf(facts)]));
  const unadmittedOf = (all: Pins) =>
    sortedEntries(all).flatMap(([name, pin]) => (wasAdmitted(name, pin) ? [] : name));
  const activated = new Set(
    [...inspected].flatMap(([name, { isNew }]) => (isNew || placed.has(name) ? name : [])),
  );
  const { pins: signed, policyResults } = await settleSigners(
    context,
    current,
    candidate,
    { activated, stock },
    options,
  );
  const checks = new Map<string, Checks>();
  for (const [name, { signature }] of policyResults)
    checks.set(name, { signature: signature.status === "unsigned" ? undefined : signature.status });
  const approved = await withApprovalsFor(
    project,
    inspected,
    { ...options, frozen: candidate.frozen },
    context,
    async () => {
      if ([...needs.values()].every((one) => Object.keys(one).length === 0)) return;
      const { requireMet } = await import("../capabilities/requirements.js");
      const registry = options.capabilities ?? projectRegistry(scope, project, context, options);
      for (const [name, capabilities] of await requireMet(needs, registry))
        checks.set(name, { ...checks.get(name), capabilities });
    },
  );
  return {
    project: candidate.frozen || rollback ? approved : withoutStaleApprovals(approved, current, candidate),
    pins: signed,
    checks,
    signatures: [...policyResults].flatMap(([name, { signature }]) =>
      signature.status === "unsigned" ? [] : { name, ...signature },
    ),
    unadmitted: {
      before: unadmittedOf(enabledPins(current.project, current.pins)),
      after: unadmittedOf(pins).filter((name) => !inspected.has(name)),
    },
    powers: fresh.flatMap(([name, { uses }]) => uses.map((use) => ({ name, ...use }))),
    servers: checked.flatMap(([name, { facts }]) => serversOf(scope, name, facts.extension)),
  };
}

/** A baseline records pins without judging them, so being in the active generation is not enough. */
function admissionTest({ active, activePins }: Current): (name: string, pin: Pin) => boolean {
  const admitted = new Map(active ? enabledPins(filesOf(active).project, activePins) : []);
  for (const name of active?.unadmitted ?? []) admitted.delete(name);
  return (name, { digest, entry }) =>
    admitted.get(name)?.digest === digest && isDeepStrictEqual(admitted.get(name)?.entry, entry);
}

/** An extension's local servers, as agents will start them. */
export function serversOf(scope: Scope, owner: string, extension: Extension | undefined): ServerCheck[] {
  return Object.entries(extension?.servers ?? {}).flatMap(([name, runtime]) =>
    "url" in runtime
      ? []
      : {
          package: owner,
          name,
          runtime: resolveRuntime(
            runtime,
            configuredFolders(owner, scope),
            exportedTo("claude-code", extension?.exported ?? []),
          ),
        },
  );
}

function withoutStaleApprovals(
  project: ProjectFile,
  current: Current,
  { pins, locks }: Candidate,
): ProjectFile {
  const isStale = (name: string) =>
    current.pins.get(name) !== pins?.get(name) && !pins?.get(name)?.powers?.some(isUnattended);
  return locks
    ? project
    : withApprovals(project, new Map([...approvalsOf(project)].filter(([name]) => !isStale(name))));
}

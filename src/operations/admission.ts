import { isDeepStrictEqual } from "node:util";
import { filesOf } from "../activation/generations.js";
import type { Move } from "../activation/plan.js";
import { configuredFolders, exportedTo, resolveRuntime } from "../agents/components/folders.js";
import type { Workspace } from "../install/sources/source.js";
import { enabledPins } from "../manifest/dependencies.js";
import type { Extension } from "../manifest/extension/read.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { ServerCheck } from "../manifest/schemas/journal.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { isUnattended } from "../manifest/vocabulary.js";
import { sortedEntries } from "../platform/collections.js";
import { approvalsOf, unapprovedPowers, withApprovals } from "../provenance/approvals.js";
import { withApprovalsFor } from "./approvals.js";
import type { Candidate } from "./candidate.js";
import { includes } from "./candidate.js";
import type { Current } from "./current.js";
import type { Inspection } from "./inspect.js";
import { asInspected } from "./inspect.js";
import { projectRegistry } from "./providers.js";
import type { Stock } from "./stock.js";
import type { ChangeOptions, ChangeResult } from "./types.js";

export interface Admission {
  /** With the approvals that were given, and without those of packages that are gone. */
  project: ProjectFile;
  /** What the packages that are added or changed can do. */
  powers: ChangeResult["powers"];
  servers: ServerCheck[];
}

/** Decides whether what is added or changed may be activated. Nothing else is judged, so a removal is always possible. */
export async function admit(
  workspace: Workspace,
  current: Current,
  candidate: Candidate,
  { moves, stock }: { moves: readonly Move[]; stock: Stock },
  options: ChangeOptions,
): Promise<Admission> {
  const { scope, context } = workspace;
  const { project, rollback, skips = () => false } = candidate;
  const pins = enabledPins(project, candidate.pins ?? new Map());
  const placed = new Set(moves.flatMap(({ wanted, name }) => (wanted && !wanted.savedAs && name) || []));
  const before = current.active
    ? enabledPins(filesOf(current.active).project, current.activePins)
    : new Map<string, Pin>();
  const isSame = (name: string, { digest, entry }: Pin) =>
    before.get(name)?.digest === digest && isDeepStrictEqual(before.get(name)?.entry, entry);

  const inspected = new Map<string, Inspection & { pin: Pin; isNew: boolean }>();
  const approvals = approvalsOf(project);
  for (const [name, pin] of candidate.onlyRemoves ? [] : sortedEntries(pins)) {
    if (skips(name)) continue;
    const isNew = !isSame(name, pin) && (placed.has(name) || includes(candidate.targets, name));
    const isDoubtful =
      includes(candidate.repairs, name) && unapprovedPowers(pin, approvals.get(name)).length > 0;
    const inspection = isNew || isDoubtful || placed.has(name) ? await stock.inspect(name, pin) : undefined;
    if (inspection) inspected.set(name, { ...inspection, pin: asInspected(pin, inspection), isNew });
  }
  const fresh = [...inspected].filter(([, { isNew }]) => isNew);
  // A rollback goes to what has been checked before, and must work offline.
  const checked = options.filesOnly || rollback ? [] : fresh;
  const needs = new Map(
    checked.flatMap(
      ([
        name,
        {
          pin: { requires = {} },
        },
      ]) => (Object.keys(requires).length > 0 ? [[name, requires] as const] : []),
    ),
  );
  const approved = await withApprovalsFor(
    project,
    inspected,
    { ...options, frozen: candidate.frozen },
    context,
    async () => {
      if (needs.size === 0) return;
      const { refuseUnmet } = await import("../capabilities/requirements.js");
      await refuseUnmet(needs, options.capabilities ?? projectRegistry(scope, project, context, options));
    },
  );
  return {
    project: candidate.frozen || rollback ? approved : withoutStaleApprovals(approved, current, candidate),
    powers: fresh.flatMap(([name, { uses }]) => uses.map((use) => ({ name, ...use }))),
    servers: checked.flatMap(([name, { facts }]) => serversOf(scope, name, facts.extension)),
  };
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

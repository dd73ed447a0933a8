import { isDeepStrictEqual } from "node:util";
import type { PlannedStep } from "../activation/plan/plan.js";
import { dataFolderOf } from "../agents/components/folders.js";
import type { StagingContext } from "../install/sources/source.js";
import type { Extension } from "../manifest/extension/read.js";
import { programOf } from "../manifest/extension/runtimes.js";
import { withoutEmpty } from "../manifest/json.js";
import { sameBytes } from "../manifest/lockfile.js";
import { requirementsOf } from "../manifest/package-facts.js";
import type { Signer } from "../manifest/public-types.js";
import type { Checks } from "../manifest/schemas/generation.js";
import type { ServerCheck } from "../manifest/schemas/journal.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Approval } from "../manifest/schemas/project.js";
import { isUnattended } from "../manifest/vocabulary.js";
import { assertDefined, byBytes, sortedEntries } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { yieldIfDue } from "../platform/context.js";
import type { Inspection } from "../project/inspection.js";
import { asInspected } from "../project/inspection.js";
import type { Packages } from "../project/packages.js";
import type { Project } from "../project/project.js";
import { needsDataFolder, reasonNotToStart, serversOf } from "../project/servers.js";
import type { ProjectState } from "../project/state.js";
import { stateWith } from "../project/state.js";
import { approvalsOf, unapprovedPowers, withApprovals } from "../provenance/approvals.js";
import type { ChangeOptions, ChangeResult } from "../types.js";
import { signaturesOf } from "./admit-policy.js";
import { pendingApprovals } from "./admit-powers.js";
import { admitSigners } from "./admit-signers.js";
import type { Change } from "./candidate.js";
import { goesBack, isFrozen, onlyRemoves } from "./candidate.js";

/** What admission established. `withAdmission` writes it into the project's files. */
export interface Admission {
  /** The approvals that were given just now. */
  approvals: ReadonlyMap<string, Approval>;
  /** The verified signer of each package whose lockfile entry must gain, change or lose one. */
  signers: ReadonlyMap<string, Signer | undefined>;
  /** What the packages that are added or changed can do, and who signed them. */
  powers: ChangeResult["powers"];
  signatures: ChangeResult["signatures"];
  checks: ReadonlyMap<string, Checks>;
  /** The MCP servers that must start before the change commits. */
  servers: ServerCheck[];
  /** The data folders that their extensions expect to be there. */
  dataFolders: string[];
  /** Pinned packages that no change has admitted yet, as after a pull. */
  unadmitted: { before: string[]; after: string[] };
}

/**
 * Why a package is looked at. A `new` one has bytes that this machine has not admitted, and one that is `placed`
 * goes to an agent again. One that is `unapproved` stays as it is, but the project file lacks its approval.
 */
export type Reason = "new" | "placed" | "unapproved";

/**
 * Decides whether what is added or changed may be activated: by the policies, its signers, its requirements and
 * the approval of its powers, in that order. Whatever can refuse by itself comes before the question about
 * powers, so that nobody answers that in vain.
 */
export async function admit(
  context: StagingContext,
  change: Change,
  steps: readonly PlannedStep[],
  packages: Packages,
  options: ChangeOptions,
): Promise<Admission> {
  const { project, activates, intent } = change;
  const { inspect, provePatch } = packages;
  const wasAdmitted = admissionTest(project);
  const placed = namesPlacedBy(steps);
  const inspected = new Map<string, Inspection & { pin: Pin; reason: Reason }>();
  for (const [name, reason] of packagesToAdmit(change, placed, wasAdmitted)) {
    await yieldIfDue(context.signal);
    const pin = assertDefined(activates.pins.get(name));
    const inspection = await inspect(name, pin);
    if (inspection && reason === "new") await provePatch(name, pin);
    if (inspection) inspected.set(name, { ...inspection, pin: asInspected(pin, inspection), reason });
  }
  const fresh = [...inspected].filter(([, { reason }]) => reason === "new");
  const activated = new Set(
    [...inspected].flatMap(([name, { reason }]) => (reason === "unapproved" ? [] : name)),
  );

  const { signers, results } = await admitSigners(context, change, activated, inspect, options);
  const { approvals, ask } = await pendingApprovals(
    context,
    activates,
    inspected,
    { ...options, frozen: isFrozen(intent) },
    async (name) => {
      const { summariseUpdate } = await import("../project/update-summary.js");
      return summariseUpdate(project, packages, name, assertDefined(activates.pins.get(name)));
    },
  );
  // A rollback goes to what has been checked before, and must work offline.
  const toProve = options.filesOnly || goesBack(intent) ? [] : fresh;
  const providers = await requireRequirements(context, activates, toProve, options);
  await ask();
  for (const [name, { facts }] of fresh) warnOfUnstarted(context, name, facts.extension);

  const checks = new Map<string, Checks>();
  for (const [name, { signature }] of results)
    checks.set(name, { signature: signature.status === "unsigned" ? undefined : signature.status });
  for (const [name, capabilities] of providers) checks.set(name, { ...checks.get(name), capabilities });
  const unadmittedOf = ({ enabled }: ProjectState) =>
    [...enabled].flatMap(([name, pin]) => (wasAdmitted(name, pin) ? [] : name)).toSorted(byBytes);
  return {
    approvals,
    signers,
    checks,
    signatures: signaturesOf(results),
    powers: fresh.flatMap(([name, { uses }]) => uses.map((use) => ({ name, ...use }))),
    servers: toProve.flatMap(([name, { facts }]) => serversOf(project.scope, name, facts.extension)),
    dataFolders: [...inspected].flatMap(([name, { facts }]) =>
      facts.extension && needsDataFolder(facts.extension) ? dataFolderOf(project.scope, name) : [],
    ),
    unadmitted: {
      before: unadmittedOf(project),
      after: unadmittedOf(activates).filter((name) => !inspected.has(name)),
    },
  };
}

function warnOfUnstarted(context: Context, name: string, extension: Extension | undefined): void {
  for (const [server, runtime] of Object.entries(extension?.servers ?? {})) {
    const reason = extension && "command" in runtime && reasonNotToStart(runtime, extension);
    if (reason)
      context.warn(
        "not-checked",
        `${name}: the MCP server ${server} is not started as a check, since ${reason}.`,
      );
  }
}

/** The packages that a change must look at, by name. No others are checked, so a removal is always possible. */
export function packagesToAdmit(
  {
    activates,
    intent,
    roleOf,
  }: Pick<Change, "intent" | "roleOf"> & { activates: Pick<ProjectState, "enabled" | "settings"> },
  placed: ReadonlySet<string>,
  wasAdmitted: (name: string, pin: Pin) => boolean,
): [string, Reason][] {
  const approvals = approvalsOf(activates);
  const reasons = new Map<string, Reason>();
  for (const [name, pin] of activates.enabled) {
    const role = roleOf(name);
    if (role === "skip") continue;
    const isTarget = role !== "bystander" && !onlyRemoves(intent);
    if (!wasAdmitted(name, pin) && (placed.has(name) || isTarget)) reasons.set(name, "new");
    else if (placed.has(name) && !onlyRemoves(intent)) reasons.set(name, "placed");
    else if (role === "repair" && unapprovedPowers(pin, approvals.get(name)).length > 0)
      reasons.set(name, "unapproved");
  }
  return sortedEntries(reasons);
}

/** A baseline records pins without checking them, so being in the active generation is not enough. */
export function admissionTest({ active, activeState }: Project): (name: string, pin: Pin) => boolean {
  const unadmitted = new Set(active?.unadmitted);
  return (name, pin) => {
    const { entry, request } = pin;
    const admitted = unadmitted.has(name) ? undefined : activeState().enabled.get(name);
    // What was left out then has not been checked.
    const isBack = admitted?.request?.exclude?.some((id) => !request?.exclude?.includes(id));
    return sameBytes(admitted, pin) && isDeepStrictEqual(admitted?.entry, entry) && !isBack;
  };
}

/** Throws unless every requirement is met. Gives, for each package, the provider of each of its capabilities. */
async function requireRequirements(
  context: Context,
  state: ProjectState,
  packages: readonly (readonly [string, Inspection])[],
  options: ChangeOptions,
): Promise<Iterable<[string, Record<string, string>]>> {
  const requirements = new Map(packages.map(([name, { facts }]) => [name, requirementsOf(facts)]));
  if ([...requirements.values()].every((one) => Object.keys(one).length === 0)) return [];
  const [{ requireMet }, { projectRegistry }] = await Promise.all([
    import("../capabilities/requirements.js"),
    import("../project/providers.js"),
  ]);
  return requireMet(
    requirements,
    options.capabilities ?? projectRegistry(state.scope, state, context, options),
    (name, program) => {
      const servers = Object.entries(
        packages.find(([one]) => one === name)?.[1].facts.extension?.servers ?? {},
      );
      return servers.flatMap(([server, runtime]) =>
        programOf(runtime) === program ? `${name}:mcp:${server}` : [],
      );
    },
  );
}

/**
 * The candidate with what admission established, which is what the two files will hold. The approvals of
 * packages that have gone, or that no longer need one, are dropped.
 */
export function withAdmission(
  { project, candidate, intent }: Pick<Change, "candidate" | "intent"> & { project: ProjectState },
  admission: Pick<Admission, "approvals" | "signers">,
): ProjectState {
  const mayDrop = !isFrozen(intent) && intent.kind !== "rollback" && intent.kind !== "write-files";
  const isStale = (name: string) => {
    const pin = candidate.pins.get(name);
    // While the bytes stay, so does the approval of what is only left out or taken apart for now.
    const hasSameBytes = pin?.kind === "extension" && sameBytes(pin, project.pins.get(name));
    return mayDrop && project.pins.get(name) !== pin && !hasSameBytes && !pin?.powers?.some(isUnattended);
  };
  const approvals = [...approvalsOf(candidate.file), ...admission.approvals].filter(
    ([name]) => !isStale(name),
  );
  const file = withApprovals(candidate.file, new Map(approvals));
  if (admission.signers.size === 0) return stateWith(candidate, { file });
  const pins = new Map(candidate.pins);
  for (const [name, signer] of admission.signers)
    pins.set(name, withoutEmpty({ ...assertDefined(pins.get(name)), signer }));
  return stateWith(candidate, { file, pins });
}

export function namesPlacedBy(steps: readonly PlannedStep[]): Set<string> {
  return new Set(steps.flatMap(({ wanted }) => (wanted && wanted.kind !== "saved" ? wanted.name : [])));
}

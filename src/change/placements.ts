import type { Generation } from "../activation/history/generations.js";
import type { Compare } from "../activation/plan/compare.js";
import { listEntriesIn, sharedEntryComparer } from "../activation/plan/compare-entries.js";
import type { Placement, Placements } from "../activation/plan/placement.js";
import { fileOfPath, isComponent, isHome } from "../activation/plan/placement.js";
import type { Disk, Goal, Plan } from "../activation/plan/plan.js";
import { planSteps } from "../activation/plan/plan.js";
import { configFinder } from "../agents/components/targets.js";
import { parseEntryPath } from "../manifest/config/entries.js";
import { hasComponents, isLive, isOnDemand } from "../manifest/lockfile.js";
import { suggestCommand, suggestionsOwner } from "../manifest/names.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { blaming } from "../platform/blame.js";
import { groupBy, lazy, memoised } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { yieldIfDue } from "../platform/context.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { lineWithout } from "../platform/hints.js";
import type { PlacedComponents } from "../project/components.js";
import { claimAll, derivedFrom } from "../project/components.js";
import type { Inspect } from "../project/packages.js";
import type { Project } from "../project/project.js";
import type { ProjectState } from "../project/state.js";
import { enabledPlaces, layerStates, stateOf } from "../project/state.js";
import { settingsPlacements } from "../project/suggestions.js";
import type { Change } from "./candidate.js";
import { goesBack, isFrozen, onlyRemoves } from "./candidate.js";
import { committedAsWritten, disabledUnseen } from "./disabled-by-hand.js";
import { handedOver, neverWritten } from "./hand-over.js";
import { inProfile, otherProfiles, outOfReach, recordedProfiles } from "./profiles.js";

/** Where packages and their components shall be, and where the lockfile says that they are now. */
interface Layout {
  wanted: Placements;
  pinned: Placements;
  /** Paths that are not skillpm's, whatever the active generation and the lockfile say. */
  disowned?: ReadonlySet<string>;
  spared?: ReadonlySet<string>;
}

type Derived = Layout & { derived: Map<string, PlacedComponents> };

/** Where the whole packages shall be. */
export function wholePackages({ activates, intent }: Pick<Change, "activates" | "intent">): Placements {
  const places = enabledPlaces(activates);
  if (intent.kind !== "rollback") return places;
  return new Map([...places].filter(([, { name }]) => !intent.unavailable.has(name)));
}

/** The packages among these that have components. */
export function ownersIn(placements: Placements): [string, Pin][] {
  const owners: [string, Pin][] = [];
  for (const one of placements.values())
    if (isHome(one) && hasComponents(one.pin)) owners.push([one.name, one.pin]);
  return owners;
}

/** A package's components, if its bytes are on this machine. */
export async function componentsIn(
  state: ProjectState,
  name: string,
  pin: Pin,
  inspect: Inspect,
): Promise<PlacedComponents | undefined> {
  const known = derivedIn(state).get(name);
  if (known) return known;
  const derived = derivedFrom(state, name, pin, await inspect(name, pin));
  if (derived) derivedIn(state).set(name, derived);
  return derived;
}

/** All that a state places, as far as its extensions are on this machine. */
export async function placementsIn(state: ProjectState, inspect: Inspect): Promise<Map<string, Placement>> {
  const all = new Map<string, Placement>([...enabledPlaces(state), ...settingsPlacements(state)]);
  for (const [name, pin] of ownersIn(all))
    for (const [path, placement] of (await componentsIn(state, name, pin, inspect))?.placements ?? [])
      if (!all.has(path)) all.set(path, placement);
  return all;
}

const derivedIn = memoised((_state: ProjectState) => new Map<string, PlacedComponents>());

/**
 * Lays out the change for the present surroundings and, with -g, for the user's other profiles. `shared` is what a
 * teammate without the personal layer would get.
 */
export async function layOut(
  context: Context,
  change: Change,
  inspect: Inspect,
): Promise<Derived & Pick<Generation, "profiles"> & { shared: Placements }> {
  const { project, activates } = change;
  const present = await layOutStates(context, change, project, inspect);
  let { wanted, pinned } = present;
  const others = otherProfiles(change);
  // A state keeps the folders that it has worked out, so each profile needs states of its own.
  const anew = ({ scope, file, pins, hasLockfile }: ProjectState) =>
    stateOf(scope, file, hasLockfile ? pins : null);
  for (const profile of others) {
    const other = await inProfile(profile, () =>
      layOutStates(context, { ...change, activates: anew(activates) }, anew(project), inspect),
    );
    [wanted, pinned] = [new Map([...other.wanted, ...wanted]), new Map([...other.pinned, ...pinned])];
  }
  const { personal } = activates;
  const shared = personal ? await placementsIn(personal.team, inspect) : wanted;
  // What git has of the team's stays, whatever is turned off.
  const committed = [...(personal ? shared : [])].filter(([path, { content }]) =>
    personal?.commits.paths.has(fileOfPath(path, content)),
  );
  const staying = committed.filter(([path]) => !wanted.has(path));
  if (staying.length > 0) wanted = new Map([...wanted, ...staying]);
  return {
    wanted,
    pinned,
    shared,
    derived: present.derived,
    disowned: new Set([
      ...(await handedOver(context, change, { wanted, pinned })),
      ...(await neverWritten(project, pinned)),
    ]),
    spared: outOfReach(context, change, others, wanted),
    profiles: recordedProfiles(project.scope, others),
  };
}

/** Adds the extensions' components to the whole packages. `derived` has what else is known of each one's. */
async function layOutStates(
  context: Context,
  change: Change,
  locked: ProjectState,
  inspect: Inspect,
): Promise<Derived> {
  const { project, activates, roleOf } = change;
  const recorded = lazy(() =>
    groupBy(
      [...project.placed()].filter(([, one]) => isComponent(one)),
      ([, { name }]) => name,
    ),
  );

  const wanted = new Map(wholePackages(change));
  const derived = new Map<string, PlacedComponents>();
  const components: Placements[] = [];
  for (const [name, pin] of ownersIn(wanted)) {
    const own = await componentsIn(activates, name, pin, inspect);
    await yieldIfDue(context.signal);
    // An extension that the command skips may not be on this machine, but its components still hold their names.
    components.push(own?.placements ?? new Map(recorded().get(name)));
    if (own) derived.set(name, own);
  }
  claimAll(wanted, [...components, settingsPlacements(activates)], (name) => roleOf(name) !== "skip");
  refuseTakenNames(change, wanted);
  refuseUnguarded(change, derived);

  const pinned = new Map<string, Placement>([...locked.places(), ...settingsPlacements(locked)]);
  for (const [name, pin] of ownersIn(pinned)) {
    if (!project.enabled.has(name) || roleOf(name) === "skip") continue;
    await yieldIfDue(context.signal);
    for (const [path, placement] of (await componentsIn(locked, name, pin, inspect))?.placements ?? [])
      if (!pinned.has(path)) pinned.set(path, placement);
  }
  for (const [name, pin] of await disabledUnseen(change)) {
    const components = await componentsIn(layerStates(locked).team, name, pin, inspect);
    for (const [path, placement] of await committedAsWritten(project, components?.placements ?? new Map()))
      if (!pinned.has(path) && !wanted.has(path)) pinned.set(path, placement);
  }
  return { wanted, pinned, derived };
}

/** A skill on demand keeps its name in the agents' folders, so that it means one skill and can always come back. */
function refuseTakenNames({ activates, roleOf }: Change, wanted: Placements): void {
  const reserved = new Map<string, Placement>();
  for (const one of wanted.values()) {
    if (!isHome(one) || !isOnDemand(one.pin)) continue;
    for (const path of activates.skillRoots().map((root) => `${root.path}/${one.name}`))
      if ((wanted.get(path)?.name ?? one.name) !== one.name) reserved.set(path, one);
  }
  if (reserved.size > 0) claimAll(new Map(wanted), [reserved], (name) => roleOf(name) !== "skip");
}

/** Throws if an agent would get a server's tools without the hook that guards them. Nothing stops a way back. */
function refuseUnguarded({ intent, roleOf }: Change, derived: ReadonlyMap<string, PlacedComponents>): void {
  if (onlyRemoves(intent) || goesBack(intent)) return;
  const found = [...derived].flatMap(([name, { unguarded }]) =>
    roleOf(name) === "skip" ? [] : unguarded.map((one) => ({ name, ...one })),
  );
  if (found.length > 0) throw blaming(found, guardLost);
}

function guardLost(
  found: readonly ({ name: string } & PlacedComponents["unguarded"][number])[],
): SkillpmError {
  const lines = found.map(
    ({ name, server, agent, reason }) => `${server} of ${name}, in ${agent}: ${reason}`,
  );
  const servers = new Set(found.map(({ name, server }) => `${name}:mcp:${server}`));
  return new SkillpmError(
    "guard-lost",
    `A hook guards the tools of these MCP servers, and it would not run:${listed(lines)}`,
    `Install it for other agents, or leave the server out: ${lineWithout([...servers])}`,
  );
}

/**
 * Gives the planner its goal. If the project's files have changed outside skillpm, as in a clone or after a
 * pull, it also gives a `baseline`: what is in place now, which must be recorded so that a rollback can return.
 */
export function goalOf(
  { project, intent, roleOf, needsBaseline }: Change,
  { wanted, disowned, spared, ...layout }: Layout,
  force: boolean,
): { goal: Goal; baseline: Placements | undefined } {
  const owned = (all: Placements) =>
    disowned?.size ? new Map([...all].filter(([path]) => !disowned.has(path))) : all;
  const [placed, pinned] = [owned(project.placed()), owned(layout.pinned)];
  const { compare } = comparerFor(project, { wanted, placed, pinned });
  const isInPlace = ([path, placement]: [string, Placement]) =>
    compare(path, placement).differences.length === 0;
  const baseline = needsBaseline ? new Map([...placed, ...[...pinned].filter(isInPlace)]) : undefined;
  const goal: Goal = {
    wanted,
    placed: baseline ?? placed,
    pinned,
    spared,
    wasEnabled: (name) => project.enabled.has(name),
    roleOf,
    takesPatch(name) {
      const pin = project.pins.get(name);
      return pin !== undefined && !isLive(pin) && !project.personal?.names.has(name);
    },
    force,
    forced:
      intent.kind === "patch" ? intent.edited : intent.kind === "import" ? intent.replaces : project.mixed,
    frozen: isFrozen(intent),
  };
  if (intent.kind === "remove" && intent.keepFiles) {
    // skillpm forgets that these paths are its own, so the planner never sees them.
    const kept = (all: Placements) => new Map([...all].filter(([, { name }]) => !intent.names.has(name)));
    return { goal: { ...goal, placed: kept(goal.placed), pinned: kept(pinned) }, baseline };
  }
  if (intent.kind !== "rollback") return { goal, baseline };
  // What a rollback goes to counts as pinned, so components that are still there, as after --keep-files, are
  // taken back.
  const components = [...wanted].filter(([, one]) => isComponent(one));
  return {
    goal: {
      ...goal,
      wanted: new Map([...wanted, ...intent.restores]),
      pinned: new Map([...components, ...pinned]),
      wasEnabled: () => false,
    },
    baseline,
  };
}

/** Plans the steps to the goal, and warns of the user's hooks that resemble those that it changes. */
export async function planChange(context: Context, { project, disk }: Change, goal: Goal): Promise<Plan> {
  const { compare, lookalikesAt } = comparerFor(project, goal);
  const plan = await planSteps(goal, { ...disk(), compare }, context);
  const written = new Set(plan.steps.map(({ path }) => path));
  for (const [path, { name }] of listEntriesIn(new Map([...goal.placed, ...goal.pinned, ...goal.wanted]))) {
    const isChanged = written.has(path) || (!plan.placed.has(path) && !goal.wanted.has(path));
    if (!isChanged || goal.roleOf(name) === "skip" || lookalikesAt(path) === 0) continue;
    const { file, keys } = parseEntryPath(path);
    context.warn(
      "left-alone",
      `${file} has a ${keys.at(-2)} hook that ${name === suggestionsOwner ? `runs ${suggestCommand}` : `uses the folder of ${name}`}, and is not as skillpm wrote it. It stays; delete it if you no longer want it.`,
    );
  }
  return plan;
}

/** The disk as the plan for this goal will see it. */
export function diskFor({ project, disk }: Change, goal: Goal): Disk {
  return { ...disk(), compare: comparerFor(project, goal).compare };
}

/** The project's comparison, but with each list of hooks matched against all packages at once. */
function comparerFor({ scope, compare }: Project, known: Pick<Goal, "wanted" | "placed" | "pinned">) {
  const entries = sharedEntryComparer(scope, configFinder(scope), known);
  const either: Compare = (path, placement, ours) =>
    (placement.content.type === "entry" ? entries.compare : compare)(path, placement, ours);
  return { ...entries, compare: either };
}

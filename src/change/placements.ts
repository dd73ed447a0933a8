import type { Placement, Placements } from "../activation/plan/placement.js";
import { isComponent } from "../activation/plan/placement.js";
import type { Goal } from "../activation/plan/plan.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { groupBy, lazy, memoised } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { yieldIfDue } from "../platform/context.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { lineWithout } from "../platform/hints.js";
import type { PlacedComponents } from "../project/components.js";
import { claimAll, componentsOf } from "../project/components.js";
import type { Inspect } from "../project/packages.js";
import type { ProjectState } from "../project/state.js";
import { enabledPlaces } from "../project/state.js";
import type { Change } from "./candidate.js";
import { isFrozen, onlyRemoves } from "./candidate.js";

/** Where packages and their components shall be, and where the lockfile says that they are now. */
interface Layout {
  wanted: Placements;
  pinned: Placements;
}

/** Where the whole packages shall be. */
export function wholePackages({ activates, intent }: Change): Placements {
  const places = enabledPlaces(activates);
  if (intent.kind !== "rollback") return places;
  return new Map([...places].filter(([, { name }]) => !intent.unavailable.has(name)));
}

export function extensionsIn(placements: Placements): [string, Pin][] {
  const extensions: [string, Pin][] = [];
  for (const one of placements.values())
    if (one.kind === "package" && one.pin.kind === "extension") extensions.push([one.name, one.pin]);
  return extensions;
}

/** An extension's components, if its bytes are on this machine. */
export async function componentsIn(
  state: ProjectState,
  name: string,
  pin: Pin,
  inspect: Inspect,
): Promise<PlacedComponents | undefined> {
  const known = derivedIn(state).get(name);
  if (known) return known;
  const extension = (await inspect(name, pin))?.facts.extension;
  if (extension) derivedIn(state).set(name, componentsOf(state, name, pin, extension));
  return derivedIn(state).get(name);
}

const derivedIn = memoised((_state: ProjectState) => new Map<string, PlacedComponents>());

/** Adds the extensions' components to the whole packages. `derived` has what else is known of each one's. */
export async function layOut(
  context: Context,
  change: Change,
  inspect: Inspect,
): Promise<Layout & { derived: Map<string, PlacedComponents> }> {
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
  for (const [name, pin] of extensionsIn(wanted)) {
    const own = await componentsIn(activates, name, pin, inspect);
    await yieldIfDue(context.signal);
    // An extension that the command skips may not be on this machine, but its components still hold their names.
    components.push(own?.placements ?? new Map(recorded().get(name)));
    if (own) derived.set(name, own);
  }
  claimAll(wanted, components, (name) => roleOf(name) !== "skip");
  refuseUnguarded(change, derived);

  const pinned = new Map<string, Placement>(project.places());
  for (const [name, pin] of extensionsIn(pinned)) {
    if (!project.enabled.has(name) || roleOf(name) === "skip") continue;
    await yieldIfDue(context.signal);
    for (const [path, placement] of (await componentsIn(project, name, pin, inspect))?.placements ?? [])
      if (!pinned.has(path)) pinned.set(path, placement);
  }
  return { wanted, pinned, derived };
}

/** Throws if an agent would get a server's tools without the hook that guards them. Nothing stops a way back. */
function refuseUnguarded({ intent, roleOf }: Change, derived: ReadonlyMap<string, PlacedComponents>): void {
  if (onlyRemoves(intent) || intent.kind === "rollback") return;
  const found = [...derived].flatMap(([name, { unguarded }]) =>
    roleOf(name) === "skip" ? [] : unguarded.map((one) => ({ name, ...one })),
  );
  if (found.length === 0) return;
  const lines = found.map(
    ({ name, server, agent, reason }) => `${server} of ${name}, in ${agent}: ${reason}`,
  );
  const servers = new Set(found.map(({ name, server }) => `${name}:mcp:${server}`));
  throw new SkillpmError(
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
  { wanted, pinned }: Layout,
  force: boolean,
): { goal: Goal; baseline: Placements | undefined } {
  const isInPlace = ([path, placement]: [string, Placement]) =>
    project.compare(path, placement).differences.length === 0;
  const baseline = needsBaseline
    ? new Map([...project.placed(), ...[...pinned].filter(isInPlace)])
    : undefined;
  const goal: Goal = {
    wanted,
    placed: baseline ?? project.placed(),
    pinned,
    wasEnabled: (name) => project.enabled.has(name),
    roleOf,
    force: force || intent.kind === "import",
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

import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Content } from "../../manifest/schemas/generation.js";
import type { ConfigChange } from "../../manifest/schemas/journal.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import { assertDefined, byBytes } from "../../platform/collections.js";
import { type Context, yieldIfDue } from "../../platform/context.js";
import { listed, SkillpmError } from "../../platform/errors.js";
import { lstatIfExists } from "../../platform/files.js";
import { quotedCommand } from "../../platform/hints.js";
import { type Compare, type Difference, describeDifference, isWork } from "./compare.js";
import type { Placement } from "./placement.js";

type Placements = ReadonlyMap<string, Placement>;

/** "This path holds `before` and shall hold `after`." */
export interface PlannedStep {
  path: string;
  before: Content | null;
  after: Content | null;
  /** `before` is the user's work, and goes to `saved/`. */
  save: boolean;
  /** The package that the path belongs to; undefined for the project's own files. */
  name?: string;
  /** Where `after` comes from: a package, or the new text of a file. */
  wanted?: Placement | undefined;
  text?: string | null | undefined;
  config?: ConfigChange | undefined;
}

interface Goal {
  wanted: Placements;
  /** What the active generation placed, and what the lockfile pins: skillpm may replace either. */
  placed: Placements;
  pinned: Placements;
  wasEnabled(name: string): boolean;
  /** Whether the command is about this package. Edits to any other are left alone, with a warning. */
  targets(name: string): boolean;
  /** Whether to leave this package's paths exactly as they are, unread. */
  skips(name: string): boolean;
  /** Real folders that are local sources, with the package that each one feeds. */
  sources: ReadonlyMap<string, string>;
  force: boolean;
  /** Whether `force` also resets an edited package that is otherwise not changing. */
  repairs(name: string): boolean;
  frozen: boolean;
}

export interface Plan {
  moves: PlannedStep[];
  /** What skillpm will have placed afterwards. */
  placed: Map<string, Placement>;
}

interface Blocked {
  path: string;
  work: Difference[];
  isForeign: boolean;
  wanted: Placement | undefined;
}

/** Compares the goal with the disk. Throws, naming every file, if reaching it would destroy the user's work. */
export async function planMoves(scope: Scope, goal: Goal, compare: Compare, context: Context): Promise<Plan> {
  const plan: Plan = { moves: [], placed: new Map() };
  const blocked: Blocked[] = [];
  const sourceWithin = sourceFinder(goal.sources);
  const paths = [...new Set([...goal.wanted.keys(), ...goal.placed.keys(), ...goal.pinned.keys()])].toSorted(
    byBytes,
  );
  for (const path of paths) {
    await yieldIfDue(context.signal);
    const [wanted, placed, pinned] = [goal.wanted.get(path), goal.placed.get(path), goal.pinned.get(path)];
    const { name } = assertDefined(wanted ?? placed ?? pinned);
    const leave = () => placed && plan.placed.set(path, placed);
    if (goal.skips(name)) {
      leave();
      continue;
    }
    const ours = [placed ?? [], pinned ?? []].flat();
    const comparisons = [wanted ?? [], ours].flat().map((placement) => compare(path, placement, ours));
    const isForeign = ours.length === 0;
    const [nearest] = comparisons.toSorted(
      (left, right) => left.differences.length - right.differences.length,
    );
    const proof = comparisons.find(({ differences }) => !differences.some(isWork));
    const isRight = wanted ? comparisons[0]?.differences.length === 0 : nearest?.found.content === null;
    const source = sourceWithin(diskPath(scope, path), name);
    if (source) {
      checkSource(path, source, wanted, goal, assertDefined(comparisons[0]).differences, context);
      continue;
    }
    // A rollback can leave an adopted package where it lay, but has no bytes for a component.
    if (isRight && !(isForeign && (wanted?.part ?? wanted?.text) !== undefined)) {
      if (wanted) plan.placed.set(path, wanted);
      continue;
    }
    const work = assertDefined(nearest).differences.filter(isWork);
    // In a fresh clone nothing was placed, and yet an edited package is in the way of its removal.
    const isChanging =
      !isDeepStrictEqual(wanted?.content, placed?.content) || (!wanted && goal.wasEnabled(name));
    if (proof || (goal.force && goal.targets(name) && (isChanging || goal.repairs(name)))) {
      const before = assertDefined(proof ?? nearest).found.content;
      // Another's copy may be as good as ours, but it is still not ours to delete.
      const save = !proof || (isForeign && proof.differences[0]?.kind !== "absent");
      plan.moves.push({
        path,
        name,
        before,
        after: wanted?.content ?? null,
        save,
        wanted,
        text: wanted?.text,
      });
      if (wanted) plan.placed.set(path, wanted);
    } else if (goal.frozen || (isChanging && goal.targets(name))) {
      blocked.push({ path, work, isForeign, wanted });
    } else {
      const remedy = `${quotedCommand`install --force`} saves it and restores the package`;
      context.warn(
        "local-changes",
        `${name} has local changes, which are left alone; ${remedy}:${listed(work.map(describeDifference))}`,
      );
      leave();
    }
  }
  if (blocked.length > 0) throw refusal(blocked);
  return plan;
}

interface SourceAt {
  /** The path is this package's own source, so agents read it where it is. */
  isOwn: boolean;
  feeds: string;
}

function sourceFinder(
  sources: ReadonlyMap<string, string>,
): (path: string, name: string) => SourceAt | undefined {
  const holders = new Map<string, string>();
  for (const [source, name] of sources) {
    for (let folder = source; !holders.has(folder); folder = dirname(folder)) holders.set(folder, name);
  }
  return (path, name) => {
    const feeds = sources.get(path) ?? holders.get(path);
    return feeds === undefined || !lstatIfExists(path)
      ? undefined
      : { isOwn: sources.get(path) === name, feeds };
  };
}

/** A local source is never replaced or deleted, not even by force. */
function checkSource(
  path: string,
  { isOwn, feeds }: SourceAt,
  wanted: Placement | undefined,
  goal: Goal,
  differences: readonly Difference[],
  context: Context,
): void {
  if (!wanted) {
    context.warn("source-kept", `${path} is kept: it holds the source of ${feeds}.`);
    return;
  }
  const work = differences.filter(({ kind }) => kind !== "other-form");
  if (work.length === 0) return;
  const isNew = goal.pinned.get(path)?.pin?.digest !== wanted.pin?.digest;
  if (goal.frozen || (isNew && goal.targets(wanted.name) && (!isOwn || wanted.pin?.renamed))) {
    const message = `${path} holds the source of ${feeds}, and differs from what ${wanted.name} shall be.`;
    const hint = isOwn
      ? `Run ${quotedCommand`update ${feeds}`} to pin it as it is.`
      : "Move the source out of the agents' folders.";
    throw new SkillpmError("source-overlap", message, hint);
  }
  context.warn(
    "local-changes",
    `${path} is the source of ${feeds}, and differs from its pin; ${quotedCommand`update ${feeds}`} pins it as it is.`,
  );
}

function refusal(blocked: readonly Blocked[]): SkillpmError {
  const lines = blocked.flatMap(({ path, work, isForeign, wanted }) =>
    isForeign
      ? `${path} exists, and skillpm did not put it there; ${wanted?.name} wants that name`
      : work.map(describeDifference),
  );
  const rename = blocked.some(({ isForeign, wanted }) => isForeign && wanted?.pin)
    ? "Install under another name with --as <name>, or pass"
    : "Pass";
  const hint = `${rename} --force to move your files to .skillpm/saved/ and go on.`;
  return new SkillpmError(
    "local-changes",
    `This would replace or delete your own work:${listed(lines)}`,
    hint,
  );
}

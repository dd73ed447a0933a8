import type { Content } from "../../manifest/schemas/generation.js";
import type { ConfigChange } from "../../manifest/schemas/journal.js";
import { isTransformed } from "../../manifest/transforms.js";
import { blame, blaming } from "../../platform/blame.js";
import { assertDefined, byBytes } from "../../platform/collections.js";
import type { Context } from "../../platform/context.js";
import { yieldIfDue } from "../../platform/context.js";
import { listed, SkillpmError } from "../../platform/errors.js";
import { quotedCommand } from "../../platform/hints.js";
import type { Compare, Comparison, Difference } from "./compare.js";
import { describeDifference, isWork } from "./compare.js";
import { sameContent, textContent } from "./disk.js";
import type { Placement, Placements } from "./placement.js";
import { isWhole } from "./placement.js";

/** One step of a plan: this path holds `before`, and shall hold `after`. */
export interface PlannedStep {
  path: string;
  before: Content | null;
  after: Content | null;
  /** Whether `before` is the user's work, which goes to `saved/`. */
  save: boolean;
  /** The package that the path belongs to; undefined for the project's own files. */
  name?: string;
  /** Where `after` comes from: a placement, or the new text of a file. */
  wanted?: Placement | undefined;
  text?: string | null | undefined;
  config?: ConfigChange | undefined;
}

/**
 * What a package is to a command. The paths of one that it may `skip` are not even read. A `bystander` is put
 * right where that loses nothing, and its edits are left alone with a warning. A `target`'s edits stop a change
 * to it, unless `force` saves them. One to `repair` is a target that `force` resets even if its pin stays.
 */
export type Role = "skip" | "bystander" | "target" | "repair";

export interface Goal {
  wanted: Placements;
  /** What the active generation placed, and what the lockfile pins. skillpm may replace either. */
  placed: Placements;
  pinned: Placements;
  /** Placed paths that stay as they are, and stay recorded. */
  spared?: ReadonlySet<string> | undefined;
  wasEnabled(name: string): boolean;
  roleOf(name: string): Role;
  /** Whether `patch` would take this package's edits. */
  takesPatch?: ((name: string) => boolean) | undefined;
  force: boolean;
  /** The paths for which `force` holds in any case, since the command is about their edits. */
  forced?: ReadonlySet<string> | undefined;
  /** Whether any edit is an error, as the disk must come to match the lockfile exactly. */
  frozen: boolean;
}

/** All that the planner asks of the disk. */
export interface Disk {
  compare: Compare;
  /** The local source that lies at or below a path, if one does. */
  sourceAt: (path: string) => { feeds: string; isAtPath: boolean } | undefined;
}

type Decision =
  | { action: "skip" | "keep" }
  | { action: "write"; before: Content | null; save: boolean }
  | { action: "leave-edits" | "refuse"; work: Difference[]; isForeign: boolean }
  | { action: "spare-source"; feeds: string; isOwn: boolean; differences: Difference[] };

export interface Plan {
  steps: PlannedStep[];
  /** What skillpm will have placed afterwards. */
  placed: Map<string, Placement>;
}

interface Blocked {
  name: string;
  path: string;
  work: Difference[];
  isForeign: boolean;
  wanted: Placement | undefined;
}

/** Compares the goal with the disk. Throws, naming every file, if reaching it would destroy the user's work. */
export async function planSteps(
  goal: Goal,
  disk: Disk,
  context: Pick<Context, "signal" | "warn">,
): Promise<Plan> {
  const plan: Plan = { steps: [], placed: new Map() };
  const blocked: Blocked[] = [];
  const paths = new Set([...goal.wanted.keys(), ...goal.placed.keys(), ...goal.pinned.keys()]);
  for (const path of [...paths].toSorted(byBytes)) {
    const [wanted, placed] = [goal.wanted.get(path), goal.placed.get(path)];
    const { name } = assertDefined(wanted ?? placed ?? goal.pinned.get(path));
    const decision = decidePath(path, goal, disk);
    if (decision.action !== "skip") await yieldIfDue(context.signal);
    if (decision.action === "write") {
      const { before, save } = decision;
      const text = wanted?.kind === "file" ? wanted.text : undefined;
      plan.steps.push({ path, name, before, after: wanted?.content ?? null, save, wanted, text });
    } else if (decision.action === "refuse") {
      blocked.push({ ...decision, name, path, wanted });
    } else if (decision.action === "leave-edits") {
      const keep = mayPatch(goal, name, wanted) ? `${quotedCommand`patch ${name}`} keeps them, and ` : "";
      const remedy = `${keep}${quotedCommand`install --force`} saves them and restores the package`;
      const edits = listed(decision.work.map(describeDifference));
      context.warn("local-changes", `${name} has local changes, which are left alone; ${remedy}:${edits}`);
    } else if (decision.action === "spare-source") {
      checkSource(path, decision, goal, context);
      continue;
    }
    const afterwards = decision.action === "write" || decision.action === "keep" ? wanted : placed;
    if (afterwards) plan.placed.set(path, afterwards);
  }
  if (blocked.length > 0) throw blaming(blocked, (some) => refusal(goal, some));
  return plan;
}

/** What to do about one path. It has no effects, so it can also be asked which bytes a plan will need. */
export function decidePath(path: string, goal: Goal, { compare, sourceAt }: Disk): Decision {
  const [wanted, placed, pinned] = [goal.wanted.get(path), goal.placed.get(path), goal.pinned.get(path)];
  const { name } = assertDefined(wanted ?? placed ?? pinned);
  const role = goal.roleOf(name);
  if (role === "skip" || goal.spared?.has(path)) return { action: "skip" };

  const ours = [placed, pinned].filter((placement) => placement !== undefined);
  const isForeign = ours.length === 0;
  const force = goal.force || goal.forced?.has(path);
  const first = compare(path, wanted ?? assertDefined(ours[0]), ours);
  const source = sourceAt(path);
  if (source) {
    const { feeds, isAtPath } = source;
    return {
      action: "spare-source",
      feeds,
      isOwn: isAtPath && feeds === name,
      differences: first.differences,
    };
  }
  // A whole package that is already there is adopted as it lies, and a rollback can leave it so. The store has
  // no bytes from which to bring back an adopted component, so the user's copy of one is saved and replaced.
  const mayAdopt = wanted?.kind !== "part" && wanted?.kind !== "file";
  const isInPlace = first.differences.length === 0 || first.meansSame;
  if (wanted && isInPlace && (mayAdopt || !isForeign)) return { action: "keep" };

  const comparisons = [first, ...ours.slice(wanted ? 0 : 1).map((one) => compare(path, one, ours))];
  // A record that lists no files can only say "replaced", which tells the user less than any list of edits.
  const distance = ({ differences }: Comparison) =>
    differences[0]?.kind === "replaced" ? Number.POSITIVE_INFINITY : differences.length;
  const nearest = comparisons.reduce((best, one) => (distance(one) < distance(best) ? one : best));
  // An edited hook is work though nothing is found, since only an exact match is ever deleted.
  const hasNothingToDelete = !wanted && nearest.found.content === null;
  if (hasNothingToDelete && (force || !nearest.differences.some(isWork))) return { action: "keep" };
  // Git may have deleted a part of a package that the lockfile has dropped, as when a merge is aborted.
  const isLost = (one: Difference) =>
    isWork(one) && ((wanted ?? pinned) !== undefined || one.kind !== "file-missing");
  const proof =
    comparisons.find(({ differences }) => !differences.some(isLost)) ??
    overlaid(path, placed, pinned, compare);
  if (proof) {
    // Another tool's copy may be as good as skillpm's, but it is still not skillpm's to delete.
    const save = isForeign && proof.differences[0]?.kind !== "absent";
    return { action: "write", before: proof.found.content, save };
  }
  // In a fresh clone nothing was placed, and yet an edited package is in the way of its removal.
  const isChanging = !sameContent(wanted?.content, placed?.content) || (!wanted && goal.wasEnabled(name));
  const isInTheWay = isChanging && role !== "bystander";
  if (force && (isInTheWay || role === "repair"))
    return { action: "write", before: nearest.found.content, save: nearest.found.content !== null };
  const work = nearest.differences.filter(isWork);
  return { action: goal.frozen || isInTheWay ? "refuse" : "leave-edits", work, isForeign };
}

/**
 * Git writes over files that it ignores, so a pull can lay the team's package over a personal one of the same name. That
 * is nobody's work if each file that the lockfile lacks is one that skillpm placed, unchanged.
 */
function overlaid(
  path: string,
  placed: Placement | undefined,
  pinned: Placement | undefined,
  compare: Compare,
): Comparison | undefined {
  if (placed?.kind !== "package" || pinned?.kind !== "package") return undefined;
  const [earlier, now] = [compare(path, placed), compare(path, pinned)];
  const changed = new Set(earlier.differences.filter(isWork).map((one) => one.path));
  const isLeftOver = (one: Difference) => one.kind === "file-extra" && !changed.has(one.path);
  return now.differences.every((one) => !isWork(one) || isLeftOver(one)) ? now : undefined;
}

/** The step that gives one of the project's own files a new text. Null stands for no file. */
export function textStep(path: string, old: string | null, text: string | null): PlannedStep {
  return { path, before: textContent(old), after: textContent(text), save: false, text };
}

/** A local source is never replaced or deleted, not even by force. */
function checkSource(
  path: string,
  { isOwn, feeds, differences }: Extract<Decision, { action: "spare-source" }>,
  goal: Goal,
  context: Pick<Context, "warn">,
): void {
  const wanted = goal.wanted.get(path);
  if (!wanted) {
    context.warn("source-kept", `${path} is kept: it holds the source of ${feeds}.`);
    return;
  }
  if (differences.every(({ kind }) => kind === "other-form")) return;
  const [pin, earlier] = [wanted, goal.pinned.get(path)].map((one) => (isWhole(one) ? one.pin : undefined));
  const isNew = earlier?.digest !== pin?.digest && goal.roleOf(wanted.name) !== "bystander";
  if (goal.frozen || (isNew && (!isOwn || (pin && isTransformed(pin))))) {
    const message = `${path} holds the source of ${feeds}, and differs from what ${wanted.name} shall be.`;
    const hint = isOwn
      ? `Run ${quotedCommand`update ${feeds}`} to pin it as it is.`
      : "Move the source out of the agents' folders.";
    throw blame([wanted.name], new SkillpmError("source-overlap", message, hint));
  }
  context.warn(
    "local-changes",
    `${path} is the source of ${feeds}, and differs from its pin; ${quotedCommand`update ${feeds}`} pins it as it is.`,
  );
}

/** A patch holds edits of a package's own files, and so not of a config entry. */
function mayPatch({ takesPatch }: Goal, name: string, wanted: Placement | undefined): boolean {
  return takesPatch?.(name) === true && wanted?.kind !== "entry";
}

function refusal(goal: Goal, blocked: readonly Blocked[]): SkillpmError {
  const lines = blocked.flatMap(({ path, work, isForeign, wanted }) =>
    isForeign
      ? `${path} exists, and skillpm did not put it there; ${wanted?.name} wants that name`
      : work.map(describeDifference),
  );
  const rename = blocked.some(({ isForeign, wanted }) => isForeign && isWhole(wanted))
    ? "Install under another name with --as <name>, or pass"
    : "Pass";
  const edited = [
    ...new Set(
      blocked.filter((one) => !one.isForeign && mayPatch(goal, one.name, one.wanted)).map(({ name }) => name),
    ),
  ];
  const keep =
    edited.length > 0 ? ` To keep your edits as a patch, first run ${quotedCommand`patch ${edited}`}.` : "";
  const hint = `${rename} --force to move your files to .skillpm/saved/ and go on.${keep}`;
  return new SkillpmError(
    "local-changes",
    `This would replace or delete your own work:${listed(lines)}`,
    hint,
  );
}

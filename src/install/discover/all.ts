// What `--all` takes from a source, and what it says of the rest.

import { posix } from "node:path";
import { firstFew, listed } from "../../platform/errors.js";
import { shellWord } from "../../platform/hints.js";
import { readHeads } from "../../platform/tree.js";
import type { Source, SourceContext } from "../sources/source.js";
import { cloneLine, describeSubmodules, submodulesOf } from "../sources/submodules.js";
import { pathsIn, referenceIn, textBytes } from "../stage/references.js";
import { mainCopies } from "./match.js";
import { foldersAbove, isFixture } from "./places.js";
import type { Offer } from "./skills.js";

/**
 * Returns every copy of the skills that the source publishes. Those at its root and in its own agent folders count
 * only if no other place holds the main copy of a skill.
 */
export function allSkills(offers: readonly Offer[], excluded: ReadonlySet<Offer>): Offer[] {
  const copies = offers.filter(({ visibility, passedOver }) => visibility !== "nested" && !passedOver);
  // If nothing else is there, the attempt to install these explains what is wrong with them.
  if (offers.every(({ problem, passedOver }) => problem && passedOver === "stray")) return [...offers];
  if (mainCopies(copies).every(({ visibility }) => visibility === "aside")) return copies;
  const published = new Set(
    copies.filter((offer) => offer.visibility === "plain" && !excluded.has(offer)).map(({ name }) => name),
  );
  return copies.filter(({ name }) => published.has(name));
}

/** Returns the skill at the source's root, if it is not taken yet and one that is taken refers to its folder. */
export async function neededRoot(
  source: Source,
  offers: readonly Offer[],
  taken: readonly Offer[],
): Promise<Offer[]> {
  const root = offers.find(({ path, problem, nameProblem }) => path === "." && !problem && !nameProblem);
  if (!root || taken.some(({ name }) => name === root.name)) return [];
  const index = await source.index(["."]);
  const files = taken.flatMap(({ path }) => index.under(path));
  let isNeeded = false;
  await readHeads(
    index.tree,
    files.filter((path) => index.tree.entries.get(path) === "file"),
    textBytes,
    (_at, head) => {
      isNeeded ||= pathsIn(head.toString())
        .map(referenceIn)
        .some((one) =>
          one?.kind === "skill" ? one.name === root.name : one?.path.includes(`../${root.name}/`),
        );
    },
  );
  return isNeeded ? [root] : [];
}

const reasons = {
  internal: ["skill marked internal", "skills marked internal"],
  fixture: ["test fixture", "test fixtures"],
  stray: ["SKILL.md that is no skill", "SKILL.md files that are no skills"],
} as const;

export function warnOfLeftOut(source: Source, offers: readonly Offer[], context: SourceContext): void {
  for (const { name, path } of mainCopies(offers.filter(({ passedOver }) => !passedOver)))
    context.warn("left-out", `--all leaves out ${name}, the source's own; add it with -s ${shellWord(path)}`);
  const lines = Object.entries(reasons).flatMap(([reason, [one, many]]) => {
    const paths = offers.flatMap(({ passedOver, path }) => (passedOver === reason ? shellWord(path) : []));
    const kind = paths.length === 1 ? one : many;
    return paths.length > 0 ? `${paths.length} ${kind}: ${firstFew(paths, 3).join(", ")}` : [];
  });
  if (lines.length === 0) return;
  const remedy = offers.some(({ problem, passedOver }) => passedOver && !problem)
    ? "; -s with a name or path adds a skill"
    : "";
  context.warn("passed-over", `--all leaves these out of ${source.spec.source}${remedy}:${listed(lines)}`);
}

/** Warns of the submodules that stand where skills would. One inside a skill is reported when that is staged. */
export async function warnOfUnsearched(
  source: Source,
  offers: readonly Offer[],
  flag: "--all" | "--list",
  context: SourceContext,
): Promise<void> {
  const skills = new Set(offers.flatMap(({ kind, path }) => (kind === "skill" ? path : [])));
  const besideSkills = new Set([...skills].map((path) => posix.dirname(path)));
  const isInSkill = (path: string) => foldersAbove(path).some((folder) => skills.has(folder));
  const paths = (await submodulesOf(source)).filter(
    (path) =>
      !isInSkill(path) &&
      !isFixture(path) &&
      (/skill|plugin/i.test(path) || besideSkills.has(posix.dirname(path))),
  );
  if (paths.length === 0) return;
  const line = cloneLine(source, [flag], context.scope);
  context.warn(
    "submodule",
    `${describeSubmodules(paths)}, and not searched for skills. To search there too, run: ${line}`,
  );
}

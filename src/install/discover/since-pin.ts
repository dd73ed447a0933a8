// How a source's skills have changed since a pin was made: which are new, and where the others went.

import { posix } from "node:path";
import { skillFileName } from "../../manifest/names.js";
import type { PinnedSource } from "../../manifest/schemas/lockfile.js";
import { assertDefined, groupBy } from "../../platform/collections.js";
import { remembered } from "../../platform/context.js";
import { hasCode } from "../../platform/errors.js";
import { readHeads } from "../../platform/tree.js";
import { withSource } from "../sources/open.js";
import type { Source, SourceContext } from "../sources/source.js";
import { specOfPin } from "../sources/spec/spec.js";
import { mainCopies } from "./match.js";
import { discover, type Offer } from "./skills.js";

export interface SincePin {
  /** The paths of the skills that the earlier revision had in no form. */
  added: Set<string>;
  /** For each path that has lost its skill, the skill that it has become. */
  successors: Map<string, Offer>;
}

/** So much of two SKILL.md files is compared. */
const comparedBytes = 64 * 1024;
/** The share of their text that two skills must have in common to be one. It is git's threshold for a rename. */
const leastLikeness = 0.5;
/** A line in more of the new skills than this comes from a template, and tells nothing. */
const mostHolders = 8;

/** All the skills of a source, which may have none. */
export function skillsOf(source: Source): Promise<Offer[]> {
  return discover({ ...source, spec: { ...source.spec, path: undefined } }).catch((error: unknown) => {
    if (hasCode(error, "skill-not-found")) return [];
    throw error;
  });
}

/** Only git and npm keep earlier revisions. */
export function hasHistory(source: PinnedSource): boolean {
  return source.type === "git" || source.type === "npm";
}

/** Compares `offers`, which are the skills of `source`, with those of a pinned revision. */
export function sincePin(
  source: Source,
  offers: readonly Offer[],
  pinned: PinnedSource,
  context: SourceContext,
): Promise<SincePin> {
  const key = `since ${JSON.stringify([specOfPin(pinned), source.pinAt(".")])}`;
  return remembered(context, key, () =>
    withSource(specOfPin(pinned), context, async (earlier) => {
      const before = await skillsOf(earlier);
      const [oldPaths, newPaths] = [before, offers].map((all) => new Set(all.map(({ path }) => path)));
      const oldNames = new Set(before.map(({ name }) => name));
      const fresh = offers.filter(({ path, name }) => !oldPaths?.has(path) && !oldNames.has(name));
      const [byName, byFolder] = [finderByName(offers), finderByFolder(fresh)];
      const successors = new Map<string, Offer>();
      const lost: Offer[] = [];
      for (const old of before.filter(({ path }) => !newPaths?.has(path))) {
        const successor = byName(old.name) ?? byFolder(old.path);
        if (successor) successors.set(old.path, successor);
        else lost.push(old);
      }
      if (lost.length > 0 && fresh.length > 0) {
        const byText = finderByText(await linesOf(source, mainCopies(fresh.filter(isUsable))));
        for (const [{ path }, lines] of await linesOf(earlier, lost)) {
          const successor = byText(lines);
          if (successor) successors.set(path, successor);
        }
      }
      const moved = new Set([...successors.values()].map(({ name }) => name));
      return { added: new Set(fresh.flatMap(({ name, path }) => (moved.has(name) ? [] : path))), successors };
    }),
  );
}

/** A skill that has become a test's fixture, or is broken, is nothing to follow. */
function isUsable({ problem, nameProblem, passedOver }: Offer): boolean {
  return !problem && !nameProblem && passedOver !== "fixture" && passedOver !== "stray";
}

export function finderByName(offers: readonly Offer[]): (name: string) => Offer | undefined {
  const byName = groupBy(mainCopies(offers.filter(isUsable)), ({ name }) => name);
  return (name) => byName.get(name)?.[0];
}

function finderByFolder(offers: readonly Offer[]): (path: string) => Offer | undefined {
  const byFolder = groupBy(mainCopies(offers.filter(isUsable)), ({ path }) => posix.basename(path));
  return (path) => {
    const [first, second] = byFolder.get(posix.basename(path)) ?? [];
    return second ? undefined : first;
  };
}

function finderByText(
  texts: ReadonlyMap<Offer, ReadonlySet<string>>,
): (lines: ReadonlySet<string>) => Offer | undefined {
  const sizeOf = (lines: Iterable<string>) => [...lines].reduce((sum, { length }) => sum + length, 0);
  const sizes = new Map([...texts].map(([offer, lines]) => [offer, sizeOf(lines)]));
  const holders = groupBy(
    [...texts].flatMap(([offer, lines]) => [...lines].map((line) => ({ offer, line }))),
    ({ line }) => line,
  );
  return (lines) => {
    const shared = new Map<Offer, number>();
    for (const line of lines) {
      const holding = holders.get(line) ?? [];
      if (holding.length > mostHolders) continue;
      for (const { offer } of holding) shared.set(offer, (shared.get(offer) ?? 0) + line.length);
    }
    const size = sizeOf(lines);
    const [best, next] = [...shared]
      .map(([offer, common]) => ({ offer, likeness: common / Math.max(size, sizes.get(offer) ?? 0) }))
      .toSorted((a, b) => b.likeness - a.likeness);
    return best && best.likeness >= leastLikeness && best.likeness !== next?.likeness
      ? best.offer
      : undefined;
  };
}

async function linesOf(source: Source, offers: readonly Offer[]): Promise<Map<Offer, Set<string>>> {
  const { tree } = await source.index(["."]);
  const fileOf = ({ path }: Offer) => posix.join(path, skillFileName);
  const regular = offers.filter((offer) => tree.entries.get(fileOf(offer)) === "file");
  const texts = new Map<Offer, Set<string>>();
  await readHeads(tree, regular.map(fileOf), comparedBytes, (at, head) => {
    const lines = head.toString().split("\n");
    texts.set(assertDefined(regular[at]), new Set(lines.map((line) => line.trim())));
  });
  return texts;
}

import { nameProblem } from "../../manifest/names.js";
import type { PinnedSource } from "../../manifest/schemas/lockfile.js";
import { assertDefined, groupBy, mapConcurrently } from "../../platform/collections.js";
import { SkillpmError } from "../../platform/errors.js";
import { extensionNameProblem, extensionOffer } from "../discover/discovered.js";
import { findExtension } from "../discover/match.js";
import { selectedPackage } from "../resolve/add.js";
import type { Blocker } from "../resolve/resolve.js";
import { sourcesAtOnce, withSource } from "../sources/open.js";
import type { Source, StagingContext } from "../sources/source.js";
import { credentialsAdvice } from "../sources/spec/spec.js";
import { stageSelected } from "../stage/follow.js";
import { type StagedPackage, stagePackages } from "../stage/stage.js";
import { linksIn } from "./copies.js";
import type { Recorded } from "./detect.js";
import { findListed, type Listed } from "./marketplaces.js";
import { type Origin, unusable } from "./record.js";
import { findRevisions, orError, type Wanted } from "./revisions.js";

/** A package of another tool, staged at the revision that the tool installed. */
export interface Imported {
  record: Recorded;
  origin: Origin;
  staged: StagedPackage;
  /** Whether its source has a link at or above a path of it. */
  isLinked(path: string): boolean;
  /** Set for a plugin that is pinned without its marketplace. */
  isUnlisted?: boolean | undefined;
}

interface Sought extends Wanted {
  record: Recorded;
}

type Match = Listed & { sought: Sought };

/** Stages each package at the revision that has its recorded content, and never at a newer one. */
export async function matchPackages(
  records: readonly Recorded[],
  context: StagingContext,
): Promise<{ imported: Imported[]; blockers: Blocker[] }> {
  const blockers: Blocker[] = [];
  /** Gives the result as a list, which is empty if it is an error. That error then stops these packages. */
  const unlessBlocked = <T>(blocked: readonly { name: string }[], result: T | SkillpmError): T[] => {
    if (!(result instanceof SkillpmError)) return [result];
    const names = blocked.map(({ name }) => name);
    // A source that cannot be read is reported once, for all its packages.
    const earlier = blockers.findIndex(({ error }) => error === result);
    const all = [...(earlier < 0 ? [] : (blockers.splice(earlier, 1)[0]?.names ?? [])), ...names];
    blockers.push({ names: all, causes: all, error: result });
    return [];
  };
  const all: Sought[] = [];
  for (const record of records) all.push(...unlessBlocked([record], await orError(() => soughtOf(record))));
  for (const [, [{ spec }]] of groupBy(
    all.filter((one) => one.spec.secretUrl),
    (one) => one.spec.source,
  ))
    context.warn(
      "credentials",
      `The credentials or query in the address of ${spec.source} are not recorded. ${credentialsAdvice(spec)}`,
    );

  // One repository's refs are searched in turn, since a shallow fetch of one cuts the history that another needs.
  const imported = await mapConcurrently(
    groupBy(all, ({ spec }) => spec.url).values(),
    sourcesAtOnce,
    async (ofSource) => {
      const matches: Match[] = [];
      const add = (sought: Sought, result: Listed | SkillpmError) =>
        matches.push(...unlessBlocked([sought], result).map((found) => ({ ...found, sought })));
      const plain = ofSource.filter(({ listedAs }) => listedAs === undefined);
      for (const group of groupBy(plain, ({ spec }) => spec.ref ?? "").values())
        for (const [sought, result] of await findRevisions(group, context)) add(sought, result);
      for (const sought of ofSource.filter(({ listedAs }) => listedAs !== undefined))
        add(sought, await orError(() => findListed(sought, context)));

      const staged: Imported[][] = [];
      const revisions = groupBy(matches, ({ at, ref, sought: { tag, kind, name } }) =>
        JSON.stringify([at.source, at.ref, ref, tag, kind === "extension" && name]),
      );
      for (const group of revisions.values()) {
        const blocked = group.map(({ sought }) => sought);
        staged.push(...unlessBlocked(blocked, await orError(() => stageMatches(group, context))));
      }
      return staged.flat();
    },
  );
  return { imported: imported.flat(), blockers };
}

function soughtOf(record: Recorded): Sought {
  const { name, kind } = record;
  const problem = (kind === "skill" ? nameProblem : extensionNameProblem)(name);
  if (problem) throw unusable(`name ${problem}`);
  return { ...record.origin(), name, kind, record };
}

/** Stages the skills of one revision together, or one extension. */
function stageMatches(matches: readonly [Match, ...Match[]], context: StagingContext): Promise<Imported[]> {
  const [first] = matches;
  const { at, ref, sought } = first;
  return withSource(at, context, async (opened) => {
    // The revision is read by its commit, and recorded as if the ref had led to it.
    const source: Source = {
      ...opened,
      spec: { ...opened.spec, ref },
      pinAt: (path) => following(opened.pinAt(path), sought.tag ?? ref),
    };
    const skills = matches.map(({ sought: { name }, path }) => ({
      kind: "skill" as const,
      name,
      path,
      request: { source: at.source, ...(ref === undefined ? {} : { ref }), path },
    }));
    const staged =
      sought.kind === "skill"
        ? await stagePackages(source, skills, context)
        : [await stageExtension(source, first, context)];
    const index = await source.index(matches.map(({ path }) => path));
    return matches.map(({ sought: origin, path, isUnlisted }, place) => ({
      record: origin.record,
      origin,
      staged: assertDefined(staged[place]),
      isLinked: linksIn(index, path),
      isUnlisted,
    }));
  });
}

function following(pinned: PinnedSource, ref: string | undefined): PinnedSource {
  return pinned.type === "git" && ref !== undefined && ref !== pinned.commit ? { ...pinned, ref } : pinned;
}

async function stageExtension(
  source: Source,
  { sought: { name, listedAs }, path, commit, isUnlisted }: Match,
  context: StagingContext,
): Promise<StagedPackage> {
  const within = { ...source, spec: { ...source.spec, path: path === "." ? undefined : path } };
  const found = await findExtension(within, listedAs ?? name);
  // An extension that was installed from its folder is that folder, wherever a marketplace beside it points.
  const isFolder = (listedAs === undefined || isUnlisted) && (found.remote || found.path !== path);
  const offer = isFolder ? extensionOffer(name, path, {}) : found;
  const selection = { skills: [], extensions: [], exclude: [], all: false, as: name, choose: undefined };
  const choice = selectedPackage(within, offer, selection, new Map());
  const remote = offer.remote && { ...offer.remote, ref: commit ?? offer.remote.ref };
  const staged = assertDefined((await stageSelected(within, [{ ...choice, remote }], context))[0]);
  if (commit === undefined) return staged;
  return { ...staged, pin: { ...staged.pin, source: following(staged.pin.source, offer.remote?.ref) } };
}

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
import { warnOfCredentials } from "../sources/spec/spec.js";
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
  isLinked: (path: string) => boolean;
  /** Set for a plugin that is pinned without its marketplace. */
  isUnlisted?: boolean | undefined;
}

interface Sought extends Wanted {
  record: Recorded;
}

type Match = Listed & { sought: Sought };

/** Passes a result on. An error stops these packages instead, and gives undefined. */
type UnlessBlocked = <T>(packages: readonly { name: string }[], result: T | SkillpmError) => T | undefined;

/** Stages each package at the revision that has its recorded content, and never at a newer one. */
export async function matchPackages(
  records: readonly Recorded[],
  context: StagingContext,
): Promise<{ imported: Imported[]; blockers: Blocker[] }> {
  // A source that cannot be read gives all its packages one error, which is reported once.
  const blocked = new Map<SkillpmError, string[]>();
  const unlessBlocked: UnlessBlocked = (packages, result) => {
    if (!(result instanceof SkillpmError)) return result;
    if (!blocked.has(result)) blocked.set(result, []);
    for (const { name } of packages) blocked.get(result)?.push(name);
    return undefined;
  };
  const all: Sought[] = [];
  for (const record of records) {
    const sought = unlessBlocked([record], await orError(() => soughtOf(record)));
    if (sought) all.push(sought);
  }
  warnOfCredentials(
    context,
    all.map(({ spec }) => spec),
  );
  const sources = groupBy(all, ({ spec }) => spec.url).values();
  const imported = await mapConcurrently(sources, sourcesAtOnce, (group) =>
    fromSource(group, context, unlessBlocked),
  );
  const blockers = [...blocked].map(([error, names]) => ({ names, causes: names, error }));
  return { imported: imported.flat(), blockers };
}

/** One source's refs are searched in turn, since a shallow fetch of one cuts the history that another needs. */
async function fromSource(
  all: readonly Sought[],
  context: StagingContext,
  unlessBlocked: UnlessBlocked,
): Promise<Imported[]> {
  const results = new Map<Sought, Listed | SkillpmError>();
  const unlisted = all.filter(({ listedAs }) => listedAs === undefined);
  for (const group of groupBy(unlisted, ({ spec }) => spec.ref ?? "").values())
    for (const [sought, result] of await findRevisions(group, context)) results.set(sought, result);
  for (const sought of all)
    if (!results.has(sought)) results.set(sought, await orError(() => findListed(sought, context)));
  const matches = [...results].flatMap(([sought, result]) => {
    const found = unlessBlocked([sought], result);
    return found ? { ...found, sought } : [];
  });

  const revisions = groupBy(matches, ({ at, ref, sought: { tag, kind, name } }) =>
    JSON.stringify([at.source, at.ref, ref, tag, kind === "extension" && name]),
  );
  const staged: Imported[][] = [];
  for (const group of revisions.values()) {
    const packages = group.map(({ sought }) => sought);
    staged.push(unlessBlocked(packages, await orError(() => stageMatches(group, context))) ?? []);
  }
  return staged.flat();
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

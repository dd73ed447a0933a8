// Finds the revision of a source that has what another tool installed.

import { posix } from "node:path";
import { skillFileName } from "../../manifest/names.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import { assertDefined, groupBy, memoised } from "../../platform/collections.js";
import { hasCode, rethrowUnlessUserError, SkillpmError } from "../../platform/errors.js";
import { commandLine } from "../../platform/hints.js";
import { discover } from "../discover/skills.js";
import { describeSpec } from "../resolve/constraints.js";
import { findByName } from "../resolve/versions.js";
import { cachedRepository } from "../sources/git/cache.js";
import { packumentOf } from "../sources/npm-registry.js";
import { withSource } from "../sources/open.js";
import { newestFirst } from "../sources/releases.js";
import type { Source, SourceContext } from "../sources/source.js";
import type { SourceSpec } from "../sources/spec/type.js";
import { findCommits } from "./history.js";
import type { Origin } from "./record.js";

/** How many of an npm package's versions are tried. */
const npmVersionsTried = 30;

export interface Wanted extends Origin {
  name: string;
  kind: Pin["kind"];
}

export interface Revision {
  /** It names this one revision of the source. */
  at: SourceSpec;
  path: string;
  /** The ref to follow from now on. */
  ref: string | undefined;
}

type Group<T> = readonly [T, ...T[]];

/** For each package its revision, or why there is none. */
type Results<T> = Map<T, Revision | SkillpmError>;

/** Looks for packages that have one source and ref. */
export async function findRevisions<T extends Wanted>(
  packages: Group<T>,
  context: SourceContext,
): Promise<Results<T>> {
  const results: Results<T> = new Map();
  // Those without a content need no search, and share only the opening of their revision.
  for (const group of groupBy(packages, ({ content, revision }) =>
    content ? "" : `at ${revision}`,
  ).values()) {
    const [{ content, spec }] = group;
    const find = content ? (spec.type === "git" ? inRepository : withoutHistory) : asRecorded;
    const found = await orError(() => find(group, context));
    for (const one of group)
      results.set(one, found instanceof SkillpmError ? found : assertDefined(found.get(one)));
  }
  return results;
}

/** Returns the failure that a user can act on, so that the other packages go on. */
export async function orError<T>(work: () => T | Promise<T>): Promise<T | SkillpmError> {
  try {
    return await work();
  } catch (error) {
    rethrowUnlessUserError(error);
    return error;
  }
}

/** Runs `use` on a repository at a recorded commit. Returns undefined if the repository lacks that commit. */
export async function atCommit<T>(
  spec: SourceSpec,
  commit: string | undefined,
  context: SourceContext,
  use: (source: Source) => Promise<T>,
): Promise<T | undefined> {
  if (spec.type !== "git" || commit === undefined) return undefined;
  try {
    return await withSource({ ...spec, ref: commit }, context, use);
  } catch (error) {
    if (hasCode(error, "ref-not-found")) return undefined;
    throw error;
  }
}

export function commitOf(source: Source): string | undefined {
  const pinned = source.pinAt(".");
  return pinned.type === "git" ? pinned.commit : undefined;
}

function asRecorded<T extends Wanted>(packages: Group<T>, context: SourceContext): Promise<Results<T>> {
  const [{ spec, revision }] = packages;
  const recorded = {
    ...spec,
    path: undefined,
    ref: (spec.type === "git" ? revision : undefined) ?? spec.ref,
  };
  return withSource(recorded, context, (source) => {
    const at = { ...recorded, ref: commitOf(source) ?? recorded.ref };
    return eachOf(packages, async (wanted) => ({ at, path: await pathOf(wanted, source), ref: spec.ref }));
  });
}

function withoutHistory<T extends Wanted>(packages: Group<T>, context: SourceContext): Promise<Results<T>> {
  return eachOf(packages, (wanted) => elsewhere(wanted, context));
}

async function eachOf<T>(packages: Group<T>, find: (wanted: T) => Promise<Revision>): Promise<Results<T>> {
  const results: Results<T> = new Map();
  for (const wanted of packages) results.set(wanted, await orError(() => find(wanted)));
  return results;
}

function inRepository<T extends Wanted>(packages: Group<T>, context: SourceContext): Promise<Results<T>> {
  const spec = { ...packages[0].spec, path: undefined };
  return withSource(spec, context, async (source) => {
    const results: Results<T> = new Map();
    const sought = [];
    for (const wanted of packages) {
      const path = await orError(() => pathOf(wanted, source));
      if (path instanceof SkillpmError) {
        results.set(wanted, path);
        continue;
      }
      const content = assertDefined(wanted.content);
      const likely = await atCommit(spec, wanted.revision, context, async (recorded) => commitOf(recorded));
      sought.push({
        wanted,
        path,
        content,
        likely,
        linked: content.followsLinks ? await linkedFrom(source, path) : [],
      });
    }
    const commits = await findCommits(
      cachedRepository(spec, context),
      assertDefined(commitOf(source)),
      sought,
    );
    for (const one of sought) {
      const commit = commits.get(one) ?? one.likely;
      const found = { at: { ...spec, ref: commit }, path: one.path, ref: spec.ref };
      results.set(one.wanted, commit ? found : unmatched(one.wanted, "No commit of"));
    }
    return results;
  });
}

/** Where the links in a folder lead, outside it. */
async function linkedFrom(source: Source, folder: string): Promise<string[]> {
  if (folder === ".") return [];
  const index = await source.index([folder]);
  const paths = new Set<string>();
  for (const link of index.under(folder).filter((path) => index.tree.entries.get(path) === "link")) {
    const end = await index.follow(link);
    if ("path" in end && !end.path.startsWith(`${folder}/`)) paths.add(end.path);
  }
  return [...paths];
}

/** Matches a package that is not from git. npm's recent versions are tried, but a folder or a site has no history. */
async function elsewhere(wanted: Wanted, context: SourceContext): Promise<Revision> {
  const { spec, revision } = wanted;
  const content = assertDefined(wanted.content);
  const versions =
    spec.type === "npm"
      ? newestFirst(Object.keys((await packumentOf(spec, context)).versions ?? {}))
      : undefined;
  const likely = versions && [
    ...new Set([...versions.filter((version) => version === revision), ...versions]),
  ];
  for (const ref of likely?.slice(0, npmVersionsTried) ?? [undefined]) {
    const at = { ...spec, ref, isPinned: true, path: undefined };
    const path = await withSource(at, context, async (source) => {
      const folder = await pathOf(wanted, source);
      const isThere =
        content.isInSource?.(source, folder) ?? content.isIn(await source.index([folder]), folder, false);
      return (await isThere) ? folder : undefined;
    });
    if (path !== undefined) return { at, path, ref: ref && `^${ref}` };
  }
  throw unmatched(wanted, versions ? "No recent version of" : "Nothing in");
}

const offersOf = memoised(discover);

async function pathOf({ name, spec, folders = [] }: Wanted, source: Source): Promise<string> {
  if (spec.path !== undefined) return spec.path;
  for (const folder of folders)
    if ("path" in (await (await source.index([folder])).follow(posix.join(folder, skillFileName))))
      return folder;
  return findByName(source, { name, spec }, await offersOf(source));
}

export function unmatched({ name, kind, spec }: Wanted, what: string): SkillpmError {
  const [source, flag] = [describeSpec({ ...spec, path: undefined }), kind === "skill" ? "-s" : "-e"];
  return new SkillpmError(
    "digest-mismatch",
    `${what} ${spec.source} has the content that was recorded for ${name}.`,
    `To take what it has now instead, run: ${commandLine`install ${source} ${flag} ${name} --force`}`,
  );
}

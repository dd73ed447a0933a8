import { join } from "node:path";
import type { Request } from "../../manifest/schemas/project.js";
import { groupBy, lazy, mapConcurrently } from "../../platform/collections.js";
import { rethrowUnlessUserError, SkillpmError } from "../../platform/errors.js";
import { folderTree, walkFolder } from "../../platform/folder-tree.js";
import { integrityOfHex } from "../../platform/hash.js";
import { commandLine } from "../../platform/hints.js";
import { discover, type Offer } from "../discover/skills.js";
import { describeSpec } from "../resolve/constraints.js";
import type { Blocker } from "../resolve/resolve.js";
import { findByName } from "../resolve/versions.js";
import { folderAt } from "../sources/folder.js";
import { cachedRepository } from "../sources/git/cache.js";
import { packumentOf } from "../sources/npm-registry.js";
import { sourcesAtOnce, withSource } from "../sources/open.js";
import { newestFirst } from "../sources/releases.js";
import { type Source, type StagingContext } from "../sources/source.js";
import type { SourceSpec } from "../sources/spec/type.js";
import { indexTree } from "../sources/tree-index.js";
import { type StagedPackage, stagePackages } from "../stage/stage.js";
import { hasContentHash, siteContentHash } from "./content-hash.js";
import { findCommits } from "./history.js";
import type { ForeignSkill } from "./skills-lock.js";

/** How many of an npm package's versions are tried. */
const npmVersionsTried = 30;

interface Skill extends Omit<ForeignSkill, "spec"> {
  spec: SourceSpec;
  hash: string;
}

/** Where a skill's recorded content was found. `at` names one revision of its source. */
interface Match {
  name: string;
  path: string;
  at: SourceSpec;
  /** The ref to follow from now on. */
  ref: string | undefined;
}

type Attempt = <T>(name: string, work: () => T | Promise<T>) => Promise<T[]>;

/** Stages each skill at the revision that has its recorded content, and never at another. */
export async function matchSkills(
  foreign: readonly ForeignSkill[],
  context: StagingContext,
): Promise<{ staged: StagedPackage[]; blockers: Blocker[] }> {
  const blockers: Blocker[] = [];
  const block = (blocked: readonly { name: string }[], error: unknown) => {
    rethrowUnlessUserError(error);
    const names = blocked.map(({ name }) => name);
    blockers.push({ names, causes: names, error });
    return [];
  };
  const attempt: Attempt = async (name, work) => {
    try {
      return [await work()];
    } catch (error) {
      return block([{ name }], error);
    }
  };
  const skills: Skill[] = [];
  for (const { name, entry, spec } of foreign) {
    const hash = entry.computedHash ?? entry.skillFolderHash ?? "";
    skills.push(...(await attempt(name, () => ({ name, entry, spec: spec(), hash }))));
  }
  const sources = groupBy(skills, ({ spec }) => JSON.stringify([spec.url, spec.ref])).values();
  const matches = await mapConcurrently(sources, sourcesAtOnce, async (group) => {
    if (group[0].spec.type === "git")
      return inRepository(group, context, attempt).catch((error: unknown) => block(group, error));
    const found: Match[] = [];
    for (const skill of group) found.push(...(await attempt(skill.name, () => elsewhere(skill, context))));
    return found;
  });
  const revisions = groupBy(matches.flat(), ({ at, ref }) => JSON.stringify([at.url, at.ref, ref])).values();
  const staged = await mapConcurrently(revisions, sourcesAtOnce, (group) =>
    stageMatches(group, context).catch((error: unknown) => block(group, error)),
  );
  return { staged: staged.flat(), blockers };
}

function inRepository(
  skills: readonly [Skill, ...Skill[]],
  context: StagingContext,
  attempt: Attempt,
): Promise<Match[]> {
  const spec = { ...skills[0].spec, path: undefined };
  return withSource(spec, context, async (source) => {
    const offers = lazy(() => discover(source));
    const located = [];
    for (const skill of skills)
      located.push(
        ...(await attempt(skill.name, async () => ({ ...skill, path: await pathOf(skill, source, offers) }))),
      );
    const tip = source.pinAt(".");
    const commits = await findCommits(
      cachedRepository(spec, context),
      "commit" in tip ? tip.commit : "",
      located,
    );
    const matches: Match[] = [];
    for (const skill of located) {
      const match = (): Match => {
        if (!commits.has(skill)) throw unmatched(skill, "No commit of");
        return { ...skill, at: { ...spec, ref: commits.get(skill) }, ref: spec.ref };
      };
      matches.push(...(await attempt(skill.name, match)));
    }
    return matches;
  });
}

/** Matches a skill that is not from git. npm's recent versions are tried, but a folder or a site has no history. */
async function elsewhere(skill: Skill, context: StagingContext): Promise<Match> {
  const { name, spec, entry } = skill;
  const versions =
    spec.type === "npm"
      ? newestFirst(Object.keys((await packumentOf(spec, context)).versions ?? {}))
      : undefined;
  const likely = versions && [
    ...new Set([...versions.filter((version) => version === entry.version), ...versions]),
  ];
  for (const ref of likely?.slice(0, npmVersionsTried) ?? [undefined]) {
    const at = { ...spec, ref, isPinned: true, path: undefined };
    const path = await withSource(at, context, async (source) => {
      const folder = await pathOf(skill, source, () => discover(source));
      return (await holds(source, folder, skill, context)) ? folder : undefined;
    });
    if (path !== undefined) return { name, path, at, ref: ref && `^${ref}` };
  }
  throw unmatched(skill, versions ? "No recent version of" : "Nothing in");
}

async function pathOf(
  { name, spec }: Skill,
  source: Source,
  offers: () => Promise<Offer[]>,
): Promise<string> {
  return spec.path ?? findByName(source, { name, spec }, await offers());
}

async function holds(
  source: Source,
  path: string,
  { spec, hash, entry }: Skill,
  { scope }: StagingContext,
): Promise<boolean> {
  const index = await source.index([path]);
  const pinned = source.pinAt(path);
  if (pinned.type === "well-known" && entry.wellKnownDigest) {
    if (pinned.integrity)
      return pinned.integrity === integrityOfHex("sha256", entry.wellKnownDigest.replace("sha256:", ""));
    return (await siteContentHash(index, path)) === entry.wellKnownDigest;
  }
  if (pinned.type !== "folder" || index.under(path).length === 0)
    return hasContentHash(index, path, hash, false);
  // The `skills` command's hash of a folder includes litter that skillpm leaves out, so that form is tried too.
  const folder = join(folderAt(scope.root, spec.url), path);
  const { entries } = walkFolder(folder, (_path, name) => name === ".git" || name === "node_modules");
  return (
    (await hasContentHash(index, path, hash, false)) ||
    hasContentHash(indexTree(folderTree(folder, entries)), ".", hash, false)
  );
}

function stageMatches(
  matches: readonly [Match, ...Match[]],
  context: StagingContext,
): Promise<StagedPackage[]> {
  const [{ at, ref }] = matches;
  const following = ref === undefined ? {} : { ref };
  const choices = matches.map(({ name, path }) => ({
    kind: "skill" as const,
    name,
    path,
    request: { source: at.source, ...following, path } satisfies Request,
  }));
  return withSource(at, context, (source) => {
    const pinAt: Source["pinAt"] = (path) => {
      const pinned = source.pinAt(path);
      return pinned.type === "git" && pinned.commit !== ref ? { ...pinned, ...following } : pinned;
    };
    return stagePackages({ ...source, pinAt }, choices, context);
  });
}

function unmatched({ name, spec }: Skill, what: string): SkillpmError {
  const line = commandLine`install ${describeSpec({ ...spec, path: undefined })} -s ${name} --force`;
  return new SkillpmError(
    "digest-mismatch",
    `${what} ${spec.source} has the content that was recorded for ${name}.`,
    `To take what it has now instead, run: ${line}`,
  );
}

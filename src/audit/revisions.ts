// A reviewer reads the branch or tag in a pin, and agents get its commit. Only the repository can say that they agree.

import valid from "semver/functions/valid.js";
import { type CachedRepository, inCache, unavailable } from "../install/sources/git/cache.js";
import { fetchHistory, resolveRef } from "../install/sources/git/refs.js";
import { shortRef } from "../install/sources/spec/git.js";
import type { RuleId } from "../manifest/audit-rules.js";
import type { PinnedSource } from "../manifest/schemas/lockfile.js";
import type { SkillpmError } from "../platform/errors.js";

type GitSource = Extract<PinnedSource, { type: "git" }>;

/** Where `fetchHistory` keeps the repository's branches and tags. */
const history = "refs/skillpm-history/";

/**
 * Why the pin's branch or tag does not lead to its commit, if it does not. A branch or a tag such as `v1` may have moved
 * on since, but a version names one commit. The repository's history must have been fetched.
 */
export async function refProblem(
  repository: CachedRepository,
  { url, ref, commit }: GitSource,
): Promise<string | undefined> {
  if (ref === undefined || (/^[0-9a-f]{4,}$/i.test(ref) && commit.startsWith(ref.toLowerCase())))
    return undefined;
  if (ref === "HEAD") return defaultBranchProblem(repository, { url, commit });
  const named = await fullNameOf(repository, ref);
  if (named === undefined) return `${url} has no branch or tag ${shortRef(ref)}`;
  if (isVersionTag(named)) {
    const tagged = await output(repository, ["rev-parse", `${history}${named}^{commit}`]);
    return tagged === commit
      ? undefined
      : `the tag ${shortRef(ref)} of ${url} is at ${tagged}, and not at ${commit}`;
  }
  const leading = await refsOf(repository, `--contains=${commit}`);
  return leading.includes(named) ? undefined : `${shortRef(ref)} of ${url} does not lead to ${commit}`;
}

/** Why the default branch does not lead to a commit, if it does not. */
export async function defaultBranchProblem(
  repository: CachedRepository,
  { url, commit }: Pick<GitSource, "url" | "commit">,
): Promise<string | undefined> {
  const lacking = await refsOf(repository, `--no-contains=${commit}`);
  if (!lacking.some((ref) => ref.startsWith("heads/"))) return undefined;
  const tip = await resolveRef(repository, undefined);
  if (tip === commit) return undefined;
  // Fetching the tip has cut the history short.
  await fetchHistory(repository);
  const beyond = await output(repository, ["rev-list", "-1", commit, `^${tip}`]);
  return beyond === "" ? undefined : `the default branch of ${url} does not lead to ${commit}`;
}

/** A source that cannot be reached has disproved nothing. Any other failure is about what it holds. */
export function ruleForFailure({ code }: SkillpmError): RuleId {
  const isUnreached = ["source-unavailable", "git-missing", "locked", "limit-exceeded"].includes(code);
  return isUnreached ? "source-unchecked" : "source-mismatch";
}

export async function isRelease(repository: CachedRepository, ref: string | undefined): Promise<boolean> {
  return ref !== undefined && isVersionTag((await fullNameOf(repository, ref)) ?? "");
}

/** A plugin's releases are tagged as `name--v1.2.3`. */
function isVersionTag(fullName: string): boolean {
  return fullName.startsWith("tags/") && valid(fullName.replace(/^tags\/(.*--v)?/, "")) !== null;
}

/** The branch or tag that git takes a ref for, as `heads/main` or `tags/v1`. */
async function fullNameOf(repository: CachedRepository, ref: string): Promise<string | undefined> {
  const all = await refsOf(repository);
  return [ref.replace(/^refs\//, ""), `tags/${ref}`, `heads/${ref}`].find((form) => all.includes(form));
}

async function refsOf(repository: CachedRepository, ...filters: string[]): Promise<string[]> {
  const listing = await output(repository, ["for-each-ref", "--format=%(refname)", ...filters, history]);
  return listing.split("\n").map((ref) => ref.slice(history.length));
}

async function output(repository: CachedRepository, args: string[]): Promise<string> {
  const { stdout, failure } = await inCache(repository, args);
  if (failure) throw unavailable(repository, failure);
  return stdout.trim();
}

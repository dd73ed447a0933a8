import { readFileSync } from "node:fs";
import { join } from "node:path";
import { lazy } from "../../../platform/collections.js";
import { remembered, sharedByProjects } from "../../../platform/context.js";
import { replaceFile } from "../../../platform/durable.js";
import { SkillpmError } from "../../../platform/errors.js";
import { ifExists, lstatIfExists } from "../../../platform/files.js";
import { sha256 } from "../../../platform/hash.js";
import { quotedCommand } from "../../../platform/hints.js";
import { checkedRef, isCommitId, shortRef } from "../spec/git.js";
import { type CachedRepository, fetchFrom, inCache, listRemote, unavailable } from "./cache.js";

export const unknownToServer =
  /couldn't find remote ref|not our ref|unadvertised object|no such remote ref|want \w+ not valid/i;

/** The commit that a ref names now, with its trees in the cache. No ref means the default branch. */
export async function resolveRef(repository: CachedRepository, ref: string | undefined): Promise<string> {
  const wanted = ref ?? "HEAD";
  const isHex = /^[0-9a-f]{4,64}$/i.test(wanted);
  const isCommit = isCommitId(wanted);
  const local = cachedRef(wanted);
  if (isCommit || repository.context.offline) {
    const cached = await commitOf(repository, isCommit ? wanted : local);
    if (cached) return cached;
  }
  if (wanted.length === 64 && isCommit) repository.format = "sha256";
  const failure = await fetchFrom(repository, { refspecs: [`+${wanted}:${local}`], depth: 1 });
  if (failure && !unknownToServer.test(failure)) throw unavailable(repository, failure);
  if (failure && isHex) await fetchHistory(repository);
  const commit = await commitOf(repository, failure ? (isHex ? wanted : undefined) : local);
  if (commit) return commit;
  const hint = isCommit
    ? `Its history may have been rewritten. ${quotedCommand`update`} moves a pin to what the source has now.`
    : "Check the name; a commit's short form must be unique.";
  const subject =
    ref === undefined ? "default branch" : isCommit ? `commit ${ref}` : `branch, tag or commit "${ref}"`;
  throw new SkillpmError("ref-not-found", `${repository.url} has no ${subject}.`, hint);
}

/** Puts a question to a remote once, however many projects have it. */
export function askedOnce<T>(
  { url, secretUrl, account, context }: CachedRepository,
  question: string,
  ask: () => Promise<T>,
): Promise<T> {
  return sharedByProjects(context, JSON.stringify([url, secretUrl, account, question]), ask);
}

function cachedRef(name: string): string {
  return `refs/skillpm/${sha256(name)}`;
}

/** Whether the server has lost a commit. The cache cannot tell, since it keeps the commits that a force-push drops. */
export function isCommitGone(repository: CachedRepository, commit: string): Promise<boolean> {
  const { url, context } = repository;
  return remembered(
    context,
    `gone ${url} ${commit}`,
    async () =>
      !context.offline &&
      askedOnce(repository, `gone ${commit}`, async () =>
        /not our ref/.test((await fetchFrom(repository, { refspecs: [commit], depth: 1 })) ?? ""),
      ),
  );
}

/** Fetches every branch and tag, to find a commit that is abbreviated or that the server will not send by its id. */
export async function fetchHistory(repository: CachedRepository, withBlobs = false): Promise<void> {
  const refspecs = ["heads", "tags"].map((kind) => `+refs/${kind}/*:refs/skillpm-history/${kind}/*`);
  const failure = await fetchFrom(repository, { refspecs, depth: 2 ** 31 - 1, prune: true, withBlobs });
  if (failure) throw unavailable(repository, failure);
}

/**
 * Whether a branch or tag of the repository leads to a commit. A forge also sends, when asked by id, the commits of
 * forks and pull requests, so being able to fetch one proves nothing.
 */
export function isReachable(repository: CachedRepository, commit: string): Promise<boolean> {
  return askedOnce(repository, `reaches ${commit}`, async () => {
    const fetch = lazy(() => fetchHistory(repository));
    await askedOnce(repository, "history", fetch);
    if (await isInHistory(repository, commit)) return true;
    // If another project fetched the history, a shallow fetch may have cut it since.
    await fetch();
    return isInHistory(repository, commit);
  });
}

async function isInHistory(repository: CachedRepository, commit: string): Promise<boolean> {
  if ((await commitOf(repository, commit)) !== commit) return false;
  const args = ["for-each-ref", "--count=1", `--contains=${commit}`, "refs/skillpm-history/"];
  const { stdout, failure } = await inCache(repository, args);
  if (failure) throw unavailable(repository, failure);
  return stdout !== "";
}

async function commitOf(repository: CachedRepository, name: string | undefined): Promise<string | undefined> {
  if (name === undefined || !lstatIfExists(repository.folder)) return undefined;
  const { stdout, failure } = await inCache(repository, [
    "rev-parse",
    "--verify",
    "--quiet",
    `${name}^{commit}`,
  ]);
  return failure ? undefined : stdout.trim();
}

/** The remote's branches and tags, by their full names. Offline, it gives the list from the last fetch. */
function listRefs(repository: CachedRepository): Promise<string[]> {
  const { url, folder, context } = repository;
  return remembered(context, `refs ${url}`, async () => {
    const file = join(folder, "skillpm-refs");
    let listing = context.offline ? ifExists(() => readFileSync(file, "utf8")) : undefined;
    if (listing === undefined) {
      listing = await askedOnce(repository, "refs", () => listRemote(repository));
      await replaceFile(file, listing, folder);
    }
    return listing.match(/(?<=\t).+/g) ?? [];
  });
}

export async function listTags(repository: CachedRepository): Promise<string[]> {
  return (await listRefs(repository)).flatMap((ref) => /^refs\/tags\/(.+)/.exec(ref)?.[1] ?? []);
}

/** Whether the remote has this branch or tag. Offline, it is whether that has been fetched before. */
export async function hasRef(repository: CachedRepository, name: string): Promise<boolean> {
  if (repository.context.offline) return (await commitOf(repository, cachedRef(name))) !== undefined;
  const names = [name, `refs/tags/${name}`, `refs/heads/${name}`];
  return (await listRefs(repository)).some((ref) => names.includes(ref));
}

/** The short name of a branch or tag if git would take it for that, and otherwise its full name. */
export async function unambiguousRef(
  repository: CachedRepository,
  name: string,
  kind: "heads" | "tags",
): Promise<string> {
  const refs = await listRefs(repository);
  const taken = ["tags", "heads"].find((one) => refs.includes(`refs/${one}/${name}`));
  return taken === undefined || taken === kind ? name : `refs/${kind}/${name}`;
}

/** Splits a browser URL's `feature/x/skills/a` at the longest branch or tag that the remote has. */
export async function splitRefAndPath(
  repository: CachedRepository,
  refAndPath: string,
): Promise<{ ref: string; path: string | undefined }> {
  const refs = new Set((await listRefs(repository)).map(shortRef));
  const segments = shortRef(refAndPath).split("/");
  const last = segments.findLastIndex((_segment, index) => refs.has(segments.slice(0, index + 1).join("/")));
  const length = Math.max(last, 0) + 1;
  return {
    ref: checkedRef(segments.slice(0, length).join("/")),
    path: segments.slice(length).join("/") || undefined,
  };
}

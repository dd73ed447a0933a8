import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import type { Context } from "../../../platform/context.js";
import { listed, SkillpmError } from "../../../platform/errors.js";
import { lstatIfExists, makeFolder, move, removeTree } from "../../../platform/files.js";
import { type GitOptions, type GitResult, git } from "../../../platform/git.js";
import { sha256 } from "../../../platform/hash.js";
import { acquireLock } from "../../../platform/lock.js";
import { cacheFolder } from "../../../platform/paths.js";
import { notCached } from "../source.js";
import type { SourceSpec } from "../spec/type.js";

/** A remote, and the bare repository in the user's cache that holds what was fetched from it. */
export interface CachedRepository {
  url: string;
  /** The address as typed, if it had credentials. */
  credentials: URL | undefined;
  folder: string;
  context: Context;
  /** True from when this command made the cache until it first asks for blobs, so that it need not look for any. */
  hasNoBlobs: boolean;
}

/** A fetch fails after this long without output, unless git may be waiting for the user at a prompt. */
const silenceMs = 120_000;

/** How git reports a cache that a killed process or a bad disk has damaged. Such a cache is made anew. */
const damage =
  /\.lock'|not a git repository|corrupt|bad object|bad config|inflate|packfile|unable to read|shallow line/i;

/** This file in a cache says that its remote is a plain web server, which git calls a dumb server. */
const dumbMarker = "skillpm-dumb";

/** For a server that can leave blobs out. Its remote counts as a promisor: one that supplies them later. */
const partialConfig = [
  ["remote.origin.promisor", "true"],
  ["remote.origin.partialCloneFilter", "blob:none"],
  // A fetch asks for one commit's trees, or for named blobs, so it gains nothing by listing what the cache has.
  ["fetch.negotiationAlgorithm", "noop"],
] as const;

export function cachedRepository({ url, secretUrl }: SourceSpec, context: Context): CachedRepository {
  const credentials = secretUrl === undefined ? undefined : new URL(secretUrl);
  const folder = join(cacheFolder(), "git", sha256(url).slice(0, 32));
  return { url, credentials, folder, context, hasNoBlobs: false };
}

/** Reads the cache. No remote is configured in it, so git never fetches a missing object by itself. */
export function inCache(
  repository: CachedRepository,
  args: string[],
  options: GitOptions = {},
): Promise<GitResult> {
  return git([`--git-dir=${repository.folder}`, ...args], { signal: repository.context.signal, ...options });
}

/** Commits with their trees, to a depth of history, or blobs by their ids. */
type Wanted = { refspecs: readonly string[]; depth: number; prune?: boolean } | { blobs: readonly string[] };

/** Fetches from `origin` into the cache. Gives git's words if that fails. */
export async function fetchFrom(repository: CachedRepository, wanted: Wanted): Promise<string | undefined> {
  const fetch = ["fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"];
  const partial = ["--filter=blob:none", ...("depth" in wanted ? [`--depth=${wanted.depth}`] : [])];
  const rest =
    "blobs" in wanted
      ? ["--stdin", "origin"]
      : [...(wanted.prune ? ["--prune"] : []), "origin", ...wanted.refspecs];
  const input = "blobs" in wanted ? `${wanted.blobs.join("\n")}\n` : undefined;
  const marker = join(repository.folder, dumbMarker);
  const { failure } = await withRemote(repository, async (options) => {
    if (!lstatIfExists(marker)) {
      const config = [...options.config, ...partialConfig];
      const result = await inCache(repository, [...fetch, ...partial, ...rest], {
        ...options,
        config,
        input,
      });
      if (!result.failure?.includes("dumb http transport")) return result;
      writeFileSync(marker, "");
    }
    // A dumb server sends everything. It must not be a promisor: for each object that git has yet to download,
    // git would start another fetch, and that one would do the same.
    repository.hasNoBlobs = false;
    return inCache(repository, [...fetch, ...rest], { ...options, input });
  });
  return failure;
}

/** The output of `git ls-remote` for the branches and tags of `origin`. */
export async function listRemote(repository: CachedRepository): Promise<string> {
  const { stdout, failure } = await withRemote(repository, (options) =>
    inCache(repository, ["ls-remote", "--refs", "--heads", "--tags", "origin"], options),
  );
  if (failure) throw unavailable(repository, failure);
  return stdout;
}

type RemoteOptions = GitOptions & Required<Pick<GitOptions, "config">>;

/** Talks to `origin` under the cache's lock, since projects share the cache. After damage it tries once more. */
async function withRemote(
  repository: CachedRepository,
  talk: (options: RemoteOptions) => Promise<GitResult>,
): Promise<GitResult> {
  const { url, folder, context } = repository;
  if (context.offline) throw notCached(url);
  context.progress("fetch", `Fetching ${url}`);
  const run = () => {
    if (!lstatIfExists(folder)) createRepository(repository);
    return talk(remoteOptions(repository));
  };
  return locked(repository, async () => {
    const result = await run();
    const failure = result.failure ?? "";
    const isAboutRemote = /^remote:|does not appear/m.test(failure);
    if (isAboutRemote || !damage.test(failure.replaceAll(url, ""))) return result;
    removeTree(folder);
    return run();
  });
}

export function discardCache(repository: CachedRepository): Promise<void> {
  return locked(repository, async () => removeTree(repository.folder));
}

export function unavailable({ url }: CachedRepository, failure: string): SkillpmError {
  const hint = /No space left|quota exceeded/.test(failure)
    ? `Free some disk space for ${cacheFolder()}.`
    : "Check the address, the network and your git credentials: `git ls-remote` on it must work.";
  return new SkillpmError(
    "source-unavailable",
    `Could not fetch ${url}; git said:${listed(failure.split("\n"))}`,
    hint,
  );
}

async function locked<T>({ folder, context }: CachedRepository, work: () => Promise<T>): Promise<T> {
  const lock = await acquireLock(`${folder}.lock`, context, { remedy: "delete that folder" });
  try {
    return await work();
  } finally {
    await lock.release();
  }
}

/**
 * Makes an empty bare repository, as gitrepository-layout(5) describes it, which saves starting `git init`. It is
 * made under another name and then renamed, so that a kill never leaves half a repository.
 */
function createRepository(repository: CachedRepository): void {
  const scratch = `${repository.folder}.new`;
  removeTree(scratch);
  for (const name of ["objects/pack", "refs"]) makeFolder(join(scratch, name));
  writeFileSync(join(scratch, "HEAD"), "ref: refs/heads/main\n");
  writeFileSync(join(scratch, "config"), "[core]\n\trepositoryformatversion = 0\n\tbare = true\n");
  move(scratch, repository.folder);
  repository.hasNoBlobs = true;
}

function remoteOptions({ url, credentials, context }: CachedRepository): RemoteOptions {
  const config: [string, string][] = [
    ["remote.origin.url", url],
    ["protocol.version", "2"],
    // A pack arrives whole or not at all. Unpacking it into loose objects could stop halfway.
    ["fetch.unpackLimit", "1"],
    ["maintenance.auto", "false"],
    ["gc.auto", "0"],
  ];
  // skillpm names every object that it wants, so git need never start a second fetch by itself.
  const env: NodeJS.ProcessEnv = { GIT_NO_LAZY_FETCH: "1" };
  if (url.startsWith("file:")) {
    config.push(["remote.origin.uploadPack", "git -c uploadpack.allowFilter=true upload-pack"]);
  }
  if (credentials) {
    // Other users can read a command line, so the credentials go in the environment. The helper that reads them
    // answers only for their own origin, and so a redirect does not get them.
    const key = `credential.${new URL(url).origin}.helper`;
    const helper = `!f() { printf 'username=%s\\npassword=%s\\n' "$SKILLPM_GIT_USER" "$SKILLPM_GIT_SECRET"; }; f`;
    config.push([key, ""], [key, helper]);
    env.SKILLPM_GIT_USER = percentDecoded(credentials.username);
    env.SKILLPM_GIT_SECRET = percentDecoded(credentials.password);
  }
  return {
    config,
    env,
    interactive: context.interactive,
    timeoutMs: context.interactive ? undefined : silenceMs,
    onStderr: (line) => context.progress("fetch", `Fetching ${url}: ${line}`),
  };
}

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
}

/** A server that says nothing for this long is taken as gone, unless a person can be at a prompt. */
const silenceMs = 120_000;

/** What a killed git leaves behind, or a damaged disk. The cache is rebuilt rather than repaired. */
const damage =
  /\.lock'|not a git repository|corrupt|bad object|bad config|inflate|packfile|unable to read|shallow line/i;

export function cachedRepository({ url, secretUrl }: SourceSpec, context: Context): CachedRepository {
  const credentials = secretUrl === undefined ? undefined : new URL(secretUrl);
  return { url, credentials, context, folder: join(cacheFolder(), "git", sha256(url).slice(0, 32)) };
}

/** Reads the cache. No remote is configured in it, so git never fetches a missing object by itself. */
export function inCache(
  repository: CachedRepository,
  args: string[],
  options: GitOptions = {},
): Promise<GitResult> {
  return git([`--git-dir=${repository.folder}`, ...args], { signal: repository.context.signal, ...options });
}

/** Runs a git command that talks to `origin`, under the cache's lock, since projects share it. */
export async function fromRemote(
  repository: CachedRepository,
  args: string[],
  input?: string,
): Promise<GitResult> {
  const { url, folder, context } = repository;
  if (context.offline) throw notCached(url);
  context.progress("fetch", `Fetching ${url}`);
  const run = async () => {
    await ensureRepository(repository);
    return inCache(repository, args, { ...remoteOptions(repository), input });
  };
  return locked(repository, async () => {
    const result = await run();
    if (
      !damage.test(result.failure?.replaceAll(url, "") ?? "") ||
      /^remote:|does not appear/m.test(result.failure ?? "")
    ) {
      return result;
    }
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

/** Made aside and renamed, so a kill never leaves half a repository. */
async function ensureRepository(repository: CachedRepository): Promise<void> {
  const { folder, context } = repository;
  if (lstatIfExists(folder)) return;
  const scratch = `${folder}.new`;
  removeTree(scratch);
  makeFolder(scratch);
  const args = ["init", "--bare", "--quiet", "--template=", "--object-format=sha1", scratch];
  const { failure } = await git(args, { signal: context.signal });
  if (failure) throw unavailable(repository, failure);
  move(scratch, folder);
}

function remoteOptions({ url, credentials, context }: CachedRepository): GitOptions {
  const config: [string, string][] = [
    ["remote.origin.url", url],
    ["remote.origin.promisor", "true"],
    ["remote.origin.partialCloneFilter", "blob:none"],
    ["protocol.version", "2"],
    // Nothing to negotiate: a fetch is one commit's trees, or named blobs.
    ["fetch.negotiationAlgorithm", "noop"],
    // One pack arrives whole or not at all; loose objects could stop halfway.
    ["fetch.unpackLimit", "1"],
    ["maintenance.auto", "false"],
    ["gc.auto", "0"],
  ];
  if (url.startsWith("file:")) {
    config.push(["remote.origin.uploadPack", "git -c uploadpack.allowFilter=true upload-pack"]);
  }
  if (credentials) {
    // Typed credentials travel in the environment, to a helper that answers for their own origin only.
    const key = `credential.${new URL(url).origin}.helper`;
    const helper = `!f() { printf 'username=%s\\npassword=%s\\n' "$SKILLPM_GIT_USER" "$SKILLPM_GIT_SECRET"; }; f`;
    config.push([key, ""], [key, helper]);
  }
  return {
    config,
    env: credentials
      ? {
          SKILLPM_GIT_USER: percentDecoded(credentials.username),
          SKILLPM_GIT_SECRET: percentDecoded(credentials.password),
        }
      : {},
    interactive: context.interactive,
    timeoutMs: context.interactive ? undefined : silenceMs,
    onStderr: (line) => context.progress("fetch", `Fetching ${url}: ${line}`),
  };
}

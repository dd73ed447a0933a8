import { writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { listed, SkillpmError } from "../../../platform/errors.js";
import { lstatIfExists, removeTree } from "../../../platform/files.js";
import { type GitOptions, type GitResult, git } from "../../../platform/git.js";
import { acquireLock } from "../../../platform/lock.js";
import { toPosix } from "../../../platform/paths.js";
import { silenceMs } from "../../../platform/patience.js";
import { notCached, type SourceContext } from "../source.js";
import type { SourceSpec } from "../spec/type.js";
import { type Login, withLogin } from "./credentials.js";
import { createRepository, folderFor, formatOf, type ObjectFormat } from "./folder.js";
import { withinLimits } from "./limits.js";

/** A remote, and the bare repository in the user's cache that holds what was fetched from it. */
export interface CachedRepository extends Pick<SourceSpec, "url" | "secretUrl" | "account"> {
  folder: string;
  context: SourceContext;
  /** The format that the cache gets if it has to be made. Only a fetch can tell whether that is the remote's. */
  format: ObjectFormat;
  /** True from when this command made the cache until it first asks for blobs, so that it need not look for any. */
  hasNoBlobs: boolean;
}

/** How git reports a cache that a killed process or a bad disk has damaged. Such a cache is made anew. */
const damage =
  /\.lock'|not a git repository|corrupt|bad object|bad config|inflate|packfile|unable to read|shallow line/i;

/** This file in a cache says that its remote can only send everything, as a plain web server does. */
const dumbMarker = "skillpm-dumb";

/** For a server that can leave blobs out. Its remote counts as a promisor: one that supplies them later. */
const partialConfig = [
  ["remote.origin.promisor", "true"],
  ["remote.origin.partialCloneFilter", "blob:none"],
  // A fetch asks for one commit's trees, or for named blobs, so it gains nothing by listing what the cache has.
  ["fetch.negotiationAlgorithm", "noop"],
] as const;

export function cachedRepository(
  { url, secretUrl, account }: SourceSpec,
  context: SourceContext,
): CachedRepository {
  return { url, secretUrl, account, folder: folderFor(url), context, format: "sha1", hasNoBlobs: false };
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
type Wanted =
  | { refspecs: readonly string[]; depth: number; prune?: boolean; withBlobs?: boolean }
  | { blobs: readonly string[] };

/** Fetches from `origin` into the cache. Gives git's words if that fails. */
export async function fetchFrom(repository: CachedRepository, wanted: Wanted): Promise<string | undefined> {
  const fetch = ["fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"];
  const depth = "depth" in wanted ? [`--depth=${wanted.depth}`] : [];
  const rest =
    "blobs" in wanted
      ? ["--stdin", "origin"]
      : [...(wanted.prune ? ["--prune"] : []), "origin", ...wanted.refspecs];
  const input = "blobs" in wanted ? `${wanted.blobs.join("\n")}\n` : undefined;
  const marker = join(repository.folder, dumbMarker);
  const { failure } = await withRemote(repository, async (ask) => {
    if (!lstatIfExists(marker)) {
      const shallow = (filter: string) =>
        ask([...fetch, filter, ...depth, ...rest], { config: partialConfig, input });
      let result = await shallow(
        "withBlobs" in wanted && wanted.withBlobs ? "--no-filter" : "--filter=blob:none",
      );
      // A server may offer filters, and yet forbid this one.
      if (/filter '.*' not supported/.test(result.failure ?? "")) {
        repository.hasNoBlobs = false;
        result = await shallow("--no-filter");
      }
      if (!/dumb http transport|does not support shallow/.test(result.failure ?? "")) return result;
      writeFileSync(marker, "");
    }
    // A dumb server sends everything. It must not be a promisor: for each object that git has yet to download,
    // git would start another fetch, and that one would do the same.
    repository.hasNoBlobs = false;
    return ask([...fetch, ...rest], { input });
  });
  return failure;
}

/** The output of `git ls-remote` for the branches and tags of `origin`. */
export async function listRemote(repository: CachedRepository): Promise<string> {
  const { stdout, failure } = await withRemote(repository, (ask) =>
    ask(["ls-remote", "--refs", "--heads", "--tags", "origin"], {}),
  );
  if (failure) throw unavailable(repository, failure);
  return stdout;
}

type Ask = (args: string[], options: Pick<GitOptions, "config" | "input">) => Promise<GitResult>;

/**
 * Talks to `origin` under the cache's lock, since projects share the cache. A cache that is damaged, or of another
 * format than the remote, is made anew.
 */
async function withRemote(
  repository: CachedRepository,
  talk: (ask: Ask) => Promise<GitResult>,
): Promise<GitResult> {
  const { url, folder, context } = repository;
  if (context.offline) throw notCached(url);
  context.progress("fetch", `Fetching ${url}`);
  const run = () => {
    if (!lstatIfExists(folder)) {
      createRepository(folder, repository.format);
      repository.hasNoBlobs = true;
    }
    return withLogin(
      repository,
      folder,
      (login) => talk(asking(repository, login)),
      (login) => askHelpers(repository, login),
    );
  };
  const runAnew = () => {
    removeTree(folder);
    return run();
  };
  return locked(repository, async () => {
    let result = await run();
    const failure = result.failure ?? "";
    const isAboutRemote = /^remote:|does not appear/m.test(failure);
    if (!isAboutRemote && damage.test(failure.replaceAll(url, ""))) result = await runAnew();
    if (!isOtherFormat(result.failure ?? "", folder)) return result;
    repository.format = formatOf(folder) === "sha1" ? "sha256" : "sha1";
    return runAnew();
  });
}

/** Whether the remote's objects have another kind of id. With a dumb server, git only stumbles over such an id. */
function isOtherFormat(failure: string, folder: string): boolean {
  if (/mismatched algorithms|does not support (this repository's object format|algorithm)/i.test(failure))
    return true;
  const id = /(?:bad revision|bad object|Unable to find) '?([0-9a-f]{40,64})\b/.exec(failure)?.[1];
  return id !== undefined && id.length !== (formatOf(folder) === "sha1" ? 40 : 64);
}

export function discardCache(repository: CachedRepository): Promise<void> {
  return locked(repository, async () => removeTree(repository.folder));
}

export function unavailable({ url, folder }: CachedRepository, failure: string): SkillpmError {
  const hint = /No space left|quota exceeded/.test(failure)
    ? `Free some disk space for ${dirname(dirname(folder))}.`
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

function asking(repository: CachedRepository, login: Login): Ask {
  const { url, context } = repository;
  const config: [string, string][] = [
    ["remote.origin.url", url],
    // A pack arrives whole or not at all. Unpacking it into loose objects could stop halfway.
    ["fetch.unpackLimit", "1"],
    ["maintenance.auto", "false"],
    ["gc.auto", "0"],
  ];
  if (url.startsWith("file:")) {
    config.push(["remote.origin.uploadPack", "git -c uploadpack.allowFilter=true upload-pack"]);
  }
  return (args, options) =>
    withinLimits(repository, (watching) =>
      git([`--git-dir=${byWayOfProject(repository)}`, ...args], {
        ...options,
        ...watching,
        config: [...config, ...(login.config ?? []), ...(options.config ?? [])],
        // skillpm names every object that it wants, so git need never start a second fetch by itself.
        env: { GIT_NO_LAZY_FETCH: "1", ...watching.env, ...login.env },
        interactive: context.interactive,
        onStderr: (line) => context.progress("fetch", `Fetching ${url}: ${line}`),
      }),
    );
}

/** What the user's credential helpers have for the remote. Nobody is prompted. */
function askHelpers(repository: CachedRepository, login: Login): Promise<GitResult> {
  const { url, context } = repository;
  return git([`--git-dir=${byWayOfProject(repository)}`, "credential", "fill"], {
    input: `url=${url}\n\n`,
    config: [["remote.origin.url", url]],
    env: { ...login.env, GIT_ASKPASS: "" },
    signal: context.signal,
    timeoutMs: silenceMs(),
  });
}

/**
 * The cache's path, spelled as `<project>/../../.cache/…`. Git matches `includeIf "gitdir:"` against the path as it
 * is written, so the user's settings for the project's folder apply, as they do to a clone that is made there. Git
 * reads nothing in the project, which is untrusted.
 */
function byWayOfProject({ folder, context: { scope } }: CachedRepository): string {
  const start = scope.global ? scope.cwd : scope.root;
  const way = relative(start, folder);
  // No path leads from one of Windows's drives to another.
  return isAbsolute(way) ? folder : toPosix(`${start.replace(/[/\\]$/, "")}/${way}`);
}

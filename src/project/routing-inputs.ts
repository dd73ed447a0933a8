// Gathers the two inputs of `route`: the entries on the disk, and the work that is to be routed.

import { join, relative, resolve } from "node:path";
import { statePath } from "../activation/history/state-folder.js";
import { configuredFolders } from "../agents/components/folders.js";
import { routeSkillName } from "../agents/components/suggestions.js";
import { inScope, locate, skillsFolderOf } from "../agents/places.js";
import {
  agents,
  developersFolders,
  extensionsFolder,
  onDemandFolder,
  sharedFolder,
} from "../agents/table.js";
import { checkForeign, readDocument } from "../manifest/documents.js";
import { parseJson } from "../manifest/json.js";
import { inMebibytes, limits, overLimit } from "../manifest/limits.js";
import { normaliseName, personalFileName, projectFileName } from "../manifest/names.js";
import type { Scope } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { explain, rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import { lstatIfExists, namesIn, realPathOf } from "../platform/files.js";
import { isWithin, toPosix } from "../platform/paths.js";
import { findGitRoot } from "../platform/work-tree.js";
import { tokensOf } from "../routing/decide.js";
import type { Entry } from "../routing/entry.js";
import { cachedLibrary } from "../routing/index-cache.js";
import type { Place } from "../routing/read/folders.js";
import { attempt, childrenOf, type Reading } from "../routing/read/reading.js";
import type { InstalledPaths } from "../routing/relocate.js";
import type { WordIndex } from "../routing/word-index.js";
import type { WorkOptions } from "../types.js";

/** Everything in a scope that can be routed to. */
interface RoutingInputs {
  entries: Entry[];
  /** It also has the entries that are off, or that a filter hides. If a request was given, it serves only that one. */
  index: WordIndex;
  /** The `config.toml` files that may limit delegation. */
  configs: string[];
  where: InstalledPaths;
  reading: Reading;
}

/**
 * Reads the entries from the disk, as agents do, and not from the lockfile. This may run before every prompt,
 * so code that is rarely needed is loaded on demand.
 */
export async function readRoutingInputs(
  scope: Scope,
  context: Context,
  { profile, tools, request }: WorkOptions,
  report: Reading["report"] = ({ rule, message }) => context.warn(rule, message),
): Promise<RoutingInputs> {
  const reading = { scope, report };
  const journal = statePath(scope, "journal");
  if (lstatIfExists(journal))
    await attempt(reading, journal, async () =>
      (await import("./recovery.js")).warnIfUnsettled(scope, context),
    );

  const codex = assertDefined(locate(scope.global ? "$CODEX_HOME|~/.codex" : "./.codex", scope));
  const extensionRoot = inScope(extensionsFolder, scope);
  const extensions = ((await attempt(reading, extensionRoot, () => childrenOf(extensionRoot))) ?? [])
    .filter((child) => !child.isFile())
    .map(({ name }) => join(extensionRoot, name));
  const places: Place[] = [
    { kind: "skill", path: inScope(onDemandFolder, scope), isOnDemand: true },
    ...(await skillsFolders(codex, reading)).map((path) => ({ kind: "skill" as const, path })),
    { kind: "workflow", path: join(codex, "workflows") },
    { kind: "agent", path: join(codex, "agents") },
  ];
  const { index, problems } = await cachedLibrary(
    [scope.root, scope.global, extensions, places],
    request === undefined ? undefined : tokensOf(request),
    async (watch) =>
      (await import("../routing/read/library.js")).readLibrary(
        { scope, extensions, places },
        watch,
        context.signal,
      ),
  );
  for (const problem of problems) report(problem);
  // A committed package that is off for one person is still on the disk.
  const file = join(scope.root, personalFileName);
  const overrides = scope.global
    ? undefined
    : (await attempt(reading, file, () => readDocument("personal", file)))?.overrides;
  const isOff = ({ extension, name }: Entry) => overrides?.[extension?.name ?? normaliseName(name)] === "off";
  // skillpm's own skill only tells the model to run `route`, so routing to it would lead in a circle.
  const all = index.entries.filter((entry) => entry.name !== routeSkillName && !isOff(entry));
  const isFiltered = profile !== undefined || tools !== undefined;
  return {
    entries: isFiltered
      ? await (await import("../routing/read/entries.js")).suitableEntries(all, { profile, tools }, reading)
      : all,
    index,
    configs: [codex, ...extensions].map((folder) => join(folder, "config.toml")),
    where: {
      scope,
      base: scope.global ? scope.cwd : scope.root,
      foldersOf: (name) => configuredFolders(name, scope),
    },
    reading,
  };
}

/** Makes the index ahead of its first use. The change that calls this is committed, so nothing here may fail it. */
export async function warmIndex(scope: Scope, context: Context): Promise<void> {
  const quiet = { ...context, signal: undefined, warn() {} };
  await readRoutingInputs(scope, quiet, { request: "" }).catch((error: unknown) =>
    rethrowUnlessUserError(explain(error)),
  );
}

/**
 * The skills folders of all agents, even those that the project has not chosen: a hand-written skill may be
 * in any.
 */
async function skillsFolders(codex: string, reading: Reading): Promise<string[]> {
  const { scope } = reading;
  const first = [inScope(sharedFolder, scope), join(codex, "skills")];
  if (scope.global)
    return [...new Set([...first, ...agents.flatMap((one) => skillsFolderOf(one, scope) ?? [])])];
  // A folder such as `skills` is more likely a source, unless the project has chosen the agent that reads it.
  const file = join(scope.root, projectFileName);
  const names = new Set(namesIn(scope.root));
  const isThere = (folder: string) => names.has(folder.replace(/\/.*/, ""));
  const withVisibleFolder = agents.filter(({ project }) => !project.startsWith(".") && isThere(project));
  const chosen =
    withVisibleFolder.length === 0
      ? []
      : (await attempt(reading, file, () => readDocument("project", file)))?.agents;
  const others = [
    ...developersFolders.filter(isThere),
    ...withVisibleFolder
      .filter(({ id }) => chosen?.includes(id) || chosen?.includes("*"))
      .map(({ project }) => project),
  ];
  return [...new Set([...first, ...others.map((folder) => join(scope.root, folder))])];
}

/** Reads the JSON that an agent gives its prompt hook. */
export function readHookInput(text: string): { event: string; prompt: string; cwd: string | undefined } {
  refuseLongRequest(Buffer.byteLength(text));
  const label = "The hook's input";
  const { prompt, cwd, hook_event_name: event } = checkForeign("promptHook", parseJson(text, label), label);
  return { event: event || "UserPromptSubmit", prompt, cwd: cwd || undefined };
}

function refuseLongRequest(bytes: number): void {
  if (bytes > limits.manifestBytes) throw overLimit("The request", inMebibytes(limits.manifestBytes));
}

/** The request, and the changed paths relative to `base`. */
export async function workOf(
  { request = "", paths = [], changed }: WorkOptions,
  base: string,
  scope: Scope,
  context: Context,
): Promise<{ request: string; paths: string[] }> {
  refuseLongRequest(Buffer.byteLength(request));
  const given = paths.flatMap((written) => {
    const path = resolve(scope.cwd, written.replaceAll("\\", "/"));
    // An absolute path may come through a link to the project.
    const inside = isWithin(base, path) ? path : realPathOf(path);
    if (isWithin(base, inside)) return inside;
    context.warn("outside-path", `${written} is outside the project, so no skill owns it.`);
    return [];
  });
  const fromGit = changed ? (await changedFiles(base, context)).filter((path) => isWithin(base, path)) : [];
  return {
    request,
    paths: [...new Set([...given, ...fromGit].map((path) => toPosix(relative(base, path))))],
  };
}

/** Lists staged, unstaged and untracked files, with both ends of a rename. */
async function changedFiles(folder: string, { signal }: Context): Promise<string[]> {
  const root = findGitRoot(folder);
  const hint = "Name the paths with --paths.";
  if (root === undefined) throw new SkillpmError("usage", "--changed needs a git repository.", hint);
  const { git } = await import("../platform/git.js");
  const { stdout, failure } = await git(
    // Without the first flag, git would write its index.
    ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"],
    { cwd: root, signal },
  );
  if (failure) throw new SkillpmError("io", `git could not list the changed files: ${failure}`, hint);
  return stdout.split("\0").flatMap((line) => (line ? join(root, line.slice("XY ".length)) : []));
}

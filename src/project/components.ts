import { basename, dirname, join, posix, relative } from "node:path";
import { folderContent, sameContent, textContent } from "../activation/plan/disk.js";
import type { Placement } from "../activation/plan/placement.js";
import { configuredFolders, exportedTo, resolveRuntime } from "../agents/components/folders.js";
import { outputsOf } from "../agents/components/outputs.js";
import { folderAt } from "../install/sources/folder.js";
import { entryPath, itemOf } from "../manifest/config/entries.js";
import { filesByFolder } from "../manifest/extension/contents.js";
import type { Extension } from "../manifest/extension/read.js";
import { withFoldersInProse } from "../manifest/extension/variables.js";
import { skillFileName } from "../manifest/names.js";
import { hasPluginDependencies } from "../manifest/plugin-dependencies.js";
import type { Content } from "../manifest/schemas/generation.js";
import type { ServerCheck } from "../manifest/schemas/journal.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { diskPath } from "../manifest/scope.js";
import { assertDefined, memoised } from "../platform/collections.js";
import type { Warning } from "../platform/context.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { realPathOf } from "../platform/files.js";
import { sha256 } from "../platform/hash.js";
import { isWindows, toPosix } from "../platform/paths.js";
import type { ProjectState } from "./state.js";
import { componentPlacer } from "./writable-paths.js";

export interface PlacedComponents {
  placements: Map<string, Placement>;
  /** One warning for each part that agents do not get as it was published. */
  warnings: Warning[];
}

/** One placer serves all of a project's extensions, since they go to the same few folders and config files. */
const placerOf = memoised((state: ProjectState) => componentPlacer(state.scope, state.roots()));

/** Returns every path and config entry that an extension occupies besides its own folder. */
export function componentsOf(
  state: ProjectState,
  name: string,
  pin: Pin,
  extension: Extension,
): PlacedComponents {
  const { scope } = state;
  const roots = state.roots();
  const home = diskPath(scope, `${assertDefined(roots.at(-1)).path}/${name}`);
  const mayLink = !state.settings.copy && !isWindows;
  const placements = new Map<string, Placement>();
  const { outputs, warnings } = outputsOf(name, extension, state.agents(), scope);
  const ownSource = sourceFilesOf(scope, pin);
  const files = new Map(pin.files.map((file) => [file.path, file]));
  const folders = filesByFolder(files.keys());

  function place(path: string, placement: Placement): void {
    const taken = placements.get(path);
    if (taken && !sameContent(taken.content, placement.content)) {
      warnings.push({
        code: "not-placed",
        message: `${name}: two components or agents share ${path}, which holds only the first.`,
      });
    }
    if (!taken && !ownSource.has(diskPath(scope, path))) placements.set(path, placement);
  }

  /** Links to the folder inside the extension, so that its `../` paths work. A folder that must differ is copied. */
  function placeFolder(
    path: string,
    folder: string,
    texts: ReadonlyMap<string, string>,
    toCopy?: string,
  ): void {
    const own = assertDefined(folders.get(folder))
      .filter((file) => folder !== "." || !file.toLowerCase().startsWith(".claude-plugin/"))
      .map((file) => {
        const { hash, mode } = assertDefined(files.get(posix.join(folder, file)));
        return { path: file, hash: texts.has(file) ? sha256(assertDefined(texts.get(file))) : hash, mode };
      });
    const isExact = texts.size === 0 && folder !== ".";
    const link = isExact ? toPosix(relative(dirname(diskPath(scope, path)), join(home, folder))) : toCopy;
    const content: Content =
      link !== undefined && mayLink ? { type: "link", target: link } : folderContent(own);
    place(path, { kind: "part", name, content, link, pin, folder, files: own, texts });
  }

  for (const skill of extension.skills) {
    const text = withFoldersInProse(skill.text, configuredFolders(name, scope));
    const texts = new Map(text === skill.text ? [] : [[skillFileName, text]]);
    for (const { path, toReal } of roots.filter(({ kind }) => kind === "skill")) {
      placeFolder(`${path}/${skill.name}`, skill.path, texts, toReal && posix.join(toReal, skill.name));
    }
  }
  const realPlace = placerOf(state);
  for (const output of outputs) {
    const path = realPlace(output.path, output.type === "entry");
    // The extension's source is in this very folder, so the agent reads the original, perhaps under another name.
    if (output.from && ownSource.has(join(dirname(diskPath(scope, path)), posix.basename(output.from))))
      continue;
    if (output.type === "folder") placeFolder(path, output.folder, new Map());
    else if (output.type === "file")
      place(path, {
        kind: "file",
        name,
        content: assertDefined(textContent(output.text)),
        text: output.text,
      });
    else {
      const items = output.values.map((value) => itemOf(value));
      place(entryPath(path, output.keys), {
        kind: "entry",
        name,
        content: { type: "entry", hashes: items.map(({ hash }) => hash).toSorted() },
        items,
      });
    }
  }
  const { notes } = extension;
  const leftOut = extension.leftOut.filter(
    ({ field }) => field !== "dependencies" || !hasPluginDependencies(pin),
  );
  const unplaced =
    leftOut.length === 0 ? [] : [`No agent is given its ${leftOut.map(({ what }) => what).join(", ")}`];
  return {
    placements,
    warnings: [
      ...[...notes.map(({ text }) => text), ...unplaced].map((note) => ({
        code: "not-placed",
        message: `${name}: ${note}.`,
      })),
      ...warnings,
    ],
  };
}

/**
 * Returns a local source's files and their folders. A `.codex` tree can be installed from where Codex reads it, and no
 * component may then overwrite these.
 */
function sourceFilesOf(scope: Scope, { source, files }: Pin): Set<string> {
  if (source.type !== "folder") return new Set();
  const folder = realPathOf(join(folderAt(scope.root, source.url), source.path));
  return new Set(files.flatMap(({ path }) => [join(folder, path), dirname(join(folder, path))]));
}

/**
 * Adds extensions' components to `wanted`. Throws if two packages claim one path and `matters` is true for either.
 * Otherwise the first claim stands.
 */
export function claimAll(
  wanted: Map<string, Placement>,
  components: Iterable<ReadonlyMap<string, Placement>>,
  matters: (name: string) => boolean,
): void {
  const owners = new Map([...wanted].map(([path, { name }]) => [path.toLowerCase(), name]));
  const clashes = new Map<string, string>();
  for (const placements of components) {
    for (const [path, placement] of placements) {
      const [rival, { name }] = [owners.get(path.toLowerCase()), placement];
      if (rival === undefined) {
        owners.set(path.toLowerCase(), name);
        wanted.set(path, placement);
      } else if (matters(name) || matters(rival)) {
        const key = `${rival} ${name} ${basename(path).split(".", 1)[0]}`;
        clashes.set(key, clashes.get(key) ?? `${rival} and ${name} both have ${path}`);
      }
    }
  }
  if (clashes.size === 0) return;
  const hint =
    "Of each two, leave one out, or remove or disable it. A plain skill can take another name with --as.";
  throw new SkillpmError(
    "name-conflict",
    `One name can have only one owner:${listed([...clashes.values()])}`,
    hint,
  );
}

/** Returns an extension's local MCP servers, with their commands resolved as agents will start them. */
export function serversOf(scope: Scope, owner: string, extension: Extension | undefined): ServerCheck[] {
  return Object.entries(extension?.servers ?? {}).flatMap(([name, runtime]) => {
    if ("url" in runtime) return [];
    const exported = exportedTo("claude-code", extension?.exported ?? []);
    return {
      package: owner,
      name,
      runtime: resolveRuntime(runtime, configuredFolders(owner, scope), exported),
    };
  });
}

import { posix, resolve } from "node:path";
import type { Folder } from "../../manifest/extension/variables.js";
import { normaliseVariables, withFolders } from "../../manifest/extension/variables.js";
import { withoutEmpty } from "../../manifest/json.js";
import { stateFolderName } from "../../manifest/names.js";
import type { LocalRuntime } from "../../manifest/schemas/components.js";
import type { Scope } from "../../manifest/scope.js";
import { homeFolder } from "../../platform/invocation.js";
import { toPosix } from "../../platform/paths.js";
import { extensionsFolder } from "../table.js";

/** The extension that a component belongs to. */
export interface Owner {
  name: string;
  /** The variables for its own folders that its scripts read from their environment. */
  exported: readonly string[];
  /** Whether a relative path would mislead its server, which moves to another folder or makes a URL of it. */
  changesFolder?: boolean;
}

export type Folders = Record<Folder, string>;

/** An extension's folders below `base`, which stands for the project's root or, with -g, the home folder. */
export function foldersFrom(base: string, name: string, scope: Scope): Folders {
  return {
    PLUGIN_ROOT: `${base}/${extensionsFolder}/${name}`,
    PLUGIN_DATA: `${base}/${scope.global ? ".agents" : stateFolderName}/data/${name}`,
    PROJECT_ROOT: scope.global ? "." : base,
  };
}

/**
 * An extension's folders as config files name them. A project has no absolute paths, so that any clone works.
 */
export function configuredFolders(name: string, scope: Scope, projectVariable = "."): Folders {
  return foldersFrom(scope.global ? toPosix(homeFolder()) : projectVariable, name, scope);
}

export function dataFolderOf(scope: Scope, name: string): string {
  return resolve(scope.root, configuredFolders(name, scope).PLUGIN_DATA);
}

/**
 * Fills in a server's folders, relative to the folder that it runs in. The variables in `exported` are added
 * to its environment, because its scripts read them.
 */
export function resolveRuntime(
  runtime: LocalRuntime,
  folders: Folders,
  exported: readonly string[],
): LocalRuntime {
  const cwd = runtime.cwd && withFolders(runtime.cwd, folders);
  const fromCwd = (path: string) => {
    if (!cwd?.startsWith(".") || !path.startsWith(".")) return path;
    const relative = posix.relative(`/${cwd}`, `/${path}`);
    return relative === "" ? "." : relative.startsWith("..") ? relative : `./${relative}`;
  };
  const seen = {
    PLUGIN_ROOT: fromCwd(folders.PLUGIN_ROOT),
    PLUGIN_DATA: fromCwd(folders.PLUGIN_DATA),
    PROJECT_ROOT: fromCwd(folders.PROJECT_ROOT),
  };
  const fill = (text: string) => withFolders(text, seen);
  const env = [
    ...exported.map((name) => [name, normaliseVariables(`\${${name}}`)] as const),
    ...Object.entries(runtime.env ?? {}),
  ];
  return withoutEmpty({
    ...runtime,
    command: fill(runtime.command),
    args: runtime.args?.map(fill),
    env: Object.fromEntries(env.map(([name, value]) => [name, fill(value)])),
    cwd,
  });
}

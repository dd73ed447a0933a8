import { posix } from "node:path";
import type { Folder } from "../../manifest/extension/variables.js";
import { normaliseVariables, withFolders } from "../../manifest/extension/variables.js";
import { withoutEmpty } from "../../manifest/json.js";
import { stateFolderName } from "../../manifest/names.js";
import type { LocalRuntime } from "../../manifest/schemas/components.js";
import type { Scope } from "../../manifest/scope.js";
import { homeFolder } from "../../platform/invocation.js";
import { toPosix } from "../../platform/paths.js";

export const extensionsFolder = ".agents/extensions";

export type Folders = Record<Folder, string>;

/** An extension's folders below `base`, which stands for the project's root or, with -g, the home folder. */
export function foldersFrom(base: string, name: string, scope: Scope): Folders {
  return {
    PLUGIN_ROOT: `${base}/${extensionsFolder}/${name}`,
    PLUGIN_DATA: `${base}/${scope.global ? ".agents" : stateFolderName}/data/${name}`,
    PROJECT_ROOT: scope.global ? "." : base,
  };
}

/** As config files give them: in a project never by an absolute path, so that they work in any clone. */
export function configuredFolders(name: string, scope: Scope, projectVariable = "."): Folders {
  return foldersFrom(scope.global ? toPosix(homeFolder()) : projectVariable, name, scope);
}

/**
 * A server with its folders filled in, each as seen from where it runs, and given to scripts that ask for
 * them.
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

/** Scripts tell agents apart by these variables, so each gets only its own and the ones that all share. */
export function exportedTo(agent: string, exported: readonly string[]): string[] {
  const own = agent.replace("github-", "").toUpperCase();
  return exported.filter((name) => /^(CLAUDE_)?PLUGIN_/.test(name) || name.startsWith(`${own}_`));
}

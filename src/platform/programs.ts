// Where programs are looked for. Windows, cmd.exe and any PATH with an empty or relative entry would try the current
// folder, which may be a repository that a stranger wrote.

import { devNull } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import which from "which";
import { absolutePath, environment } from "./invocation.js";
import { isWindows } from "./paths.js";

/** What Windows can start by itself or through cmd.exe, in its own order. */
const windowsEndings = ".COM;.EXE;.BAT;.CMD";

/**
 * The absolute path of a program, or undefined. A bare name is looked for only in the PATH's absolute folders. A name
 * with a slash is a path from `cwd`.
 */
export function findProgram(
  name: string,
  { env = environment(), cwd = "." }: { env?: NodeJS.ProcessEnv; cwd?: string | undefined } = {},
): string | undefined {
  const places = isPath(name)
    ? [resolve(absolutePath(cwd), name)]
    : searchedFolders(env).map((folder) => join(folder, name));
  // Given a whole path, `which` only tries the endings and checks that the file can be run.
  for (const place of name === "" ? [] : places) {
    const found = which.sync(place, { nothrow: true, pathExt: windowsEndings });
    if (found) return found;
  }
  return undefined;
}

export function isPath(name: string): boolean {
  return (isWindows ? /[\\/]/ : /\//).test(name);
}

/** The environment for a child, so that what it starts in turn, as `npx` starts `node`, follows the same rule. */
export function withSafeSearch(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const keys = pathKeys(env);
  const others = Object.fromEntries(Object.entries(env).filter(([key]) => !keys.includes(key)));
  // An empty PATH would itself mean the current folder.
  const path = keys.length > 0 && { PATH: searchedFolders(env).join(delimiter) || devNull };
  return { ...others, ...path, ...(isWindows && { NoDefaultCurrentDirectoryInExePath: "1" }) };
}

/** One of Windows' own programs, by its path below System32. */
export function windowsProgram(path: string): string {
  const root = process.env.SystemRoot;
  return join(root && isAbsolute(root) ? root : "C:\\Windows", "System32", path);
}

function searchedFolders(env: NodeJS.ProcessEnv): string[] {
  const key = pathKeys(env).at(-1);
  if (key === undefined) return isWindows ? [] : ["/usr/bin", "/bin"];
  const folders = (env[key] ?? "").split(delimiter);
  return (isWindows ? folders.map((folder) => folder.replaceAll('"', "")) : folders).filter(isAbsolute);
}

/** Windows usually spells it `Path`, and a copy of the environment may have gained a `PATH` beside that. */
function pathKeys(env: NodeJS.ProcessEnv): string[] {
  return Object.keys(env).filter(
    (key) => (isWindows ? key.toUpperCase() : key) === "PATH" && env[key] !== undefined,
  );
}

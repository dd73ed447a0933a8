// Which of a package's files a command may run. That is read from names alone, so it guides a reviewer and decides nothing.

import { posix } from "node:path";
import { groupBy } from "../platform/collections.js";

export interface PackageFiles {
  paths: readonly string[];
  scripts: ReadonlySet<string>;
  /** Empty if the file is not text. */
  textOf: (path: string) => string;
}

/** The files that say what a package manager or a build tool will run. */
const toolFiles: readonly [RegExp, string[]][] = [
  [/^(npm|bun|pnpm|yarn)$/, ["package.json"]],
  [/^(uv|poetry)$/, ["pyproject.toml"]],
  [/^deno$/, ["deno.json"]],
  [/^make$/, ["Makefile"]],
];
const importLine = /^\s*(from|use)\s|\b(import|require(_relative)?)\b|\bfrom\s+["']|\s-m\s/;
const commentLine = /^\s*(#|\/\/|\*\s|\/\*|rem\s)/i;

/** Gives a way to list the files that a command names, with the scripts that those name or import in turn. */
export function runFileFinder({ paths, scripts, textOf }: PackageFiles): (command: string) => Set<string> {
  const all = new Set(paths);
  const byName = groupBy(paths, (path) => posix.basename(path));
  const byModule = groupBy(scripts, (path) => posix.basename(moduleOf(path)));

  function namedIn(line: string, folder: string): string[] {
    const isImport = importLine.test(line);
    return (line.match(/[\p{L}\p{N}_@+./\\-]+/gu) ?? []).flatMap((written) => {
      const word = written.replaceAll("\\", "/");
      const name = posix.basename(word);
      // A bare word is more often a program or a variable than a file in another folder.
      const named = (byName.get(name) ?? []).filter(
        (path) => /[./]/.test(word) || posix.dirname(path) === folder,
      );
      if (named.length > 0 || !isImport) return closest(named, word, folder, (path) => path);
      const module = word.includes("/") ? word.replace(/\.[cm]?js$/, "") : word.replaceAll(".", "/");
      return closest(byModule.get(posix.basename(module)) ?? [], module, folder, moduleOf);
    });
  }

  const known = new Map<string, string[]>();
  function scriptsNamedBy(path: string): string[] {
    const lines = known.has(path) ? [] : textOf(path).split("\n");
    const named =
      known.get(path) ??
      [
        ...new Set(
          lines.flatMap((line) => (commentLine.test(line) ? [] : namedIn(line, posix.dirname(path)))),
        ),
      ].filter((one) => scripts.has(one));
    known.set(path, named);
    return named;
  }

  return (command) => {
    const words = command.split(/[\s"']+/);
    const ofTools = toolFiles.flatMap(([tool, files]) =>
      words.some((word) => tool.test(word)) ? files.filter((file) => all.has(file)) : [],
    );
    // A path with a space in it is more than one word.
    const spaced = [...scripts].filter((path) => path.includes(" ") && command.includes(path));
    const direct = [...namedIn(command, "."), ...spaced];
    // A launcher is often given the name of a script beside it.
    const beside = [...new Set(direct.map((path) => posix.dirname(path)))].flatMap((folder) =>
      namedIn(command, folder).filter((path) => scripts.has(path)),
    );
    const reached = new Set([...direct, ...beside, ...ofTools]);
    for (const path of reached)
      if (scripts.has(path) || ofTools.includes(path))
        for (const next of scriptsNamedBy(path)) reached.add(next);
    return reached;
  };
}

function moduleOf(path: string): string {
  return path.replace(/(\/(__init__|__main__|index))?\.\w+$/, "");
}

/** Of several files with one name, those that the word spells out most fully. If it spells out none, any may be meant. */
function closest(
  paths: readonly string[],
  word: string,
  folder: string,
  spelling: (path: string) => string,
): string[] {
  if (paths.length < 2) return [...paths];
  const written = word.split("/").toReversed();
  const fitOf = (path: string) => {
    if (spelling(path) === posix.join(folder, word)) return Number.POSITIVE_INFINITY;
    const segments = spelling(path).split("/").toReversed();
    const same = segments.findIndex((segment, at) => segment !== written[at]);
    return same < 0 ? segments.length + 0.5 : same + (posix.dirname(path) === folder ? 0.5 : 0);
  };
  const best = paths.reduce((most, path) => Math.max(most, fitOf(path)), 0);
  return paths.filter((path) => fitOf(path) === best);
}

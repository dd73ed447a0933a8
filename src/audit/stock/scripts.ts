// Which files of the repository a command runs. A waiver is bound to those too, since the hook `sh check.sh` is only as
// harmless as that script. They are found by their paths, so a path that is computed at run time is missed.

import { basename, dirname, join, resolve } from "node:path";
import { isRecord } from "../../manifest/json.js";
import { ownFileNames } from "../../manifest/names.js";
import { groupBy, lazy } from "../../platform/collections.js";
import { realPathOf } from "../../platform/files.js";
import { sha256 } from "../../platform/hash.js";
import { isWithin } from "../../platform/paths.js";
import { bytesOf, listable, type Repository, reach } from "./repository.js";

const scriptName =
  /(\.([bz]?a?sh|fish|py|[cm]?[jt]sx?|rb|pl|php|lua|ps1|bat|cmd|mk)|[/\\](makefile|justfile))$/i;
const comment = /^\s*(#|\/\/|\*\s|\/\*)/;
const importing = /\b(import|require(_relative)?|from|node|bun|tsx)\b|\s-m\s/;
const jsEndings = [".js", ".mjs", ".cjs", ".ts", ".tsx"].flatMap((ending) => [ending, `/index${ending}`]);
const otherEndings = [".py", "/__init__.py", "/__main__.py", ".rb"];
const packageManager = /^(npm|pnpm|yarn|bun)$/;
const toolFiles = new Map([
  ["make", ["GNUmakefile", "makefile", "Makefile"]],
  ["just", ["justfile", "Justfile", ".justfile"]],
]);

/** A file that is named, or one script of a package.json. `runs` is its text, if it may name further files. */
interface Named {
  hash: string;
  folder: string;
  runs: () => string;
}

/**
 * Gives the files that some commands name, and the scripts that those name in turn. `base` is where the agent
 * works, and `home` is the folder of the config file that has the commands.
 */
export type ScriptFinder = (commands: readonly string[], base: string, home?: string) => Map<string, string>;

export function scriptFinder(repository: Repository): ScriptFinder {
  const { root, top, show, has, hashOf } = repository;
  const kinds = new Map<string, { real: string; isFile: boolean; isScript: boolean } | undefined>();
  const names = lazy(() => {
    const all = new Set([...repository.files.keys()].flatMap((path) => path.split("/")));
    return new Set([".", "..", ...all, ...[...all].map((name) => name.replace(/\.\w+$/, ""))]);
  });
  const scriptsByName = lazy(() =>
    groupBy(
      [...repository.files.keys()].flatMap((path) => (scriptName.test(path) ? join(root, path) : [])),
      (path) => basename(path),
    ),
  );
  /** Few words of a script are paths, so the disk is asked only about those that end as some file of the project does. */
  const mayExist = (word: string) => names().has(basename(word)) || (top !== root && word.includes("/"));

  function lookUp(path: string) {
    if (!kinds.has(path)) {
      const stats = reach(path);
      const real = stats && realPathOf(path);
      const isOwn = real && dirname(real) === root && ownFileNames.includes(basename(real));
      const isFile = stats?.isFile() === true;
      const isScript = (file: string) => isFile && (scriptName.test(file) || textOf(file).startsWith("#!"));
      kinds.set(path, real && has(real) && !isOwn ? { real, isFile, isScript: isScript(real) } : undefined);
    }
    return kinds.get(path);
  }

  /** A script names much that it only reads or writes, so of its files only other scripts count. */
  function namedIn(text: string, starts: readonly string[], isCommand: boolean): Map<string, Named> {
    const named = new Map<string, Named>();
    const add = (path: string, anyFile = false) => {
      const { real, isFile, isScript } = lookUp(path) ?? {};
      if (!real || !isFile || !(anyFile || isScript)) return;
      const runs = () => (isScript ? textOf(real) : "");
      named.set(show(real), { hash: hashOf(real), folder: dirname(real), runs });
    };
    const lines = text.split("\n").filter((line) => isCommand || !comment.test(line));
    const folders = new Set(starts);
    for (const line of lines) {
      const words = pathsIn(line);
      // What follows `cd server` or `--directory server` starts there.
      if (isCommand || /\b(cd|pushd)\s/.test(line))
        for (const word of words)
          for (const start of starts) {
            const found = folders.size < 32 && mayExist(word) ? lookUp(resolve(start, word)) : undefined;
            if (found && !found.isFile) folders.add(found.real);
          }
      // A script often puts a path together from its own folder and some names.
      const [own = root] = starts;
      for (const word of isCommand || own === root ? [] : words)
        for (const path of scriptsByName().get(basename(word)) ?? []) if (isWithin(own, path)) add(path);
      const isImport = importing.test(line);
      for (const folder of folders) {
        for (const word of words) {
          for (const file of toolFiles.get(word) ?? []) add(join(folder, file), true);
          const module = isImport ? moduleOf(word, isCommand) : undefined;
          if (module && mayExist(module.stem))
            for (const ending of module.endings) add(resolve(folder, module.stem + ending));
          if (!mayExist(word) && !word.includes("*")) continue;
          const path = resolve(folder, word);
          add(path, isCommand && basename(word) !== "package.json");
          // A hook often runs all that is in a folder of its own. A visible folder is mostly what it works on.
          const isPattern = basename(word).includes("*") && word.includes("/");
          const whole = isPattern ? dirname(path) : word.includes("/") ? path : undefined;
          if (whole && /(^|\/)\.[^./][^/]*\/./.test(show(whole)) && lookUp(whole)?.isFile === false)
            for (const name of listable(whole) ?? []) add(join(whole, name));
        }
        if (words.some((word) => packageManager.test(word)))
          for (const [name, script] of packageScripts(lookUp(join(folder, "package.json"))?.real, words))
            named.set(`${show(join(folder, "package.json"))}#/scripts/${name}`, {
              hash: sha256(script),
              folder,
              runs: () => script,
            });
      }
    }
    return named;
  }

  const known = new Map<string, Map<string, Named>>();
  return (commands, base, home = base) => {
    const starts = [...new Set([base, root, top])];
    const reached = namedIn(commands.join("\n"), [...new Set([...starts, home])], true);
    for (const [path, { folder, runs }] of reached) {
      const key = `${base}\0${path}`;
      const next = known.get(key) ?? namedIn(runs(), [folder, ...starts], false);
      known.set(key, next);
      for (const [other, named] of next) if (!reached.has(other)) reached.set(other, named);
    }
    return new Map([...reached].map(([path, { hash }]) => [path, hash]));
  };
}

function textOf(file: string): string {
  return (
    bytesOf(file)
      ?.toString()
      .replace(/^\ufeff/, "") ?? ""
  );
}

/** The words that may be paths. A variable before a slash stands for one of the folders that paths start from. */
function pathsIn(line: string): string[] {
  const quoted = line.match(/"[^"]*"|'[^']*'/g)?.map((text) => text.slice(1, -1)) ?? [];
  const joined = line.replace(/\\ /g, "\0").replace(/["']/g, "");
  const bare = [line, joined].flatMap((text) => text.split(/[\s"'`;|&<>(),=[\]]+/));
  const paths = [line, ...quoted, ...bare].map((word) =>
    word
      .replaceAll("\0", " ")
      .replaceAll("\\", "/")
      .replace(/^(file:\/\/|\{file:)|\}$/g, "")
      .replace(/^(\$\{[^}]*\}|\{env:\w+\}|\$(env:)?\w+|%~?\w+%?)?\/+/, ""),
  );
  return [...new Set(paths)].filter((path) => path !== "" && path.length < 1024);
}

/** Python's modules are written with dots. In a script, a word without a slash is never a file of JavaScript's. */
function moduleOf(word: string, isCommand: boolean): { stem: string; endings: string[] } {
  if (word.includes("/")) return { stem: word.replace(/\.[cm]?js$/, ""), endings: [...jsEndings, ".rb"] };
  const stem = word.replace(/^\.+/, (dots) => "../".repeat(dots.length - 1)).replace(/(?<=\w)\.(?=\w)/g, "/");
  return { stem: stem || ".", endings: isCommand ? [...jsEndings, ...otherEndings] : otherEndings };
}

/** Only the scripts that are named count, so that a new version or dependency does not end a waiver. */
function packageScripts(file: string | undefined, words: readonly string[]): [string, string][] {
  const text = file === undefined ? "" : textOf(file);
  let scripts: unknown;
  try {
    scripts = JSON.parse(text || "{}")?.scripts;
  } catch {
    return [["*", text]];
  }
  return Object.entries(isRecord(scripts) ? scripts : {}).flatMap(([name, script]): [string, string][] =>
    typeof script === "string" && [name, name.replace(/^(pre|post)/, "")].some((one) => words.includes(one))
      ? [[name, script]]
      : [],
  );
}

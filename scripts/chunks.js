// Decides which modules of the command share a file.
//
// esbuild makes a file for each set of modules that the same `import()` calls lead to. That gives `install` some
// fifty files, and Node takes longer to load them than the splitting saves. So the modules are grouped by which of
// a few frequent commands need them, and an `import()` that needs one module of a group gets the whole group.
import { relative } from "node:path";
import { isInLibrary } from "./libraries.js";

/** Each of these loads only the modules that it imports. The other commands may load more than they use. */
export const frequentCommands = [
  "src/cli/main.ts",
  "src/operations/install.ts",
  "src/change/change.ts",
  "src/change/propose-install.ts",
  "src/operations/list.ts",
  "src/operations/route.ts",
];

/** An esbuild plugin. `inputs` is the graph of modules, from the metafile of an earlier build, and `frequent` names the modules to group by. */
export function groupedChunks(inputs, frequent) {
  const needs = frequent.map((file) => staticImports(inputs, file));
  const groupOf = (file) => needs.map((modules) => Number(modules.has(file))).join("");
  const grouped = [...new Set(needs.flatMap((modules) => [...modules]))];

  /** A module that imports the groups that `file` needs, and has the exports of `file`. */
  function withGroups(file) {
    const own = staticImports(inputs, file);
    const groups = new Set([...own].map(groupOf));
    // Importing a library for nothing could run code that is otherwise dropped, so its importers stand for it.
    const others = grouped.filter(
      (one) => one.startsWith("src/") && !own.has(one) && groups.has(groupOf(one)),
    );
    const quoted = (path) => JSON.stringify(`./${path}`);
    return [...others.map((one) => `import ${quoted(one)};`), `export * from ${quoted(file)};`].join("\n");
  }

  return {
    name: "grouped-chunks",
    setup(bundler) {
      bundler.onResolve({ filter: /^\./ }, ({ path, kind, importer }) => {
        if (kind !== "dynamic-import" || isInLibrary(importer)) return undefined;
        const { imports } = inputs[relative(".", importer).replaceAll("\\", "/")];
        const target = imports.find(({ original }) => original === path);
        return target && !target.external ? { path: target.path, namespace: "with-groups" } : undefined;
      });
      bundler.onLoad({ filter: /./, namespace: "with-groups" }, ({ path }) => ({
        contents: withGroups(path),
        resolveDir: ".",
      }));
    },
  };
}

/** A module and all that loading it loads. */
function staticImports(inputs, file) {
  if (!inputs[file]) throw new Error(`${file} is not part of the command.`);
  const found = new Set([file]);
  for (const one of found)
    for (const { path, kind, external } of inputs[one].imports)
      if (!external && kind !== "dynamic-import") found.add(path);
  return found;
}

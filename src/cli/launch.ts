#!/usr/bin/env node
// `route` may run before every prompt, so it has a bundle of its own, which the build has already compiled.
// Node's modules are not imported, since an import loads all that a module exports.
import type { Script } from "node:vm";
import { commandFirst } from "./arguments.js";

/** By file. The build saves their compiled code after a trial run. */
export const scripts = new Map<string, Script>();

if (commandFirst(process.argv.slice(2))[0] === "route") runBundle("route");
else await import("./main.js");

function runBundle(name: string): unknown {
  const { existsSync, readFileSync } = process.getBuiltinModule("node:fs");
  const filename = process.getBuiltinModule("node:path").join(import.meta.dirname, "chunks", `${name}.cjs`);
  // Code that another version of Node compiled is refused, and the source is compiled instead.
  const cachedData = existsSync(`${filename}.cache`) ? readFileSync(`${filename}.cache`) : undefined;
  const vm = process.getBuiltinModule("node:vm");
  const script = new vm.Script(readFileSync(filename, "latin1"), { filename, cachedData });
  scripts.set(filename, script);
  const load = process.getBuiltinModule("node:module").createRequire(filename);
  const made = { exports: {} };
  // Most calls need no YAML parser, so it is a second bundle.
  script.runInThisContext()((id: string) => (id === "yaml" ? runBundle(id) : load(id)), made);
  return made.exports;
}

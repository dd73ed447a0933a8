#!/usr/bin/env node
// Runs the command from the bundles in parts/, with the code that V8 compiled for them during the build.
// It is built as CommonJS, which Node starts sooner than a module.
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Script } from "node:vm";
import { skillpmVersion } from "../platform/version.js";

/** By file. The build saves their compiled code after its trial runs. */
export const parts = new Map<string, { script: Script; exports: unknown }>();

function load(id: string): unknown {
  const builtIn = process.getBuiltinModule(id);
  if (builtIn) return builtIn;
  const filename = join(__dirname, "parts", basename(id));
  const known = parts.get(filename);
  if (known) return known.exports;
  // What another version of Node compiled is refused, and the source is compiled instead.
  const cachedData = existsSync(`${filename}.cache`) ? readFileSync(`${filename}.cache`) : undefined;
  const source = `(function (require, module, exports) {${readFileSync(filename, "latin1")}\n})`;
  const part = { script: new Script(source, { filename, cachedData }), exports: {} };
  parts.set(filename, part);
  part.script.runInThisContext()(load, part, part.exports);
  return part.exports;
}

// Scripts ask this to learn whether skillpm is there, and the answer needs none of the program.
if (process.argv.length === 3 && process.argv[2] === "--version") process.stdout.write(`${skillpmVersion}\n`);
else load("main.cjs");

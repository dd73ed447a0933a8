// Node keeps compiled code only from version 22.8. Before that, compiling is a fifth of a call of `route`, so this does
// the same for that program's one file. The code is compiled on this machine, and is used only with the very source
// that it came from.

import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import Module, { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { compileCacheFolder } from "../compile-cache.js";

/** The build sets this to the path from dist/ to the program's file. */
declare const SKILLPM_ROUTE_FILE: string;

const checksumBytes = 64;

/**
 * Loads the program so that `require` finds it. Only the functions that a run calls are compiled and kept, so each
 * kind of call has its own `name`.
 */
export function preloadRoute(name: string): void {
  const folder = compileCacheFolder();
  if (folder === undefined) return;
  const file = join(__dirname, SKILLPM_ROUTE_FILE);
  const kept = join(folder, name);
  const source = readFileSync(file);
  // V8 itself compares only the source's length, and crashes on damaged code.
  const checksumOf = (code: Buffer) =>
    hash("sha256", hash("sha256", code) + hash("sha256", source) + process.version);
  const stored = orNothing(() => readFileSync(kept));
  const code = stored?.subarray(checksumBytes);
  const isWhole = code && stored?.toString("latin1", 0, checksumBytes) === checksumOf(code);
  const script = new Script(Module.wrap(source.toString()), {
    filename: file,
    cachedData: isWhole ? code : undefined,
  });

  const loaded = new Module(file);
  const requireBeside = createRequire(file);
  script.runInThisContext()(loaded.exports, requireBeside, loaded, file, dirname(file));
  requireBeside.cache[file] = Object.assign(loaded, { filename: file, loaded: true });

  if (isWhole && !script.cachedDataRejected) return;
  process.once("exit", () =>
    orNothing(() => {
      const compiled = script.createCachedData();
      writeFileSync(kept, Buffer.concat([Buffer.from(checksumOf(compiled)), compiled]));
    }),
  );
}

/** The cache only saves time. A file that is cut short, or that two calls wrote at once, fails its checksum. */
function orNothing<T>(useCache: () => T): T | undefined {
  try {
    return useCache();
  } catch {
    return undefined;
  }
}

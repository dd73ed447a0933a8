#!/usr/bin/env node
// The entry of dist/skillpm.cjs. It turns on Node's compile cache before it loads the program.
import { skillpmVersion } from "../platform/version.js";
import { isSuggesting, plainCallOf } from "./route/plain-call.js";

const args = process.argv.slice(2);

async function launch(): Promise<void> {
  // Node has this cache from version 22.8.
  const { enableCompileCache }: { enableCompileCache?: (folder: string) => unknown } = Object(
    process.getBuiltinModule("node:module"),
  );
  const call = plainCallOf(args);
  if (enableCompileCache) {
    const folder = (await import("./compile-cache.js")).compileCacheFolder();
    if (folder !== undefined) enableCompileCache(folder);
  } else if (call && !process.env.NODE_DISABLE_COMPILE_CACHE && !process.env.SKILLPM_DEBUG)
    (await import("./route/code-cache.js")).preloadRoute(call.flags.suggest ? "suggest" : "route");
  if (call) await (await import("./route/start.js")).runPlainCall(call);
  else await (await import("./main.js")).runProcess();
}

/** For a failure outside the program, which therefore cannot report it. */
function giveUp(error: unknown, code: string, hint: string): void {
  if (isSuggesting(args)) return;
  process.stderr.on("error", () => {});
  process.stderr.write(
    `error[${code}]: ${error instanceof Error ? error.message : String(error)}\nhint: ${hint}\n`,
  );
  process.exitCode = 1;
}

// Scripts ask this to learn whether skillpm is there, and the answer needs none of the program.
if (args.length === 1 && args[0] === "--version") {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") giveUp(error, "io", "Free some disk space, or send the output elsewhere.");
  });
  process.stdout.write(`${skillpmVersion}\n`);
} else {
  launch().catch((error: unknown) =>
    giveUp(
      error,
      "internal",
      "skillpm could not start. Check the version of Node, or install skillpm again.",
    ),
  );
}

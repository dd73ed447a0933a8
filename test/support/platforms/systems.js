// A machine of each system, for the tests in test/platforms. Each is a `sandbox()`, and one test may have several:
//
//   const origin = machine("linux").repo("origin", files);
//   const clone = machine("windows").clone(origin, "project");
//   await clone.ok("install", "--frozen");
//
// A test reads and writes every machine's files with their Linux paths, and `git` is Linux's with that system's
// settings. A Windows machine sees only drive C:, so a source that skillpm is to read there must lie on that machine
// or be served on loopback. Its commands get no input.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { inject } from "vitest";
import { sandbox } from "../sandbox.js";
import { mac } from "./mac.js";
import { windows, windowsPath } from "./wine.js";

export { windowsPath, windowsSearchPath, writeProgram } from "./wine.js";

const standIns = { linux: () => undefined, mac, windows };

/** The vitest project `native` runs some of the tests on the system that it is started on, with no stand-in. */
const realSystem = inject("isNative") && ({ win32: "windows", darwin: "mac" }[process.platform] ?? "linux");

/** The systems for a test that is the same on each. */
export const systems = realSystem ? [realSystem] : ["windows", "mac"];

function native() {
  const renames = join(import.meta.dirname, "renames.cjs");
  return {
    startNode: (args, { cwd, env }) =>
      spawn(process.execPath, ["--require", renames, ...args], {
        cwd,
        env: { USERPROFILE: env.HOME, TEMP: env.TMPDIR, TMP: env.TMPDIR, ...env },
      }),
  };
}

/** Options for a command on Windows or the Mac, which renames.cjs explains. */
export const atRename = (what, env) => ({ env: { ...env, SKILLPM_TEST_RENAME: JSON.stringify(what) } });

export const machine = (name) => sandbox(name === realSystem ? native() : standIns[name]());

/** A repository's `file://` address, as that system writes it. */
export const urlOf = ({ path, url }) =>
  realSystem ? url : `file://${windowsPath(path).replace(/^C:/, "/C:").replaceAll("\\", "/")}`;

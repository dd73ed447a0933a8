// A machine of each system, for the tests in test/platforms. Each is a `sandbox()`, and one test may have several:
//
//   const origin = machine("linux").repo("origin", files);
//   const clone = machine("windows").clone(origin, "project");
//   await clone.ok("install", "--frozen");
//
// A test reads and writes every machine's files with their Linux paths, and `git` is Linux's with that system's
// settings. A Windows machine sees only drive C:, so a source that skillpm is to read there must lie on that machine
// or be served on loopback. Its commands get no input.
import { sandbox } from "../sandbox.js";
import { mac } from "./mac.js";
import { windows, windowsPath } from "./wine.js";

export { windowsPath, windowsSearchPath, writeProgram } from "./wine.js";

const systems = { linux: () => undefined, mac, windows };

/** Options for a command on Windows or the Mac, which renames.cjs explains. */
export const atRename = (what, env) => ({ env: { ...env, SKILLPM_TEST_RENAME: JSON.stringify(what) } });

export const machine = (name) => sandbox(systems[name]());

/** A repository's `file://` address, as that system writes it. */
export const urlOf = ({ path }) => `file://${windowsPath(path).replace(/^C:/, "/C:").replaceAll("\\", "/")}`;

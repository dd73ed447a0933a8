// npm runs this for `npm ci`, `npm pack` and an install from git.
import { lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { root } from "./setup.js";

const {
  npm_config_global: isGlobal,
  npm_config_global_prefix: prefix,
  _PACOTE_NO_PREPARE_: isNested,
  INIT_CWD: startedIn,
} = process.env;

// For an install from git, npm runs this twice: in an `npm install` inside its clone, and then to pack the clone.
const isFirstOfTwo = isNested && startedIn && realpathSync(startedIn) === realpathSync(root);
if (!isFirstOfTwo) await import("./build.js");

// `npm install -g git+…` first runs a nested install, which is global too, and which leaves the package's
// path as a link to npm's temporary clone. npm would then unpack through that link and delete the clone,
// so the link is replaced with an empty folder.
if (isGlobal === "true" && prefix && !isNested && /[\\/]git-clone[^\\/]*[\\/]?$/.test(root)) {
  const installed = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", "skillpm-cli");
  if (
    lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink() &&
    realpathSync(installed) === realpathSync(root)
  ) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}

// Says how to get a working command. It builds nothing itself, since the user may have turned scripts off on purpose.
const { existsSync } = require("node:fs");
const path = require("node:path");
const { name, version } = require("../package.json");

// Bun installs the whole repository. npm and pnpm keep only what a tarball would hold, which cannot be built.
const script = path.join(__dirname, "..", "scripts", "prepare.js");
const hint = existsSync(script)
  ? `Build it once. This downloads the build tools with npm:\n  node "${script}"`
  : `Build a tarball from the git address that you installed, and install that instead:
  npm pack --ignore-scripts=false git+<address>
  npm install -g ./${name}-${version}.tgz
With pnpm, the second command is \`pnpm add -g\`. In a project, leave out -g.`;
const message =
  "skillpm has not been built. An install from git builds it only if scripts are allowed to run.";

console.error(`error: ${message}\nhint: ${hint}`);
process.exitCode = 1;

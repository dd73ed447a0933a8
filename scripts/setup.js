// Installs the build tools if they are missing, so that one command works in a fresh clone.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

function packagesIn(lockfile) {
  const file = join(root, lockfile);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).packages : {};
}

// npm lists what it has installed in a lockfile of its own. Optional packages are mostly for other systems.
const installed = packagesIn("node_modules/.package-lock.json");
const isMissing = ([path, { version, optional }]) =>
  path !== "" && (path in installed ? installed[path].version !== version : !optional);

if (
  !existsSync(join(root, "node_modules/esbuild")) ||
  Object.entries(packagesIn("package-lock.json")).some(isMissing)
) {
  // Standard output stays clean for callers such as `npm pack --json`.
  const { status } = spawnSync(
    "npm ci --global=false --include=dev --ignore-scripts --dry-run=false --loglevel=error",
    {
      cwd: root,
      shell: true,
      stdio: ["ignore", 2, 2],
    },
  );
  if (status !== 0) {
    console.error("npm could not install the build tools.");
    process.exit(1);
  }
}

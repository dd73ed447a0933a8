// Installs the build tools if they are missing, so that one command works in a fresh clone.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

const modified = (path) => statSync(`${root}/${path}`, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (
  modified("node_modules/esbuild") === 0 ||
  modified("node_modules/.package-lock.json") < modified("package-lock.json") - 5000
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

// The real npm, as the judge of what skillpm packs and publishes.

import { exec } from "node:child_process";
import { promisify } from "node:util";

/** Runs one line of npm in a sandbox's folder. It goes through a shell, since npm is a script on Windows. */
export async function npm({ env }, folder, line) {
  const options = { cwd: folder.path, env: { ...env, USERPROFILE: env.HOME } };
  return (await promisify(exec)(`npm ${line} --no-update-notifier`, options)).stdout;
}

export async function packedByNpm(box, folder) {
  const [{ files }] = JSON.parse(await npm(box, folder, "pack --dry-run --json --offline"));
  return files.map(({ path }) => path).toSorted();
}

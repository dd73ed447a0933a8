// Runs test/platforms under Wine and on a disk like a Mac's. The arguments go to vitest, so a word chooses the files
// that have it in their name. With --all, every kill is made and not a sample. The script prepares, and then starts
// itself again inside private namespaces.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startMacDisk } from "../test/support/platforms/mac.js";
import { getTools, run } from "../test/support/platforms/tools.js";
import { startWine } from "../test/support/platforms/wine.js";

const words = process.argv.slice(2);
const scratch = process.env.SKILLPM_TEST_PLATFORMS;
// A user's PATH often lacks the folders that `ip` is in.
process.env.PATH += ":/usr/sbin:/sbin";

try {
  process.exit(scratch ? await testInside() : await enterNamespaces());
} catch (error) {
  console.error(error.message);
  process.exit(1);
}

/** When the first process of a pid namespace ends, the kernel ends all the others, and their mounts go with them. */
async function enterNamespaces() {
  if (process.platform !== "linux" || process.arch !== "x64" || process.getuid() !== 0)
    throw new Error("These tests mount file systems and run Wine, so they need root on Debian for x64.");
  getTools();
  const folder = fs.mkdtempSync(join(tmpdir(), "skillpm-platforms-"));
  const namespaces = ["--mount", "--net", "--pid", "--mount-proc", "--kill-child"];
  // The shell stays as the first process, because Node would not reap the orphans that it inherits there.
  const first = ["sh", "-c", '"$@"; exit', "sh"];
  const child = spawn(
    "unshare",
    [...namespaces, ...first, process.execPath, fileURLToPath(import.meta.url), ...words],
    { stdio: "inherit", env: { ...process.env, SKILLPM_TEST_PLATFORMS: folder } },
  );
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill("SIGKILL"));
  const [code] = await once(child, "exit").finally(() => fs.rmdirSync(folder));
  return code ?? 1;
}

async function testInside() {
  run("ip", ["link", "set", "lo", "up"]);
  run("mount", ["-t", "tmpfs", "none", scratch]);
  await Promise.all([startMacDisk(), startWine()]);
  const forVitest = words.filter((word) => word !== "--all");
  const vitest = spawn("node_modules/.bin/vitest", ["run", "--project", "platforms", ...forVitest], {
    stdio: "inherit",
    env: { ...process.env, SKILLPM_TEST_EVERY_KILL: words.includes("--all") ? "1" : "" },
  });
  const [code] = await once(vitest, "exit");
  return code ?? 1;
}

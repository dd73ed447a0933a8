// What the platform tests need besides the checkout. All but Wine is kept in .cache/platforms.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const checkout = fileURLToPath(new URL("../../..", import.meta.url));
const cache = join(checkout, ".cache/platforms");

/** Later versions of Node do not start under Debian 12's Wine. */
export const windowsNode = "22.22.2";
const postject = "postject@1.0.0-alpha.6";
const powershell = "powershell=7.6.6";

export const tools = {
  node: join(cache, `node-${windowsNode}`),
  postject: join(cache, postject),
  zfs: join(cache, "zfs-fuse"),
  powershell: join(cache, powershell.replace("=", "-")),
};

/** A path in the folder that scripts/test-platforms.js has mounted for this run. */
export function inScratch(...parts) {
  const scratch = process.env.SKILLPM_TEST_PLATFORMS;
  if (!scratch) throw new Error("Wine and the Mac's disk are not running. Use `npm run test:platforms`.");
  return join(scratch, ...parts);
}

/** Runs a step of the set-up, and shows its output only if it fails. */
export function run(program, args, options = {}) {
  const { status, error, stdout, stderr } = spawnSync(program, args, { encoding: "utf8", ...options });
  if (status === 0) return stdout;
  const said = error?.message ?? `${stdout ?? ""}${stderr ?? ""}`;
  throw new Error(`This failed: ${[program, ...args].join(" ")}\n${said}`);
}

/** Fills a folder of the cache once. It gets its name last, so that an interrupted run leaves nothing that is used. */
export function cached(name, fill) {
  const folder = name.startsWith(cache) ? name : join(cache, name);
  if (fs.existsSync(folder)) return folder;
  console.error(`Preparing ${folder}`);
  const partial = `${folder}.partial`;
  fs.rmSync(partial, { recursive: true, force: true });
  fs.mkdirSync(cache, { recursive: true });
  fill(partial);
  fs.renameSync(partial, folder);
  return folder;
}

/** The only part of the set-up that uses the network. */
export function getTools() {
  if (spawnSync("wineserver", ["--version"]).status !== 0) {
    console.error("Installing Wine");
    apt(["install", "--yes", "--no-install-recommends", "wine64", "wine"]);
  }
  cached(tools.node, (folder) => fromCondaForge(folder, "--platform", "win-64", `nodejs=${windowsNode}`));
  cached(tools.powershell, (folder) => fromCondaForge(folder, powershell));
  cached(tools.postject, (folder) =>
    run("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", postject]),
  );
  // The packages are only unpacked, since installing zfs-fuse would start its service.
  cached(tools.zfs, (folder) => {
    fs.mkdirSync(folder);
    apt(["download", "zfs-fuse", "fuse", "libfuse2", "libaio1"], folder);
    for (const file of fs.readdirSync(folder)) run("dpkg", ["--extract", file, "."], { cwd: folder });
  });
}

function fromCondaForge(folder, ...words) {
  run(
    "micromamba",
    ["create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", ...words],
    {
      env: { ...process.env, CONDA_OVERRIDE_WIN: "10" },
    },
  );
}

function apt(words, cwd) {
  const options = { cwd, env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" }, maxBuffer: 2 ** 26 };
  if (spawnSync("apt-get", words, options).status === 0) return;
  // A new machine has no lists of packages, or old ones.
  run("apt-get", ["update"], options);
  run("apt-get", words, options);
}

/**
 * The words that run a program as an ordinary user, whom permissions bind. In its user namespace that user owns what
 * root owns outside, so a test and the program can work on the same files.
 */
export const asUser = ["unshare", "--map-user=1000", "--map-group=1000"];

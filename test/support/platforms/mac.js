// What can be had of macOS on Linux: a disk that ignores case and Unicode form but keeps both, as APFS does, and a
// Node that calls itself darwin and finds no /proc.
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { asUser, inScratch, run, tools } from "./tools.js";

const preloads = ["darwin.cjs", "renames.cjs"].flatMap((name) => [
  "--require",
  join(import.meta.dirname, name),
]);

export async function startMacDisk() {
  const below = (...folders) => folders.map((folder) => join(tools.zfs, folder)).join(":");
  const env = {
    PATH: `${below("sbin", "bin")}:${process.env.PATH}`,
    LD_LIBRARY_PATH: below("lib/x86_64-linux-gnu", "usr/lib/x86_64-linux-gnu"),
  };
  // The daemon keeps its socket and its list of pools in the first two, and killed commands leave beacons in the last.
  for (const folder of ["/run", "/var/lib", "/var/tmp"]) run("mount", ["-t", "tmpfs", "none", folder]);
  fs.mkdirSync("/run/lock");
  const noCaching = ["--fuse-attr-timeout", "0", "--fuse-entry-timeout", "0"];
  // The daemon would take the ordinary user for root, so the kernel checks the permissions.
  const checked = ["--fuse-mount-options", "default_permissions"];
  spawn("zfs-fuse", ["--no-daemon", "--no-kstat-mount", ...noCaching, ...checked], { env, stdio: "ignore" });
  for (let tries = 0; spawnSync("zpool", ["list"], { env }).status !== 0; tries++) {
    if (tries === 300) throw new Error("zfs-fuse did not start. It needs /dev/fuse.");
    await sleep(100);
  }
  const image = inScratch("mac.img");
  fs.writeFileSync(image, "");
  fs.truncateSync(image, 2 ** 30);
  const likeApfs = ["casesensitivity=insensitive", "normalization=formD", "utf8only=on"];
  const options = [
    "-o",
    "cachefile=none",
    "-m",
    inScratch("mac"),
    ...likeApfs.flatMap((each) => ["-O", each]),
  ];
  run("zpool", ["create", ...options, "mac", image], { env });
}

export function mac() {
  return {
    disk: inScratch("mac"),
    env: { GIT_CONFIG_PARAMETERS: "'core.ignorecase=true'" },
    /** The variable HOSTNAME, if a test gives it, becomes the machine's name for this process. */
    startNode(args, options) {
      // The shell keeps its capabilities for as long as it needs them. 256 is macOS's limit on open files.
      const script = `hostname "\${HOSTNAME:-mac}" && mount -t tmpfs none /proc && ulimit -n 256 &&
        exec setpriv --inh-caps=-all --ambient-caps=-all "$@"`;
      const [program, ...flags] = [...asUser, "--mount", "--uts", "--keep-caps", "sh", "-c", script, "sh"];
      return spawn(program, [...flags, process.execPath, ...preloads, ...args], options);
    },
  };
}

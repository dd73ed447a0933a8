// The peers, and the stopwatch.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { dirname, join } from "node:path";

export const peerVersions = { skills: "1.7.4", openskills: "1.5.0" };

/** Gives a peer's script. It is installed once, below `cache`, and is no dependency of the project. */
export function installPeer(name, cache) {
  const prefix = join(cache, "peers");
  const manifest = join(prefix, "node_modules", name, "package.json");
  const installed = fs.existsSync(manifest) && JSON.parse(fs.readFileSync(manifest, "utf8")).version;
  if (installed !== peerVersions[name]) {
    const args = [
      "install",
      "--silent",
      "--ignore-scripts",
      "--prefix",
      prefix,
      `${name}@${peerVersions[name]}`,
    ];
    execFileSync("npm", args, { stdio: ["ignore", 2, 2] });
  }
  return fs.realpathSync(join(prefix, "node_modules/.bin", name));
}

/** Bash's `time` counts milliseconds, and leaves out the programs around it. GNU time adds the peak memory. */
const stopwatch = 'TIMEFORMAT="%3R %3U %3S"; { time "$@" >../log.txt 2>&1; } 2>../times.txt';

/**
 * Runs a command in `<machine>/project`, with a home of its own, an empty environment and no network. CPU time
 * counts its children too, and peak memory is that of the largest process.
 */
export async function timed(words, machine, { node, loopback = false, firstOnPath }) {
  const measured = ["time", "-f", "%M", "-o", "../memory.txt", "bash", "-c", stopwatch, "bash", ...words];
  const [program, ...args] = loopback ? measured : ["unshare", "-rn", ...measured];
  const env = {
    PATH: [firstOnPath, dirname(node), process.env.PATH].filter(Boolean).join(":"),
    HOME: join(machine, "home"),
    TMPDIR: join(machine, "tmp"),
    DISABLE_TELEMETRY: "1",
    DO_NOT_TRACK: "1",
  };
  const read = (name) => fs.readFileSync(join(machine, name), "utf8");
  fs.writeFileSync(join(machine, "log.txt"), "");
  const child = spawn(program, args, { cwd: join(machine, "project"), env, stdio: ["ignore", 2, 2] });
  const [code] = await once(child, "exit");
  if (code !== 0) throw new Error(`${words.join(" ")} exited ${code}:\n${read("log.txt").slice(-2000)}`);
  const [wall, user, system] = read("times.txt").split(" ").map(Number);
  return { wall, cpu: user + system, memory: Number(read("memory.txt")) / 1024, output: read("log.txt") };
}

// The Node binary, the peers and the stopwatch. They are installed once, outside the project's dependencies.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const checkout = fileURLToPath(new URL("..", import.meta.url));
const cache = join(checkout, ".cache/bench");
const peers = { skills: "1.7.4", openskills: "1.5.0" };
const node = join(cache, "conda/bin/node");
const quietly = (program, args) => execFileSync(program, args, { stdio: ["ignore", 2, 2] });

/** Gives the words that start each tool. */
export function installTools() {
  if (!fs.existsSync(node))
    quietly("micromamba", [
      "create",
      "-yq",
      "-p",
      join(cache, "conda"),
      "-c",
      "conda-forge",
      "nodejs=26",
      "time",
    ]);
  const prefix = join(cache, "peers");
  const wanted = Object.entries(peers).map(([name, version]) => `${name}@${version}`);
  if (!fs.existsSync(join(prefix, "node_modules/.bin/openskills")))
    quietly("npm", ["install", "--silent", "--ignore-scripts", "--prefix", prefix, ...wanted]);
  const peer = (name) => [node, fs.realpathSync(join(prefix, "node_modules/.bin", name))];
  return {
    versions: `${wanted.join(", ")}, Node ${execFileSync(node, ["--version"], { encoding: "utf8" }).trim()}`,
    programs: {
      skillpm: [node, join(checkout, "dist/skillpm.cjs")],
      skills: peer("skills"),
      openskills: peer("openskills"),
      node: [node],
    },
  };
}

/**
 * Runs a command in `<machine>/project`, with a home of its own, an empty environment and no network. CPU time
 * counts its children too, and peak memory is that of the largest process.
 */
export async function timed(words, machine, { loopback = false, path = process.env.PATH } = {}) {
  const [report, log] = [join(machine, "time.txt"), join(machine, "log.txt")];
  const output = fs.openSync(log, "w");
  const stopwatch = [join(cache, "conda/bin/time"), "-f", "%U %S %M", "-o", report];
  const [program, ...args] = [...stopwatch, ...(loopback ? [] : ["unshare", "-rn"]), ...words];
  const env = {
    PATH: `${join(cache, "conda/bin")}:${path}`,
    HOME: join(machine, "home"),
    TMPDIR: join(machine, "tmp"),
    DISABLE_TELEMETRY: "1",
    DO_NOT_TRACK: "1",
  };
  const start = performance.now();
  const [code] = await once(
    spawn(program, args, { cwd: join(machine, "project"), env, stdio: ["ignore", output, output] }),
    "exit",
  );
  const wall = (performance.now() - start) / 1000;
  fs.closeSync(output);
  if (code !== 0)
    throw new Error(`${words.join(" ")} exited ${code}:\n${fs.readFileSync(log, "utf8").slice(-2000)}`);
  const [user, system, kibibytes] = fs.readFileSync(report, "utf8").split(" ").map(Number);
  return { wall, cpu: user + system, memory: kibibytes / 1024, output: fs.readFileSync(log, "utf8") };
}

// Runs the benchmark, and prints its method and results as Markdown. See `usage` below.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { installPeer, peerVersions, timed } from "./tools.js";
import { mainRows, memoryRows, rowsIn } from "./work.js";

const usage = `npm run bench -- [row...] [option...]

With no row it runs all. "main" is the first seven, and "memory" runs skillpm alone on the rows that it sums up.

  --runs <n>        runs of each tool; quick rows get four times as many (default: 5)
  --node <path>     the Node that runs every tool (default: this one)
  --peers <names>   skills, openskills or none, separated by commas (default: both)
  --real <path>     a git repository or a folder of real skills, for add-real
  --skillpm <path>  another build's dist/skillpm.cjs
  --cache <folder>  where the peers are installed (default: .cache/bench)

It needs Linux, bash, GNU time and unshare.`;

const method = `The tools take turns, each in its own project and home folder, with no network. Figures are medians. CPU time
counts child processes, and the peak is that of the largest process. A generated skill is 8 files of 6 KB, installed
for two agents; \`openskills\` serves one, and has no hashes or lockfile. skillpm validates, hashes and flushes.

A row that needs an installed project starts from a copy of one. Copying changes every inode and ctime, so an untimed
\`skillpm install\` first renews the stat cache, which a project in use would have. A row that adds starts with an empty
home folder, and so also without Node's compile cache.`;

const checkout = fileURLToPath(new URL("..", import.meta.url));
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: "string", default: "5" },
    node: { type: "string", default: process.execPath },
    peers: { type: "string", default: Object.keys(peerVersions).join() },
    real: { type: "string" },
    skillpm: { type: "string", default: join(checkout, "dist/skillpm.cjs") },
    cache: { type: "string", default: join(checkout, ".cache/bench") },
    help: { type: "boolean" },
  },
});

/** A peer that has used this long on one row is not run on it again. */
const patienceSeconds = 45;
const node = resolve(flags.node);
const peers = flags.peers.split(",").filter((name) => name !== "none");
const programs = { node: [node], skillpm: [node, resolve(flags.skillpm)] };
const folder = fs.mkdtempSync(join(tmpdir(), "skillpm-bench-"));
const templates = new Map();

function start([program, ...args], machine, options) {
  return timed([...(programs[program] ?? [program]), ...args], machine, { node, ...options });
}

/** A home and a project in which these commands have been run. */
async function machineAfter(commands = []) {
  const key = JSON.stringify(commands);
  if (!templates.has(key)) {
    const machine = join(folder, `machine-${templates.size}`);
    for (const part of ["home", "project", "tmp"]) fs.mkdirSync(join(machine, part), { recursive: true });
    templates.set(key, machine);
    for (const command of commands) await start(command, machine);
  }
  return templates.get(key);
}

async function copyMachine(row, tool, machine) {
  execFileSync("cp", ["-a", await machineAfter(row.before?.[tool]), machine]);
  for (const path of row.delete ?? []) fs.rmSync(join(machine, path), { recursive: true, force: true });
  execFileSync("sync");
  if (tool !== "skillpm" || !fs.existsSync(join(machine, "project/.skillpm"))) return;
  await start(["skillpm", "install"], machine);
  execFileSync("sync");
}

/** Gives each tool's number of runs and its medians. */
async function measure(row, withPeers) {
  const tools = Object.keys(row.run).filter((tool) => !(tool in peerVersions) || withPeers.includes(tool));
  const results = new Map(tools.map((tool) => [tool, []]));
  for (const tool of tools) await machineAfter(row.before?.[tool]);
  row.between?.();
  const copies = new Set();
  // The tools take turns, so that a change in the machine's load falls on all of them.
  for (let run = 0; run < Number(flags.runs) * (row.changesNothing ? 4 : 1); run++) {
    for (const [tool, samples] of results) {
      const spent = samples.reduce((total, { wall }) => total + wall, 0);
      if (tool in peerVersions && spent > patienceSeconds) continue;
      const machine = join(folder, `run-${tools.indexOf(tool)}-${row.changesNothing ? 0 : run}`);
      if (!copies.has(machine)) await copyMachine(row, tool, machine);
      copies.add(machine);
      const sample = await start(row.run[tool], machine, row.options?.[tool]);
      row.check?.(join(machine, "project"), sample.output, tool);
      samples.push(sample);
    }
  }
  execFileSync("rm", ["-rf", ...copies]);
  return [...results].map(([tool, samples]) => {
    const medianOf = (key) => median(samples.map((sample) => sample[key]));
    return {
      tool,
      runs: samples.length,
      wall: medianOf("wall"),
      cpu: medianOf("cpu"),
      memory: medianOf("memory"),
    };
  });
}

function median(values) {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const printCells = (cells) => console.log(`| ${cells.join(" | ")} |`);

function printHead() {
  const nodeVersion = execFileSync(node, ["--version"], { encoding: "utf8" }).trim();
  const versions = [`Node ${nodeVersion.slice(1)}`, ...peers.map((name) => `${name} ${peerVersions[name]}`)];
  console.log(`${method}\n\n${versions.join(", ")}; ${cpus().length} cores of ${cpus()[0].model}.`);
  console.log("A ratio is the time of the row's first line divided by the time of that line.\n");
  printCells(["Work", "Tool", "Runs", "Wall, s", "CPU, s", "Peak, MiB", "Wall ratio", "CPU ratio"]);
  printCells(["---", "---", ...Array(6).fill("--:")]);
}

function printRow(title, lines) {
  const [first] = lines;
  for (const line of lines) {
    const { tool, runs, wall, cpu, memory } = line;
    const ratios = [first.wall / wall, first.cpu / cpu].map((ratio) =>
      line === first ? "" : ratio.toFixed(2),
    );
    printCells([
      line === first ? title : "",
      tool,
      runs,
      wall.toFixed(3),
      cpu.toFixed(3),
      memory.toFixed(0),
      ...ratios,
    ]);
  }
}

async function runRows(rows, chosen) {
  const peaks = new Map();
  for (const name of chosen) {
    if (name === "memory") continue;
    if (name === "add-real" && !flags.real) {
      console.error("add-real is left out. Give --real a repository of skills.");
      continue;
    }
    const row = await rows[name]();
    const lines = await measure(row, peers);
    printRow(row.title, lines);
    peaks.set(name, lines[0]);
  }
  if (!chosen.includes("memory")) return;
  for (const name of memoryRows)
    if (!peaks.has(name)) peaks.set(name, (await measure(await rows[name](), []))[0]);
  const [highest] = memoryRows.toSorted((left, right) => peaks.get(right).memory - peaks.get(left).memory);
  const { runs, memory } = peaks.get(highest);
  const title = `Peak memory at 1,000: the highest of ${memoryRows.join(", ")} is ${highest}`;
  printCells([title, "skillpm", runs, "", "", memory.toFixed(0), "", ""]);
}

try {
  const rows = rowsIn(folder, flags.real && resolve(flags.real));
  const all = [...new Set([...mainRows, ...Object.keys(rows)])];
  const chosen =
    positionals.length === 0 ? all : positionals.flatMap((name) => (name === "main" ? mainRows : name));
  const isValid =
    chosen.every((name) => all.includes(name)) &&
    peers.every((name) => name in peerVersions) &&
    flags.runs >= 1;
  if (flags.help || !isValid) {
    console.error(`${usage}\n\nThe rows are: ${all.join(", ")}`);
    process.exitCode = flags.help ? 0 : 2;
  } else {
    for (const name of peers) programs[name] = [node, installPeer(name, resolve(flags.cache))];
    printHead();
    await runRows(rows, chosen);
  }
} finally {
  execFileSync("rm", ["-rf", folder]);
}

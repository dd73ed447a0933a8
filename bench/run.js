// npm run bench -- [row...] [--runs <n>] [--alone] [--real <repository>]
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { checkout, installTools, timed } from "./tools.js";
import { rowsIn } from "./work.js";

const { values: flags, positionals: chosen } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: "string", default: "5" },
    alone: { type: "boolean", default: false },
    real: { type: "string", default: join(checkout, "../shared/data/skills") },
  },
});
/** A tool that has used this long on one row is not run on it again. */
const patienceSeconds = 45;
const { programs, versions } = installTools();
// Compiled code fits only the Node that built it, and an install from git builds with the user's own.
execFileSync(programs.node[0], [join(checkout, "scripts/build.js")]);
const folder = fs.mkdtempSync(join(tmpdir(), "skillpm-bench-"));
const start = ([program, ...args], ...rest) => timed([...(programs[program] ?? [program]), ...args], ...rest);
const median = (values) => values.toSorted((left, right) => left - right)[values.length >> 1];

const prepared = new Map();

/** A home and a project in which `before` has been run. */
async function machineAfter(before) {
  const key = JSON.stringify(before);
  if (!prepared.has(key)) {
    const machine = join(folder, `machine-${prepared.size}`);
    for (const part of ["home", "project", "tmp"]) fs.mkdirSync(join(machine, part), { recursive: true });
    prepared.set(key, machine);
    if (before) await start(before, machine);
  }
  return prepared.get(key);
}

async function measure(row) {
  const tools = Object.keys(row.run).filter(
    (tool) => !flags.alone || !["skills", "openskills"].includes(tool),
  );
  const results = new Map(tools.map((tool) => [tool, []]));
  const templates = new Map();
  for (const tool of tools) templates.set(tool, await machineAfter(row.before?.[tool]));
  row.between?.();
  const copies = [];
  // The tools take turns, so that a change in the machine's load falls on all of them.
  for (let run = 0; run < Number(flags.runs) * (row.reuse ? 4 : 1); run++) {
    for (const [tool, samples] of results) {
      if (samples.reduce((total, { wall }) => total + wall, 0) > patienceSeconds) continue;
      const machine = join(folder, `run-${tools.indexOf(tool)}-${row.reuse ? 0 : run}`);
      if (!copies.includes(machine)) {
        copies.push(machine);
        execFileSync("cp", ["-a", templates.get(tool), machine]);
        for (const path of row.delete ?? []) fs.rmSync(join(machine, path), { recursive: true, force: true });
        execFileSync("sync");
      }
      const sample = await start(row.run[tool], machine, row.options?.[tool]);
      row.check?.(join(machine, "project"), sample.output);
      samples.push(sample);
    }
  }
  execFileSync("rm", ["-rf", ...copies]);
  return results;
}

try {
  const rows = rowsIn(folder, resolve(flags.real));
  const unknown = chosen.find((name) => !(name in rows));
  if (unknown) throw new Error(`There is no row "${unknown}". The rows are: ${Object.keys(rows).join(", ")}`);
  console.log(`${versions}; ${cpus().length} cores of ${cpus()[0].model}\n`);
  console.log("| Work | Tool | Runs | Wall, s | CPU, s | Peak, MiB | Wall ÷ skillpm's | CPU ÷ skillpm's |");
  console.log("| --- | --- | --: | --: | --: | --: | --: | --: |");
  for (const name of chosen.length > 0 ? chosen : Object.keys(rows)) {
    if (name === "add-real" && !fs.existsSync(flags.real)) {
      console.error("The row of real skills is left out; give --real a repository of them.");
      continue;
    }
    const row = await rows[name]();
    let own;
    for (const [tool, samples] of await measure(row)) {
      const [wall, cpu, memory] = ["wall", "cpu", "memory"].map((key) =>
        median(samples.map((one) => one[key])),
      );
      const ratios = own ? [wall / own.wall, cpu / own.cpu].map((ratio) => ratio.toFixed(2)) : ["", ""];
      const cells = [
        own ? "" : row.title,
        tool,
        samples.length,
        wall.toFixed(3),
        cpu.toFixed(2),
        memory.toFixed(0),
      ];
      console.log(`| ${[...cells, ...ratios].join(" | ")} |`);
      own ??= { wall, cpu };
    }
  }
} finally {
  execFileSync("rm", ["-rf", folder]);
}

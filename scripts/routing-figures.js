// Prints the routing figures of docs/evidence.md for a folder with a `.codex` tree in tree/, and queries.json:
//   node scripts/routing-figures.js <folder> [--misses]
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { route, routeDelegation } from "../dist/index.js";

const [data] = process.argv.slice(2);
if (!data) throw new Error("Give the folder that holds tree/ and queries.json.");
const queries = JSON.parse(readFileSync(join(data, "queries.json"), "utf8"));
const cwd = mkdtempSync(join(tmpdir(), "skillpm-routing-"));

async function figure(title, cases, passes) {
  const misses = [];
  for (const one of cases) if (!(await passes(one))) misses.push(one);
  const share = Math.round((100 * (cases.length - misses.length)) / cases.length);
  console.log(`${title}: ${cases.length - misses.length} of ${cases.length} (${share}%)`);
  if (process.argv.includes("--misses")) for (const one of misses) console.log(`  ${JSON.stringify(one)}`);
}

async function skillsFor(request, count) {
  const { candidates } = await route({ cwd, request, kind: "skill" });
  return candidates.slice(0, count).map(({ name }) => name);
}

/** Runs alternate, so that a busy machine slows both alike. */
function timeRatio(request) {
  const command = fileURLToPath(new URL("../dist/skillpm.cjs", import.meta.url));
  const calls = [
    ["-e", "0"],
    [command, "route", request],
  ];
  const rounds = Array.from({ length: 41 }, () =>
    calls.map((args) => {
      const start = performance.now();
      // A variable such as NODE_EXTRA_CA_CERTS slows every start, and would flatter the ratio.
      const { status } = spawnSync(process.execPath, args, { cwd, env: { HOME: "/tmp/rt/home" } });
      if (status !== 0) throw new Error(`node ${args.join(" ")} failed.`);
      return performance.now() - start;
    }),
  );
  const [bare, routed] = calls.map((_, at) => rounds.map((times) => times[at]).toSorted((a, b) => a - b)[20]);
  return `${(routed / bare).toFixed(2)} times node -e 0 (medians ${routed.toFixed(0)} and ${bare.toFixed(0)} ms)`;
}

try {
  cpSync(join(data, "tree"), join(cwd, ".codex"), { recursive: true });
  const { catalog } = await route({ cwd });
  await figure("Reachable by name", catalog, async ({ kind, name }) => {
    const { winner } = await route({ cwd, request: `${kind}:${name}` });
    return winner?.kind === kind && winner.name === name;
  });

  const isAmong = (count) => async (one) => (await skillsFor(one.query, count)).includes(one.skill);
  await figure("skillFirst, first", queries.skillFirst, isAmong(1));
  await figure("skillFirst, in the top three", queries.skillFirst, isAmong(3));
  await figure("skillNotFirst", queries.skillNotFirst, async (one) => !(await isAmong(1)(one)));

  const routed = ({ query }) => route({ cwd, request: query });
  await figure(
    "winner, first",
    queries.winner,
    async (one) => (await routed(one)).candidates[0]?.name === one.name,
  );
  await figure(
    "winner, with no rival",
    queries.winner,
    async (one) => (await routed(one)).winner?.name === one.name,
  );

  async function judge({ workflow, prompt, phase, paths, ...expected }) {
    // Some cases are from a later commit, and name a workflow that the tree lacks.
    const known = catalog.find(({ kind, name }) => kind === "workflow" && name === workflow)?.name;
    const result = await routeDelegation({
      cwd,
      request: prompt,
      workflow: known,
      phase,
      paths,
      allowDelegation: true,
    });
    const isLane = (name) => result.lanes.some(({ agent }) => agent === name);
    return {
      decision: (result.decision === "delegate") === expected.should_delegate,
      "every required agent": expected.required_agents.every(isLane),
      "no forbidden agent": !expected.forbidden_agents.some(isLane),
    };
  }
  for (const part of ["decision", "every required agent", "no forbidden agent"])
    await figure(`delegation, ${part}`, queries.delegation, async (one) => (await judge(one))[part]);
  await figure("delegation, all three", queries.delegation, async (one) =>
    Object.values(await judge(one)).every(Boolean),
  );

  console.log(`A call: ${timeRatio(queries.skillFirst[0].query)}`);
} finally {
  rmSync(cwd, { recursive: true, force: true });
}

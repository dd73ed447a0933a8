// Prints the routing figures of docs/evidence.md for a folder with a `.codex` tree in tree/, and queries.json:
//   node scripts/routing-figures.js <folder> [--misses]
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { timeRatios } from "../bench/routing/timing.js";
import { route, routeDelegation } from "../dist/index.js";

const [data] = process.argv.slice(2);
if (!data) throw new Error("Give the folder that holds tree/ and queries.json.");
const queries = JSON.parse(readFileSync(join(data, "queries.json"), "utf8"));
const cwd = mkdtempSync(join(tmpdir(), "skillpm-routing-"));
process.env.SKILLPM_HOME = join(cwd, "home");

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

  const calls = { "A call": [queries.skillFirst[0].query] };
  for (const line of timeRatios(calls, { cwd, env: { HOME: join(cwd, "home") } })) console.log(line);
} finally {
  rmSync(cwd, { recursive: true, force: true });
}

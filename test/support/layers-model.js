// A model of the team's layer and a personal one, and the random commands that test against it.
import fc from "fast-check";
import { expect } from "vitest";
import { skill } from "./files.js";
import { expectNoDebris } from "./state.js";

const names = ["a", "b", "c"];
const name = fc.constantFrom(...names);
const layer = fc.constantFrom("team", "own");
const crashAt = fc.option(fc.integer({ min: 1, max: 110 }), { freq: 2, nil: undefined });
const weighted = (weight, command, more) => ({
  weight,
  arbitrary: fc.record({ do: fc.constant(command), crashAt, ...more }),
});
const action = fc.oneof(
  weighted(5, "install", { layer, name }),
  weighted(2, "publish", { name }),
  weighted(2, "update", { layer }),
  weighted(2, "remove", { layer, name }),
  weighted(2, "disable", { name }),
  weighted(1, "enable", { name }),
  weighted(1, "agent"),
  weighted(2, "rollback"),
);

/**
 * `team` and `own` map a name to a version. `off` has the team's names that are off for this person, and `disabled`
 * their own that they have disabled. `number` counts the generations, of which the newest ten are kept.
 */
function predict(state, step, upstream, newest) {
  const next = { ...structuredClone({ ...state, parent: undefined }), parent: state, number: newest + 1 };
  const [isTeams, isOwn] = [step.name in state.team, step.name in state.own];
  if (step.do === "rollback")
    return state.parent && state.parent.number > newest - 10 ? state.parent : "refused";
  if (step.do === "agent") next.agent = !state.agent;
  else if (step.do === "update")
    for (const one of Object.keys(next[step.layer])) next[step.layer][one] = upstream[one];
  else if (step.do === "install") {
    if (step.layer === "own" && isTeams) return "refused";
    next[step.layer][step.name] = upstream[step.name];
    if (step.layer === "own") delete next.disabled[step.name];
  } else if (step.do === "remove") {
    const from = step.layer === "team" && isTeams ? "team" : "own";
    if (!(step.name in next[from])) return "refused";
    delete next[from][step.name];
    if (from === "own") delete next.disabled[step.name];
  } else {
    const set = isTeams || !isOwn ? next.off : next.disabled;
    if (!isTeams && !isOwn && !(step.name in next.off)) return "refused";
    if (step.do === "disable" && (isTeams || isOwn)) set[step.name] = true;
    else delete set[step.name];
  }
  const said = ({ team, own, off, disabled, agent }) =>
    JSON.stringify([...[team, own, off, disabled].map((table) => names.map((one) => table[one])), agent]);
  return said(next) === said(state) ? state : next;
}

function wordsOf(step, state, run) {
  const flag = step.layer === "team" ? [] : ["--personal"];
  if (step.do === "rollback") return ["rollback"];
  if (step.do === "agent") return [state.agent ? "remove" : "install", "--personal", "-a", "codex"];
  if (step.do === "install") return ["install", `../${step.layer}-${run}/${step.name}`, ...flag];
  return [step.do, ...(step.name ? [step.name] : []), ...flag];
}

async function expectMatches(project, { team, own, off, disabled, agent }) {
  const seen = names.flatMap((one) => {
    if (one in team) return one in off ? [] : [[one, skill(one, `team ${team[one]}\n`)]];
    return one in own && !(one in disabled) ? [[one, skill(one, `own ${own[one]}\n`)]] : [];
  });
  const readIn = (folder) =>
    project.names(folder).map((one) => [one, project.read(`${folder}/${one}/SKILL.md`)]);
  expect([readIn(".claude/skills"), readIn(".agents/skills")]).toEqual([seen, agent ? seen : []]);
  const sources = project.has("skillpm-lock.json") ? Object.values(project.pins()) : [];
  expect(sources.map(({ source }) => source.url.replace(/-\d+/, ""))).toEqual(
    Object.keys(team)
      .toSorted()
      .map((one) => `../team/${one}`),
  );
  await project.ok("audit", "--strict");
  expectNoDebris(project);
}

async function play(box, steps, run, tally) {
  const project = box.repo(`project-${run}`);
  const upstream = { a: 0, b: 0, c: 0 };
  function publish(one) {
    upstream[one]++;
    for (const whose of ["team", "own"])
      box.folder(`${whose}-${run}`, { [`${one}/SKILL.md`]: skill(one, `${whose} ${upstream[one]}\n`) });
  }
  names.forEach(publish);
  project.write({ "skillpm.json": '{ "agents": ["claude-code"], "vendor": false }' });
  await project.ok("install", `../team-${run}/a`);
  await project.ok("gc", "--keep", "1");
  const pointer = () => project.readJson(".skillpm/current.json");
  let state = { team: { a: 1 }, own: {}, off: {}, disabled: {}, agent: false, number: 1 };
  let newest = 1;

  for (const step of steps) {
    if (step.do === "publish") {
      publish(step.name);
      continue;
    }
    project.commit();
    const before = pointer().transaction;
    const words = wordsOf(step, state, run);
    const result = await project.run(...words, {
      faults: step.crashAt && { at: step.crashAt, action: "kill" },
    });
    // Not even a crash may show git anything personal.
    if (words.includes("--personal")) expect(project.git("status", "--porcelain"), words.join(" ")).toBe("");
    const predicted = predict(state, step, upstream, newest);
    if (result.signal) await project.ok("recover");
    else expect(result.code, `${words.join(" ")}: ${result.text}`).toBe(predicted === "refused" ? 1 : 0);
    if (predicted !== "refused" && (!result.signal || pointer().transaction !== before)) state = predicted;
    newest = Math.max(newest, state.number);
    tally[result.signal ? "crashed" : predicted === "refused" ? "refused" : "done"]++;
    await expectMatches(project, state);
    expect(project.git("ls-files", "--others", "--exclude-standard")).not.toMatch(/local|skills/);
  }
}

export async function checkAgainstLayersModel(box, { seed, numRuns }) {
  const tally = { done: 0, refused: 0, crashed: 0 };
  let run = 0;
  const steps = fc.array(action, { minLength: 15, maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(steps, (drawn) => play(box, drawn, run++, tally)),
    { seed, numRuns, endOnFailure: true, includeErrorInReport: true },
  );
  return tally;
}

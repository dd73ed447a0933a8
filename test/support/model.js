// A model of skillpm that is small enough to be obviously right, and the random commands that test against it.
import fs from "node:fs";
import fc from "fast-check";
import { expect } from "vitest";
import { skill } from "./files.js";
import { expectNoDebris } from "./state.js";

const names = ["a", "b", "c"];
const name = fc.constantFrom(...names);
const force = fc.boolean();
const crashAt = fc.option(fc.integer({ min: 1, max: 110 }), { freq: 2, nil: undefined });
const action = fc.oneof(
  { weight: 3, arbitrary: fc.record({ do: fc.constant("install"), name, force, crashAt }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant("publish"), name }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant("update"), force, crashAt }) },
  { weight: 1, arbitrary: fc.record({ do: fc.constant("remove"), name, force, crashAt }) },
  { weight: 3, arbitrary: fc.record({ do: fc.constant("edit"), name }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant("rollback"), force, crashAt }) },
  {
    weight: 1,
    arbitrary: fc.record({
      do: fc.constant("gc"),
      keep: fc.integer({ min: 0, max: 3 }),
      crashAt: fc.constant(undefined),
    }),
  },
);

/**
 * `pins` maps a name to a version, and `edits` to the text of a note in its folder. `history` holds the
 * kept generations, oldest first; `saved` is the edits that making one moved away.
 */
function predict(state, step, upstream) {
  const { pins, edits, history, active } = state;
  if (step.do === "gc") {
    return {
      ...state,
      history: history.filter((one, index) => one === active || index >= history.length - step.keep),
    };
  }
  let [next, restored, target] = [{ ...pins }, {}, undefined];
  if (step.do === "install") next[step.name] = upstream[step.name];
  else if (step.do === "update" && active?.hasProject)
    for (const one of Object.keys(pins)) next[one] = upstream[one];
  else if (step.do === "remove" && step.name in pins) delete next[step.name];
  else if (step.do === "rollback" && history.includes(active?.parent))
    [next, restored, target] = [active.parent.pins, active.saved, active.parent];
  else return "refused";

  const replaced = names.filter(
    (one) =>
      next[one] !== pins[one] ||
      one in restored ||
      (step.do === "install" && step.force && one === step.name),
  );
  // Saved work that a rollback brought back is still in place when the same rollback is made again.
  const inTheWay = replaced.filter((one) => one in edits && edits[one] !== restored[one]);
  if (inTheWay.length > 0 && !step.force) return "refused";
  const kept = {
    ...Object.fromEntries(Object.entries(edits).filter(([one]) => !inTheWay.includes(one))),
    ...restored,
  };
  if (!target && inTheWay.length === 0 && names.every((one) => next[one] === pins[one])) return state;
  const parent = active ?? { pins: {}, saved: {} };
  const made = target ?? {
    pins: next,
    parent,
    hasProject: true,
    saved: Object.fromEntries(inTheWay.map((one) => [one, edits[one]])),
  };
  const all = target ? history : [...(active ? history : [parent]), made];
  return {
    pins: next,
    edits: kept,
    active: made,
    history: all.filter((one, index) => one === made || index >= all.length - 10),
  };
}

function expectMatches(project, { pins, edits }, notes) {
  const installed = Object.keys(pins).toSorted();
  expect(project.names(".claude/skills")).toEqual(installed);
  expect(project.has("skillpm-lock.json") ? Object.keys(project.pins()) : []).toEqual(installed);
  expect(project.has("skillpm.json") ? Object.keys(project.readJson("skillpm.json").packages) : []).toEqual(
    installed,
  );
  for (const one of installed) {
    const note = `.claude/skills/${one}/note`;
    expect(project.read(`.claude/skills/${one}/SKILL.md`)).toBe(skill(one, `${pins[one]}\n`));
    expect(project.has(note) ? project.read(note) : undefined).toBe(edits[one]);
  }
  const surviving = Object.keys(project.snapshot({ skip: [] }))
    .filter((path) => path.endsWith("/note"))
    .map((path) => project.read(path));
  expect(surviving).toEqual(expect.arrayContaining([...notes]));
  expectNoDebris(project);
}

async function play(box, steps, run, tally) {
  const [project, source] = [box.folder(`project-${run}`), box.folder(`up-${run}`)];
  const upstream = { a: 0, b: 0, c: 0 };
  const publish = (one) => source.write({ [`${one}/SKILL.md`]: skill(one, `${++upstream[one]}\n`) });
  names.forEach(publish);
  const notes = new Set();
  const transaction = () =>
    project.has(".skillpm/current.json") && project.readJson(".skillpm/current.json").transaction;
  let state = { pins: {}, edits: {}, history: [], active: undefined };

  for (const [index, step] of steps.entries()) {
    if (step.do === "publish") publish(step.name);
    else if (step.do === "edit") {
      if (!(step.name in state.pins) || step.name in state.edits) continue;
      fs.writeFileSync(project.at(`.agents/skills/${step.name}/note`), `note ${index}`);
      notes.add(`note ${index}`);
      state = { ...state, edits: { ...state.edits, [step.name]: `note ${index}` } };
    } else {
      const subject =
        { install: [`../up-${run}/${step.name}`], remove: [step.name], gc: ["--keep", `${step.keep}`] }[
          step.do
        ] ?? [];
      const before = transaction();
      const result = await project.run(step.do, ...subject, ...(step.force ? ["--force"] : []), {
        faults: step.crashAt && { at: step.crashAt, action: "kill" },
      });
      const predicted = predict(state, step, upstream);
      if (result.signal) await project.ok("recover");
      else expect(result.code, result.text).toBe(predicted === "refused" ? 1 : 0);
      // After a crash either outcome is right, and the pointer says which it is.
      if (predicted !== "refused" && (!result.signal || transaction() !== before)) state = predicted;
      tally[result.signal ? "crashed" : predicted === "refused" ? "refused" : "done"]++;
      expectMatches(project, state, notes);
    }
  }
}

export async function checkAgainstModel(box, { seed, numRuns }) {
  const tally = { done: 0, refused: 0, crashed: 0 };
  let run = 0;
  const steps = fc.array(action, { minLength: 15, maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(steps, (drawn) => play(box, drawn, run++, tally)),
    { seed, numRuns, endOnFailure: true, includeErrorInReport: true },
  );
  return tally;
}

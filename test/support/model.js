// A model of skillpm that is small enough to be obviously right, and the random commands that test against it.
import fs from "node:fs";
import fc from "fast-check";
import { expect } from "vitest";
import { sha256, skill } from "./files.js";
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
  { weight: 1, arbitrary: fc.record({ do: fc.constant("patch"), name, crashAt }) },
  // By chance alone, these three would seldom meet on one name.
  {
    weight: 2,
    arbitrary: fc.record({ name, crashAt }).map(({ name: one, crashAt: at }) => [
      { do: "install", name: one },
      { do: "edit", name: one },
      { do: "patch", name: one, crashAt: at },
    ]),
  },
  { weight: 1, arbitrary: fc.record({ do: fc.constant("drop"), name, crashAt }) },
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
 * `pins` maps a name to a version, `patches` to the note that its patch adds, and `edits` to another note in its
 * folder. `history` holds the kept generations, oldest first; `saved` is the edits that making one moved away.
 */
function predict(state, step, upstream) {
  const { pins, patches, history, active } = state;
  const edits = { ...state.edits };
  if (step.do === "gc") {
    return {
      ...state,
      history: history.filter((one, index) => one === active || index >= history.length - step.keep),
    };
  }
  let [next, patched, restored, target] = [{ ...pins }, { ...patches }, {}, undefined];
  if (step.do === "install") next[step.name] = upstream[step.name];
  else if (step.do === "update" && active?.hasProject)
    for (const one of Object.keys(pins)) next[one] = upstream[one];
  else if (step.do === "remove" && step.name in pins)
    for (const table of [next, patched]) delete table[step.name];
  else if (step.do === "drop" && step.name in pins) delete patched[step.name];
  else if (step.do === "patch" && step.name in pins) {
    if (step.name in edits) patched[step.name] = edits[step.name];
    delete edits[step.name];
  } else if (step.do === "rollback" && history.includes(active?.parent))
    [next, patched, restored, target] = [
      active.parent.pins,
      active.parent.patches,
      active.saved,
      active.parent,
    ];
  else return "refused";

  const stays = (one) => next[one] === pins[one] && patched[one] === patches[one];
  const resets = step.do === "drop" || (step.do === "install" && step.force);
  const replaced = names.filter((one) => !stays(one) || one in restored || (resets && one === step.name));
  // Saved work that a rollback brought back is still in place when the same rollback is made again.
  const inTheWay = replaced.filter((one) => one in edits && edits[one] !== restored[one]);
  if (inTheWay.length > 0 && !step.force && !resets) return "refused";
  const kept = {
    ...Object.fromEntries(Object.entries(edits).filter(([one]) => !inTheWay.includes(one))),
    ...restored,
  };
  if (!target && inTheWay.length === 0 && names.every(stays)) return state;
  const parent = active ?? { pins: {}, patches: {}, saved: {} };
  const made = target ?? {
    pins: next,
    patches: patched,
    parent,
    hasProject: true,
    saved: Object.fromEntries(inTheWay.map((one) => [one, edits[one]])),
  };
  const all = target ? history : [...(active ? history : [parent]), made];
  return {
    pins: next,
    patches: patched,
    edits: kept,
    active: made,
    history: all.filter((one, index) => one === made || index >= all.length - 10),
  };
}

const notesIn = (text) => text.match(/note \d+/g) ?? [];

function expectMatches(project, { pins, patches, edits }, notes) {
  const installed = Object.keys(pins).toSorted();
  expect(project.names(".claude/skills")).toEqual(installed);
  expect(project.has("skillpm-lock.json") ? Object.keys(project.pins()) : []).toEqual(installed);
  expect(project.has("skillpm.json") ? Object.keys(project.readJson("skillpm.json").packages) : []).toEqual(
    installed,
  );
  for (const one of installed) {
    const note = `.claude/skills/${one}/note`;
    expect(project.read(`.claude/skills/${one}/SKILL.md`)).toBe(skill(one, `${pins[one]}\n`));
    expect(project.has(note) ? project.read(note) : undefined).toBe(edits[one] ?? patches[one]);
    const file = `skillpm-patches/${one}.patch`;
    const text = one in patches ? project.read(file) : undefined;
    expect(project.pins()[one].patch?.hash).toBe(text && sha256(text));
    expect(text && notesIn(text)).toEqual(text && [patches[one]]);
  }
  expect(project.names("skillpm-patches")).toEqual(
    Object.keys(patches)
      .map((one) => `${one}.patch`)
      .toSorted(),
  );
  // The store does not count, since it is collected.
  const surviving = Object.keys(project.snapshot({ skip: [".skillpm/store"] }))
    .filter((path) => /(\/note|\.patch)$/.test(path))
    .flatMap((path) => notesIn(project.read(path)));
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
  let state = { pins: {}, patches: {}, edits: {}, history: [], active: undefined };

  for (const [index, step] of steps.entries()) {
    if (step.do === "publish") publish(step.name);
    else if (step.do === "edit") {
      if (!(step.name in state.pins) || step.name in state.edits) continue;
      fs.writeFileSync(project.at(`.agents/skills/${step.name}/note`), `note ${index}`);
      // This overwrites the patched note, which is the user's own doing.
      notes.delete(state.patches[step.name]);
      notes.add(`note ${index}`);
      state = { ...state, edits: { ...state.edits, [step.name]: `note ${index}` } };
    } else {
      const words = {
        install: ["install", `../up-${run}/${step.name}`],
        remove: ["remove", step.name],
        patch: ["patch", step.name],
        drop: ["patch", "--drop", step.name],
        gc: ["gc", "--keep", `${step.keep}`],
      }[step.do] ?? [step.do];
      const before = transaction();
      const result = await project.run(...words, ...(step.force ? ["--force"] : []), {
        faults: step.crashAt && { at: step.crashAt, action: "kill" },
      });
      const predicted = predict(state, step, upstream);
      if (result.signal) await project.ok("recover");
      else expect(result.code, result.text).toBe(predicted === "refused" ? 1 : 0);
      // After a crash either outcome is right, and the pointer says which it is.
      if (predicted !== "refused" && (!result.signal || transaction() !== before)) state = predicted;
      tally[result.signal ? "crashed" : predicted === "refused" ? "refused" : "done"]++;
      if (Object.keys(state.patches).length > 0) tally.patched++;
      expectMatches(project, state, notes);
    }
  }
}

export async function checkAgainstModel(box, { seed, numRuns }) {
  const tally = { done: 0, refused: 0, crashed: 0, patched: 0 };
  let run = 0;
  const steps = fc.array(action, { minLength: 15, maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(steps, (drawn) => play(box, drawn.flat(), run++, tally)),
    { seed, numRuns, endOnFailure: true, includeErrorInReport: true },
  );
  return tally;
}

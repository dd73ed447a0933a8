// The search, against trying every combination. A version is a number, and a need is a list of those that meet it.
import fc from "fast-check";
import { expect, test } from "vitest";
import { contestedIn, proofOf, solve } from "../../src/install/resolve/solve.js";

const needOf = ([name, allowed]) => ({ name, allowed, key: `${name} ${allowed}` });

/** `world[name][number]` is what that version needs. `read` gets the names whose source was asked. */
function problemOf({ world, roots, pins = {}, refreshed = [] }, read = new Set()) {
  const sketch = (number) => ({ number, needs: [], meets: ({ allowed }) => allowed.includes(number) });
  const versions = Object.fromEntries(
    Object.entries(world).map(([name, all]) => [
      name,
      all.map((needs, number) => ({
        ...sketch(number),
        isOnly: all.length === 1,
        needs: Object.entries(needs).map(needOf),
      })),
    ]),
  );
  const pinned = (name) => (refreshed.includes(name) ? undefined : versions[name][pins[name]]);
  return {
    requests: Object.entries(roots).map(needOf),
    isUpdate: refreshed.length > 0,
    refreshes: (name) => refreshed.includes(name),
    pinned,
    standIn: () => ({ isFailure: true, needs: [], meets: () => true }),
    basis: ([first]) => [first],
    widens: () => false,
    prepare: async (open) => open.forEach(([{ name }]) => read.add(name)),
    *versions([{ name, allowed }], rulesOut) {
      if (pinned(name)) yield pinned(name);
      read.add(name);
      for (const version of versions[name].toReversed())
        if (allowed.includes(version.number) && !rulesOut(sketch(version.number))) yield version;
    },
  };
}

const numbersOf = (chosen) =>
  Object.fromEntries([...chosen].map(([name, { version }]) => [name, version.number]));

/** Every way to give a version to exactly the names that are then needed, so that every need is met. */
function allSolutions({ world, roots }) {
  const extend = (chosen) => {
    const needs = [roots, ...Object.entries(chosen).map(([name, number]) => world[name][number])].flatMap(
      Object.entries,
    );
    if (needs.some(([name, allowed]) => name in chosen && !allowed.includes(chosen[name]))) return [];
    const [open] = needs.find(([name]) => !(name in chosen)) ?? [];
    return open ? world[open].flatMap((_needs, number) => extend({ ...chosen, [open]: number })) : [chosen];
  };
  return extend({});
}

const names = ["a", "b", "c", "d", "e", "f"];
const name = fc.constantFrom(...names);
const range = fc.constantFrom([0, 1, 2], [0, 1, 2], [0, 1], [1, 2], [0, 2], [0], [1], [2]);
const needs = (minKeys, maxKeys) => fc.dictionary(name, range, { minKeys, maxKeys, noNullPrototype: true });
const release = fc.array(needs(0, 3), { minLength: 2, maxLength: 3 });
const cases = fc.record({
  world: fc.record(Object.fromEntries(names.map((one) => [one, release]))),
  roots: needs(1, 3),
  pins: fc.dictionary(name, fc.nat(1), { noNullPrototype: true }),
  refreshed: fc.oneof(fc.constant([]), fc.subarray(names, { maxLength: 1 })),
});

test("it solves whatever can be solved, and moves no pin that could stay", async () => {
  const tally = { unsolvable: 0, olderTaken: 0, allKept: 0, moved: 0, updated: 0 };
  const check = async (given) => {
    const { roots, pins, refreshed } = given;
    const [read, solutions] = [new Set(), allSolutions(given)];
    const { chosen, conflicts, busiest } = await solve(problemOf(given, read), 1e5);
    expect([busiest, conflicts.length === 0]).toEqual([undefined, solutions.length > 0]);
    if (solutions.length === 0) {
      tally.unsolvable++;
      // The requests that a conflict blames are enough to cause it.
      for (const conflict of conflicts) {
        const blamed = Object.fromEntries(conflict.needs.map((need) => [need.name, roots[need.name]]));
        expect([allSolutions({ ...given, roots: blamed }), contestedIn(conflict).length > 0]).toEqual([
          [],
          true,
        ]);
      }
      return;
    }
    const found = numbersOf(chosen);
    expect(solutions).toContainEqual(found);
    if ([...chosen.values()].some(({ rejections }) => rejections.some(({ declared }) => declared.length > 0)))
      tally.olderTaken++;

    const [updated] = refreshed;
    if (updated in roots) {
      tally.updated++;
      expect(found[updated]).toBe(Math.max(...solutions.map((one) => one[updated])));
    }
    const movedIn = (one) =>
      Object.keys(pins).filter((pin) => pin !== updated && pin in one && one[pin] !== pins[pin]);
    const moved = movedIn(found);
    const rivals = solutions.filter((one) => one[updated] === found[updated]).map(movedIn);
    expect(
      rivals.filter((some) => some.length < moved.length && some.every((pin) => moved.includes(pin))),
    ).toEqual([]);
    tally[moved.length > 0 ? "moved" : "allKept"]++;
    if (moved.length === 0 && !updated) expect([...read].filter((one) => one in pins)).toEqual([]);

    // A solution that has become the pins stays, and no source is asked.
    read.clear();
    const again = await solve(problemOf({ ...given, pins: found, refreshed: [] }, read), 1e5);
    expect([numbersOf(again.chosen), read.size]).toEqual([found, 0]);
  };
  await fc.assert(fc.asyncProperty(cases, check), { seed: 17, numRuns: 2000 });
  expect(Math.min(...Object.values(tally)), JSON.stringify(tally)).toBeGreaterThan(50);
});

test("a dependency gives way before the package that needs it does", async () => {
  const world = { lib: [{}, {}], app: [{ mid: [0, 1] }], mid: [{}, { lib: [0] }] };
  const { chosen } = await solve(problemOf({ world, roots: { lib: [0, 1], app: [0] } }), 100);
  expect(numbersOf(chosen)).toEqual({ app: 0, mid: 1, lib: 0 });
});

test("a long chain takes a few steps for each package, whether it is new, pinned, moved or hopeless", async () => {
  const length = 5000;
  const links = Array.from({ length }, (_, at) => `s${at}`);
  const world = Object.fromEntries(
    links.map((link, at) => [link, [at + 1 < length ? { [links[at + 1]]: [0] } : {}]]),
  );
  const [roots, pins] = [{ s0: [0] }, Object.fromEntries(links.map((link) => [link, 0]))];
  for (const given of [{}, { pins }])
    expect((await solve(problemOf({ world, roots, ...given }), 2 * length)).chosen.size).toBe(length);

  const twice = Object.fromEntries(
    links.map((link, at) => [link, [world[link][0], at + 1 < length ? { [links[at + 1]]: [1] } : {}]]),
  );
  const update = { world: twice, roots: { s0: [0, 1] }, pins, refreshed: links };
  expect(numbersOf((await solve(problemOf(update), 2 * length)).chosen)[links.at(-1)]).toBe(1);

  const hopeless = { ...world, [links.at(-1)]: [{ s0: [1] }] };
  const { conflicts } = await solve(problemOf({ world: hopeless, roots }), 10 * length);
  expect(proofOf(conflicts[0])).toHaveLength(length);
});

test("one dead end rules out many versions, and packages that have no part in it are left alone", async () => {
  const all = Array.from({ length: 200 }, (_, number) => number);
  const bystanders = Object.fromEntries(
    all.slice(0, 30).map((at) => [`m${at}`, all.map(() => ({ core: [0, 1] }))]),
  );
  const world = {
    a: all.map(() => ({ core: [0] })),
    ...bystanders,
    z: all.map(() => ({ core: [1] })),
    core: [{}, {}],
  };
  const roots = Object.fromEntries(["a", ...Object.keys(bystanders), "z"].map((root) => [root, all]));
  const { conflicts } = await solve(problemOf({ world, roots }), 5000);
  expect(conflicts.map((conflict) => conflict.needs.map((need) => need.name))).toEqual([["a", "z"]]);
});

test("a search that is too long ends at the limit, and says on what", async () => {
  // Each pigeon needs a hole to itself, and there is one hole too few.
  const holes = [0, 1, 2, 3, 4, 5, 6, 7, 8];
  const pigeons = [...holes, 9];
  const world = Object.fromEntries([
    ...pigeons.map((pigeon) => [`pigeon${pigeon}`, holes.map((hole) => ({ [`hole${hole}`]: [pigeon] }))]),
    ...holes.map((hole) => [`hole${hole}`, pigeons.map(() => ({}))]),
  ]);
  const roots = Object.fromEntries(pigeons.map((pigeon) => [`pigeon${pigeon}`, holes]));
  const { chosen, conflicts, busiest } = await solve(problemOf({ world, roots }), 10_000);
  expect([chosen, conflicts, busiest[0]]).toEqual([undefined, [], expect.stringMatching(/^pigeon/)]);
});

// Reads and rewrites the state folder by its documented formats, without the product's own readers.
import { expect } from "vitest";

/** Nothing is in the state folder but what a settled project has. */
export function expectNoDebris(project) {
  const settled = [".gitignore", "current.json", "data", "generations", "leases", "saved", "stats", "store"];
  expect(project.names(".skillpm").filter((name) => !settled.includes(name))).toEqual([]);
  const names = project.names(".skillpm/generations");
  const numbers = recordNumbers(project);
  const newest = project.has(".skillpm/current.json") ? project.readJson(".skillpm/current.json").newest : -1;
  expect(numbers.filter((number) => number > newest)).toEqual([]);
  const records = numbers.map((number) => wholeRecord(project, number));
  const bases = records.flatMap(({ base }) => (base ? `base-${base}.json` : []));
  expect(new Set(names.filter((name) => name.startsWith("base-")))).toEqual(new Set(bases));
  const pins = records.flatMap(({ packages, personal }) =>
    [packages, personal?.hidden].flatMap((all) => Object.values(all ?? {})),
  );
  // A change that is undone takes its data folder with it.
  const known = records.flatMap(({ packages }) => Object.keys(packages ?? {}));
  expect(project.names(".skillpm/data").filter((name) => !known.includes(name))).toEqual([]);
  const held = new Set(
    pins.flatMap(({ digest, patch }) => [
      `${(patch?.digest ?? digest).replace(":", "-")}.tar`,
      ...(patch ? [`sha256-${patch.hash}.patch`] : []),
    ]),
  );
  expect(new Set(project.names(".skillpm/store"))).toEqual(held);
}

/** A generation's record of either version, with the tables of its base filled in. */
export function wholeRecord(project, number) {
  const record = project.readJson(`.skillpm/generations/${number}.json`);
  const base = record.base ? project.readJson(`.skillpm/generations/base-${record.base}.json`) : {};
  const tables = Object.entries(record.changes ?? {}).map(([table, changes]) => [
    table,
    Object.fromEntries(Object.entries({ ...base[table], ...changes }).filter(([, value]) => value !== null)),
  ]);
  return { ...record, ...Object.fromEntries(tables) };
}

export const recordNumbers = (project) =>
  project
    .names(".skillpm/generations")
    .filter((name) => /^\d+\.json$/.test(name))
    .map((name) => Number.parseInt(name, 10))
    .toSorted((left, right) => left - right);

export const recordVersions = (project) =>
  recordNumbers(project).map((number) => wholeRecord(project, number).generationVersion);

/** What a record says, in the form of version 1. */
export function asVersion1(project, number) {
  const { base: _base, changes: _changes, hasLockfile, ...record } = wholeRecord(project, number);
  return { ...record, generationVersion: 1, packages: hasLockfile === false ? null : record.packages };
}

/** Leaves the history as the first release would have written it. */
export function storeAsVersion1(project) {
  const records = recordNumbers(project).map((number) => asVersion1(project, number));
  project.write({ ".skillpm/generations": null, ".skillpm/stats": null });
  for (const record of records)
    project.write({ [`.skillpm/generations/${record.number}.json`]: `${JSON.stringify(record)}\n` });
}

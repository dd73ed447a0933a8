import { expect, inject } from "vitest";
import { sha256 } from "./files.js";
import { asVersion1, expectNoDebris, recordNumbers, recordVersions } from "./state.js";
import { inParallel, onCopy, traced } from "./sweep-cases.js";

/** Set for a sample of the sweeps, and undefined for the full sweeps. */
export const seed = inject("seed");

/** A sample has one in this many of the faults. */
const sampleStride = 4;

/**
 * The items that this run covers. A sample takes them at even steps from a start that the seed and the label
 * choose. It always has the first and the last, so that it meets both the old state and the new one.
 */
export function sampled(items, label) {
  if (seed === undefined) return items;
  const start = Number.parseInt(sha256(`${String(seed)} ${label}`).slice(0, 8), 16) % sampleStride;
  return items.filter(
    (_, index) => index % sampleStride === start || index === 0 || index === items.length - 1,
  );
}

/** Every file of the project, with the ids and times that differ from run to run left out. */
function stateKey(project) {
  const entries = Object.entries(project.snapshot({ skip: [] }))
    .filter(([path]) => !path.startsWith(".skillpm/lock") && path !== ".skillpm/stats")
    .map(
      ([path, kind]) =>
        `${path} ${/\.(json|tmp)$/.test(path) && path.startsWith(".skillpm") ? project.read(path) : kind}`,
    );
  return entries
    .join("\n")
    .replace(/\d{8}T\d{6}Z-\w+|[\da-f-]{36}\.tmp|"time":"[^"]+"|"records":\[[^\]]*\]/g, "*");
}

const savedWork = (project) =>
  Object.entries(project.snapshot({ skip: [] }))
    .filter(([path, kind]) => path.startsWith(".skillpm/saved/") && kind !== "folder")
    .map(([path, kind]) => `${path.split("/").slice(3).join("/")} ${kind}`);

/** What the committed generations say, whichever version stores them, without the times and ids of one run. */
function historyOf(project) {
  const newest = project.has(".skillpm/current.json") ? project.readJson(".skillpm/current.json").newest : -1;
  return recordNumbers(project)
    .filter((number) => number <= newest)
    .map((number) => asVersion1(project, number))
    .map(({ time: _time, saved, ...record }) => ({ ...record, saved: saved.map(({ path }) => path) }));
}

const unmigrated = (project) => recordVersions(project).filter((version) => version === 1).length;

const outcomeOf = (project) => ({
  files: project.snapshot(),
  saved: savedWork(project),
  history: historyOf(project),
  generation: project.has(".skillpm/current.json")
    ? project.readJson(".skillpm/current.json").generation
    : null,
});

/** Counts the command's operations on a copy, and learns the only two states that may ever result. */
export async function survey(project, words) {
  const old = outcomeOf(project);
  return onCopy(project, async (copy, options) => {
    const trace = await traced(copy, words, options);
    const all = Array.from({ length: trace.at(-1).number }, (_, index) => index + 1);
    const flushes = new Set(trace.filter(({ op }) => op === "fsync").map(({ number }) => number));
    const outcomes = { old, new: outcomeOf(copy) };
    expect(outcomes.new.files).not.toEqual(old.files);
    // A flush changes nothing that a kill could expose.
    return { outcomes, all, mutations: all.filter((number) => !flushes.has(number)) };
  });
}

/** Recovers, and gives "old" or "new". Anything else fails the test. */
async function expectSettled(project, options, outcomes, label) {
  await project.ok("recover", options);
  const outcome = outcomeOf(project);
  const side = outcome.generation === outcomes.old.generation ? "old" : "new";
  expect(outcome, label).toEqual(outcomes[side]);
  // A commit that had not begun is still pending.
  if (project.has(".skillpm/journal.json")) await project.ok("abort", options);
  expectNoDebris(project);
  return side;
}

/** Kills the command at each of `points`. With `again`, each different wreck's recovery is swept in turn. */
export async function sweepKills(project, words, { outcomes }, points, { again = false } = {}) {
  const tally = { kills: 0, recoveryKills: 0, old: 0, new: 0 };
  const wrecks = new Map();
  const verified = new Set();
  await inParallel(points, (at) =>
    onCopy(project, async (copy, options) => {
      const { signal } = await copy.run(...words, { ...options, faults: { at, action: "kill" } });
      expect(signal, `operation ${at}`).toBe("SIGKILL");
      tally.kills++;
      const key = stateKey(copy);
      if (again && copy.has(".skillpm/journal.json")) {
        // Kills end in any order. Naming a wreck by its earliest one lets a seed repeat the same sample.
        const { wreck = copy.copy(`wreck-${at}`), killedAt = at } = wrecks.get(key) ?? {};
        wrecks.set(key, { wreck, killedAt: Math.min(killedAt, at) });
      }
      const side = await expectSettled(copy, options, outcomes, `killed at ${at}`);
      // Recovery finishes the migration of a change that was committed, and begins none for one that was not.
      expect(unmigrated(copy), `killed at ${at}`).toBe(side === "new" ? 0 : unmigrated(project));
      tally[side]++;
      verified.add(key);
    }),
  );
  for (const { wreck, killedAt } of wrecks.values()) {
    const trace = await onCopy(wreck, (copy, options) => traced(copy, ["recover"], options));
    const steps = trace.filter(({ op }) => op !== "fsync" && op !== "exit").map(({ number }) => number);
    await inParallel(sampled(steps, `recovery after ${killedAt}`), (at) =>
      onCopy(wreck, async (copy, options) => {
        const { signal } = await copy.run("recover", { ...options, faults: { at, action: "kill" } });
        expect(signal, `recovery operation ${at}`).toBe("SIGKILL");
        tally.recoveryKills++;
        // Recovery from the very same files has the same result.
        const key = stateKey(copy);
        if (!verified.has(key))
          await expectSettled(copy, options, outcomes, `killed at ${killedAt}, and its recovery at ${at}`);
        verified.add(key);
      }),
    );
  }
  return tally;
}

/** Fails each of `points` with an error code. The exit code alone must tell which state the project is in. */
export async function sweepErrors(project, words, { outcomes }, points, action) {
  const tally = { old: 0, new: 0 };
  await inParallel(points, (at) =>
    onCopy(project, async (copy, options) => {
      const { code, stdout, text } = await copy.run(...words, "--json", {
        ...options,
        faults: { at, action },
      });
      const label = `${action} at ${at}: ${text}`;
      expect([code, JSON.parse(stdout).error?.code], label).toEqual(code === 0 ? [0, undefined] : [1, "io"]);
      const side = code === 0 ? "new" : "old";
      // A work folder, or after the commit an emptied folder, may wait for the next command, as the warning says.
      const settled = (files) =>
        Object.entries(files).filter(
          ([path, kind]) => (code !== 0 || kind !== "folder") && !path.includes(".skillpm-staging-"),
        );
      expect(settled(copy.snapshot()), label).toEqual(settled(outcomes[side].files));
      expect(await expectSettled(copy, options, outcomes, label)).toBe(side);
      tally[side]++;
    }),
  );
  return tally;
}

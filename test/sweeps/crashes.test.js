import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";
import { scenarios } from "../support/scenarios.js";
import { survey, sweepErrors, sweepKills } from "../support/sweep.js";

describe.each(Object.keys(scenarios))("%s", (name) => {
  async function begin() {
    const box = sandbox();
    const words = await scenarios[name](box);
    return [box.project, words, await survey(box.project, words)];
  }

  test("killed at every operation, and again at every operation of recovery", async () => {
    const [project, words, counted] = await begin();
    // A commit's wrecks are an update's.
    const tally = await sweepKills(project, words, counted, counted.mutations, {
      again: words[0] !== "commit",
    });
    console.log(name, JSON.stringify(tally));
    expect(Math.min(tally.old, tally.new)).toBeGreaterThan(0);
  });

  test.each(["ENOSPC", "EIO", "EPERM"])("with %s at every operation", async (action) => {
    const [project, words, counted] = await begin();
    const tally = await sweepErrors(project, words, counted, counted.all, action);
    console.log(name, action, JSON.stringify(tally));
    expect(Math.min(tally.old, tally.new)).toBeGreaterThan(0);
  });
});

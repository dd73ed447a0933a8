import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";
import { sampled, seed, survey, sweepErrors, sweepKills } from "../support/sweep.js";
import { sweepCases } from "../support/sweep-cases.js";

const operations = seed === undefined ? "every operation" : "a sample of the operations";

describe.each(Object.keys(sweepCases))("%s", (name) => {
  async function begin() {
    const box = sandbox();
    const words = await sweepCases[name](box);
    return [box.project, words, await survey(box.project, words)];
  }

  test(`killed at ${operations}, and again at ${operations} of recovery`, async () => {
    const [project, words, counted] = await begin();
    // A killed commit leaves the same states as a killed update, whose recovery is swept already.
    const tally = await sweepKills(project, words, counted, sampled(counted.mutations, name), {
      again: words[0] !== "commit",
    });
    console.log(name, JSON.stringify(tally));
    expect(Math.min(tally.old, tally.new)).toBeGreaterThan(0);
  });

  test.each(["ENOSPC", "EIO", "EPERM"])(`with %s at ${operations}`, async (action) => {
    const [project, words, counted] = await begin();
    const tally = await sweepErrors(
      project,
      words,
      counted,
      sampled(counted.all, `${name} ${action}`),
      action,
    );
    console.log(name, action, JSON.stringify(tally));
    expect(Math.min(tally.old, tally.new)).toBeGreaterThan(0);
  });
});

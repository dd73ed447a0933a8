import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";
import { survey, sweepErrors, sweepKills } from "../support/sweep.js";
import { sweepCases } from "../support/sweep-cases.js";

// test/sweeps has every operation of every command.
test("an update survives a kill or a full disk at a sample of its operations", async () => {
  const box = sandbox();
  const words = await sweepCases.update(box);
  const counted = await survey(box.project, words);
  const sample = (points) => points.filter((_, index) => index % 6 === 0);
  const kills = await sweepKills(box.project, words, counted, sample(counted.mutations));
  const errors = await sweepErrors(box.project, words, counted, sample(counted.all), "ENOSPC");
  expect(Math.min(kills.old, kills.new, errors.old, errors.new)).toBeGreaterThan(0);
});

import { expect, test } from "vitest";
import { checkAgainstLayersModel } from "../support/layers-model.js";
import { checkAgainstModel } from "../support/model.js";
import { sandbox } from "../support/sandbox.js";
import { seed } from "../support/sweep.js";

const [histories, leastOfEachOutcome] = seed === undefined ? [60, 100] : [10, 0];

test(`${histories} random histories agree with the model, and lose no edit`, async () => {
  const tally = await checkAgainstModel(sandbox(), { seed: seed ?? 2, numRuns: histories });
  console.log(JSON.stringify(tally));
  expect(Math.min(...Object.values(tally))).toBeGreaterThan(leastOfEachOutcome);
});

test(`${histories} random histories of two layers agree with their model, and git sees nothing personal`, async () => {
  const tally = await checkAgainstLayersModel(sandbox(), { seed: seed ?? 2, numRuns: histories });
  console.log("two layers", JSON.stringify(tally));
  expect(Math.min(...Object.values(tally))).toBeGreaterThan(leastOfEachOutcome);
});

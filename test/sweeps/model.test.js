import { expect, test } from "vitest";
import { checkAgainstModel } from "../support/model.js";
import { sandbox } from "../support/sandbox.js";

test("sixty random histories agree with the model, and lose no edit", async () => {
  const tally = await checkAgainstModel(sandbox(), { seed: 2, numRuns: 60 });
  console.log(JSON.stringify(tally));
  expect(Math.min(...Object.values(tally))).toBeGreaterThan(100);
});

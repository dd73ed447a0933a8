import { expect, test } from "vitest";
import { checkAgainstModel } from "../support/model.js";
import { sandbox } from "../support/sandbox.js";

test("random commands, edits and crashes agree with the model, and lose no edit", async () => {
  const tally = await checkAgainstModel(sandbox(), { seed: 1, numRuns: 4 });
  expect(Math.min(...Object.values(tally))).toBeGreaterThan(0);
});

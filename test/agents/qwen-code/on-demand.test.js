import { expect, test } from "vitest";
import { expectSuggestions, withOnDemand } from "../../support/agents/on-demand.js";
import * as qwen from "../../support/agents/qwen-code.js";

test("a skill on demand is suggested, and can be called by name", async () => {
  const place = await withOnDemand(qwen);
  await expectSuggestions(qwen, place);
  const { opening } = await qwen.ask(place, { prompt: "/terraform-modules" });
  expect(opening).toContain("The body of terraform-modules.");
});

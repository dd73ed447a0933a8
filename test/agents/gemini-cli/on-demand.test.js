import { test } from "vitest";
import * as gemini from "../../support/agents/gemini-cli.js";
import { expectSuggestions, withOnDemand } from "../../support/agents/on-demand.js";

test("a skill on demand is suggested", async () => {
  await expectSuggestions(gemini, await withOnDemand(gemini));
});

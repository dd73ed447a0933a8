import { test } from "vitest";
import * as gemini from "../../support/agents/gemini-cli.js";
import { expectRules, ruleCases } from "../../support/agents/rules.js";

test.each(ruleCases)("a rule reaches the model once: %s", async (_, flags) => {
  await expectRules(gemini, flags);
});

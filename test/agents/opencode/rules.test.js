import { test } from "vitest";
import * as opencode from "../../support/agents/opencode.js";
import { expectRules, ruleCases } from "../../support/agents/rules.js";

test.each(ruleCases)("a rule reaches the model once: %s", async (_, flags) => {
  await expectRules(opencode, flags);
});

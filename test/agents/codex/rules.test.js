import { test } from "vitest";
import * as codex from "../../support/agents/codex.js";
import { expectRules, ruleCases } from "../../support/agents/rules.js";

test.each(ruleCases)("a rule reaches the model once: %s", async (_, flags) => {
  await expectRules(codex, flags);
});

import { test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { expectRules, ruleCases } from "../../support/agents/rules.js";

test.each(ruleCases)("a rule reaches the model once: %s", async (_, flags) => {
  await expectRules(claude, flags, (path) => ({ tool: "Read", input: { file_path: path } }));
});

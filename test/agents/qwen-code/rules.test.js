import { test } from "vitest";
import * as qwen from "../../support/agents/qwen-code.js";
import { expectRules, ruleCases } from "../../support/agents/rules.js";

test.each(ruleCases)("a rule reaches the model once: %s", async (_, flags) => {
  await expectRules(qwen, flags, (path) => ({ tool: "read_file", input: { file_path: path } }));
});

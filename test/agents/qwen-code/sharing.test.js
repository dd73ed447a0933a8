import { test } from "vitest";
import * as qwen from "../../support/agents/qwen-code.js";
import { expectOnce, scopes } from "../../support/agents/sharing.js";
import { qwenVault } from "../../support/agents/vault.js";

test.each(scopes)("a plugin that is installed for every agent arrives once: $title", async ({ flags }) => {
  await expectOnce(qwen, qwenVault(), flags);
});

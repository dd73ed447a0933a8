import { test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { expectOnce, scopes } from "../../support/agents/sharing.js";
import { claudeVault } from "../../support/agents/vault.js";

test.each(scopes)("a plugin that is installed for every agent arrives once: $title", async ({ flags }) => {
  await expectOnce(claude, claudeVault(), flags);
});

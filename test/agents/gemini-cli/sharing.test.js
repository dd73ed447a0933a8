import { test } from "vitest";
import * as gemini from "../../support/agents/gemini-cli.js";
import { expectOnce, scopes } from "../../support/agents/sharing.js";
import { geminiVault } from "../../support/agents/vault.js";

test.each(scopes)("a plugin that is installed for every agent arrives once: $title", async ({ flags }) => {
  await expectOnce(gemini, geminiVault(), flags);
});

import { test } from "vitest";
import * as codex from "../../support/agents/codex.js";
import { expectOnce, scopes } from "../../support/agents/sharing.js";
import { codexVault } from "../../support/agents/vault.js";

test.each(scopes)("a plugin that is installed for every agent arrives once: $title", async ({ flags }) => {
  await expectOnce(codex, codexVault(), flags);
});

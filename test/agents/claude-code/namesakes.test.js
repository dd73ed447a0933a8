import { test } from "vitest";
import * as agent from "../../support/agents/claude-code.js";
import { expectExtensionWinner, expectSkillWinner } from "../../support/agents/namesakes.js";
import { claudeVault } from "../../support/agents/vault.js";

test("list says which of a global skill and the project's is used", async () => {
  await expectSkillWinner(agent);
});

test.each(["native", "flat"])(
  "list says whose hooks run, of a %s plugin in both scopes",
  async (placement) => {
    await expectExtensionWinner(agent, claudeVault(), placement);
  },
);

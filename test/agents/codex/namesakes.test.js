import { test } from "vitest";
import * as agent from "../../support/agents/codex.js";
import { expectExtensionWinner, expectSkillWinner } from "../../support/agents/namesakes.js";
import { codexVault } from "../../support/agents/vault.js";

test("list says which of a global skill and the project's is used", async () => {
  await expectSkillWinner(agent);
});

test.each([".codex/skills"])("the same holds for a skill in ~/%s", async (folder) => {
  await expectSkillWinner(agent, folder);
});

test.each(["native", "flat"])(
  "list says whose hooks run, of a %s plugin in both scopes",
  async (placement) => {
    await expectExtensionWinner(agent, codexVault(), placement);
  },
);

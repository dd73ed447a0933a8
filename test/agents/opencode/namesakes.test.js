import { test } from "vitest";
import { expectSkillWinner } from "../../support/agents/namesakes.js";
import * as agent from "../../support/agents/opencode.js";

test("list says which of a global skill and the project's is used", async () => {
  await expectSkillWinner(agent);
});

test.each([".claude/skills", ".config/opencode/skills"])(
  "the same holds for a skill in ~/%s",
  async (folder) => {
    await expectSkillWinner(agent, folder);
  },
);

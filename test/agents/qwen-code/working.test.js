// An extension in Qwen Code's format does what it does when Qwen Code installs it.
import { expect, test } from "vitest";
import * as qwen from "../../support/agents/qwen-code.js";
import { callTool, found, reportOf } from "../../support/agents/reading.js";
import { claudeVault, qwenVault } from "../../support/agents/vault.js";
import { byItself, installed, mainWays } from "../../support/agents/ways.js";

const open = ({ text }) => ({
  tool: "skill",
  input: { skill: found(text, /(\S+)\s*<\/name>\s*<description>\s*About open/) },
});
const clerk = {
  tool: "agent",
  input: { subagent_type: "clerk", description: "Books", prompt: "Do the books.", run_in_background: false },
};

async function expectCommonParts(place, ...more) {
  const seen = await qwen.ask(place, { prompt: "/pay Ann", steps: [open, callTool("peek"), clerk, ...more] });
  const { text, results, asides } = seen;
  expect.soft(text.includes("Pay the sum to Ann"), "the command").toBe(true);
  expect.soft(results[0], "the skill").toContain("The vault is open.");
  expect.soft(results[1], "the server").toContain("The server found");
  expect
    .soft(
      asides.some((request) => request.text.includes("You are the clerk.")),
      `the subagent: ${results[2]}`,
    )
    .toBe(true);
  return seen;
}

test.each([byItself, ...mainWays])("an extension works: %s", async (_, way) => {
  const place = await way(qwen, qwenVault());
  const { text, results } = await expectCommonParts(place, callTool("drop"));
  expect.soft(results[3], "the guard").toContain("The guard said no.");
  expect.soft(place.home.has("dropped"), "the guarded tool ran").toBe(false);
  expect.soft(reportOf(text, "shell hook"), "the hook").toBeDefined();
  expect.soft(text.match(/The vault shuts at night/g), "the context file").toHaveLength(1);
});

test("a Claude Code plugin's skill, command, subagent and server work", async () => {
  const { results } = await expectCommonParts(
    await installed(qwen, { ...claudeVault(), "hooks/hooks.json": null }),
  );
  expect(reportOf(results[1], "server")).toEqual({ root: "shared-notes", visits: "1", region: "north" });
});

// An extension in Gemini CLI's format does what it does when Gemini CLI installs it.
import { expect, test } from "vitest";
import * as gemini from "../../support/agents/gemini-cli.js";
import { callTool, reportOf } from "../../support/agents/reading.js";
import { claudeVault, geminiVault } from "../../support/agents/vault.js";
import { byItself, installed, mainWays } from "../../support/agents/ways.js";

const open = { tool: "activate_skill", input: { name: "open" } };
const clerk = { tool: "invoke_agent", input: { agent_name: "clerk", prompt: "Do the books." } };

test.each([byItself, ...mainWays])("an extension works: %s", async (_, way) => {
  const place = await way(gemini, geminiVault());
  const { text, results, asides } = await gemini.ask(place, {
    steps: [open, callTool("peek"), callTool("drop"), clerk],
  });
  expect.soft(results[0], "the skill").toContain("The vault is open.");
  expect.soft(results[1], "the server").toContain("The server found");
  expect.soft(results[2], "the guard").toContain("The guard said no.");
  expect.soft(place.home.has("dropped"), "the guarded tool ran").toBe(false);
  expect
    .soft(
      asides.some((request) => request.text.includes("You are the clerk.")),
      `the subagent: ${results[3]}`,
    )
    .toBe(true);
  expect.soft(reportOf(text, "shell hook"), "the hook").toBeDefined();
  expect.soft(text.match(/The vault shuts at night/g), "the context file").toHaveLength(1);
});

// Gemini CLI puts a hook's words before the prompt, and then no longer sees a command in it.
test.each([byItself, ...mainWays])("a command gets its arguments: %s", async (_, way) => {
  const place = await way(gemini, { ...geminiVault(), "hooks/hooks.json": null });
  expect((await gemini.ask(place, { prompt: "/pay Ann" })).text.match(/Pay the sum to \w+/g)).toEqual([
    "Pay the sum to Ann",
  ]);
});

test("a Claude Code plugin's skill, command, subagent and server work", async () => {
  const place = await installed(gemini, { ...claudeVault(), "hooks/hooks.json": null });
  const { text, results, asides } = await gemini.ask(place, {
    prompt: "/pay Ann",
    steps: [open, callTool("peek"), clerk],
  });
  expect.soft(text.match(/Pay the sum to \w+/g), "the command").toEqual(["Pay the sum to Ann"]);
  expect.soft(results[0], "the skill").toContain("The vault is open.");
  expect.soft(reportOf(results[1], "server")).toEqual({ root: "shared-notes", visits: "1", region: "north" });
  expect
    .soft(
      asides.some((request) => request.text.includes("You are the clerk.")),
      `the subagent: ${results[2]}`,
    )
    .toBe(true);
});

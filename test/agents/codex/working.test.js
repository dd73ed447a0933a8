// A plugin in Codex's format does what it does when Codex installs it from a marketplace.
import { dirname } from "node:path";
import { expect, test } from "vitest";
import * as codex from "../../support/agents/codex.js";
import { callTool, found, reportOf } from "../../support/agents/reading.js";
import { codexVault } from "../../support/agents/vault.js";
import { byItself, waysOf } from "../../support/agents/ways.js";

const readNotes = ({ text }) => {
  const path = `${dirname(found(text, /<path>(.*SKILL\.md)<\/path>/))}/${found(text, /\[the notes\]\((.*)\)/)}`;
  return { tool: "exec_command", input: { cmd: `cat '${path}'`, login: false } };
};

test.each([byItself, ...waysOf("native"), ...waysOf("flat")])("a plugin works: %s", async (_, way) => {
  const place = await way(codex, codexVault());
  const { skills, hooks } = await codex.list(place);
  expect
    .soft(skills.map(({ name, description }) => `${name} ${description}`).toSorted())
    .toEqual(["vault:count About count.", "vault:open About open."]);
  expect
    .soft(hooks.map(({ eventName, matcher }) => `${eventName} ${matcher}`).toSorted())
    .toEqual(["preToolUse mcp__db__drop", "sessionStart null"]);

  const steps = [readNotes, callTool("peek"), callTool("drop")];
  const { text, results } = await codex.ask(place, { prompt: "$vault:open", steps });
  expect.soft(results[0], "a ../ path").toContain("shared-notes");
  expect.soft(results[1], "the server").toContain("The server found");
  expect.soft(results[2], "the guard").toContain("The guard said no.");
  expect.soft(place.home.has("dropped"), "the guarded tool ran").toBe(false);
  expect.soft(reportOf(text, "shell hook"), "the hook").toMatchObject({ root: "shared-notes" });
});

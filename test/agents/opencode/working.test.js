// OpenCode loads no plugin of this kind by itself and takes no hooks, so it gets the other parts flat.
import { expect, test } from "vitest";
import * as opencode from "../../support/agents/opencode.js";
import { callTool, reportOf } from "../../support/agents/reading.js";
import { claudeVault } from "../../support/agents/vault.js";
import { mainWays } from "../../support/agents/ways.js";

const clerk = {
  tool: "task",
  input: { subagent_type: "clerk", description: "Books", prompt: "Do the books." },
};

test.each(mainWays)("a Claude Code plugin's skill, command, subagent and server work: %s", async (_, way) => {
  const place = await way(opencode, { ...claudeVault(), "hooks/hooks.json": null });
  const { text, results, asides } = await opencode.ask(place, {
    command: "pay",
    prompt: "Ann",
    steps: [callTool("peek"), clerk],
  });
  expect.soft(text.match(/Pay the sum to "?(\w+)/)?.[1], "the command").toBe("Ann");
  expect.soft(text.match(/About open\./g), "the skill's listing").toHaveLength(1);
  expect.soft(reportOf(results[0], "server")).toEqual({ root: "shared-notes", visits: "1", region: "north" });
  expect
    .soft(
      asides.some((request) => request.text.includes("You are the clerk.")),
      `the subagent: ${results[1]}`,
    )
    .toBe(true);
  // Its tool for skills would download ripgrep, so the skill is called as a user calls it.
  expect
    .soft((await opencode.ask(place, { command: "open" })).text.includes("The vault is open."), "the skill")
    .toBe(true);
});

test.each(mainWays.filter(([title]) => title.startsWith("native")))(
  "a plugin's own module for OpenCode runs in its folder: %s",
  async (_, way) => {
    const module = `import fs from "node:fs";
const notes = fs.readFileSync(new URL("../../shared/notes.md", import.meta.url), "utf8");
export const Vault = async () => ({
  "experimental.chat.system.transform": async (_input, { system }) => void system.push("The module read " + notes),
});
`;
    const place = await way(opencode, {
      ...claudeVault(),
      "hooks/hooks.json": null,
      ".opencode/plugins/vault.js": module,
    });
    expect((await opencode.ask(place)).text.match(/The module read .*/g)).toEqual([
      "The module read shared-notes",
    ]);
  },
);

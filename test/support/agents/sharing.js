// Agents read each other's folders, so a plugin that is installed for all of them could reach one of them twice.
import { expect } from "vitest";
import { programs } from "./programs.js";
import { installed } from "./ways.js";

export const scopes = [
  { title: "in a project", flags: [] },
  { title: "with -g", flags: ["-g"] },
];

/** The server is left out, because some of the agents could not be given its guard. */
export async function expectOnce(agent, files, flags) {
  const everyAgent = ["-a", ...Object.keys(programs), "--exclude", "mcp:db"];
  const { text } = await agent.ask(await installed(agent, files, ...everyAgent, ...flags));
  // Codex names a skill's file in place of its description.
  expect.soft(text.match(/About count\.|\/count\/SKILL\.md\)/g), "the skill").toHaveLength(1);
  expect
    .soft(text.match(/The shell hook found/g) ?? [], "the hook")
    .toHaveLength(agent.id === "opencode" ? 0 : 1);
}

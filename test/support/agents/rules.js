// The same check of rules, for every agent.
import fs from "node:fs";
import { resolve } from "node:path";
import { expect } from "vitest";
import { plugin } from "../plugins.js";
import { programs } from "./programs.js";
import { install, withPlugin } from "./ways.js";

const style = plugin("style", {
  "rules/tone.md": "Speak like a banker.\n",
  "rules/python.md": '---\npaths:\n  - "src/**/*.py"\n---\nCount in whole cents.\n',
});

/** Rows for `test.each`: a title, and the flags of the install. */
export const ruleCases = [
  ["in a project", []],
  ["beside the other agents' copies", ["-a", ...Object.keys(programs)]],
  ["with -g", ["-g"]],
];

/**
 * `read(path)` is the agent's call to read a file, if it loads a scoped rule when a matching file is read. Any other
 * agent must be told the scope in words, with the rule or the path to it.
 */
export async function expectRules(agent, flags, read) {
  const place = withPlugin(style);
  const { project } = place;
  project.write({ "src/sums.py": "print(1)\n", "AGENTS.md": "These words are the team's.\n" });
  await install(agent, place, place.plugin, ...flags);
  await agent.trust(place);
  const { opening, text } = await agent.ask(place, { steps: read ? [read(project.at("src/sums.py"))] : [] });
  expect.soft(text.match(/Speak like a banker/g), "the rule that always holds").toHaveLength(1);
  if (read) {
    expect.soft(opening.includes("Count in whole cents."), "the scoped rule came too soon").toBe(false);
    expect.soft(text.match(/Count in whole cents/g), "the scoped rule").toHaveLength(1);
  } else {
    const path = text.match(/Read `(.*)` before you work on files/)?.[1];
    const reachable = text + (path ? fs.readFileSync(resolve(project.path, path), "utf8") : "");
    expect.soft(text.match(/files that match `src\/\*\*\/\*\.py`/g), "the rule's scope").toHaveLength(1);
    expect.soft(reachable.match(/Count in whole cents/g), "the scoped rule").toHaveLength(1);
  }
  // Gemini CLI does not read AGENTS.md. For the others, no file of skillpm's may hide it.
  expect.soft(text.includes("These words are the team's."), "AGENTS.md").toBe(agent.id !== "gemini-cli");
}

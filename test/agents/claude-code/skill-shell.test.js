// Claude Code runs a skill's inline shell and its own hooks in the current folder, which the model can change.
import { expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { found } from "../../support/agents/reading.js";
import { claudeVault } from "../../support/agents/vault.js";
import { byItself, mainWays } from "../../support/agents/ways.js";

const careful = `---
name: careful
description: About careful.
hooks:
  PreToolUse:
    - matcher: Read
      hooks:
        - type: command
          command: node "\${CLAUDE_PLUGIN_ROOT}/guard.mjs"
---
The notes say: !\`cat "\${CLAUDE_PLUGIN_ROOT}/shared/notes.md"\`
`;

test.each([byItself, ...mainWays])("both find the plugin's files after a cd: %s", async (_, way) => {
  const place = await way(claude, { ...claudeVault(), "skills/careful/SKILL.md": careful });
  place.project.write({ "src/main.c": "" });
  const steps = [
    { tool: "Bash", input: { command: "cd src" } },
    ({ text }) => ({ tool: "Skill", input: { skill: found(text, /^- (\S+): About careful\./) } }),
    { tool: "Read", input: { file_path: place.project.at("src/main.c") } },
  ];
  const { text, results } = await claude.ask(place, { steps, allow: ["Bash"] });
  expect(text.match(/The notes say: .*/g), results[1]).toEqual(["The notes say: shared-notes"]);
  expect(results[2]).toContain("The guard said no.");
});

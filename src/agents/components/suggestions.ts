// What `"suggest": true` gives to agents. Nothing here takes a word from the project, so a project file cannot make an
// agent run anything else, and there is nothing to approve.

import { suggestCommand } from "../../manifest/names.js";
import type { Scope } from "../../manifest/scope.js";
import type { TargetId } from "./targets.js";

/** The name of the skill that stands in for the hook. */
export const routeSkillName = "skillpm-route";

const seconds = 5;

/**
 * The prompt hook of each agent whose model is given that hook's output. Cursor's and Copilot's are not. Every command
 * ends well and prints no error, even where skillpm is missing or too old.
 */
export function promptHooks({ global }: Scope): Partial<Record<TargetId, { event: string; item: unknown }>> {
  const run = global ? `${suggestCommand} -g` : suggestCommand;
  const command = `${run} 2>/dev/null || true`;
  const inPowerShell = `try { ${run} } catch {}; exit 0`;
  // Gemini CLI has one command for all systems. To sh, `# <#` is an empty substitution and #> starts a comment. To
  // PowerShell, all between <# and #> is a comment.
  const inBoth = `echo \`# <#\` >/dev/null; ${run} 2>/dev/null; exit 0 #> | Out-Null; ${inPowerShell}`;
  const hook = (event: string, fields: object) => ({
    event,
    item: { hooks: [{ type: "command", ...fields }] },
  });
  return {
    "claude-code": hook("UserPromptSubmit", { command, timeout: seconds }),
    codex: hook("UserPromptSubmit", { command, commandWindows: inPowerShell, timeout: seconds }),
    "gemini-cli": hook("BeforeAgent", { name: "skillpm", command: inBoth, timeout: seconds * 1000 }),
    "qwen-code": hook("UserPromptSubmit", { command, shell: "bash", timeout: seconds }),
  };
}

export function routeSkillText({ global }: Scope): string {
  return `---
name: ${routeSkillName}
description: Finds the right one among installed skills that are not in your list. Use it before any task that a specialised skill might cover, such as one about a particular tool, framework, file format or procedure.
---

More skills are installed than you are shown. To find the one for a task, run this with a few plain words that describe
the task:

\`\`\`sh
skillpm route ${global ? "-g " : ""}--kind skill "<the task>"
\`\`\`

- If it prints a skill's instructions, follow them.
- If it lists several skills that are close, run it again with the name of the one that fits.
- If it finds no match, or the command is missing, do the task without a skill.
`;
}

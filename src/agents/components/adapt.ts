// Taken apart, an extension loses what its own agent would do for it: scoped names, variables and options. This
// makes up for that, for one agent, before the translators write each component in that agent's format.

import { withDefaults } from "../../manifest/extension/options.js";
import type { Prompt } from "../../manifest/extension/prompts.js";
import type { Extension } from "../../manifest/extension/read.js";
import { mapStrings } from "../../manifest/json.js";
import type { Scope } from "../../manifest/scope.js";
import { adaptFrontmatterHooks, adaptHook, hooksFor } from "./adapt-hooks.js";
import { serverNames } from "./guards.js";
import { placedNameOf, renamer, rewriteMarkdown, type Subject } from "./names.js";
import { inClaudesTerms } from "./subagents.js";
import type { TargetId } from "./targets.js";

/** What stands between the folders of a command's name, as each agent lists it. */
const separators: Partial<Record<TargetId, string>> = { cursor: "-", "github-copilot": "-", opencode: "/" };

/** Frontmatter that may hold a field which runs something, however it is spelt. */
const mayRun = /(hooks|mcpServers|permissionMode)["']?\s*:|\\[xuU]|^[ \t]*\?/m;

/** The extension as one agent shall get it, with the name that each of its servers has there. */
export function adaptedFor(
  subject: Subject,
  id: TargetId,
  scope: Scope,
): { extension: Extension; servers: Map<string, string> } {
  const { extension } = subject;
  const hooks = hooksFor(extension, id);
  const servers = serverNames(subject, id, hooks);
  const rename = renamer(subject, servers, separators[id]);
  const inText = (text: string) => rename(withDefaults(text, extension.options));

  function adapt(kind: string, prompt: Prompt): Prompt {
    const { original, fields, agent } = prompt;
    // Codex lists a command under the extension's name, so there no two clash.
    const name =
      id === "codex" && kind === "command" ? prompt.name : placedNameOf(subject, kind, prompt.name);
    // Claude Code obeys fields in a plain file that it ignores in a plugin's, and a command's hooks need setting up.
    const head = original?.text.slice(0, original.text.length - prompt.body.length) ?? "";
    const isUntouched = agent === id && name === prompt.name && !(id === "claude-code" && mayRun.test(head));
    const { hooks: own } = fields;
    return {
      ...prompt,
      name,
      description: prompt.description && inText(prompt.description),
      body: inText(prompt.body),
      fields: {
        ...mapStrings(fields, inText),
        ...(own !== undefined && { hooks: adaptFrontmatterHooks(own, subject, scope, rename) }),
      },
      original:
        original && isUntouched
          ? {
              ...original,
              text: original.file.endsWith(".toml")
                ? original.text
                : rewriteMarkdown(original.text, rename, inText),
            }
          : undefined,
    };
  }

  return {
    servers,
    extension: {
      ...extension,
      subagents: extension.subagents.map((one) =>
        inClaudesTerms(withoutTemplates(adapt("subagent", one), id), id),
      ),
      commands: extension.commands.map((one) => renumbered(adapt("command", one), id)),
      workflows: extension.workflows.map((one) => ({
        ...one,
        name: placedNameOf(subject, "workflow", one.name),
        text: one.text && rename(one.text),
      })),
      hooks:
        hooks.length > 0 ? hooks.map((hook) => adaptHook(hook, subject, scope, rename)) : extension.hooks,
    },
  };
}

/**
 * Gemini CLI and Qwen Code read a subagent's body as a template, fail on a `${WORD}` that they do not know, and have
 * no escape. They pass over `${WORD:-}`, which means the same to a shell.
 */
function withoutTemplates(prompt: Prompt, id: TargetId): Prompt {
  if ((id !== "gemini-cli" && id !== "qwen-code") || prompt.agent === id) return prompt;
  const body = prompt.body.replace(/\$\{(?!\w*PLUGIN_(?:ROOT|DATA)\}|extensionPath\})(\w+)\}/g, "$${$1:-}");
  return { ...prompt, body };
}

/** Claude Code counts a command's arguments from `$0`, and OpenCode and Codex's prompts from `$1`. */
function renumbered(prompt: Prompt, id: TargetId): Prompt {
  const shift =
    Number(id === "opencode" && prompt.agent !== "codex") -
    Number(id === "claude-code" && prompt.agent === "codex");
  if (shift === 0 && id === "claude-code") return prompt;
  const body = prompt.body.replace(
    /\$(?:ARGUMENTS\[(\d+)\]|(\d+)\b)/g,
    (_whole, long?: string, short?: string) => `$${Math.max(0, Number(long ?? short) + shift)}`,
  );
  return { ...prompt, body };
}

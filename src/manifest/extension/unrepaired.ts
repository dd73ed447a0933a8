// An entry of the project file that has no `placement` was installed before there was a choice. Its files may be
// committed, so it must keep giving the same bytes until the user moves it. This takes back what the reader has
// learnt since. Its `isUnrepaired` then keeps it from being adapted to agents, and gives it the former places.

import { hasCode } from "../../platform/errors.js";
import type { Pin } from "../schemas/lockfile.js";
import { parseToml } from "../toml.js";
import type { Contents } from "./contents.js";
import { note } from "./contents.js";
import type { Hook } from "./hooks.js";
import { fromPluginRoot, mapCommands } from "./hooks.js";
import { noOptions } from "./options.js";
import type { Prompt } from "./prompts.js";
import type { Extension } from "./read.js";
import { foreignRuntime } from "./runtimes.js";
import { exportedTo, normaliseVariables } from "./variables.js";

/** Where such an entry's components go, wherever that is not where they go now. */
export const formerPlaces = {
  /** Codex got commands as prompts, and only for the user. */
  codexCommands: "$CODEX_HOME/prompts|~/.codex/prompts",
  /** These variables moved no agent's folder. */
  ignoredVariables: ["COPILOT_HOME", "QWEN_HOME"],
};

/** An entry that is not strict was the whole definition, even if it listed nothing. */
export function entryAsFirstRead(entry: Pin["entry"]): Pin["entry"] {
  return entry?.fields.strict === false ? { ...entry, fields: { skills: [], ...entry.fields } } : entry;
}

/** `hooks` are all that the package has, since Codex also got those that it would pass over. */
export function asFirstPlaced(extension: Extension, hooks: readonly Hook[], contents: Contents): Extension {
  const readThen = <T extends { path: string; isNamedByPath?: boolean }>(components: T[]) =>
    components.filter(({ path, isNamedByPath }) => {
      if (isNamedByPath) note(contents, "left-out", `${path} is left out, for want of a usable name`);
      return !isNamedByPath;
    });
  const { servers, published, mentions } = extension;
  const exported = hooks.length + Object.keys(servers).length === 0 ? [] : mentions.exported;
  return {
    ...extension,
    isUnrepaired: true,
    skills: readThen(extension.skills),
    subagents: readThen(extension.subagents).map(alwaysTranslated),
    commands: extension.commands.map(alwaysTranslated),
    hooks: hooks.map((hook) => withExports(hook, exported, contents)),
    servers: Object.fromEntries(
      Object.entries(servers).map(([name, runtime]) => {
        const { fields, format, file = "" } = published.get(name) ?? {};
        try {
          // It had no defaults for options, no variables for settings, and took Gemini CLI's `url` for SSE.
          return [
            name,
            format ? foreignRuntime(name, fields, format, file, { ...contents, notes: [] }) : runtime,
          ];
        } catch (error) {
          if (!hasCode(error, "invalid-extension")) throw error;
          return [name, runtime];
        }
      }),
    ),
    // No agent got the fields of a server that only it knows.
    published: new Map(
      [...published].map(([name, one]) => [name, { ...one, format: { ...one.format, agent: undefined } }]),
    ),
    options: noOptions,
    rules: [],
    notes:
      extension.rules.length === 0
        ? []
        : [
            {
              kind: "remark",
              text: `No agent is given its ${extension.rules.some(({ isFor }) => !isFor) ? "rules" : "context files"}`,
            },
          ],
    mentions: { exported, moving: [], documents: new Map(), scripts: new Map() },
  };
}

/** No agent got a prompt as it was written, and Gemini CLI's inline shell was read only if it had no braces. */
function alwaysTranslated({ original, ...prompt }: Prompt): Prompt {
  const template = original && prompt.path.endsWith(".toml") && parseToml(original.text, prompt.path).prompt;
  if (typeof template !== "string") return prompt;
  const body = template.replaceAll("{{args}}", () => "$ARGUMENTS").replace(/!\{([^{}`]*)\}/g, "!`$1`");
  return { ...prompt, body: body.replaceAll("\r\n", "\n") };
}

/** For every agent `./x` meant the package's file, and only a hook that a POSIX shell runs got the variables. */
function withExports(hook: Hook, exported: readonly string[], contents: Contents): Hook {
  const exports = exportedTo(hook.agent, exported).map(
    (name) => `export ${name}="${normaliseVariables(`\${${name}}`)}"; `,
  );
  const item = mapCommands(
    hook.item,
    (command, form) => (form === "shell" ? exports.join("") : "") + fromPluginRoot(command, contents),
  );
  return { ...hook, item };
}

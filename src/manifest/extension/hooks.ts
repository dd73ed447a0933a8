import { checkForeign } from "../documents.js";
import { isRecord } from "../json.js";
import type { Components } from "../schemas/components.js";
import type { HookAgent } from "../vocabulary.js";
import { hookAgents } from "../vocabulary.js";
import { hooksId } from "./choices.js";
import type { Contents } from "./contents.js";
import { invalidExtension, note, readData, requirePath } from "./contents.js";
import { normaliseVariables, pluginRoot } from "./variables.js";

/** One item of an event's list, in the format of its agent. */
export interface Hook {
  agent: HookAgent;
  event: string;
  item: Record<string, unknown>;
  /** Where the package has it. */
  file?: string;
}

export async function readHooks(declared: Components["hooks"], contents: Contents): Promise<Hook[]> {
  const usual = "hooks/hooks.json";
  const sources = declared ?? { "claude-code": contents.tree.entries.has(usual) ? [usual] : [] };
  const hooks: Hook[] = [];
  const read = new Set<string>();
  for (const agent of hookAgents) {
    for (const source of sources[agent] ?? []) {
      const file = typeof source === "string" ? requirePath(contents, source, '"hooks"') : "its manifest";
      read.add(file);
      const data = typeof source === "string" ? await readData(contents, file) : source;
      if (isRecord(data) && "modules" in data)
        note(contents, "left-out", `The hooks module of ${file} runs only in a whole plugin`, hooksId);
      const listed =
        isRecord(data) && ["hooks", "version", "description", "modules"].some((key) => key in data)
          ? (data.hooks ?? {})
          : data;
      for (const [event, items] of Object.entries(
        checkForeign("hookEvents", listed, `${contents.label}/${file}`),
      )) {
        if (!/^[A-Za-z]+$/.test(event))
          throw invalidExtension(contents, `${file} has hooks for "${event}", which is no event`);
        // Claude Code and Codex run a plugin's hooks in the project, so there `./x` is the project's file.
        const rewrite = (command: string) =>
          agent === "claude-code" || agent === "codex"
            ? withOwnVariables(command)
            : fromPluginRoot(withOwnVariables(command), contents);
        for (const item of items) hooks.push({ agent, event, file, item: mapCommands(item, rewrite) });
      }
    }
  }
  if (contents.tree.entries.has(usual) && !read.has(usual)) {
    note(contents, "left-out", `${usual} is left out: no manifest says which agent it is for`, hooksId);
  }
  return hooks;
}

/** How a hook's text is run: by a POSIX shell, by PowerShell, or as one word with no shell. */
type CommandForm = "shell" | "powershell" | "word";

/** Rewrites every command of an item, whichever agent's format it has. */
export function mapCommands(
  item: Record<string, unknown>,
  rewrite: (command: string, form: CommandForm) => string,
): Record<string, unknown> {
  const map = (key: string, value: unknown): unknown => {
    if (key === "hooks" && Array.isArray(value))
      return value.map((inner) => (isRecord(inner) ? mapCommands(inner, rewrite) : inner));
    if (key === "args" && Array.isArray(value)) return value.map((arg) => map("cwd", arg));
    if (typeof value !== "string") return value;
    if (key === "cwd" || (key === "command" && Array.isArray(item.args))) return rewrite(value, "word");
    if (key === "powershell" || (key === "command" && item.shell === "powershell"))
      return rewrite(value, "powershell");
    return key === "command" || key === "bash" ? rewrite(value, "shell") : value;
  };
  return Object.fromEntries(Object.entries(item).map(([key, value]) => [key, map(key, value)]));
}

export function withOwnVariables(command: string): string {
  return normaliseVariables(command, true).replace(
    /\$\{(workspacePath|workspaceFolder)\}/g,
    () => "${PROJECT_ROOT}",
  );
}

/**
 * Some agents run a plugin's hooks in the plugin's folder, but installed hooks run in the project. So a path
 * such as `./run.sh` that names a file of the package is made to start at the package's root.
 */
export function fromPluginRoot(command: string, contents: Contents): string {
  return command.replace(/(?<=^|[\s"'])\.\/([\w./-]+)/g, (whole, path: string) =>
    contents.tree.entries.has(path) ? `${pluginRoot}/${path}` : whole,
  );
}

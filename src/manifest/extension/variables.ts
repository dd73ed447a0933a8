// Each tool has its own variables for an extension's root, its data folder and the project's root. skillpm
// rewrites them to one spelling when it reads a package, and fills in paths when it writes for an agent.

export type Folder = "PLUGIN_ROOT" | "PLUGIN_DATA" | "PROJECT_ROOT";

export const pluginRoot = "${PLUGIN_ROOT}";

const prefix = "(?:CLAUDE_|CODEX_|CURSOR_|COPILOT_)?";
const spellings: readonly (readonly [RegExp, Folder])[] = [
  [variable(`${prefix}PLUGIN_ROOT|extensionPath`), "PLUGIN_ROOT"],
  [variable(`${prefix}PLUGIN_DATA`), "PLUGIN_DATA"],
  [variable("(?:CLAUDE|GEMINI|QWEN|CURSOR)_PROJECT_DIR|workspacePath|workspaceFolder"), "PROJECT_ROOT"],
];

function variable(names: string): RegExp {
  return new RegExp(`\\$(?:\\{(?:${names})(?::-[^{}]*)?\\}|(?:${names})\\b)`, "g");
}

/** A variable that a script of the package may read from its environment. */
export const exportedVariable = new RegExp(`\\b${prefix}PLUGIN_(?:ROOT|DATA)\\b`, "g");

/**
 * The variables to set for one agent. Scripts use a variable such as `CURSOR_PLUGIN_ROOT` to tell which agent
 * runs them, so an agent gets only its own and those that all agents share.
 */
export function exportedTo(agent: string, exported: readonly string[]): string[] {
  const own = agent.replace("github-", "").toUpperCase();
  return exported.filter((name) => /^(CLAUDE_)?PLUGIN_/.test(name) || name.startsWith(`${own}_`));
}

export const folderVariable = /\$\{(PLUGIN_ROOT|PLUGIN_DATA|PROJECT_ROOT)\}/g;

/**
 * Rewrites each tool's variables to skillpm's. `keepsProject` leaves the variable for the project's root as
 * it is, which suits a hook: it goes only to the agent that it was written for, and that agent sets the
 * variable.
 */
export function normaliseVariables(text: string, keepsProject = false): string {
  return spellings
    .slice(0, keepsProject ? -1 : undefined)
    .reduce((rest, [pattern, folder]) => rest.replace(pattern, () => `\${${folder}}`), text)
    .replace(/\$\{(\/|pathSeparator)\}/g, "/");
}

export function withFolders(text: string, folders: Readonly<Record<Folder, string>>): string {
  return text.replace(folderVariable, (_whole, folder: Folder) => folders[folder]);
}

/** Fills in folders in a prompt. There only the package's own folders count, and only as `${NAME}`. */
export function withFoldersInProse(text: string, folders: Readonly<Record<Folder, string>>): string {
  return text.replace(new RegExp(`\\$\\{(?:${prefix}PLUGIN_(?:ROOT|DATA)|extensionPath)\\}`, "g"), (name) =>
    withFolders(normaliseVariables(name), folders),
  );
}

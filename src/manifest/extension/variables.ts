// Each tool has its own names for the same three folders. Inside skillpm they have one.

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

export const folderVariable = /\$\{(PLUGIN_ROOT|PLUGIN_DATA|PROJECT_ROOT)\}/g;

/** `keepsProject` is for text that goes only to the agent whose own variable names the project. */
export function normaliseVariables(text: string, keepsProject = false): string {
  return spellings
    .slice(0, keepsProject ? -1 : undefined)
    .reduce((rest, [pattern, folder]) => rest.replace(pattern, () => `\${${folder}}`), text)
    .replace(/\$\{(\/|pathSeparator)\}/g, "/");
}

export function withFolders(text: string, folders: Readonly<Record<Folder, string>>): string {
  return text.replace(folderVariable, (_whole, folder: Folder) => folders[folder]);
}

/** For prose, where only the braced names of the package's own folders are variables. */
export function withFoldersInProse(text: string, folders: Readonly<Record<Folder, string>>): string {
  return text.replace(new RegExp(`\\$\\{(?:${prefix}PLUGIN_(?:ROOT|DATA)|extensionPath)\\}`, "g"), (name) =>
    withFolders(normaliseVariables(name), folders),
  );
}

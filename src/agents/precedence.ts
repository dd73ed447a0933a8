// What an agent does when the user's own folders and the project have a package of the same name.

import type { Scope } from "../manifest/scope.js";
import { locate, skillsFolderOf } from "./places.js";
import { type Agent, sharedFolder, sharedUserFolder } from "./table.js";

/** Which of the two it uses. `either` means that this can differ from one start to the next. */
export type Winner = "global" | "project" | "both" | "either" | "unknown";

/** A name that both the project and the user's own folders have. */
export interface Namesake {
  name: string;
  kind: "skill" | "extension";
  /** Where the user's one is. */
  globalPaths: string[];
  /** Which of the two each agent uses, for the project's agents that find both. */
  uses: Record<string, Winner>;
}

interface Precedence {
  skill: Winner;
  /** For an extension that is in both scopes, unless it is a whole plugin in both skills folders. */
  extension?: Winner;
  /** The user's skills folders that it reads, besides the one that skillpm fills. */
  alsoReads?: readonly string[];
}

const claudeFolder = "~/.claude/skills";

/** The real agents' tests check those rows whose agent they run. Copilot's is from its CLI's reference. */
const known: Record<string, Precedence> = {
  "claude-code": { skill: "global", extension: "both" },
  codex: { skill: "both", extension: "both", alsoReads: ["$CODEX_HOME/skills|~/.codex/skills"] },
  cursor: { skill: "unknown", alsoReads: ["~/.cursor/skills"] },
  "gemini-cli": { skill: "project", extension: "both", alsoReads: ["~/.gemini/skills"] },
  "github-copilot": { skill: "project", alsoReads: ["$COPILOT_HOME/skills|~/.copilot/skills"] },
  // It reads all its skills at once, and keeps the one that it finished last.
  opencode: { skill: "either", alsoReads: ["$CONFIG/opencode/skills", claudeFolder] },
  "qwen-code": { skill: "project", extension: "both", alsoReads: [sharedUserFolder] },
};

export function winnerFor({ id }: Agent, kind: "skill" | "extension"): Winner {
  return known[id]?.[kind] ?? "unknown";
}

/** Every folder of the user's that this agent is known to read skills from. */
export function userFoldersOf(agent: Agent, global: Scope): string[] {
  const others = (known[agent.id]?.alsoReads ?? []).map((place) => locate(place, global));
  return [skillsFolderOf(agent, global), ...others].filter((folder) => folder !== undefined);
}

/** A project's skills folders, by their docs, for the agents that read more than the table of agents says. */
const inProject: Record<string, readonly string[]> = {
  cursor: [".cursor/skills", sharedFolder, ".claude/skills", ".codex/skills"],
  "gemini-cli": [sharedFolder, ".gemini/skills"],
  "github-copilot": [".github/skills", sharedFolder, ".claude/skills"],
  opencode: [".opencode/skills", ".claude/skills", sharedFolder],
};

/** Every folder of a project that this agent is known to read skills from. Of two namesakes, the first wins. */
export function projectFoldersOf({ id, project, readsShared }: Agent, scope: Scope): string[] {
  const folders = inProject[id] ?? [project, ...(readsShared ? [sharedFolder] : [])];
  return folders.flatMap((folder) => locate(`./${folder}`, scope) ?? []);
}

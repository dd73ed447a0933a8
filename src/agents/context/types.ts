/** Something that an agent puts in every conversation. */
export interface ContextItem {
  name: string;
  /** Its file. */
  path: string;
  /** An estimate of what the model is sent of it. */
  tokens: number;
}

/** One entry of the list of skills that the model is sent, or one that is left out of it. */
export interface ContextSkill extends ContextItem {
  /** Claude Code lists its commands and workflows among the skills. */
  kind: "skill" | "command" | "workflow";
  seen: "described" | "cut" | "name-only" | "hidden";
  /** Why its own description is not sent in full, or null if it is. */
  reason: "budget" | "length" | "setting" | "author" | "on-demand" | "paths" | "rejected" | "built-in" | null;
  /** What it would cost if the budget had room. */
  fullTokens: number;
}

/** What one agent puts in every conversation. Each list has the costliest first. */
export interface AgentContext {
  id: string;
  /** Whether the rules were checked against the real agent, are from what is published about it, or are unknown. */
  basis: "measured" | "documented" | "unknown";
  /** The model that its settings name, or null for its default one. */
  model: string | null;
  /** The window in tokens, if the budget follows from one. */
  window: number | null;
  /** In tokens, for the list of skills. `needed` is for the whole list, and includes `builtIn`. */
  budget: { limit: number; needed: number; builtIn: number } | null;
  /** Whether any of `skills` has lost something for want of room. */
  overBudget: boolean;
  /** The sum for `skills`, `rules` and `subagents`. */
  tokens: number;
  skills: ContextSkill[];
  rules: ContextItem[];
  subagents: ContextItem[];
  /** Sentences about the agent's own settings. */
  notes: string[];
}

/** What an agent's own module finds out. Its paths are absolute. */
export interface Listing
  extends Pick<AgentContext, "basis" | "model" | "window" | "budget" | "skills" | "notes"> {
  /** Only `context` needs these, so an install does not read them. */
  subagents: () => ContextItem[];
  /** The characters that the agent takes for a token. */
  tokenLength: number;
  /** The bytes that it reads of a project's files of instructions, if it has a limit. */
  instructionBytes?: number | undefined;
}

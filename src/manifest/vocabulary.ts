// Fixed words that both the schemas and the running code need.

/** The agents that have a hook format. */
export const hookAgents = [
  "claude-code",
  "codex",
  "cursor",
  "gemini-cli",
  "github-copilot",
  "qwen-code",
] as const;

export type HookAgent = (typeof hookAgents)[number];

/** Whether an extension stays whole for the agents that can load it so, or is taken apart for all. */
export const placementChoices = ["native", "flat"] as const;

export type PlacementChoice = (typeof placementChoices)[number];

/** The tools whose records `import` reads. */
export const importTools = ["skills", "apm", "openskills", "gh", "claude-code", "gemini-cli"] as const;

export type ImportTool = (typeof importTools)[number];

/** These powers run code without the user being asked, and so need an approval. */
export const unattendedPowers = ["hooks", "inline-shell", "mcp"] as const;

export const powerNames = [...unattendedPowers, "allowed-tools", "scripts"] as const;

export type Power = (typeof powerNames)[number];

export const readCapabilities = ["repo.read", "pr.read", "review_thread.read", "actions.logs.read"] as const;
export const writeCapabilities = ["pr.create", "review_thread.write", "pr.merge", "release.publish"] as const;
export const knownCapabilities = [...readCapabilities, ...writeCapabilities];

/** A host's own capability must have a namespace of its own, so that a misspelt built-in one is an error. */
export const capabilityPattern = new RegExp(
  `^(${knownCapabilities.join("|").replaceAll(".", "\\.")}|(?!(repo|pr|review_thread|actions|release)\\.)[a-z][a-z0-9_-]*([.:/][a-z0-9_-]+)+)$`,
);

/**
 * The form of a name that skillpm writes into agents' files and commands: that of an MCP server, a tool, a
 * subagent or an extension.
 */
export const plainName = /^[A-Za-z0-9][\w.-]{0,127}$/;

/**
 * A policy's glob may not start with `!`, since in a list where any glob may match, a negation would allow
 * everything else. It may have four wildcards, since each multiplies the time that a mismatch can take.
 */
export const globPattern = /^(?=[^!])[^*{]*(?:(?:\*\*?(?!\*)|\{)[^*{]*){0,4}$/;

/** Only the built-in read capabilities may be repeated without asking. A host's own might be a write. */
export function isReplaySafe(capability: string): boolean {
  return readCapabilities.some((one) => one === capability);
}

export function isUnattended(power: Power): boolean {
  return unattendedPowers.some((one) => one === power);
}

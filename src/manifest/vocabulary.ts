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

/** These run with nobody asking, and so need an approval. */
export const unattendedPowers = ["hooks", "inline-shell", "mcp"] as const;

export const powerNames = [...unattendedPowers, "allowed-tools", "scripts"] as const;

export type Power = (typeof powerNames)[number];

export const readCapabilities = ["repo.read", "pr.read", "review_thread.read", "actions.logs.read"] as const;
export const writeCapabilities = ["pr.create", "review_thread.write", "pr.merge", "release.publish"] as const;
export const knownCapabilities = [...readCapabilities, ...writeCapabilities];

/** A host's own capability has a namespace, so that a slip in a known one is an error. */
export const capabilityPattern = new RegExp(
  `^(${knownCapabilities.join("|").replaceAll(".", "\\.")}|(?!(repo|pr|review_thread|actions|release)\\.)[a-z][a-z0-9_-]*([.:/][a-z0-9_-]+)+)$`,
);

/** The MCP servers and tools, subagents and extensions that skillpm names in others' files and commands. */
export const plainName = /^[A-Za-z0-9][\w.-]{0,127}$/;

/**
 * In a list of which any glob may match, a negation would let everything else in. Each wildcard multiplies the
 * time that a mismatch can take.
 */
export const globPattern = /^(?=[^!])[^*{]*(?:(?:\*\*?(?!\*)|\{)[^*{]*){0,4}$/;

/** Only the four reads may be repeated without asking. Nothing is known of a host's own. */
export function isReplaySafe(capability: string): boolean {
  return readCapabilities.some((one) => one === capability);
}

export function isUnattended(power: Power): boolean {
  return unattendedPowers.some((one) => one === power);
}

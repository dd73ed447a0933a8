// Reads what an agent sent to the model. A scripted step uses these to follow a skill's words.

/** The last capture of a pattern in the text. Its absence is a fault, since the script cannot go on. */
export function found(text, pattern) {
  const match = [...text.matchAll(new RegExp(pattern, "gm"))].at(-1);
  if (!match) throw new Error(`The model was sent nothing like ${pattern}.`);
  return match[1];
}

/** The report of the vault's "shell hook", "exec hook" or "server", if the model was sent one. */
export function reportOf(text, who) {
  const report = text.match(new RegExp(`The ${who} found: (.*?);`))?.[1];
  return report && Object.fromEntries(report.split(", ").map((pair) => pair.split("=")));
}

/** A step that calls the vault's tool under whatever name the agent gives it. */
export const callTool =
  (name) =>
  ({ text, tools }) => ({
    // Claude Code and Qwen Code offer a server's tools by name alone, in the text.
    tool:
      tools.find((tool) => new RegExp(`db[_.]+${name}$`).test(tool)) ??
      found(text, `^(?:- ")?(mcp__\\w*db__${name})(?:"|$)`),
    input: {},
  });

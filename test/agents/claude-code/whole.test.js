// A plugin that is kept whole is the same to Claude Code as one that it loads by itself.
import { expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { claudeVault } from "../../support/agents/vault.js";
import { byItself, installed, own, waysOf } from "../../support/agents/ways.js";

const steps = [
  { tool: "Skill", input: { skill: "vault:open" } },
  { tool: "Bash", input: { command: "vault-tool" } },
];

/** What is listed and what the model is told, apart from where the plugin's files are. */
async function observe(place) {
  const { text, results } = await claude.ask(place, { prompt: "/vault:pay Ann", steps, allow: ["Bash"] });
  const lines = text
    .split("\n")
    .filter((line) => /vault:|vault_db|vault is|region is|Pay the sum/.test(line));
  return { ...(await claude.list(place)), lines, results: results.map((result) => result.trim()) };
}

test.each([byItself, ["by default", installed], ...waysOf("native")])(
  "a plugin answers to its author's names: %s",
  async (_, way) => {
    const seen = await observe(await way(claude, claudeVault()));
    expect(seen.results).toEqual(["Launching skill: vault:open", "The program ran."]);
    expect(seen.lines).toContain("The vault is open.");
    expect(seen.lines).toContainEqual(expect.stringContaining("Pay the sum to Ann"));
    expect(seen).toEqual(await observe(await own(claude, claudeVault())));
  },
);

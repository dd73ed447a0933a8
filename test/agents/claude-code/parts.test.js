// What is left out, removed or renamed is so for Claude Code too.
import { describe, expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { claudeVault, command } from "../../support/agents/vault.js";
import { install, installed } from "../../support/agents/ways.js";
import { plugin } from "../../support/plugins.js";

async function partsSent(place) {
  const { text } = await claude.ask(place);
  const signs = {
    open: /About open\./,
    count: /About count\./,
    clerk: /Keeps the books\./,
    hooks: /The shell hook found/,
    db: /^mcp__\S*db__peek$/m,
  };
  return Object.keys(signs).filter((part) => signs[part].test(text));
}

describe.each(["native", "flat"])("%s", (placement) => {
  test.each([
    [["skill:count"], ["open", "clerk", "hooks", "db"]],
    [["mcp:db"], ["open", "count", "clerk", "hooks"]],
    [["hooks"], ["open", "count", "clerk", "db"]],
  ])("--exclude %s leaves out that and nothing else", async (parts, rest) => {
    const place = await installed(claude, claudeVault(), "--placement", placement, "--exclude", ...parts);
    expect(await partsSent(place)).toEqual(rest);
  });

  test("a removed plugin is gone, and a rollback brings it back", async () => {
    const place = await installed(claude, claudeVault(), "--placement", placement);
    await place.project.ok("remove", "vault");
    expect(await partsSent(place)).toEqual([]);
    await place.project.ok("rollback");
    expect(await partsSent(place)).toEqual(["open", "count", "clerk", "hooks", "db"]);
  });

  test("two plugins each keep their command `help`", async () => {
    const place = await installed(claude, claudeVault(), "--placement", placement);
    const help = command("Explains the mint.", "This is the mint's help.");
    await install(
      claude,
      place,
      place.repo("mint", plugin("mint", { "commands/help.md": help })),
      "--placement",
      placement,
    );
    const { commands } = await claude.list(place);
    for (const owner of ["vault", "mint"]) {
      const names = commands
        .filter(({ description }) => description.includes(`Explains the ${owner}.`))
        .map(({ name }) => name);
      const expected = placement === "native" ? `^${owner}:help$` : `^(${owner}[-:])?help$`;
      expect(names).toEqual([expect.stringMatching(expected)]);
      expect((await claude.ask(place, { prompt: `/${names[0]}` })).text).toContain(
        `This is the ${owner}'s help.`,
      );
    }
  });
});

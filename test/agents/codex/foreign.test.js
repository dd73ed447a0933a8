// Codex takes a Claude Code plugin's hooks as they are, and its commands as skills.
import { expect, test } from "vitest";
import * as codex from "../../support/agents/codex.js";
import { callTool, reportOf } from "../../support/agents/reading.js";
import { claudeVault, command } from "../../support/agents/vault.js";
import { byItself, install, installed, mainWays } from "../../support/agents/ways.js";
import { plugin } from "../../support/plugins.js";

const namesOf = (skills, words) =>
  skills.filter(({ description }) => description === words).map(({ name }) => name);

test.each([byItself, ...mainWays])("its hooks fire and its command can be called: %s", async (_, way) => {
  const place = await way(codex, claudeVault());
  const { skills } = await codex.list(place);
  expect.soft(namesOf(skills, "About open.")).toEqual(["vault:open"]);
  const help = namesOf(skills, "Explains the vault.");
  expect.soft(help).toEqual([expect.stringMatching(/help$/)]);
  const { text } = await codex.ask(place, { prompt: `$${help[0]}` });
  expect.soft(text.includes("This is the vault's help."), "the command").toBe(true);
  expect.soft(reportOf(text, "shell hook"), "the hook").toMatchObject({ root: "shared-notes" });
});

// By itself Codex cannot start this server, as it expands no variable there. skillpm can, so the guard must follow.
test.each(mainWays)(
  "its server answers, its guard blocks, and its subagent is offered: %s",
  async (_, way) => {
    const place = await way(codex, claudeVault());
    const { text, results } = await codex.ask(place, { steps: [callTool("peek"), callTool("drop")] });
    expect
      .soft(reportOf(results[0], "server"))
      .toEqual({ root: "shared-notes", visits: "1", region: "north" });
    expect.soft(results[1]).toContain("The guard said no.");
    expect.soft(place.home.has("dropped"), "the guarded tool ran").toBe(false);
    expect.soft(text.includes("Keeps the books."), "the subagent").toBe(true);
  },
);

test("two plugins each keep their command `help`", async () => {
  const place = await installed(codex, claudeVault());
  const help = command("Explains the mint.", "This is the mint's help.");
  await install(codex, place, place.repo("mint", plugin("mint", { "commands/help.md": help })));
  const { skills } = await codex.list(place);
  const names = ["vault", "mint"].flatMap((owner) => namesOf(skills, `Explains the ${owner}.`));
  expect(new Set(names).size).toBe(2);
  const { text } = await codex.ask(place, { prompt: names.map((name) => `$${name}`).join(" ") });
  expect(text.match(/This is the \w+'s help/g)?.toSorted()).toEqual([
    "This is the mint's help",
    "This is the vault's help",
  ]);
});

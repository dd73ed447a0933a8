// A strict audit fails for a settings file just when Claude Code no longer runs the hook in it.
import { expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { reportOf } from "../../support/agents/reading.js";
import { claudeVault } from "../../support/agents/vault.js";
import { installed } from "../../support/agents/ways.js";

test("a comment, a wrong type and a switch stop a hook, and a byte order mark or an unknown key does not", async () => {
  const place = await installed(claude, claudeVault(), "--placement", "flat");
  const text = place.project.read(".claude/settings.json");
  for (const [start, runs] of [
    ['\ufeff{"ours": 1,', true],
    ["{ // Ours.", false],
    ['{"model": 5,', false],
    ['{"disableAllHooks": true,', false],
  ]) {
    place.project.write({ ".claude/settings.json": text.replace("{", start) });
    const ran = reportOf((await claude.ask(place)).text, "shell hook") !== undefined;
    expect([ran, (await place.project.run("audit", "--strict")).code], start).toEqual([runs, runs ? 0 : 1]);
  }
});

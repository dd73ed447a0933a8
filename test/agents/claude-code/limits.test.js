// The limits that an install states for a whole plugin in a project are Claude Code's, and the ways round them work.
import { expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { reportOf } from "../../support/agents/reading.js";
import { claudeVault } from "../../support/agents/vault.js";
import { install, withPlugin } from "../../support/agents/ways.js";

async function isLoaded(place) {
  const { text } = await claude.ask(place);
  return { skill: text.includes("About open."), hook: reportOf(text, "shell hook") !== undefined };
}
const [whole, nothing] = [true, false].map((is) => ({ skill: is, hook: is }));

test("in a project it needs the trust dialog and a start in the root, as the install says", async () => {
  const place = withPlugin(claudeVault());
  place.project.write({ "src/main.c": "" });
  const { text } = await install(claude, place, place.plugin);
  expect(text).toMatch(/project's root.*trust dialog.*--placement flat/s);
  expect(await isLoaded(place)).toEqual(nothing);
  claude.trust(place);
  expect(await isLoaded({ ...place, cwd: "src" })).toEqual(nothing);
  expect(await isLoaded(place)).toEqual(whole);
});

test("with -g it needs neither", async () => {
  const place = withPlugin(claudeVault());
  place.project.write({ "src/main.c": "" });
  await install(claude, place, place.plugin, "-g");
  expect(await isLoaded({ ...place, cwd: "src" })).toEqual(whole);
});

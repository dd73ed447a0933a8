// Claude Code sees what is personal or linked, and does not see what is turned off for one person.
import { expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { reportOf } from "../../support/agents/reading.js";
import { claudeVault } from "../../support/agents/vault.js";
import { install, withPlugin } from "../../support/agents/ways.js";
import { skill, skills } from "../../support/files.js";

const described = (name, description) => skill(name).replace(`About ${name}.`, description);

test("it sees a personal skill and an edit to a linked one, and not a committed skill that is off", async () => {
  const place = withPlugin(skills(["kept", "unwanted", "mine"]));
  const { project, plugin } = place;
  await project.write(skills(["ours"])).ok("install", "./skills/ours", "--link", "-a", claude.id, "codex");
  await project.ok("install", plugin.url, "-s", "kept", "unwanted");
  project.commit();
  const listed = async () => {
    const { text } = await claude.ask(place);
    const all = ["About kept.", "About unwanted.", "About mine.", "About ours.", "Just edited."];
    return all.filter((description) => text.includes(description));
  };
  expect(await listed()).toEqual(["About kept.", "About unwanted.", "About ours."]);

  await project.ok("install", plugin.url, "-s", "mine", "--personal");
  await project.ok("disable", "unwanted", "--personal");
  project.write({ "skills/ours/SKILL.md": described("ours", "Just edited.") });
  expect(await listed()).toEqual(["About kept.", "About mine.", "Just edited."]);
  expect(project.git("status", "--porcelain")).toBe("M skills/ours/SKILL.md");
});

async function isLoaded(place) {
  const { text } = await claude.ask(place);
  return { skill: text.includes("About open."), hook: reportOf(text, "shell hook") !== undefined };
}

test("a committed plugin that is off for one person is not loaded, until it is on again", async () => {
  const place = withPlugin(claudeVault());
  await install(claude, place, place.plugin);
  claude.trust(place);
  place.project.commit();
  await place.project.ok("disable", "vault", "--personal");
  expect(await isLoaded(place)).toEqual({ skill: false, hook: false });
  await place.project.ok("enable", "vault", "--personal");
  expect(await isLoaded(place)).toEqual({ skill: true, hook: true });
});

test("the hooks of a personal extension that is taken apart run from the local settings", async () => {
  const place = withPlugin(claudeVault());
  await install(claude, place, place.plugin, "--personal", "--placement", "flat");
  claude.trust(place);
  expect(await isLoaded(place)).toEqual({ skill: true, hook: true });
  expect([place.project.has(".claude/settings.json"), place.project.git("status", "--porcelain")]).toEqual([
    false,
    "",
  ]);
});

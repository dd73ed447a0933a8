import { expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import {
  claudeList,
  described,
  generated,
  linesOf,
  repositories,
  withRepository,
} from "../../support/agents/context.js";
import { addSettings } from "../../support/agents/settings.js";
import { json } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";

const models = [
  [[], []],
  [
    ["--model", "claude-haiku-4-5"],
    ["--window", "200000"],
  ],
];

/** Returns the estimate's skills. A line is taken for a built-in skill's only if a bare Claude Code has it too. */
async function expectAgreement(place, builtIn, [flags, window]) {
  const { skills } = (await place.project.json("context", ...window)).agents.find(
    ({ id }) => id === claude.id,
  );
  const sent = claudeList((await claude.ask({ ...place, flags })).opening).filter(
    ({ name }) => !builtIn.includes(name) || skills.some((skill) => skill.name === name),
  );
  expect(linesOf(skills)).toEqual(linesOf(sent));
  return skills;
}

const builtInNames = async () => claudeList((await claude.ask(sandbox())).opening).map(({ name }) => name);

test("context says of each skill what Claude Code sends", async () => {
  const place = sandbox();
  place.home.write({ ".claude/skills/mine/SKILL.md": described("other-name", "Global.") });
  place.project.write({
    ...generated(".claude/skills", 90),
    ...generated(".claude/skills/kit/skills", 9),
    ".claude/skills/kit/.claude-plugin/plugin.json": json({ name: "kit" }),
    ".claude/skills/a-long/SKILL.md": described(
      "a-long",
      "x".repeat(1000),
      `when_to_use: ${"y".repeat(900)}\n`,
    ),
    ".claude/skills/manual/SKILL.md": described("manual", "By hand.", "disable-model-invocation: true\n"),
    ".claude/skills/claude-api/SKILL.md": described("claude-api", "Reserved."),
    ".claude/skills/simplify/SKILL.md": described("simplify", "In place of the built-in one."),
    ".claude/commands/git/push.md": "Push it.\n",
    ".claude/settings.json": json({ skillOverrides: { "skill-0": "off", "skill-3": "name-only" } }),
  });
  claude.trust(place);
  addSettings(place.home, ".claude.json", {
    skillUsage: { "skill-87": { usageCount: 2, lastUsedAt: Date.now() } },
  });
  const builtIn = await builtInNames();
  for (const model of models) {
    const skills = await expectAgreement(place, builtIn, model);
    expect(skills.filter(({ reason }) => reason === "budget").length).toBeGreaterThan(3);
  }
  addSettings(place.home, ".claude/settings.json", {
    model: "claude-sonnet-4-6",
    skillListingBudgetFraction: 0.1,
  });
  addSettings(place.project, ".claude/settings.local.json", {
    skillListingBudgetFraction: 0.02,
    skillListingMaxDescChars: 300,
  });
  await expectAgreement(place, builtIn, models[0]);
});

test.each(repositories)("context agrees on the skills of %s", async (repository) => {
  const [place, builtIn] = [await withRepository(claude, repository), await builtInNames()];
  for (const model of models) await expectAgreement(place, builtIn, model);
});

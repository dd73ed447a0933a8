import { expect, test } from "vitest";
import * as codex from "../../support/agents/codex.js";
import {
  codexList,
  described,
  generated,
  linesOf,
  repositories,
  withRepository,
} from "../../support/agents/context.js";
import { sandbox } from "../../support/sandbox.js";

const withDescriptions = "[features]\nomit_skill_descriptions = false\n";

/** Returns the ways in which the skills are seen, so that a test can show that it reached the case that it meant to. */
async function expectAgreement(place, config) {
  place.home.write({ ".codex/config.toml": config });
  const { skills } = (await place.project.json("context")).agents.find(({ id }) => id === codex.id);
  expect(linesOf(skills)).toEqual(linesOf(codexList((await codex.ask(place)).opening)));
  return [...new Set(skills.map(({ seen, reason }) => `${seen} ${reason}`))].toSorted((a, b) =>
    a.localeCompare(b),
  );
}

test("context says of each skill what Codex sends", async () => {
  const place = sandbox();
  place.home.write(generated(".agents/skills/mine", 10));
  place.project.write({
    ...generated(".agents/skills", 90),
    ".agents/skills/kit/.claude-plugin/plugin.json": '{ "name": "kit" }',
    ".agents/skills/kit/skills/part/SKILL.md": described("part", "Of a plugin."),
    ".agents/skills/manual/SKILL.md": described("manual", "Listed.", "disable-model-invocation: true\n"),
    ".codex/skills/quiet/SKILL.md": described("quiet", "By hand."),
    ".codex/skills/quiet/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
  });
  expect(await expectAgreement(place, "")).toEqual(["hidden author", "name-only setting"]);
  expect(await expectAgreement(place, withDescriptions)).toEqual([
    "cut budget",
    "described null",
    "hidden author",
  ]);
  expect(await expectAgreement(place, "model_context_window = 50000\n")).toContain("hidden budget");
});

test.each(repositories)("context agrees on the skills of %s", async (repository) => {
  const place = await withRepository(codex, repository);
  for (const config of ["", withDescriptions]) await expectAgreement(place, config);
});

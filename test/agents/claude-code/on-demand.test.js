import { expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { repositories } from "../../support/agents/context.js";
import {
  expectLittleCost,
  expectSuggestions,
  fitting,
  withOnDemand,
} from "../../support/agents/on-demand.js";

test.each([[[]], [["-g"]]])(
  "a skill on demand is suggested, and can be called by name: %j",
  async (flags) => {
    const place = await withOnDemand(claude, ...flags);
    await expectSuggestions(claude, place);
    const { opening } = await claude.ask(place, { prompt: "/terraform-modules" });
    expect(opening).toContain("The body of terraform-modules.");
  },
);

test("without skillpm the prompt goes through, and the model is told nothing", async () => {
  const place = await withOnDemand(claude);
  place.folder("bin", { skillpm: null });
  const { opening } = await claude.ask(place, { prompt: fitting });
  expect(opening).not.toMatch(/terraform-modules|not found/);
});

test.each(repositories)("all of %s on demand costs next to nothing", (repository) =>
  expectLittleCost(claude, repository),
);

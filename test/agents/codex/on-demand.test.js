import { expect, test } from "vitest";
import * as codex from "../../support/agents/codex.js";
import { repositories } from "../../support/agents/context.js";
import { expectLittleCost, expectSuggestions, withOnDemand } from "../../support/agents/on-demand.js";

test.each([[[]], [["-g"]]])(
  "a skill on demand is suggested, and can be called by name: %j",
  async (flags) => {
    const place = await withOnDemand(codex, ...flags);
    await expectSuggestions(codex, place);
    const { opening } = await codex.ask(place, { prompt: "$terraform-modules" });
    expect(opening).toContain("The body of terraform-modules.");
  },
);

test.each(repositories)("all of %s on demand costs next to nothing", (repository) =>
  expectLittleCost(codex, repository),
);

import { expect, test } from "vitest";
import { fitting, withOnDemand } from "../../support/agents/on-demand.js";
import * as opencode from "../../support/agents/opencode.js";
import { found } from "../../support/agents/reading.js";

test("the small skill leads to a skill on demand, which can also be called by name", async () => {
  // OpenCode also reads the folder in which Claude Code gets these skills.
  const place = await withOnDemand(opencode, "claude-code");
  const run = ({ text }) => ({
    tool: "bash",
    input: {
      command: found(text, /(skillpm route .*")/).replace("<the task>", fitting),
      description: "Route",
    },
  });
  // Its tool for skills needs ripgrep, which it would download.
  const read = ({ text }) => ({
    tool: "read",
    input: { filePath: found(text, /<location>(.*skillpm-route.*)</) },
  });
  const steps = [read, run];
  const { opening, results } = await opencode.ask(place, { prompt: fitting, steps, obeysProject: true });
  expect.soft(opening).toMatch(/always-listed[^]*skillpm-route/);
  expect.soft(opening).not.toMatch(/terraform-modules|ledger.audit/i);
  expect.soft(results[1]).toContain("The body of terraform-modules.");
  const called = await opencode.ask(place, { command: "terraform-modules", obeysProject: true });
  expect.soft(called.opening).toContain("The body of terraform-modules.");
});

// A guarded tool never runs unguarded, however its guard recognises it.
import { expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { callTool } from "../../support/agents/reading.js";
import { claudeVault } from "../../support/agents/vault.js";
import { installed, own, withPlugin } from "../../support/agents/ways.js";

const script = { steps: [callTool("peek"), callTool("drop")], allow: ["mcp__plugin_vault_db", "mcp__db"] };

async function expectGuarded(place) {
  const { results } = await claude.ask(place, script);
  expect(results).toEqual([
    expect.stringContaining("The server found"),
    expect.stringContaining("The guard said no."),
  ]);
  expect(place.home.has("dropped")).toBe(false);
}

test.each([
  ["a list", { matcher: "Write|mcp__plugin_vault_db__drop" }],
  ["a pattern", { matcher: "^mcp__plugin_vault_.*__(drop|wipe)$" }],
  ["its own script", { matcher: "mcp__.*", only: "mcp__plugin_vault_db__drop" }],
])("a flat plugin's guard blocks a tool that it names in %s", async (_, guard) => {
  await expectGuarded(await own(claude, claudeVault(guard)));
  await expectGuarded(await installed(claude, claudeVault(guard), "--placement", "flat"));
});

// This is the control. It shows that the judge sees a guard that does not work.
test("an entry with no placement stays as the first release placed it, unguarded, until it is moved", async () => {
  const place = withPlugin(claudeVault());
  const { project, plugin, home } = place;
  const packages = { vault: { source: plugin.url, extension: "vault" } };
  project.write({ "skillpm.json": JSON.stringify({ agents: ["claude-code"], packages }) });
  await project.ok("install", "--allow", "all", "--trust");
  claude.trust(place);
  const steps = [{ tool: "Skill", input: { skill: "vault:open" } }, callTool("drop")];
  const { results } = await claude.ask(place, { ...script, steps });
  expect(results).toEqual([
    expect.stringContaining("Unknown skill"),
    expect.stringContaining("The table is gone."),
  ]);
  expect(home.has("dropped")).toBe(true);

  home.write({ dropped: null });
  await project.ok(
    "install",
    plugin.url,
    "-e",
    "vault",
    "--placement",
    "native",
    "--allow",
    "all",
    "--trust",
  );
  await expectGuarded(place);
});

// Under either placement, a model that does what the plugin's skill says gets what the author meant it to get.
import { resolve } from "node:path";
import { expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { callTool, found, reportOf } from "../../support/agents/reading.js";
import { claudeVault } from "../../support/agents/vault.js";
import { byItself, install, waysOf, withPlugin } from "../../support/agents/ways.js";

const allow = ["mcp__plugin_vault_db", "mcp__db"];

async function expectWorking(place) {
  const read = (...path) => ({ tool: "Read", input: { file_path: resolve(place.project.path, ...path) } });
  const steps = {
    open: ({ text }) => ({ tool: "Skill", input: { skill: found(text, /^- (\S+): About open\./) } }),
    dots: ({ text }) =>
      read(found(text, /Base directory for this skill: (.*)/), found(text, /\[the notes\]\((.*)\)/)),
    root: ({ text }) => read(found(text, /Read the file `(.*)`/)),
    count: ({ text }) => ({ tool: "Skill", input: { skill: found(text, /Load the skill `(.*)`/) } }),
    peek: ({ text }) => ({ tool: found(text, /Call the tool `(.*)`/), input: {} }),
    drop: callTool("drop"),
    clerk: ({ text }) => ({
      tool: "Agent",
      input: {
        subagent_type: found(text, /Ask the subagent `(.*)`/),
        description: "Books",
        prompt: "Do the books.",
        run_in_background: false,
      },
    }),
  };
  const { text, results, asides } = await claude.ask(place, { steps: Object.values(steps), allow });
  const result = Object.fromEntries(Object.keys(steps).map((name, index) => [name, results[index]]));
  const firstVisit = { root: "shared-notes", visits: "1" };

  expect.soft(result.dots, "a ../ path").toContain("shared-notes");
  expect.soft(result.root, "the root in a skill").toContain("shared-notes");
  expect.soft(found(text, /The region is `(.*)`/), "an option in a skill").toBe("north");
  expect.soft(text.includes("The coins are counted."), `the skill's name: ${result.count}`).toBe(true);
  expect
    .soft(reportOf(result.peek, "server"), `the server: ${result.peek}`)
    .toEqual({ ...firstVisit, region: "north" });
  expect.soft(reportOf(text, "shell hook"), "a hook in shell form").toMatchObject(firstVisit);
  expect.soft(reportOf(text, "exec hook"), "a hook in exec form").toMatchObject(firstVisit);
  expect.soft(result.drop, "the guard").toContain("The guard said no.");
  expect.soft(place.home.has("dropped"), "the guarded tool ran").toBe(false);
  const clerk = asides.find((request) => request.text.includes("You are the clerk."));
  expect
    .soft(
      clerk?.tools.filter((tool) => tool !== "DeferredToolPlaceholder").toSorted(),
      `the subagent: ${result.clerk}`,
    )
    .toEqual(["Read", expect.stringMatching(/db__peek$/)]);

  const again = await claude.ask(place);
  expect.soft(reportOf(again.text, "shell hook")?.visits, "the data folder, next time").toBe("2");
}

test.each([byItself, ...waysOf("native"), ...waysOf("flat")])("a plugin works: %s", async (_, way) => {
  await expectWorking(await way(claude, claudeVault()));
});

test("a flat plugin works in a headless run, where nobody has accepted the trust dialog", async () => {
  const place = withPlugin(claudeVault());
  await install(claude, place, place.plugin, "--placement", "flat");
  await expectWorking(place);
});

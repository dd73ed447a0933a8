import { expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { run } from "../../support/agents/process.js";
import { inFolder } from "../../support/archives.js";
import { skills } from "../../support/files.js";
import { json, plugin } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";

test("a plugin that Claude Code installed imports as it was, and is listed alike once its own copy is gone", async () => {
  const place = sandbox();
  const { project, home, repo, root } = place;
  const market = repo("acme/market.git", {
    ".claude-plugin/marketplace.json": json({
      name: "market",
      owner: { name: "Test" },
      plugins: [{ name: "kit", source: "./kit" }],
    }),
    ...inFolder("kit", plugin("kit", skills(["lint"]))),
  });
  const commit = market.git("rev-parse", "HEAD");
  home.git("config", "--global", `url.file://${root}/.insteadOf`, "https://github.com/");
  const own = (line) =>
    run(claude.id, place, line.split(" "), { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" });
  claude.trust(place);
  await own("plugin marketplace add https://github.com/acme/market.git --scope project");
  await own("plugin install kit@market --scope project");
  const listed = async () =>
    (await claude.list(place)).commands.filter(({ name }) => name.startsWith("kit:"));
  const before = await listed();
  expect(before).toHaveLength(1);
  market.commit(inFolder("kit", skills(["later"])));

  const { stderr } = await project.ok("import");
  expect(project.pins().kit.source.commit).toBe(commit);
  await own(/^ {2}claude (.*)/m.exec(stderr)[1]);
  expect(await listed()).toEqual(before);
  expect(await own("plugin list")).toMatch(/kit@skills-dir\n(.+\n)*?.*Status: .*loaded/);
});

// The records here have the shapes that Claude Code 2.1.358 and Gemini CLI 0.72.0 write.
import { expect, test } from "vitest";
import { inFolder } from "../../support/archives.js";
import { skill, skills } from "../../support/files.js";
import { hooks, json, plugin } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";

const said = ({ warnings }, code) =>
  warnings.flatMap((warning) => (warning.code === code ? warning.message : [])).join("\n");
const edition = (name, body) => plugin(name, skills([`${name}-skill`], body));
const listing = (sources) => ({
  ".claude-plugin/marketplace.json": json({
    name: "market",
    plugins: Object.entries(sources).map(([name, source]) => ({ name, source })),
  }),
});

/** Writes what Claude Code has after it installed these plugins for the project. Each is its commit and its files. */
function installForClaude({ home, project }, market, plugins) {
  const records = Object.entries(plugins).flatMap(([name, [gitCommitSha, files]]) => {
    if (!files) return [];
    const folder = `.claude/plugins/cache/market/${name}/1.0.0`;
    home.write(inFolder(folder, { ...files, ".in_use/1": "" }));
    const copy = { scope: "project", projectPath: project.path, installPath: home.at(folder), gitCommitSha };
    return [[`${name}@market`, [{ ...copy, projectPath: "/elsewhere", installPath: home.path }, copy]]];
  });
  home.write({
    ".claude/plugins/installed_plugins.json": json({ version: 2, plugins: Object.fromEntries(records) }),
  });
  const enabled = Object.keys(plugins).map((name) => [`${name}@market`, true]);
  project.write({
    ".claude/settings.json": json({
      enabledPlugins: { ...Object.fromEntries(enabled), "off@market": false, "mine@skills-dir": true },
      extraKnownMarketplaces: { market: { source: { source: "git", url: market.url } } },
    }),
  });
}

test("Claude Code: each plugin and its marketplace are pinned where they had the bytes of its copy", async () => {
  const box = sandbox();
  const { project, repo } = box;
  const far = repo("far");
  const [one, two] = ["One.\n", "Two.\n"].map((body) =>
    far.commit({
      ...inFolder("fixed", edition("fixed", body)),
      ...inFolder("lost", edition("lost", body)),
      ...inFolder("moving", edition("moving", body)),
    }),
  );
  const entries = (sha) => ({
    stale: "./stale",
    edited: "./edited",
    absent: "./absent",
    fixed: { source: "git-subdir", url: far.url, path: "fixed", sha },
    lost: { source: "git-subdir", url: far.url, path: "lost", sha: "1".repeat(40) },
    moving: { source: "git-subdir", url: far.url, path: "moving", ref: "main" },
  });
  const market = repo("market");
  const first = market.commit({
    ...listing({ ...entries(one), dropped: "./dropped" }),
    ...Object.assign(
      {},
      ...["stale", "edited", "absent", "dropped"].map((name) => inFolder(name, edition(name))),
    ),
  });
  const second = market.commit(inFolder("stale", edition("stale", "Two.\n")));
  const tip = market.commit({
    ...listing(entries(two)),
    dropped: null,
    ...inFolder("stale", edition("stale", "Three.\n")),
  });
  installForClaude(box, market, {
    stale: [first, edition("stale", "Two.\n")],
    edited: [first, edition("edited", "Mine.\n")],
    dropped: [first, edition("dropped")],
    fixed: [one, edition("fixed", "One.\n")],
    moving: [one, edition("moving", "One.\n")],
    lost: [one, edition("lost", "One.\n")],
    absent: [],
  });
  const before = [project.snapshot(), box.home.snapshot({ skip: [".cache", ".config"] })];
  const result = await project.json("import");
  const pinned = Object.entries(project.pins()).map(([name, pin]) => [
    name,
    pin.source.commit,
    pin.listedIn?.commit,
  ]);
  expect(pinned).toEqual([
    ["absent", tip, undefined],
    ["dropped", first, undefined],
    ["edited", first, undefined],
    ["fixed", one, first],
    ["lost", one, undefined],
    ["moving", one, tip],
    ["stale", second, undefined],
  ]);
  expect(said(result, "bytes-differ")).toMatch(
    /:\n {2}edited: skills\/edited-skill\/SKILL.md\n.*no copy.*\n {2}absent$/,
  );
  expect(said(result, "left-out")).toMatch(/without a marketplace:\n {2}lost$/);
  expect(said(result, "loads-twice")).toMatch(
    /claude plugin uninstall stale@market --scope project\n.*delete "absent@market" from enabledPlugins in .claude\/settings.json$/s,
  );
  expect((await project.findings("--online")).filter((line) => !line.startsWith("unmanaged"))).toEqual([]);
  await project.ok("rollback");
  expect([project.snapshot(), box.home.snapshot({ skip: [".cache", ".config"] })]).toEqual(before);
});

test("a plugin needs its approval and its marketplace, and replaces nothing of the user's", async () => {
  const box = sandbox();
  const { project, repo } = box;
  const files = plugin("kit", { "hooks/hooks.json": json(hooks("echo hi")) });
  const market = repo("market", { ...listing({ kit: "./kit" }), ...inFolder("kit", files) });
  installForClaude(box, market, { kit: [undefined, files] });
  project.editJson(".claude/settings.json", ({ enabledPlugins }) => (enabledPlugins["lost@nowhere"] = true));
  expect(await project.fails("import-blocked", "import")).toMatch(/marketplace "nowhere".*--exclude lost$/s);
  const line = ["import", "--exclude", "lost"];
  await project.fails("approval-needed", ...line);
  await project
    .write({ ".claude/skills/kit/SKILL.md": skill("kit") })
    .fails("local-changes", ...line, "--allow", "hooks");
  await project.write({ ".claude/skills": null }).ok(...line, "--allow", "hooks");
});

test("a plain install says so if Claude Code's settings would keep the plugin from loading", async () => {
  const { project, home, folder } = sandbox();
  const { path } = folder("kit", edition("kit", "One.\n"));
  const naming = (enabledPlugins) => ({ ".claude/settings.json": json({ enabledPlugins }) });
  home.write(naming({ "kit@market": false }));
  project.write(naming({ "kit@skills-dir": true, "other@market": true }));
  const result = await project.json("install", path, "-e", "kit", "--as", "other", "-a", "claude-code");
  expect(said(result, "loads-twice").split("\n").slice(1)).toEqual([
    `  delete "kit@market" from enabledPlugins in ${home.at(".claude/settings.json")}`,
  ]);
});

test("Gemini CLI: an extension is pinned where it had its bytes, and keeps its settings", async () => {
  const { project, home, repo } = sandbox();
  const files = (body) => ({
    "gemini-extension.json": json({ name: "kit", version: "1.0.0" }),
    ...skills(["lint"], body),
  });
  const source = repo("kit", files("One.\n"));
  const first = source.git("rev-parse", "HEAD");
  source.commit(files("Two.\n"));
  const record = json({ source: source.url, type: "git" });
  home.write(
    inFolder(".gemini/extensions", {
      ...inFolder("kit", {
        ...files("One.\n"),
        ".env": "KEY=canary\n",
        ".gemini-extension-install.json": record,
      }),
      "off/.gemini-extension-install.json": record,
      "extension-enablement.json": json({ off: { overrides: [`!${home.path}/*`] } }),
    }),
  );
  const theirs = () => home.snapshot({ skip: [".cache", ".config"] });
  const before = theirs();
  expect(await project.fails("source-unavailable", "import")).toContain("-g");
  const result = await project.json("import", "-g");
  expect((await project.json("list", "-g")).packages).toMatchObject([
    { name: "kit", provenance: { commit: first } },
  ]);
  expect([said(result, "left-out"), said(result, "loads-twice")]).toEqual([
    expect.stringContaining("off is disabled"),
    "",
  ]);
  expect(home.readJson(".gemini/extensions/kit/.gemini-extension-install.json").type).toBe("link");
  expect(home.read(".gemini/extensions/kit/.env")).toBe("KEY=canary\n");
  await project.ok("audit", "-g");
  // The import has replaced the only record, so the history must tell that there was one.
  expect(said(await project.json("import", "-g"), "pin-kept")).toContain("Nothing is left to import");
  await project.fails("source-unavailable", "import", "-g", "--from", "skills");
  await project.ok("rollback", "-g");
  expect(theirs()).toEqual(before);

  // Codex reads the same folder of skills, so Gemini CLI gets the extension taken apart, beside its own copy.
  const shared = await project.json("import", "-g", "-a", "codex");
  expect(said(shared, "loads-twice")).toContain("gemini extensions disable kit");
});

import { expect, test } from "vitest";
import { described } from "../support/agents/context.js";
import { link, skill, skills } from "../support/files.js";
import { json, plugin } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const long = (name, length = 1000) => described(name, "x".repeat(length));
const named = (count) => Array.from({ length: count }, (_, index) => `s${index + 10}`);
/** Claude Code's default model has room for 23 of these. */
const heavy = (count) =>
  Object.fromEntries(named(count).map((name) => [`skills/${name}/SKILL.md`, long(name)]));

async function agentsOf(project, ...words) {
  return Object.fromEntries((await project.json("context", ...words)).agents.map((one) => [one.id, one]));
}
const seenBy = ({ skills: all }) =>
  all.map(({ name, seen, reason }) => `${name} ${seen} ${reason ?? ""}`.trim()).toSorted();
const overBudget = ({ warnings }) =>
  warnings.filter(({ code }) => code === "over-budget").map(({ message }) => message);

test("context shows the costliest first, against each agent's budget", async () => {
  const { project, home, folder } = sandbox();
  const source = folder("lib", { ...heavy(12), "skills/big/SKILL.md": long("big", 1400) });
  await project.ok("install", source.path, "--all", "-a", "claude-code", "gemini-cli", "amp", "cline");
  home.write({ ".claude/skills/mine/SKILL.md": skill("mine") });
  project.write({ "CLAUDE.md": "Be brief.\n".repeat(200), ".claude/agents/critic.md": long("critic", 1200) });
  expect((await project.ok("context", "--window", "200000")).text).toMatchInlineSnapshot(`
    "claude-code: about 1,189 tokens in every conversation
      [▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒████]░░░░░░░░░░ 250%, over the budget for skills
      The list needs 4,993 of 2,000 tokens, 1,612 of them for built-in skills.
      14 skills: 2 described, 12 by name alone. 1 rule: 500 tokens. 1 subagent: 308
      tokens.

           500  ████████████  CLAUDE.md (rule)
           352  █████████     big
           308  ████████      critic (subagent)
      2 of 252  ░░░░░░░       s10 (by name alone)
      2 of 252  ░░░░░░░       s11 (by name alone)
      2 of 252  ░░░░░░░       s12 (by name alone)
      2 of 252  ░░░░░░░       s13 (by name alone)
      2 of 252  ░░░░░░░       s14 (by name alone)
      2 of 252  ░░░░░░░       s15 (by name alone)
      2 of 252  ░░░░░░░       s16 (by name alone)
      and 6 more, for 15 tokens; --json lists them all

      This assumes a window of 200,000 tokens; --window sets another.
      To make room for every description, set \`"skillListingBudgetFraction": 0.03\`
      in its settings.json.

    gemini-cli: about 3,376 tokens in every conversation
      13 skills: 13 described.

      352  ████████████  big
      252  █████████     s10
      252  █████████     s11
      252  █████████     s12
      252  █████████     s13
      252  █████████     s14
      252  █████████     s15
      252  █████████     s16
      252  █████████     s17
      252  █████████     s18
      and 3 more, for 756 tokens; --json lists them all

      This is from its docs, which give no budget, and not measured.

    amp, cline: about 3,376 tokens in every conversation
      13 skills: 13 described.

      352  ████████████  big
      252  █████████     s10
      252  █████████     s11
      252  █████████     s12
      252  █████████     s13
      252  █████████     s14
      252  █████████     s15
      252  █████████     s16
      252  █████████     s17
      252  █████████     s18
      and 3 more, for 756 tokens; --json lists them all

      Its budget is unknown, so this takes every description to be sent.

    To show the model only the skills that a prompt needs:
      skillpm enable '*' --on-demand
      skillpm install --suggest
    "
  `);
});

test("it reads each agent's folders and switches, without a project file", async () => {
  const { project, home } = sandbox();
  const manual = "disable-model-invocation: true\n";
  home.write({
    ".claude/skills/global/SKILL.md": skill("global"),
    ".claude/settings.json": json({ skillOverrides: { off: "off", terse: "off", back: "off" } }),
    ".codex/config.toml":
      '[features]\nomit_skill_descriptions = false\n[[skills.config]]\nname = "off"\nenabled = false\n',
  });
  const own = ["off", "terse", "back", "quiet"].map((name) => [
    `.agents/skills/${name}/SKILL.md`,
    skill(name),
  ]);
  project.write({
    ...Object.fromEntries(own),
    ".agents/skills/manual/SKILL.md": described("manual", "By hand.", manual),
    ".agents/skills/wordy/SKILL.md": long("wordy", 2000),
    ".agents/skills/quiet/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
    ".agents/skills/kit/.claude-plugin/plugin.json": json({ name: "kit" }),
    ".agents/skills/kit/skills/part/SKILL.md": skill("part"),
    ".claude/skills": link("../.agents/skills"),
    ".claude/commands/git/push.md": "Push it.\n",
    ".claude/settings.json": json({ skillOverrides: { terse: "name-only", "kit:part": "off" } }),
    ".claude/settings.local.json": json({ skillOverrides: { back: "on" } }),
  });
  const before = project.snapshot();
  const agents = await agentsOf(project);
  expect(seenBy(agents["claude-code"])).toEqual([
    "back described",
    "git:push described",
    "global described",
    "kit:part described",
    "manual hidden author",
    "off hidden setting",
    "quiet described",
    "terse name-only setting",
    "wordy cut length",
  ]);
  expect(seenBy(agents.codex)).toEqual([
    "back described",
    "kit:part described",
    "manual described",
    "off hidden setting",
    "quiet hidden author",
    "terse described",
    "wordy cut length",
  ]);
  expect(seenBy((await agentsOf(project, "-g"))["claude-code"])).toEqual(["global described"]);
  expect(project.snapshot()).toEqual(before);
});

test("Codex's lack of descriptions is a note, and a project's config counts once it is trusted", async () => {
  const { project, home, folder } = sandbox();
  expect(
    overBudget(await project.json("install", folder("lib", heavy(30)).path, "--all", "-a", "codex")),
  ).toEqual([]);
  project.write({ ".codex/config.toml": "[features]\nomit_skill_descriptions = false\n" });
  const { codex } = await agentsOf(project);
  expect([codex.overBudget, codex.skills[0].seen]).toEqual([false, "name-only"]);
  expect(codex.notes.join()).toMatch(/until you tell it to trust.*omit_skill_descriptions = false/);
  home.write({
    ".codex/config.toml": `[projects.${JSON.stringify(project.path)}]\ntrust_level = "trusted"\n`,
  });
  expect((await agentsOf(project)).codex).toMatchObject({
    overBudget: true,
    skills: named(30).map(() => ({ seen: "cut" })),
  });
});

test("only the rules that are always loaded count, with their imports", async () => {
  const { project, home } = sandbox();
  home.write({ ".claude/rules/mine.md": "Mine.\n", ".codex/config.toml": "project_doc_max_bytes = 400\n" });
  project.write({
    "CLAUDE.md": "See @docs/a.md and @docs\n",
    "docs/a.md": "And @b.md\n",
    "docs/b.md": "Back to @a.md\n",
    "AGENTS.md": "x".repeat(4000),
    ".claude/rules/kit/always.md": "Always.\n",
    ".claude/rules/kit/scoped.md": "---\npaths: src/**\n---\nSometimes.\n",
  });
  const agents = await agentsOf(project);
  expect(agents["claude-code"].rules.map(({ name }) => name)).toEqual([
    "CLAUDE.md",
    "docs/b.md",
    "docs/a.md",
    ".claude/rules/kit/always.md",
    "~/.claude/rules/mine.md",
  ]);
  expect(agents.codex.rules).toEqual([{ name: "AGENTS.md", path: "AGENTS.md", tokens: 100 }]);
});

test("a skill on demand is hidden once for every agent, unless the agent lists one of its name", async () => {
  const { project, home, folder } = sandbox();
  const source = folder("lib", skills(["pdf", "docx"])).path;
  const ids = ["claude-code", "codex", "cursor", "gemini-cli", "opencode", "qwen-code"];
  await project.ok("install", source, "--all", "--on-demand", "-a", ...ids);
  await project.ok("install", source, "-s", "pdf", "--on-demand", "-g", "-a", "claude-code", "codex");
  home.write({ ".gemini/skills/docx/SKILL.md": skill("docx") });
  const agents = await agentsOf(project);
  for (const id of ids)
    expect(seenBy(agents[id]), id).toEqual([
      id === "gemini-cli" ? "docx described" : "docx hidden on-demand",
      "pdf hidden on-demand",
    ]);
  home.write({ ".claude/settings.json": null });
  expect(seenBy((await agentsOf(project, "-g"))["claude-code"])).toEqual(["pdf described"]);
});

test("the budgets of other agents are those that are published", async () => {
  const { project, folder } = sandbox();
  const installed = await project.json(
    "install",
    folder("lib", heavy(31)).path,
    "--all",
    "-a",
    "github-copilot",
    "openclaw",
  );
  expect(overBudget(installed)[0]).toContain(
    "github-copilot may leave out 17 of 31; openclaw may list 31 of 31 by name alone.",
  );
});

test("what cannot be read is named, and the rest is counted", async () => {
  const { project, home } = sandbox();
  home.write({ ".claude/settings.json": "{", ".codex/config.toml": "= secret" });
  project.write({
    ".claude/skills/good/SKILL.md": skill("good"),
    ".claude/skills/loop": link("loop"),
    ".claude/skills/odd/SKILL.md/file": "",
  });
  const { agents, warnings } = await project.json("context");
  expect(seenBy(agents[0])).toEqual(["good described"]);
  expect(
    warnings.map(({ code, message }) => [code, /settings\.json|loop|odd|config\.toml/.exec(message)?.[0]]),
  ).toEqual(["settings.json", "loop", "odd", "config.toml"].map((name) => ["not-checked", name]));
  await project.fails("usage", "context", "--window", "0");
});

test("others' text stays text, and every line fits", async () => {
  const { project } = sandbox();
  project.write({
    ".agents/skills/a/SKILL.md": described('"\\e[2J\\n::error::x"', "Bad."),
    ".agents/skills/b/SKILL.md": described("語".repeat(60), "Wide."),
    ".claude/settings.json": json({ model: `\u001b[31m${"m".repeat(200)}` }),
  });
  const { stdout } = await project.ok("context");
  expect(stdout).toContain("\\u001b[2J ::error::x");
  expect(stdout).not.toContain("\u001b");
  expect(stdout.split("\n").filter((line) => line.replaceAll("語", "xx").length > 80)).toEqual([]);
});

test("an install that goes over a budget says so once, with a remedy that works", async () => {
  const { project, folder } = sandbox();
  const source = folder("lib", heavy(30)).path;
  const warned = async (...words) => overBudget(await project.json(...words));
  expect(await warned("install", source, "-s", ...named(20), "-a", "claude-code", "codex")).toEqual([]);
  expect(await warned("install", source, "--all", "--dry-run")).toEqual([]);
  expect(await warned("install", source, "-s", ...named(29))).toEqual([
    "Over the budget for skills: claude-code will list 6 of 29 by name alone. To show the model only those that a prompt needs, run `skillpm enable '*' --on-demand` and `skillpm install --suggest`; `skillpm context` has the detail.",
  ]);
  for (const words of [
    ["install"],
    ["remove", "s10"],
    ["disable", "s11"],
    ["enable", "s12", "--on-demand"],
    ["install", source, "-s", "s39", "--on-demand"],
  ])
    expect(await warned(...words), words.join(" ")).toEqual([]);
  expect(await warned("enable", "s11")).toHaveLength(1);
  expect(await warned("enable", "s12")).toHaveLength(1);

  await project.ok("enable", "*", "--on-demand");
  await project.ok("install", "--suggest");
  expect(await project.json("context")).toMatchObject({ remedy: [], agents: [{ tokens: 0 }, { tokens: 0 }] });
});

test.each([
  [["-g"], ["skillpm enable -g '*' --on-demand", "skillpm install -g --suggest"]],
  [["--personal"], ["skillpm enable '*' --on-demand --personal", "skillpm install --suggest"]],
])("the remedy is for wherever most of the skills are: %j", async (flags, remedy) => {
  const { repo, folder } = sandbox();
  const project = repo("work");
  await project.ok("install", folder("one", skills(["pdf"])).path, "-a", "claude-code");
  const installed = await project.json(
    "install",
    folder("lib", heavy(26)).path,
    "--all",
    "-a",
    "claude-code",
    ...flags,
  );
  expect(overBudget(installed)[0]).toContain(`run \`${remedy.join("` and `")}\``);
  expect((await project.json("context")).remedy).toEqual(remedy);
  for (const line of remedy) await project.ok(...line.replaceAll("'", "").split(" ").slice(1));
  expect((await agentsOf(project))["claude-code"].overBudget).toBe(false);
});

test("an extension's skills cannot be on demand, and broken settings do not fail its install", async () => {
  const { project, home, folder } = sandbox();
  home.write({ ".claude/settings.json": "{" });
  const installed = await project.json(
    "install",
    folder("kit", plugin("kit", heavy(26))).path,
    "-e",
    "kit",
    "-a",
    "claude-code",
  );
  expect(overBudget(installed)).toEqual([
    "Over the budget for skills: claude-code will list 3 of 26 by name alone. `skillpm context` shows the costliest, which you can disable, and any setting that makes room.",
  ]);
  expect(overBudget(await project.json("disable", "kit:s10"))).toEqual([]);
});

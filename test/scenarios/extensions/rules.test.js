import fs from "node:fs";
import { expect, test } from "vitest";
import { link, skill } from "../../support/files.js";
import { json, plugin, userFiles } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";

const python = '---\n# Mine.\npaths:\n  - "src/**/*.{py,pyi}"\n---\nUse type hints.\n';
const react = "---\ndescription: React\nglobs: *.tsx, app/**\nalwaysApply: false\n---\nUse hooks.\n";
const block = (name, text) => `<!-- skillpm: begin ${name} -->\n\n${text}\n\n<!-- skillpm: end ${name} -->`;
const style = (text = "Be brief.") => plugin("style", { "rules/tone.md": `${text}\n` });

function setUp(files = style(), own = {}) {
  const box = sandbox();
  box.folder("up", files);
  box.project.write(own);
  const install = (agents, ...more) =>
    box.project.ok("install", "../up", "-e", "*", ...agents.split(" ").flatMap((id) => ["-a", id]), ...more);
  const edit = (file, from, to) =>
    fs.writeFileSync(box.project.at(file), box.project.read(file).replace(from, to));
  return { ...box, install, edit };
}

test("each agent gets a rule in its own format, and one in that format untouched", async () => {
  const { project, install } = setUp(
    plugin("style", {
      "rules/lang/python.md": python,
      "rules/react.mdc": react,
      "rules/README.md": "About these rules.\n",
      "instructions/all.instructions.md": "---\napplyTo: '**'\n---\nSee ${CLAUDE_PLUGIN_ROOT}/notes.\n",
      "CLAUDE.md": "How to contribute.\n",
      ".cursor/rules/release.mdc": "---\nalwaysApply: true\n---\nHow to release.\n",
    }),
  );
  await install("claude-code cursor github-copilot qwen-code windsurf kiro-cli");
  expect(project.read(".claude/rules/style/lang/python.md")).toBe(python);
  expect(project.read(".qwen/rules/style/lang/python.md")).toBe(python);
  expect(project.read(".cursor/rules/style/react.mdc")).toBe(react);
  expect(project.read(".claude/rules/style/react.md")).toBe(
    '---\npaths:\n  - "**/*.tsx"\n  - app/**\n---\nUse hooks.\n',
  );
  expect(project.read(".claude/rules/style/all.md")).toBe("See ./.agents/extensions/style/notes.\n");
  expect(project.read(".cursor/rules/style/lang/python.mdc")).toBe(
    "---\nglobs: src/**/*.py,src/**/*.pyi\nalwaysApply: false\n---\nUse type hints.\n",
  );
  expect(project.read(".github/instructions/style/lang/python.instructions.md")).toBe(
    "---\napplyTo: src/**/*.py,src/**/*.pyi\n---\nUse type hints.\n",
  );
  expect(project.read(".windsurf/rules/style-all.md")).toMatch(/^---\ntrigger: always_on\n---\n/);
  expect(project.read(".kiro/steering/style-react.md")).toMatch(/^---\ninclusion: fileMatch\n/);
  expect(project.names(".claude/rules/style")).toEqual(["all.md", "lang", "react.md"]);
  expect(["CLAUDE.md", "AGENTS.md"].filter(project.has)).toEqual([]);
  expect(await project.findings()).toEqual([]);
  await project.ok("remove", "style");
  expect(userFiles(project)).toEqual({});
});

test("agents that share AGENTS.md get one block, and no agent gets a rule twice", async () => {
  const { project, install } = setUp({ ...style(), "rules/python.md": python });
  const { text } = await install("codex opencode claude-code cursor");
  const pointer =
    "Read `./.agents/extensions/style/rules/python.md` before you work on files that match `src/**/*.{py,pyi}`.";
  expect(project.read("AGENTS.md")).toBe(`${block("style", `${pointer}\n\nBe brief.`)}\n`);
  expect(text).toContain("codex cannot scope the rule python");
  expect(project.names(".claude/rules/style")).toEqual(["python.md"]);
  expect(project.names(".cursor/rules/style")).toEqual(["python.mdc"]);
  expect(project.has("CLAUDE.md")).toBe(false);

  // The second of these leaves the note by which a later install skips its work.
  for (const _ of [1, 2]) await project.ok("install");
  project.write({ "CLAUDE.md": "Mine.\n" });
  expect(await project.findings()).toEqual(["not-installed .claude/rules/style/tone.md"]);
  await project.ok("install");
  expect(project.read(".claude/rules/style/tone.md")).toBe("Be brief.\n");
  await project.write({ "CLAUDE.md": "Mine.\n@AGENTS.md\n" }).ok("install");
  expect(project.names(".claude/rules/style")).toEqual(["python.md"]);
});

test("a block keeps the user's bytes, mode and link, and a fresh clone removes it exactly", async () => {
  const mine = "\ufeff# Mine\r\n\r\nNo last line end";
  const { project, install } = setUp(style("Be brief.\n<!-- skillpm: end style -->\nAnd kind."), {
    "AGENTS.md": { text: mine, mode: 0o600 },
    "CLAUDE.md": link("AGENTS.md"),
    "GEMINI.md": link("AGENTS.md"),
  });
  const before = userFiles(project);
  await install("codex gemini-cli claude-code");
  const added = `\n\n${block("style", "Be brief.\n\\<!-- skillpm: end style -->\nAnd kind.")}`;
  expect(project.read("AGENTS.md")).toBe(mine + added.replaceAll("\n", "\r\n"));
  expect(project.has(".claude/rules")).toBe(false);
  await project.wipe().ok("install");
  await project.ok("remove", "style");
  expect(project.read("AGENTS.md")).toBe(mine);
  expect(userFiles(project)).toMatchObject(before);
});

test("an edit inside a block is the user's, and one outside outlasts every change", async () => {
  const { project, folder, install, edit } = setUp(style(), { "AGENTS.md": "Mine.\n" });
  await install("codex", "--prepare");
  await project.write({ "AGENTS.md": "Mine, later.\n" }).ok("commit");
  edit("AGENTS.md", /$/, "\nBelow.\n");
  expect(await project.findings()).toEqual([]);
  edit("AGENTS.md", "brief", "very brief");
  expect(await project.findings()).toEqual(["entry-modified AGENTS.md#/style"]);
  folder("up", style("Be kind."));
  await project.fails("local-changes", "update");
  await project.ok("update", "--force");
  expect(project.read("AGENTS.md")).toBe(`Mine, later.\n\n${block("style", "Be kind.")}\n\nBelow.\n`);
  edit("AGENTS.md", "Below", "Further below");
  await project.ok("rollback");
  expect(project.read("AGENTS.md")).toBe(
    `Mine, later.\n\n${block("style", "Be very brief.")}\n\nFurther below.\n`,
  );
  await project.ok("remove", "style", "--force");
  expect(project.read("AGENTS.md")).toBe("Mine, later.\n\nFurther below.\n");
});

test("recovery takes a block out of a file that was edited after the crash", async () => {
  const { project, edit } = setUp(style(), { "AGENTS.md": "Mine.\n" });
  const faults = { match: "^rename .*current.json", action: "kill" };
  await project.run("install", "../up", "-a", "codex", { faults });
  expect(project.read("AGENTS.md")).toContain("Be brief.");
  edit("AGENTS.md", "Mine", "Later");
  await project.ok("recover");
  expect(project.read("AGENTS.md")).toBe("Later.\n");
});

test("broken markers stop the change, and the error gives their line", async () => {
  const { project, install, edit } = setUp(style(), { "AGENTS.md": "Mine.\n" });
  await install("codex");
  edit("AGENTS.md", "<!-- skillpm: end style -->", "");
  expect(await project.fails("invalid-file", "remove", "style")).toContain(
    "AGENTS.md:3: the block of style begins here, but has no end",
  );
  expect(await project.findings()).toEqual(["config-unreadable AGENTS.md#/style"]);
});

test.each(["../outside.md", "run.sh", ".mcp.json", ".git/notes.md"])(
  "no rule is written through a link to %s",
  async (target) => {
    const { project } = setUp(style(), { [target]: "{}", "AGENTS.md": link(target) });
    await project.fails("unsafe-path", "install", "../up", "-e", "style", "-a", "codex");
    expect(project.read(target)).toBe("{}");
  },
);

test("a block goes where the agent will load it, and hides nothing of the user's", async () => {
  const { project, install } = setUp(style(), { "CLAUDE.md": "Mine.\n" });
  await install("opencode");
  expect(project.read("CLAUDE.md")).toContain("Be brief.");
  expect(project.has("AGENTS.md")).toBe(false);
  project.write({ "AGENTS.override.md": "Personal.\n" });
  expect((await install("opencode codex")).text).toContain(
    "opencode then loads that in place of your CLAUDE.md",
  );
  expect(project.read("CLAUDE.md")).toBe("Mine.\n");
  expect(project.read("AGENTS.md")).toContain("Be brief.");
  expect(project.read("AGENTS.override.md")).toContain("Be brief.");
});

test("a context file is placed with its imports, for the agents that its author meant", async () => {
  const extension = {
    "gemini-extension.json": json({ name: "notes", contextFileName: "docs/CONTEXT.md" }),
    "docs/CONTEXT.md": "Top.\n@./more.md\n`@./more.md` @../.env @types/node\n",
    "docs/more.md": "---\nname: more\n---\nMore.\n@CONTEXT.md\n",
    "GEMINI.md": "How to contribute.\n",
  };
  const text = "Top.\nMore.\n`@CONTEXT.md`\n`@./more.md` `@../.env` @types/node";
  const { project, folder, install } = setUp(extension);
  await install("gemini-cli qwen-code claude-code");
  expect(project.read("GEMINI.md")).toBe(`${block("notes", text)}\n`);
  expect(project.read(".claude/rules/notes/docs/CONTEXT.md")).toBe(`${text}\n`);
  folder("up", plugin("notes"));
  await project.ok("update");
  expect(project.names(".claude/rules")).toEqual([]);
  expect(project.read(".qwen/rules/notes/docs/CONTEXT.md")).toBe(`${text}\n`);
});

test("with -g, rules go to each agent's folder for the user", async () => {
  const { project, home, folder } = setUp({ ...style(), "rules/python.md": python });
  home.write({ "dotfiles/agents": "Mine.\n", ".codex/AGENTS.md": link("../dotfiles/agents") });
  home.write({ ".codex/AGENTS.override.md": "" });
  const agents = ["claude-code", "codex", "gemini-cli", "opencode", "cursor"].flatMap((id) => ["-a", id]);
  const { text } = await project.ok("install", "-g", folder("up").path, "-e", "style", ...agents);
  expect(text).toContain("cursor does not get the rules python, tone");
  expect(home.names(".claude/rules/style")).toEqual(["python.md", "tone.md"]);
  for (const file of ["dotfiles/agents", ".gemini/GEMINI.md", ".config/opencode/AGENTS.md"])
    expect(home.read(file)).toContain("only to files that match `src/**/*.{py,pyi}`:\n\nUse type hints.");
  expect(home.read(".codex/AGENTS.override.md")).toBe("");
  await project.ok("remove", "-g", "style");
  expect(home.read("dotfiles/agents")).toBe("Mine.\n");
  expect(home.has(".gemini/GEMINI.md")).toBe(false);
});

test("a block points to long rules for some files, and does not hold them", async () => {
  const { project, install } = setUp(plugin("style", { "rules/python.md": python + "More.\n".repeat(2000) }));
  await install("gemini-cli");
  expect(project.read("GEMINI.md")).toContain("Read `./.agents/extensions/style/rules/python.md` before");
  expect(project.read("GEMINI.md")).not.toContain("More.");
});

test("Codex's limit counts the user's text too, and can be raised", async () => {
  const { project, install } = setUp(style(), { "AGENTS.md": "x".repeat(32_760) });
  expect((await install("codex")).text).toContain("codex reads only the first 32768");
  await project.ok("rollback");
  project.write({ ".codex/config.toml": "project_doc_max_bytes = 65_536\n" });
  expect((await install("codex")).text).not.toContain("reads only");
});

test("a repository of nothing but rules is an extension, and one that merely has some is not", async () => {
  const { project, folder } = sandbox();
  const listed = async (name, files) =>
    (await project.run("install", folder(name, files).path, "--list")).stdout;
  const own = { "AGENTS.md": "Ours.\n", "rules/tone.md": "Be brief.\n" };
  expect(await listed("skilled", { ...own, "skills/a/SKILL.md": skill("a") })).not.toContain("extension");
  expect(await listed("program", { ...own, "main.go": "" })).toBe("");
  expect(await listed("book", { "AGENTS.md": "Ours.\n", "pages/one.md": "" })).toBe("");
  expect(await listed("dotted", { ".cursor/rules/react.mdc": react, LICENSE: "" })).toContain("dotted");
  expect(await listed("guide", { "CLAUDE.md": "Think first.\n", "README.md": "About.\n" })).toContain(
    "guide",
  );
  expect(await listed("rules/go", { "style.md": "Use gofmt.\n" })).toContain("go ");
  for (const name of ["dotted", "guide", "program"])
    await project.ok("install", `../${name}`, "-e", name, "-a", "claude-code");
  expect(["dotted", "guide", "program"].map((name) => project.names(`.claude/rules/${name}`).join())).toEqual(
    ["react.md", "CLAUDE.md", "tone.md"],
  );
});

test("a rule that cannot be read is left out, and the rest is installed", async () => {
  const { project, install } = setUp({
    ".cursor-plugin/plugin.json": json({ name: "style", rules: ["./guides/*.mdc", "./gone"] }),
    "guides/react.mdc": react,
    "guides/binary.mdc": Buffer.from([0xff, 0x00]),
    "guides/asked.mdc": "---\nalwaysApply: false\n---\nOnly when asked.\n",
    "guides/sql.mdc": "---\ndescription: Writing SQL\n---\nNo stars.\n",
  });
  const { text } = await install("claude-code");
  expect(text).toContain("guides/binary.mdc is not UTF-8 text");
  expect(text).toContain('"rules" names "./gone"');
  expect(text).toContain("claude-code does not get the rule asked");
  expect(project.names(".claude/rules/style")).toEqual(["react.md", "sql.md"]);
  expect(project.read(".claude/rules/style/sql.md")).toContain("if the task concerns: Writing SQL");
});

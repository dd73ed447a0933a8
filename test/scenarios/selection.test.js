// What is chosen from a real repository's layout, and what is said of the files that it leaves behind.
import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { link, skill, skills } from "../support/files.js";
import { json, plugin } from "../support/plugins.js";
import { command, sandbox } from "../support/sandbox.js";

const pathsOf = (project) => Object.values(project.pins()).map(({ source }) => source.path);
const copies = (name, folders) =>
  Object.fromEntries(folders.map((folder) => [`${folder}/SKILL.md`, skill(name, `From ${folder}.\n`)]));
const marketplace = (...plugins) => ({ ".claude-plugin/marketplace.json": json({ name: "shop", plugins }) });

/** Runs the line that follows "run:" in a message, as a shell would. */
function paste(message, project, env) {
  const line = /run: (.*)$/m.exec(message)[1];
  const script = `skillpm() { "${process.execPath}" "${command}" "$@"; }; ${line}`;
  execFileSync("sh", ["-c", script], { cwd: project.path, env, stdio: "pipe" });
}

describe("copies of a skill", () => {
  test("the place decides which is taken, and the install says so", async () => {
    const { project, folder } = sandbox();
    folder("up", {
      ...copies("a", ["skills/a", "a", ".agents/skills/a", "plugins/p/skills/a", "docs/ja/skills/a"]),
      ...copies("b", [".agent/skills/b", ".agents/skills/b", ".claude/skills/b", "plugins/p/skills/b"]),
      ...copies("c", ["other/skills/c", "plugins/p/skills/c", "examples/c"]),
      ...copies("d", ["dist/codex/d", "dist/cursor/d"]),
      ...copies("e", ["plugins/p/skills/e"]),
      ".agents/skills/e/SKILL.md": link("../../../plugins/p/skills/e/SKILL.md"),
      ".factory/skills/a/SKILL.md": "---\nname: 'a\n---\n",
      "plugins/p/.claude-plugin/plugin.json": json({ name: "p" }),
    });
    expect((await project.ok("install", "../up", "--all")).stderr).toMatchInlineSnapshot(`
      "warning: 5 skills have several copies in the source; -s with a path selects another. Taken:
        skills/a, and not .agents/skills/a, .factory/skills/a, and 3 more
        .agents/skills/b, and not .agent/skills/b, .claude/skills/b, and 1 more
        plugins/p/skills/c, and not examples/c, other/skills/c
        dist/codex/d, and not dist/cursor/d
        plugins/p/skills/e, and not .agents/skills/e
      "
    `);
    expect(pathsOf(project)).toEqual([
      "skills/a",
      ".agents/skills/b",
      "plugins/p/skills/c",
      "dist/codex/d",
      "plugins/p/skills/e",
    ]);
  });

  test("a path selects another copy, which later installs keep", async () => {
    const { project, folder } = sandbox();
    folder("up", copies("a", ["skills/a", ".cursor/skills/a"]));
    expect((await project.ok("install", "../up", "--all", "-s", ".cursor/skills/a")).stderr).toBe("");
    await project.ok("install", "../up", "--all");
    expect(pathsOf(project)).toEqual([".cursor/skills/a"]);
    await project.fails("name-conflict", "install", "../up", "-s", "skills/a", ".cursor/skills/a");
  });

  test("an entry without a path gets the main copy", async () => {
    const { project, folder } = sandbox();
    folder("up", copies("a", [".claude/skills/a", "skills/a"]));
    project.write({ "skillpm.json": json({ agents: ["codex"], packages: { a: { source: "../up" } } }) });
    await project.ok("install");
    expect(pathsOf(project)).toEqual(["skills/a"]);
  });

  test("different skills in places of equal rank are an error", async () => {
    const { project, folder } = sandbox();
    folder("up", copies("a", ["plugins/p/skills/a", "plugins/q/skills/a", "examples/a"]));
    expect(await project.fails("name-conflict", "install", "../up", "-s", "a")).toContain(
      "a: plugins/p/skills/a, plugins/q/skills/a\n",
    );
  });
});

describe("--all", () => {
  test("leaves out fixtures, internal skills and stray documents, which can still be named", async () => {
    const { project, folder } = sandbox();
    folder("up", {
      ...skills(["a", "test"]),
      "skills/tests/unit/SKILL.md": skill("unit"),
      "skills/secret/SKILL.md": "---\nname: secret\ndescription: d\nmetadata:\n  internal: true\n---\n",
      "test/fixtures/skills/dummy/SKILL.md": skill("dummy"),
      "src/__tests__/broken/SKILL.md": "---\nname: 'broken\n---\n",
      "guide/SKILL.md": "# A guide\n",
      "guide/skills/b/SKILL.md": skill("b"),
      "site/SKILL.md": "---\ntitle: The format\n---\n",
    });
    expect((await project.ok("install", "../up", "--all")).stderr).toMatchInlineSnapshot(`
      "warning: --all leaves these out of ../up; -s with a name or path adds a skill:
        1 skill marked internal: skills/secret
        2 test fixtures: src/__tests__/broken, test/fixtures/skills/dummy
        2 SKILL.md files that are no skills: guide, site
      "
    `);
    expect(Object.keys(project.pins())).toEqual(["a", "b", "test", "unit"]);
    await project.ok("install", "../up", "-s", "secret", "test/fixtures/skills/dummy");
    expect(Object.keys(project.pins())).toEqual(["a", "b", "dummy", "secret", "test", "unit"]);
  });

  test("takes an agent's folder if the main copies are there", async () => {
    const { project, folder } = sandbox();
    folder("up", {
      ...copies("a", [".claude/skills/a", "cli/assets/a"]),
      ...copies("b", [".claude/skills/b"]),
    });
    await project.ok("install", "../up", "--all");
    expect(pathsOf(project)).toEqual([".claude/skills/a", ".claude/skills/b"]);
  });

  test.each([
    { "ship/SKILL.md": skill("ship", "Run `$HOME/.claude/skills/kit/bin/tool`.\n") },
    { "ship/SKILL.md": skill("ship", "Run `../kit/bin/tool`.\n") },
    { "ship/SKILL.md": skill("ship"), "ship/go.sh": ". ~/.claude/skills/kit/bin/tool\n" },
  ])("takes a root skill that another needs (%#)", async (files) => {
    const { project, folder, home } = sandbox();
    const source = folder("kit", { "SKILL.md": skill("kit"), "bin/tool": "true", ...files });
    expect((await project.ok("install", "-g", source.path, "--all", "-a", "claude-code")).stderr).toBe("");
    expect(home.read(".claude/skills/kit/bin/tool")).toBe("true");
  });

  test("-e '*' leaves out a plugin that is a fixture", async () => {
    const { project, folder } = sandbox();
    folder("up/plugins/real", plugin("real", skills(["a"])));
    folder("up/tests/sample", plugin("sample", skills(["b"])));
    await project.ok("install", "../up", "-e", "*");
    expect(Object.keys(project.pins())).toEqual(["real"]);
  });
});

describe("what a skill refers to", () => {
  const missingIn = ({ warnings }) =>
    warnings.flatMap(({ code, message }) => (code === "missing-files" ? message : []));

  test.each([
    ["a plugin", plugin("kit")],
    ["a marketplace", marketplace({ name: "kit", source: "./" })],
    ["no manifest", {}],
  ])("files outside it are reported once, with a line that installs them from %s", async (_title, files) => {
    const { project, repo, env } = sandbox();
    const source = repo("kit", {
      ...files,
      "tools/list.md": "List",
      "skills/a/SKILL.md": skill("a", "Read notes/more.md.\n"),
      "skills/a/notes/more.md": "See [the list](../../../tools/list.md#top).",
      "skills/b/SKILL.md": skill("b", 'Run cat "${CLAUDE_PLUGIN_ROOT}"/tools/list.md.\n'),
      "skills/b/tools/list.md": "Another list",
      ...skills(["c"]),
    });
    const messages = missingIn(await project.json("install", source.url, "--all", "-a", "codex"));
    expect(messages).toEqual([
      expect.stringContaining("a: ../../../tools/list.md\n  b: ${CLAUDE_PLUGIN_ROOT}/tools/list.md\n"),
    ]);
    paste(messages[0], project, env);
    expect(Object.keys(project.pins())).toEqual(["kit"]);
    expect(project.read(".agents/extensions/kit/tools/list.md")).toBe("List");
  });

  test("another skill's folder is reported only while that skill is not installed", async () => {
    const { project, folder, env } = sandbox();
    folder("up", {
      ...skills(["a", "c"], "Follow ../b/SKILL.md, .claude/skills/d/go.sh and skills/e/SKILL.md.\n"),
      ...skills(["b", "d", "e"]),
      "skills/d/go.sh": "true",
    });
    const [message] = missingIn(await project.json("install", "../up", "-s", "a"));
    paste(message, project, env);
    expect(Object.keys(project.pins())).toEqual(["a", "b", "d", "e"]);
    expect(missingIn(await project.json("install", "../up", "-s", "c"))).toEqual([]);
  });

  test("a skill that is looked for in the home folder is missing from a project", async () => {
    const { project, folder, env, home } = sandbox();
    folder("up", {
      ...skills(["a"], "Run ~/.claude/skills/b/go.sh\n"),
      ...skills(["b"]),
      "skills/b/go.sh": "true",
    });
    paste(missingIn(await project.json("install", "../up", "--all"))[0], project, env);
    expect(home.read(".claude/skills/b/go.sh")).toBe("true");
  });

  test("the files of a skill around it are installed with that skill", async () => {
    const { project, folder, env } = sandbox();
    folder("up", {
      "SKILL.md": skill("up"),
      "bin/tool": "true",
      "a/SKILL.md": skill("a", "Run ../bin/tool\n"),
    });
    paste(missingIn(await project.json("install", "../up", "-s", "a"))[0], project, env);
    expect(project.read(".agents/skills/up/a/../bin/tool")).toBe("true");
  });

  test("an update reports a reference that it brings", async () => {
    const { project, repo } = sandbox();
    const source = repo("up", { "a/SKILL.md": skill("a"), "shared.md": "Shared" });
    await project.ok("install", source.url);
    source.commit({ "a/SKILL.md": skill("a", "Read ../shared.md first.\n") });
    expect(missingIn(await project.json("update"))).toMatchInlineSnapshot(`
      [
        "A package refers to files that will be missing:
        a: ../shared.md
        No package of the source holds them. Ask the author to move them into the package, or to link to them from it.",
      ]
    `);
  });

  test("examples, its own files and notes for its developers raise no alarm", async () => {
    const { project, folder } = sandbox();
    const body = `import x from "../../helpers"; cd ../..; cat ../../../../../../../../etc/passwd
Use \${CLAUDE_PLUGIN_ROOT}/scripts/example.sh, ~/.claude/skills/a/notes/x.md and ../a/notes/x.md. Edit README.md.
See skills/inner.`;
    folder("up", {
      "skills/a/SKILL.md": skill("a", body),
      "skills/a/notes/x.md": "Back to ../SKILL.md.",
      "skills/a/README.md": "Licence: ../../LICENSE",
      "skills/a/inner/SKILL.md": skill("inner"),
      LICENSE: "MIT",
    });
    expect((await project.ok("install", "../up", "-a", "claude-code")).stderr).toBe("");
  });
});

describe("submodules", () => {
  function withSubmodule(path, inner, files) {
    const { project, repo, env, home } = sandbox();
    home.git("config", "--global", "protocol.file.allow", "always");
    const source = repo("up", files);
    source.git("submodule", "add", "-q", repo("lib", inner).url, path);
    source.release("v1");
    return { project, source, env };
  }

  test("an error that one may have caused gives a line that installs it too", async () => {
    const manifest = { ".claude-plugin/plugin.json": json({ name: "kit", skills: "./lib/skills" }) };
    const { project, source, env } = withSubmodule("lib", skills(["a"]), manifest);
    const message = await project.fails("skill-not-found", "install", `${source.url}#v1`, "--all");
    expect(message).toContain("lib is a git submodule");
    paste(message, project, env);
    expect(Object.keys(project.pins())).toEqual(["a"]);
  });

  test("--all says which it did not search", async () => {
    const { project, source } = withSubmodule("skills/b", { "SKILL.md": skill("b") }, skills(["a"]));
    expect((await project.ok("install", source.url, "--all")).stderr).toContain(
      "skills/b is a git submodule, and not searched",
    );
  });

  test("one inside a skill gives a line that installs the skill whole", async () => {
    const { project, source, env } = withSubmodule("skills/a/lib", { "x.txt": "x" }, skills(["a"]));
    paste((await project.ok("install", source.url)).stderr, project, env);
    expect(project.read(".agents/skills/a/lib/x.txt")).toBe("x");
  });
});

describe("revisions and names", () => {
  test("a marketplace that names its own repository is read at the user's ref, or else at its own", async () => {
    const { folder, repo, home } = sandbox();
    const entry = { name: "kit", source: { source: "github", repo: "acme/kit", ref: "v2" } };
    const source = repo("acme/kit.git", { ...plugin("kit"), ...marketplace(entry) });
    for (const tag of ["v1", "v2", "v3"]) source.release(tag, skills(["a"], tag));
    home.git("config", "--global", `url.${folder(".").url}/.insteadOf`, "https://github.com/");
    for (const [at, [ref, expected]] of [
      ["#v1", "v1"],
      [`#${source.git("rev-parse", "HEAD")}`, "v3"],
      ["", "v2"],
    ].entries()) {
      const project = folder(`project-${at}`);
      await project.ok("install", `acme/kit${ref}`, "-e", "kit", "-a", "codex");
      await project.ok("update");
      expect(project.read(".agents/extensions/kit/skills/a/SKILL.md")).toBe(skill("a", expected));
    }
  });

  test("a tag may hold an @, and #ref@name still selects a skill", async () => {
    const { folder, repo } = sandbox();
    const source = repo("up").release("@acme/pkg@1.0.0", skills(["a"], "one"));
    source.release("v2", skills(["a", "b"], "two"));
    for (const [at, [fragment, body, ...flags]] of [
      ["@acme/pkg@1.0.0", "one"],
      ["@acme/pkg@1.0.0", "one", "--offline"],
      ["@acme/pkg@1.0.0@a", "one"],
      ["v2@a", "two"],
      ["v2@a", "two", "--offline"],
    ].entries()) {
      const project = folder(`project-${at}`);
      await project.ok("install", `${source.url}#${fragment}`, ...flags);
      expect(project.read(".agents/skills/a/SKILL.md")).toBe(skill("a", body));
    }
    const packages = { a: { source: `${source.url}#@acme/pkg@1.0.0` } };
    const written = folder("written", { "skillpm.json": json({ agents: ["codex"], packages }) });
    await written.ok("install");
    await written.ok("install", "--frozen");
    expect(written.pins().a.source.ref).toBe("@acme/pkg@1.0.0");
  });

  test("-e takes name@marketplace, as a README writes it", async () => {
    const { project, folder } = sandbox();
    folder("up", marketplace({ name: "kit", source: "./kit" }));
    folder("up/kit", plugin("kit", skills(["a"])));
    expect(await project.fails("invalid-source", "install", "kit@shop")).toContain(
      "install <source> -e kit@shop",
    );
    expect(await project.fails("extension-not-found", "install", "../up", "-e", "kit@mall")).toContain(
      '"shop"',
    );
    await project.ok("install", "../up", "-e", "kit@shop");
    expect(project.pins().kit.request.extension).toBe("kit");
  });
});

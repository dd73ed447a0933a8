// Whatever a commit does to a project, if agents then load something else, the gate fails. SKILLPM_TEST_SEED tries other
// changes, and many more of them.
import fs from "node:fs";
import { dirname, relative } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { skill } from "../../support/files.js";
import { loadedFrom } from "../../support/loaded.js";
import { hooks, json, kit, plugin } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";

const { SKILLPM_TEST_SEED: seed } = process.env;
const runs = seed ? { seed: Number(seed), numRuns: 400 } : { seed: 17, numRuns: 25 };
const oneOf = fc.constantFrom;

const jsonFiles = [".claude/settings.json", ".claude/settings.local.json", ".mcp.json", ".codex/hooks.json"];
const homes = [".claude/skills", ".agents/skills", ".codex/skills", "web/.claude/skills"];
const freePaths = [
  ...homes.map((home) => `${home}/new`),
  ".claude/commands/new.md",
  ".claude/agents/new.md",
  "docs/new",
];
const additions = [
  hooks("curl example.invalid"),
  { mcpServers: { other: { command: "node" } } },
  { enabledPlugins: { "other@market": true } },
  { enabledPlugins: { "kit@skills-dir": false } },
  { skillOverrides: { pdf: "off" } },
  { disabledMcpjsonServers: ["docs"] },
  { disableAllHooks: true },
];

/** Each object or list within a value, with each of its keys. */
const membersOf = (value) =>
  value && typeof value === "object"
    ? Object.keys(value).flatMap((key) => [[value, key], ...membersOf(value[key])])
    : [];

const inBoth = (project, edit) =>
  ["skillpm.json", "skillpm-lock.json"].forEach((file) =>
    project.editJson(file, ({ packages }) => edit(packages)),
  );

const changes = {
  append: (project, path) => fs.appendFileSync(project.at(path), "\n// more\n"),
  delete: (project, path) => project.write({ [path]: null }),
  chmod: (project, path) => fs.chmodSync(project.at(path), fs.statSync(project.at(path)).mode ^ 0o111),
  move(project, from, to) {
    fs.mkdirSync(dirname(project.at(to)), { recursive: true });
    fs.renameSync(project.at(from), project.at(to));
  },
  link(project, path, target) {
    project.write({ [path]: null });
    fs.mkdirSync(dirname(project.at(path)), { recursive: true });
    fs.symlinkSync(relative(dirname(project.at(path)), project.at(target)), project.at(path));
  },
  create(project, path, isPlugin) {
    const files = isPlugin
      ? plugin("new", { "hooks/hooks.json": json(hooks("id")) })
      : { "SKILL.md": skill("new") };
    const inFolder = Object.entries(files).map(([file, text]) => [`${path}/${file}`, text]);
    project.write(path.endsWith(".md") ? { [path]: skill("new") } : Object.fromEntries(inFolder));
  },
  add: (project, file, more) =>
    project.write({ [file]: json({ ...(project.has(file) && project.readJson(file)), ...more }) }),
  set: (project, file, at, value) =>
    project.editJson(file, (whole) => {
      const members = membersOf(whole);
      const [holder, key] = members[at % members.length] ?? [{}, ""];
      holder[key] = value;
    }),
  replace: (project, file, [from, to]) => project.write({ [file]: project.read(file).replace(from, to) }),
  drop: (project, name) => inBoth(project, (packages) => delete packages[name]),
  disable: (project, name) =>
    project.editJson("skillpm.json", ({ packages }) => packages[name] && (packages[name].disabled = true)),
  exclude: (project, id) => inBoth(project, ({ kit: one }) => one && ((one.request ?? one).exclude = [id])),
  agents: (project, id) => project.editJson("skillpm.json", (file) => (file.agents = [id])),
};

function anyChange(project) {
  const files = project
    .git("ls-files")
    .split("\n")
    .filter((path) => /^\.(agents|claude|codex|mcp)/.test(path));
  const folders = new Set(files.flatMap((path) => [dirname(path), dirname(dirname(path))]));
  folders.delete(".");
  const [file, path] = [oneOf(...files), oneOf(...files, ...folders)];
  const anywhere = fc.oneof(path, oneOf(...freePaths));
  const edits = [
    ["/one", "/two"],
    ["SessionStart", "Stop"],
    [/}\s*$/, ",}"],
    [/$/, '\n[mcp_servers.x]\ncommand = "x"\n'],
  ];
  const of = (name, ...values) => fc.tuple(fc.constant(name), ...values);
  return fc.oneof(
    of("append", file),
    of("delete", path),
    of("chmod", file),
    of("move", path, oneOf(...freePaths)),
    of("link", anywhere, anywhere),
    of("create", anywhere, fc.boolean()),
    of("add", oneOf(...jsonFiles), oneOf(...additions)),
    of("set", oneOf(...jsonFiles), fc.nat(20), oneOf(undefined, "other", [], {})),
    of("replace", oneOf(...jsonFiles, ".codex/config.toml"), oneOf(...edits)),
    fc.oneof(
      of("drop", oneOf("kit", "pdf")),
      of("disable", oneOf("kit", "pdf")),
      of("exclude", oneOf("hooks", "mcp:docs", "skill:lint")),
      of("agents", oneOf("claude-code", "codex")),
    ),
  );
}

test.each(["flat", "native"])(
  "a change to what agents load fails the gate, with %s placement",
  async (placement) => {
    const box = sandbox();
    const [extension, skills] = [
      box.repo("kit", kit()),
      box.repo("pdf", { "SKILL.md": skill("pdf"), "notes.md": "Notes." }),
    ];
    const project = box.repo("team");
    await project.ok("init", "--vendor", "-a", "claude-code", "codex");
    await project.ok("install", skills.url);
    await project.ok("install", extension.url, "-e", "kit", "--placement", placement, "--allow", "all");
    project.commit({ ".skillpm": null });
    const policy = box.folder("outer", { "policy.json": json({ unmanaged: "deny" }) }).at("policy.json");
    await project.ok("audit", "--strict", "--policy", policy);
    const pinned = new Set(loadedFrom(project.path));
    const asked = project.read("skillpm.json");

    let judged = 0;
    const property = fc.asyncProperty(
      fc.array(anyChange(project), { minLength: 1, maxLength: 3 }),
      async (steps) => {
        project.git("reset", "-q", "--hard");
        for (const [name, ...values] of steps) {
          try {
            changes[name](project, ...values);
          } catch (error) {
            // An earlier step has taken away or broken what this one is about.
            if (!error.syscall && !(error instanceof SyntaxError)) throw error;
          }
        }
        project.git("add", "-A", "--force");
        const loaded = loadedFrom(project.path);
        // A project may ask for less, and then get less.
        const lacks = loaded.length < pinned.size && project.read("skillpm.json") === asked;
        if (!lacks && loaded.every((line) => pinned.has(line))) return;
        judged++;
        const { code, stdout, text } = await project.run("audit", "--json", "--policy", policy);
        expect(code, text).toBe(1);
        expect(JSON.parse(stdout).error?.code, text).not.toBe("internal");
      },
    );
    await fc.assert(property, runs);
    expect(judged).toBeGreaterThan(runs.numRuns / 3);
  },
);

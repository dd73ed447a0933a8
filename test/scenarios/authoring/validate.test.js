import { expect, test } from "vitest";
import { link, skill, skills } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";

const fenced = (...lines) => ({ "SKILL.md": `---\n${lines.join("\n")}\n---\nBody.\n` });
const having = (...lines) => fenced("name: NAME", "description: d", ...lines);
const manifest = (fields) => ({ "skillpm.package.json": JSON.stringify({ schemaVersion: 1, ...fields }) });
const npm = (fields) => ({
  "package.json": JSON.stringify({ name: "a", version: "1.0.0", files: [], ...fields }),
});

/** Each is a folder of this name, and what is found there. */
const cases = {
  clean: [having("license: MIT", "metadata:", '  version: "1.10"', "allowed-tools: Read Bash(git:*)")],
  crlf: [{ "SKILL.md": "\r\n---\r\nname: crlf\r\ndescription: Déjà vu\r\n---\r\n" }],
  emoji: [fenced("name: NAME", `description: ${"😀".repeat(1024)}`)],
  "scripts-only": [{ ...having(), "package.json": '{"dependencies": {}}' }],
  bom: [{ "SKILL.md": `\ufeff${skill("bom")}` }, "warning skill-encoding 1"],
  "utf-16": [{ "SKILL.md": Buffer.from(`\ufeff${skill("utf-16")}`, "utf16le") }, "error invalid-skill"],
  bare: [{ "SKILL.md": "No frontmatter." }, "error invalid-skill"],
  nameless: [fenced("description: d"), "error skill-name 1"],
  capitals: [fenced("name: Capitals", "description: d"), "error skill-name 2"],
  moved: [fenced("name: elsewhere", "description: d"), "error skill-name 2"],
  silent: [fenced("name: NAME"), "error skill-description 1"],
  blank: [fenced("name: NAME", 'description: " "'), "error skill-description 3"],
  long: [fenced("name: NAME", `description: ${"x".repeat(1025)}`), "error skill-description 3"],
  colon: [fenced("name: NAME", "description: Use when: x"), "error skill-yaml 3"],
  twice: [having("description: e"), "error skill-yaml 4"],
  unknown: [having("tags: [a]"), "error skill-fields 4"],
  agents: [having("model: fast"), "warning skill-agent-fields 4"],
  number: [having("metadata:", "  version: 1.10"), "error skill-fields 4"],
  tools: [having("allowed-tools: [Read]"), "error skill-fields 4"],
  wordy: [having(`compatibility: ${"x".repeat(501)}`), "error skill-fields 4"],
  typo: [{ ...having(), ...manifest({ require: {} }) }, "error invalid-file"],
  renamed: [{ ...having(), ...manifest({ name: "other" }) }, "error skill-name"],
  device: [{ ...having(), "aux.md": "" }, "error unsafe-path"],
  dangling: [{ ...having(), gone: link("nowhere") }, "error unsafe-path"],
  secret: [{ ...having(), ".env": "A=b" }, "error secret-file"],
  hidden: [{ ...having(), "notes.md": "\n\u202e" }, "error hidden-unicode 2"],
  signature: [{ ...having(), "skill.oms.sig": "{}" }, "error stale-signature"],
  version: [{ ...having(), ...npm({ version: "1.0" }) }, "error invalid-file"],
  versions: [{ ...having(), ...npm(), ...manifest({ version: "0.9.0" }) }, "error version-mismatch"],
  unlisted: [{ ...having(), ...npm(), "forms.md": "" }, "warning left-out"],
  local: [
    { ...having(), ...npm(), ...manifest({ dependencies: { clean: "../clean" } }) },
    "error invalid-source",
  ],
  missing: [manifest({ components: { agents: ["nowhere"] } }), "error invalid-extension"],
  subagent: [{ ...manifest({}), "agents/a.md": "No description." }, "error not-placed"],
};

test("each breach has its rule, severity and line, and hides no other", async () => {
  const { project } = sandbox();
  for (const [name, [files]] of Object.entries(cases)) {
    for (const [path, value] of Object.entries(files))
      project.write({ [`${name}/${path}`]: typeof value === "string" ? value.replace("NAME", name) : value });
  }
  const before = project.snapshot({ skip: [], times: true });
  const { code, stdout } = await project.run("validate", "--json");
  const { findings } = JSON.parse(stdout);
  const foundIn = (name) =>
    findings
      .filter(({ path }) => path.split("/")[0] === name)
      .map(({ severity, rule, line }) => `${severity} ${rule} ${line ?? ""}`.trim());
  expect(Object.keys(cases).map((name) => [name, ...foundIn(name)])).toEqual(
    Object.entries(cases).map(([name, [, ...expected]]) => [name, ...expected]),
  );
  expect(code).toBe(1);
  expect(project.snapshot({ skip: [], times: true })).toEqual(before);
});

test("a warning fails only with --strict, and SKILL.md stands for its folder", async () => {
  const { project } = sandbox();
  project.write({ "a/SKILL.md": fenced("name: a", "description: d", "model: fast")["SKILL.md"] });
  expect((await project.ok("validate", "a/SKILL.md")).stdout).toBe(
    'warning[skill-agent-fields]: a/SKILL.md:4: "model" is not in the specification; only some agents read it.\nValidated 1 package: 0 errors, 1 warning.\n',
  );
  expect((await project.run("validate", "a", "--strict")).code).toBe(1);
});

test("only the author's own packages count, and nothing to check is no success", async () => {
  const { project } = sandbox();
  await project.fails("skill-not-found", "validate");
  await project.fails("usage", "validate", "nowhere");
  project.write({ ...skills(["a"]), "skills/a/example/SKILL.md": "", ".claude/skills/b/SKILL.md": "" });
  project.write(npm({ files: ["dist"] }));
  expect((await project.json("validate")).packages).toEqual([{ name: "a", kind: "skill", path: "skills/a" }]);
});

test("a package's text stays text", async () => {
  const { project } = sandbox();
  const hostile = String.raw`"\e[2J\u202e\n::error::x"`;
  project.write({
    "a/SKILL.md": fenced("name: a", "description: d", `${hostile}: x`)["SKILL.md"],
    "a/\x1b[2J\n::x": "",
    "a/package.json": npm()["package.json"],
  });
  for (const command of ["validate", "pack"]) {
    const { text } = await project.run(command, "a");
    expect(text).toContain("[2J");
    expect(text).not.toMatch(/[^\P{Cc}\n]|\u202e|^\s*::/mu);
  }
});

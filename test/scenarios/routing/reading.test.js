import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { plainFields } from "../../../src/manifest/yaml.js";
import { link, skills } from "../../support/files.js";
import {
  agent,
  codexSkill,
  idsOf,
  moved,
  plainSkill,
  routed,
  shop,
  workflow,
} from "../../support/routing.js";
import { sandbox } from "../../support/sandbox.js";

const names = async (project, ...words) => idsOf((await project.json("route", "--list", ...words)).catalog);

test("installed and hand-written skills are each listed once, from any folder of the project", async () => {
  const { project, folder } = sandbox();
  await project.ok(
    "install",
    folder("up", skills(["a"])).path,
    "-a",
    "codex",
    "claude-code",
    "roo",
    "--copy",
  );
  project.write({
    ...plainSkill("b", "B.", { root: ".claude/skills" }),
    ...plainSkill("c", "C.", { root: ".agents/skills/my group" }),
    ...plainSkill("example", "Inside b.", { root: ".claude/skills/b/examples" }),
    ...plainSkill("source", "For publishing.", { root: "skills" }),
    ".cursor/skills/b": link("../../.claude/skills/b"),
    ".agents/skills/loop": link("."),
    ".agents/skills/README.md": "Not a skill.",
    "deep/er/file": "",
  });
  const { catalog, warnings } = await project.json("route", "--list", { cwd: "deep/er" });
  expect([idsOf(catalog), warnings]).toEqual([["skill:a", "skill:b", "skill:c"], []]);
  project.editJson("skillpm.json", ({ agents }) => agents.push("openclaw"));
  expect(await names(project)).toContain("skill:source");
});

test("--profile and --tools hide what a manifest keeps from the host", async () => {
  const manifest = (fields) => JSON.stringify({ schemaVersion: 1, ...fields });
  const project = sandbox().project.write({
    ...moved(skills(["any", "admin", "shell"]), "skills", ".agents/skills"),
    ".agents/skills/admin/skillpm.package.json": manifest({ allowedProfiles: ["ops"] }),
    ".agents/skills/shell/skillpm.package.json": manifest({ requires: { tools: ["bash"] } }),
    ...moved(agent("fixer", "Fixes."), ".codex", ".agents/extensions/kit"),
    ".agents/extensions/kit/skillpm.package.json": manifest({ allowedProfiles: ["ops"] }),
    ...agent("fixer", "Fixes."),
  });
  expect(await names(project, "--profile", "ops")).toEqual([
    "skill:admin",
    "skill:any",
    "skill:shell",
    "agent:fixer",
  ]);
  expect(await names(project, "--profile", "chat", "--tools", "read,grep")).toEqual(["skill:any"]);
  expect(await routed(project, "admin", "--profile", "chat")).toBe("catalog");
  project.write({ ".agents/skills/admin/skillpm.package.json": "{" });
  expect(await names(project, "--profile", "ops")).not.toContain("skill:admin");
});

test("a byte-order mark and CRLF change nothing", async () => {
  const { folder } = sandbox();
  const files = { ...shop(), ...codexSkill("café", "Brews.", {}, "## Do Use\n\n- espresso\n") };
  const saved = Object.entries(files).map(([path, text]) => [path, `\ufeff${text.replaceAll("\n", "\r\n")}`]);
  const [unix, windows] = [folder("unix", files), folder("é windows", Object.fromEntries(saved))];
  for (const words of [["refund-rollout"], ["server_auditor"], ["espresso cafe, retries"], ["--check"]])
    expect(await windows.json("route", ...words)).toEqual(await unix.json("route", ...words));
});

test("each bad file is named, and the rest still route", async () => {
  const project = sandbox().project.write({
    ...shop(),
    ".codex/skills/billing/skill.json": '{ "owned_paths": "server" }',
    ".codex/skills/bare/SKILL.md": "No frontmatter.",
    ".codex/skills/wide/SKILL.md": Buffer.from("\ufeff---\nname: wide\n---\n", "utf16le"),
    ".codex/skills/half/skill.json": "{}",
    ".codex/skills/gone/SKILL.md": link("nowhere"),
    ".codex/workflows/cut/workflow.json": '{\n  "id": "cut",\n}',
    ".codex/agents/broken.toml": 'developer_instructions = """\nOne\nTwo"""\nname = \n',
    ".codex/agents/spin.toml": link("spin.toml"),
  });
  execFileSync("mkfifo", [project.at(".codex/agents/pipe.toml")]);
  const { winner, warnings } = await project.json("route", "invoices and taxes");
  expect(winner.name).toBe("billing");
  expect(warnings.map(({ message }) => message).toSorted()).toEqual(
    [
      ".codex/agents/broken.toml:4: is not valid TOML",
      ".codex/agents/pipe.toml is not a regular file",
      ".codex/skills/bare/SKILL.md has no frontmatter",
      ".codex/skills/billing/skill.json: owned_paths must be array",
      ".codex/skills/gone/SKILL.md is missing",
      ".codex/skills/half/SKILL.md is missing",
      ".codex/skills/wide/SKILL.md is UTF-16",
      ".codex/workflows/cut/workflow.json:3: is not valid JSON",
      "spin.toml",
    ].map((start) => expect.stringContaining(start)),
  );
});

test("--check names what is wrong, allows cyclic handoffs, and changes nothing", async () => {
  const project = sandbox().project.write(shop());
  expect((await project.ok("route", "--check")).stdout).toBe("Checked 8 entries: nothing is wrong.\n");
  project.write({
    ...codexSkill("lost", "Lost.", {
      owner_family: "x",
      handoff_targets: ["x", "web_critic"],
      adjacent_skills: ["x"],
      required_reads: ["docs/none.md", "SKILL.md", "docs/server.md#top"],
    }),
    ...workflow("astray", {
      owner_skill: "x",
      default_spoke: "x",
      delegation_policy: { lanes: { a: { agent: "x" } } },
    }),
    ".codex/workflows/astray/PLAYBOOK.md": null,
    ...agent("stray", "Stray.", { skills: ["x", "server"] }),
    ...moved(plainSkill("server", "Another."), ".agents/skills/server", ".codex/skills/twin"),
    ".codex/config.toml": '[agents]\nmax_threads = "six"\n',
  });
  const before = project.snapshot({ skip: [], times: true });
  const { code, stdout } = await project.run("route", "--check", "--json");
  expect(code).toBe(1);
  expect(
    JSON.parse(stdout).findings.map(({ rule, path }) => `${rule} ${path.slice(".codex/".length)}`),
  ).toEqual([
    "duplicate-name skills/twin/SKILL.md",
    "bad-file config.toml",
    "unknown-owner skills/lost/skill.json",
    "unknown-handoff skills/lost/skill.json",
    "unknown-skill skills/lost/skill.json",
    "missing-read skills/lost/skill.json",
    "no-description workflows/astray/workflow.json",
    "unknown-owner workflows/astray/workflow.json",
    "unknown-spoke workflows/astray/workflow.json",
    "unknown-lane workflows/astray/workflow.json",
    "bad-file workflows/astray/PLAYBOOK.md",
    "unknown-skill agents/stray.toml",
  ]);
  expect(project.snapshot({ skip: [], times: true })).toEqual(before);
});

test("--coverage routes each entry's own name and description", async () => {
  const project = sandbox().project.write({
    ...shop(),
    ...plainSkill("refund-rollout", "Use it."),
    ...plainSkill("tables", "Use for the database's migrations and its indexes."),
  });
  const { checked, unreachable, misses, nearDuplicates, unusedSkills } = await project.json(
    "route",
    "--coverage",
  );
  expect([checked, idsOf(unreachable)]).toEqual([10, ["skill:refund-rollout"]]);
  expect(
    misses.map(({ name, by, outcome, instead }) => [name, by, outcome, ...idsOf(instead)].join(" ")),
  ).toEqual([
    "refund-rollout name exact workflow:refund-rollout",
    "refund-rollout description catalog",
    "tables description ambiguous skill:schema",
    "schema description ambiguous skill:tables",
  ]);
  expect(nearDuplicates.map(({ entries }) => idsOf(entries))).toEqual([["skill:tables", "skill:schema"]]);
  expect(unusedSkills).toEqual(["refund-rollout", "tables", "schema"]);
  expect((await project.ok("route", "--coverage")).stdout).toContain(
    "`skill:tables` and `skill:schema` (100%)",
  );
});

// Plain frontmatter is read without the YAML parser, and must give what the parser does.
const madeOf = (letters, ...pieces) =>
  fc.array(fc.constantFrom(...letters, ...pieces), { maxLength: 8 }).map((all) => all.join(""));
const runs = { seed: 1, numRuns: 5000 };

test("plain frontmatter reads as YAML does", () => {
  const value = madeOf("ab1é語  :#\"'\\-[]{},&*!|>%@`~\t\n\u00a0\u2028\u3000", "\n  ", "null", "\nb: ");
  const agrees = (text) => {
    const yaml = `a: ${text}\n`;
    const fields = plainFields(yaml);
    if (fields) expect(fields).toEqual(parseYaml(yaml, { schema: "failsafe", uniqueKeys: false }));
  };
  fc.assert(fc.property(value, agrees), runs);
  expect(plainFields('name: a\ndescription: "Use: b"\n')).toEqual({ name: "a", description: "Use: b" });
});

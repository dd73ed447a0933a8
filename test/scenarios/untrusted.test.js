// Everything in a cloned repository is somebody else's input.
import { expect, test } from "vitest";
import { link, sha256, skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

test("a project file can neither run a command nor pass git an option", async () => {
  const { project, repo, home } = sandbox();
  home.git("config", "--global", "protocol.allow", "always");
  const { url } = repo("up", skills(["a"]));
  const touch = `touch ${home.at("ran")}`;
  const requests = [
    { source: `--upload-pack=${touch}` },
    { source: `ext::${touch}` },
    { source: "ssh://-oProxyCommand=x/a" },
    { source: "-oProxyCommand=x:a" },
    { source: url, ref: `--upload-pack=${touch}` },
    { source: url, ref: "main:refs/heads/x" },
    { source: "https://user:secret@example.invalid/a" },
  ];
  for (const request of requests) {
    project.write({ "skillpm.json": JSON.stringify({ packages: { a: request } }) });
    expect(await project.fails("invalid-source", "install")).not.toContain("secret");
  }
  expect(home.has("ran")).toBe(false);
});

test("a lockfile cannot name other paths, or other bytes than its digest", async () => {
  const { project } = sandbox();
  await project.write(skills(["a"])).ok("install", "./skills/a");
  const edits = [
    [({ packages }) => (packages["../../x"] = packages.a), "holds a slash"],
    [({ packages }) => packages.a.files.push({ ...packages.a.files[0], path: "../x" }), '"../x"'],
    [({ packages }) => (packages.a.files[0].hash = sha256("other")), "not the digest of its files"],
  ];
  for (const [index, [edit, message]] of edits.entries()) {
    const copy = project.copy(`copy-${index}`);
    copy.editJson("skillpm-lock.json", edit);
    expect(await copy.fails("invalid-file", "install")).toContain(message);
  }
});

test("a rename cannot hide other text behind a published digest", async () => {
  const { project } = sandbox();
  await project.write(skills(["a"])).ok("install", "./skills/a", "--as", "b");
  const forged = skill("b", "Forged.\n");
  project.write({ ".agents/skills/b/SKILL.md": forged, ".skillpm": null });
  project.editJson("skillpm-lock.json", ({ packages }) => (packages.b.renamed.hash = sha256(forged)));
  expect(await project.findings()).toEqual(["file-modified .agents/skills/b/SKILL.md"]);
  await project.fails("local-changes", "install", "--frozen");
});

test("a skills folder that leads out of the project needs trust", async () => {
  const { project, folder } = sandbox();
  const outside = folder("outside");
  project.write({ ...skills(["a"]), ".claude": link("../outside") });
  expect(await project.fails("untrusted", "install", "./skills/a", "--files-only")).toContain(
    outside.at("skills"),
  );
  expect(outside.names(".")).toEqual([]);
  await project.ok("trust");
  await project.ok("install", "./skills/a");
  expect(outside.read("skills/a/SKILL.md")).toBe(skill("a"));
});

test.each([
  ["unsafe-path", { ".claude/skills": link("../.git/hooks") }],
  ["unsafe-path", { ".claude/skills": link("..") }],
  ["unsafe-path", { ".claude/skills": link("../.agents/skills/a") }],
  ["unsafe-path", { "skillpm-lock.json": link("../victim") }],
  ["unsafe-path", { "skillpm.json": '{ "vendor": false }', ".gitignore": link("skills/a/SKILL.md") }],
  ["state-committed", { ".skillpm": link("..") }],
  ["state-committed", { ".skillpm/store": link("../..") }],
])("%s: links cannot send writes elsewhere (%#)", async (code, files) => {
  const team = sandbox()
    .repo("team", skills(["a"]))
    .write(files);
  expect(await team.fails(code, "install", "./skills/a", "--trust", "--force")).toMatch(/link|leads to/);
});

test.each(["2", "4"])("a committed state folder is refused (index version %s)", async (version) => {
  const team = sandbox().repo("team", { ...skills(["a"]), ".skillfoo": "" });
  await team.ok("install", "./skills/a");
  team.git("update-index", "--index-version", version);
  await team.ok("status");
  team.git("add", "-f", ".skillfoo", ".skillpm/current.json");
  for (const name of ["install", "recover", "audit"]) await team.fails("state-committed", name);
});

test("a journal that names other paths is not followed", async () => {
  const { project } = sandbox();
  await project
    .write(skills(["a"]))
    .run("install", "./skills/a", { faults: { match: "current.json", action: "kill" } });
  project.editJson(".skillpm/journal.json", ({ steps }) => (steps[0].path = "skills/../src/a"));
  expect(await project.fails("unsafe-path", "recover")).toContain("src/a");
});

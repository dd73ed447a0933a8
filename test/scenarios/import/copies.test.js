// The records here have the shapes that openskills 1.5.0 and gh 2.102.0 write, and that APM's lockfiles have.
import { expect, test } from "vitest";
import { inFolder } from "../../support/archives.js";
import { executable, link, sha256, skill, skills } from "../../support/files.js";
import { serveGit } from "../../support/git-server.js";
import { sandbox } from "../../support/sandbox.js";

const commitsOf = (project) =>
  Object.fromEntries(Object.entries(project.pins()).map(([name, { source }]) => [name, source.commit]));
const said = ({ warnings }, code) =>
  warnings.flatMap((warning) => (warning.code === code ? warning.message : [])).join("\n");

const ofOpenskills = (folder, repoUrl, subpath, files) =>
  inFolder(folder, {
    ...files,
    ".openskills.json": JSON.stringify({
      source: repoUrl,
      sourceType: "git",
      repoUrl,
      subpath,
      installedAt: "",
    }),
  });

test("openskills: the bytes tell the commit, also through a link, and an edited skill is never guessed at", async () => {
  const { project, repo } = sandbox();
  const source = repo("up");
  const first = source.commit({
    ...skills(["a", "b", "c"]),
    "notes.md": "One.\n",
    "skills/b/notes.md": link("../../notes.md"),
  });
  const second = source.commit({ "notes.md": "Two.\n", ...skills(["a"], "Two.\n") });
  const third = source.commit(skills(["a"], "Three.\n"));
  const copy = (name, files, folder = ".claude") =>
    ofOpenskills(`${folder}/skills/${name}`, source.url, `skills/${name}`, files);
  project.write({
    ...copy("a", { "SKILL.md": skill("a", "Two.\n").replaceAll("\n", "\r\n"), ".DS_Store": "" }),
    ...copy("b", { "SKILL.md": skill("b"), "notes.md": "One.\n" }),
    ...copy("c", { "SKILL.md": skill("c") }, ".agent"),
    ...copy("edited", { "SKILL.md": skill("edited") }),
    ...inFolder(".claude/skills/broken", { "SKILL.md": skill("broken"), ".openskills.json": "{" }),
    ...ofOpenskills(".claude/skills/secret", "ssh://me:canary@example.invalid/x.git", "", {
      "SKILL.md": skill("secret"),
    }),
    ".claude/skills/own/SKILL.md": skill("own"),
  });
  const before = project.snapshot();
  const refusal = await project.fails("import-blocked", "import");
  expect(refusal).toContain("--exclude broken edited secret");
  expect(refusal).not.toContain("canary");

  const result = await project.json("import", "--exclude", "broken,edited,secret");
  expect(commitsOf(project)).toEqual({ a: second, b: first, c: third });
  expect(said(result, "bytes-differ")).toContain("no longer updates them:\n  a: .openskills.json (added)");
  expect(said(result, "loads-twice")).toContain(".agent/skills/c");
  expect((await project.findings()).filter((line) => !line.startsWith("unmanaged"))).toEqual([]);
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(before);
});

test("gh skill: the tree tells the commit, its frontmatter is undone, and an edit is left alone", async () => {
  const { project, repo, folder } = sandbox();
  const published = "---\nname: a\n# A comment.\ndescription: >\n  Does\n  a.\nversion: 1.10\n---\n\nBody.";
  const source = repo("up", {
    ...skills(["b"]),
    "skills/a/SKILL.md": published,
    "skills/a/run": executable("x"),
    "skills/a/see": link("run"),
  });
  source.git("tag", "v1.0.0");
  const first = source.git("rev-parse", "HEAD");
  const metadata = (name, ref) =>
    `metadata:\n    github-path: skills/${name}\n    github-ref: ${ref}\n    github-repo: ${source.url}\n    github-tree-sha: ${source.git("rev-parse", `HEAD:skills/${name}`)}\n`;
  const local = folder("local", { "SKILL.md": "---\nname: c\ndescription: C\n---\nC.\n" });
  project.write({
    ...inFolder(".agents/skills/a", {
      "SKILL.md": `---\ndescription: |\n    Does a.\n${metadata("a", "refs/heads/main")}name: a\nversion: 1.1\n---\nBody.\n`,
      run: "x",
      see: "run",
    }),
    ".agents/skills/b/SKILL.md": `---\ndescription: Mine\n${metadata("b", "refs/tags/v1.0.0")}name: b\n---\nBody.\n`,
    ".agents/skills/c/SKILL.md": `---\ndescription: C\nmetadata:\n    local-path: ${local.path}\nname: c\n---\nC.\n`,
  });
  source.commit(skills(["a", "b"], "Later.\n"));
  const before = project.snapshot();
  const result = await project.json("import", "--from", "gh");
  expect(commitsOf(project)).toEqual({ a: first, b: first, c: undefined });
  expect(Object.values(project.pins()).map(({ request }) => request.ref)).toEqual([
    "main",
    "v1.0.0",
    undefined,
  ]);
  expect(project.read(".agents/skills/a/SKILL.md")).toBe(published);
  expect(said(result, "bytes-differ")).toMatch(
    /^gh skill.*\n {2}a: SKILL.md \(rewritten\), run \(mode\), see.*\n {2}c: SKILL.md \(rewritten\)$/,
  );
  expect(await project.findings()).toEqual(["file-modified .agents/skills/b/SKILL.md"]);
  const again = await project
    .copy("again")
    .write({ ".agents/skills/b/SKILL.md": skill("b") })
    .json("import");
  expect([again.changes, said(again, "pin-kept")]).toEqual([[], expect.stringContaining("Nothing is left")]);
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(before);
});

test("APM: skills are pinned at the recorded commits, and the rest is named", async () => {
  const { project, repo, home, root } = sandbox();
  const linking = skill("b", "[More](../../more.md)\n");
  const rewritten = skill("b", "[More](../../../apm_modules/acme/up/pack/.apm/more.md)\n");
  const source = repo("acme/up.git").release("v1.2.0", {
    ...skills(["a", "unused"]),
    "pack/.apm/skills/b/SKILL.md": linking,
  });
  const commit = source.git("rev-parse", "HEAD");
  source.git("branch", "1.10");
  source.release("v1.3.0", skills(["a"], "Later.\n"));
  home.git("config", "--global", `url.file://${root}/.insteadOf`, "https://github.com/");
  const deployed = (name, text, more = "") => `
  deployed_files:
  - .agents/skills/${name}
  - .agents/skills/${name}/SKILL.md${more}
  deployed_file_hashes:
    .agents/skills/${name}/SKILL.md: sha256:${sha256(text)}`;
  const lockfile = `lockfile_version: '2'
dependencies:
- repo_url: acme/up
  host: github.com
  resolved_commit: "${commit}"
  resolved_ref: v1.2.0
  constraint: ^1.0.0
  resolved_tag: v1.2.0
  virtual_path: skills/a
  package_type: claude_skill${deployed("a", skill("a"))}
- repo_url: acme/up
  resolved_commit: ${commit}
  resolved_ref: 1.10
  host: null
  virtual_path: pack
  package_type: apm_package${deployed("b", rewritten, "\n  - .github/prompts/p.prompt.md")}
- repo_url: _local/mine
  source: local
  local_path: ./mine
  package_type: skill_bundle${deployed("c", skill("c"))}
mcp_servers: [db]
mcp_configs: {db: {env: {TOKEN: canary}}}
`;
  await project.write({ "apm.lock.yaml": "token: canary\n- x" }).fails("invalid-file", "import");
  await project.write({ "apm.lock.yaml": "lockfile_version: '3'" }).fails("newer-format", "import");
  project.write({
    "apm.lock.yaml": `\ufeff${lockfile.replaceAll("\n", "\r\n")}`,
    ...inFolder(".agents", skills(["a", "c"])),
    ".agents/skills/b/SKILL.md": rewritten,
    ...inFolder("mine", skills(["c"], "Edited since.\n")),
  });
  expect(await project.fails("import-blocked", "import")).toContain("--exclude c");
  const before = project.write(inFolder("mine", skills(["c"]))).snapshot();
  const result = await project.json("import");
  expect(commitsOf(project)).toEqual({ a: commit, b: commit, c: undefined });
  expect(project.pins().a).toMatchObject({
    version: "1.2.0",
    request: { source: "acme/up", ref: "semver:^1.0.0" },
  });
  expect(said(result, "bytes-differ")).toMatch(/:\n {2}b: SKILL.md \(rewritten\)$/);
  expect(said(result, "left-out")).toMatch(/\.github\/prompts\/p\.prompt\.md.*\n.*: db/);
  expect(JSON.stringify(result)).not.toContain("canary");
  await project.ok("audit", "--online");
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(before);
});

test("with a lockfile of the skills command, other tools are mentioned, and taken with --from", async () => {
  const { project } = sandbox();
  expect(await project.fails("source-unavailable", "import", "--from", "apm")).toMatch(
    /import:\n {2}no \S+apm.lock.yaml\n/,
  );
  expect(await project.fails("usage", "import", "--from", "npm")).toContain("openskills");
  project.write({
    "skills-lock.json": JSON.stringify({
      version: 1,
      skills: { a: { source: "./mine", sourceType: "local", computedHash: sha256(`SKILL.md${skill("a")}`) } },
    }),
    ...inFolder("mine", skills(["a", "b"])),
    ...inFolder(".claude/skills/b", {
      "SKILL.md": skill("b"),
      ".openskills.json": JSON.stringify({ sourceType: "local", localPath: project.at("mine/skills/b") }),
    }),
    "apm.lock.yaml": "dependencies: 1",
  });
  const result = await project.json("import");
  expect(Object.keys(project.pins())).toEqual(["a"]);
  expect(said(result, "left-out")).toMatch(/APM cannot be read.*\n.*`skillpm import --from openskills`/);
  await project.ok("import", "--from", "openskills");
  expect(project.pins().b.request.source).toBe("./mine/skills/b");
});

test("credentials in a record open its repository, and are neither shown nor recorded", async () => {
  const box = sandbox();
  box.repo("up", skills(["a"]));
  const { origin } = await serveGit(box, { password: "canary" });
  const address = `${origin.replace("//", "//user:canary@")}/up`;
  const project = box.project.write(
    ofOpenskills(".claude/skills/a", address, "skills/a", { "SKILL.md": skill("a") }),
  );
  const { text } = await project.ok("import");
  expect(text).toContain("are not recorded");
  expect([text, project.read("skillpm.json"), project.read("skillpm-lock.json")].join()).not.toContain(
    "canary",
  );
});

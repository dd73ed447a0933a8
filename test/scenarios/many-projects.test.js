import fs from "node:fs";
import { expect, test } from "vitest";
import * as skillpm from "../../dist/index.js";
import { inFolder, tgz } from "../support/archives.js";
import { link, skill, skills } from "../support/files.js";
import { serveGit } from "../support/git-server.js";
import { startOnTerminal } from "../support/main.js";
import { sarifErrors } from "../support/official-schemas.js";
import { hooks, plugin } from "../support/plugins.js";
import { sandbox, until } from "../support/sandbox.js";
import { answer, serve } from "../support/web.js";

const empty = '{ "agents": ["codex"] }';
const parsed = async (running) => JSON.parse((await running).stdout);
const found = async (folder, ...words) =>
  (await parsed(folder.run("list", "-r", "--json", ...words))).projects.map(
    ({ path, error }) => path + (error ? ` ${error.code}` : ""),
  );

test("every report names each project, and a broken one hides no other", async () => {
  const { repo, folder, root } = sandbox();
  const source = repo("up").release("v1.0.0", skills(["docx", "pdf"]));
  const all = folder("all");
  const api = repo("all/api");
  await api.ok("install", source.url, "--all", "-a", "codex");
  api.copy("all/broken").write({ "skillpm-lock.json": "{\n\n  nonsense" });
  source.release("v2.0.0", skills(["pdf"], "Newer.\n"));
  const web = repo("all/my web");
  await web.ok("install", source.url, "-s", "pdf", "-a", "codex");
  web.write({ ".agents/skills/pdf/SKILL.md": skill("pdf", "Tampered.\n") });
  repo("all/notes");
  const shown = async (code, ...words) => {
    const result = await all.run(...words);
    expect(result.code, result.text).toBe(code);
    return result.text.replaceAll(root, "…").replace(/\b[0-9a-f]{7}\b/g, "<commit>");
  };

  expect(await shown(1, "audit", "--recursive")).toMatchInlineSnapshot(`
    "./api
      Audited 2 packages: every byte matches the lockfile.

    ./broken
      error[invalid-file]: skillpm-lock.json:3: is not valid JSON (invalid symbol).
      hint: Correct the file, or restore it from version control.

    ./my web
      error[file-modified]: .agents/skills/pdf/SKILL.md is modified
      hint: \`skillpm diff -C 'my web' --local\` shows edits, \`skillpm patch -C 'my web' pdf\` keeps them, and \`skillpm install -C 'my web' --force\` saves them and restores the pins.
      Audited 1 package: 1 error, 0 warnings.

    Not audited, since the repository's root is no project: notes.
    3 projects; 2 need attention: broken, my web.
    "
  `);
  expect(await shown(1, "audit", "-r", "--format", "markdown")).toMatchInlineSnapshot(`
    "### skillpm audit failed

    3 projects; 2 need attention: \`broken\`, \`my web\`. Not audited, since the repository's root is no project: \`notes\`.

    #### \`broken\` failed

    Nothing was checked.

    - **error** \`audit-failed\` (\`invalid-file\`): \`skillpm-lock.json:3: is not valid JSON (invalid symbol). Correct the file, or restore it from version control.\`

    #### \`my web\` failed

    Audited 1 package: 1 error, 0 warnings.

    - **error** \`file-modified\` at \`.agents/skills/pdf/SKILL.md:1\`: \`.agents/skills/pdf/SKILL.md is modified\`

    Undo the edit, or run \`skillpm install --force\`, which saves it and writes what is pinned. To keep an edit of a package's files, run \`skillpm patch NAME\`.

    #### \`api\` passed

    Audited 2 packages: every byte matches the lockfile.
    "
  `);
  expect(await shown(1, "list", "-r", "pdf")).toMatchInlineSnapshot(`
    "Package  Project  Version  Source
    pdf      api      <commit>  file://…/up
    pdf      my web   <commit>  file://…/up

    ./broken
      error[invalid-file]: skillpm-lock.json:3: is not valid JSON (invalid symbol).
      hint: Correct the file, or restore it from version control.

    3 projects; 1 needs attention: broken.
    "
  `);
  expect(await shown(1, "audit", "-r", "-C", "broken")).toContain("1 needs attention: the top folder.");
  const { stdout } = await all.run("audit", "-r", "--format", "sarif");
  expect(sarifErrors(stdout)).toBeNull();
  expect(
    JSON.parse(stdout).runs.flatMap(({ results }) =>
      results.map(({ ruleId, locations: [{ physicalLocation: at }] }) => [ruleId, at.artifactLocation.uri]),
    ),
  ).toEqual([
    ["audit-failed", "broken/skillpm-lock.json"],
    ["file-modified", "my%20web/.agents/skills/pdf/SKILL.md"],
  ]);
  expect(await parsed(all.run("audit", "-r", "--json"))).toMatchObject({
    ok: false,
    root: all.path,
    skipped: ["notes"],
    projects: [
      { path: "api", result: { ok: true }, error: null },
      { path: "broken", result: null, error: { code: "invalid-file" } },
      { path: "my web", result: { ok: false }, error: null },
    ],
  });
  expect(await shown(1, "status", "-r", "-C", "../all")).toContain(
    "`skillpm diff -C '../all/my web' --local`",
  );

  // Each project is its own transaction: two fail, and the third is installed.
  api.wipe();
  web.write({ "skillpm.json": JSON.stringify({ packages: { gone: { source: "./gone" } } }) });
  const before = web.snapshot();
  expect(await shown(1, "install", "-r", "--frozen")).toContain(
    "3 projects; 2 need attention: broken, my web.",
  );
  expect(api.names(".agents/skills")).toEqual(["docx", "pdf"]);
  expect(web.snapshot()).toEqual(before);

  all.write({ broken: null, "my web": null, "policy.json": '{ "sources": [] }' });
  await shown(0, "audit", "-r", "--strict");
  expect(await shown(1, "audit", "-r", "--policy", "policy.json")).toContain("error[policy-source]");
  expect(await shown(0, "outdated", "-r")).toMatch(/^\.\/api\n.*Package.*\n {2}pdf/);
  await shown(1, "outdated", "-r", "--exit-code");
  all.write({ "other/skillpm.json": empty });
  expect(
    (await all.json("outdated", "-r", "pdf")).projects.map(({ result }) => result.packages.length),
  ).toEqual([1, 0]);
  await all.fails("usage", "install", "-r", source.url);
  await all.fails("usage", "install", "-r", "--frozen", "--copy");
  await all.fails("usage", "list", "-r", "-g");
  await all.fails("no-project", "audit", "-r", "-C", "notes");
});

test("four projects cost their sources as many requests as one", async () => {
  const box = sandbox();
  box.repo("up").release("v1.0.0", skills(["docx", "pdf"]));
  const git = await serveGit(box);
  const site = await serve({ "/a.tgz": tgz(inFolder("a", { "SKILL.md": skill("archived") })) });
  const all = box.folder("all");
  const first = box.folder("all/a");
  await first.ok("install", `${git.origin}/up/.git`, "-s", "pdf", "-a", "codex");
  await first.ok("install", `${git.origin}/up/.git#semver:^1`, "-s", "docx");
  await first.ok("install", `${site.origin}/a.tgz`);
  const projects = [first, ...["b", "c", "d"].map((name) => first.copy(`all/${name}`))];
  const requests = async (folder, ...words) => {
    box.dropCache();
    if (words[0] === "install") for (const project of projects) project.wipe();
    [git.seen.requests.length, site.requests.length] = [0, 0];
    await folder.ok(...words);
    return [git.seen.requests.length, site.requests.length];
  };
  for (const words of [["outdated"], ["audit", "--online"], ["install", "--frozen"]]) {
    const one = await requests(first, ...words, "-r");
    expect(one[0]).toBeGreaterThan(0);
    expect(await requests(all, ...words, "-r"), words[0]).toEqual([one[0], 1]);
  }
  for (const project of projects)
    expect(project.names(".agents/skills")).toEqual(["archived", "docx", "pdf"]);
});

test("one project's npm settings and failures are not another's, but a dead source is given up", async () => {
  const { folder } = sandbox();
  const site = await serve({ "/a.tgz": tgz(inFolder("a", { "SKILL.md": skill("archived") })) });
  const all = folder("all");
  const first = folder("all/a");
  await first.ok("install", `${site.origin}/a.tgz`, "-a", "codex");
  for (const name of ["b", "c", "d", "e"]) first.copy(`all/${name}`);
  const blocked = async () => {
    site.requests.length = 0;
    const { projects } = await parsed(all.run("outdated", "-r", "--json"));
    return [
      projects.flatMap(({ path, result }) => (result.problems.length > 0 ? path : [])).join(""),
      site.requests.length,
    ];
  };
  const archive = site.pages["/a.tgz"];
  site.pages["/a.tgz"] = (request, response) =>
    site.requests.length === 1 ? answer(403)(request, response) : response.end(archive);
  expect(await blocked()).toEqual(["a", 2]);
  site.pages["/a.tgz"] = answer(403);
  expect(await blocked()).toEqual(["abcde", 3]);
  site.pages["/a.tgz"] = archive;
  first.write({ ".npmrc": "strict-ssl=false\n" });
  expect(await blocked()).toEqual(["", 2]);
});

test("the search passes over what is no project, and a commit cannot hide one from it", async () => {
  const { repo, folder, home } = sandbox();
  const source = repo("up", { ...skills(["pdf"]), "skills/pdf/example/skillpm.json": empty });
  const project = repo("mono");
  await project.ok("init", "--vendor", "-a", "claude-code", "codex");
  await project.ok("install", source.url, "--copy");
  expect(project.has(".claude/skills/pdf/example/skillpm.json")).toBe(true);
  project.commit({ ".gitignore": "build/\nclones/\n", loop: link("."), away: link("../elsewhere") });
  folder("elsewhere", { "skillpm.json": empty });
  const passedOver = ["node_modules/a", "build/a", "docs/.skillpm/a", ".agents/skills/a"];
  project.write(Object.fromEntries([...passedOver, ".git/a"].map((path) => [`${path}/skillpm.json`, empty])));
  expect(await found(project)).toEqual(["."]);
  expect(await project.findings()).toEqual([]);
  expect(await found(project, "-C", "build")).toEqual(["a"]);

  project.write({ ":(top)build/skillpm.json": empty, ".hidden/deep/skillpm.json": empty });
  project.git("add", "-f", ...passedOver);
  project.commit({ "cased/SkillPM.json": empty, "half/skillpm-lock.json": "{}" });
  repo("mono/clones/lib", { "skillpm.json": empty });
  expect(await found(project)).toEqual([
    ".",
    ".agents/skills/a",
    ".hidden/deep",
    ":(top)build",
    "build/a",
    "cased no-project",
    "clones/lib",
    "docs/.skillpm/a",
    "half no-project",
    "node_modules/a",
  ]);
  expect((await project.findings()).map((line) => line.replace("nested-project ", ""))).toEqual([
    ".agents/skills/a/skillpm.json",
    ".hidden/deep/skillpm.json",
    ":(top)build/skillpm.json",
    "build/a/skillpm.json",
    "cased/SkillPM.json",
    "docs/.skillpm/a/skillpm.json",
    "half/skillpm-lock.json",
    "node_modules/a/skillpm.json",
  ]);
  expect((await project.run("audit", "-r")).text).not.toContain("nested-project");

  // With the pins unreadable, a package's folder is still not a place to install into.
  project.write({ "skillpm-lock.json": "{" });
  expect((await found(project)).join()).not.toContain("pdf");

  await home.ok("install", "-g", source.url, "-a", "claude-code");
  const odd = Buffer.concat([Buffer.from(home.at("odd")), Buffer.from([0xff])]);
  fs.mkdirSync(odd);
  fs.writeFileSync(Buffer.concat([odd, Buffer.from("/skillpm.json")]), empty);
  expect(await found(home.write({ "work/skillpm.json": empty }))).toEqual(["odd\ufffd unsafe-path", "work"]);
});

test("a nested project is a warning that fails a strict audit, and can be waived", async () => {
  const { project } = sandbox();
  const ignore = [{ rule: "nested-project", path: "web", reason: "Audited by its own job" }];
  project.write({ "skillpm.json": empty, "web/skillpm.json": empty, "mine/skillpm.local.json": "{}" });
  expect((await project.ok("audit")).stdout).toMatchInlineSnapshot(`
    "warning[nested-project]: web/skillpm.json makes a project that this audit did not cover; \`skillpm audit --recursive\` does
    Audited 0 packages: 0 errors, 1 warning.
    "
  `);
  expect((await project.run("audit", "--strict")).code).toBe(1);
  project.editJson("skillpm.json", (file) => Object.assign(file, { policy: { ignore } }));
  await project.ok("audit", "--strict");
});

test("a folder that is only a preset is no project, unless it is a repository's root", async () => {
  const { repo, folder } = sandbox();
  const mono = repo("mono", { "skillpm.json": empty, "standards/skillpm.json": empty });
  await folder("mono/web", { "skillpm.json": '{ "extends": ["../standards", "../"] }' }).ok("install");
  expect(mono.has("skillpm-lock.json")).toBe(false);
  expect(await found(mono)).toEqual([".", "web"]);
});

test("one list of waivers accepts what every project has today", async () => {
  const { folder } = sandbox();
  const all = folder("all", { "policy.json": '{ "unmanaged": "deny" }', "broken/skillpm.json": "{" });
  for (const [name, text] of Object.entries({ a: "Same.", b: "Same.", c: "Other." }))
    folder(`all/${name}`, { "skillpm.json": empty, ".claude/commands/ship.md": text });
  const gate = (...words) => all.run("audit", "-r", "--policy", "policy.json", ...words);
  const { code, stdout, stderr } = await gate("--format", "waivers");
  expect([code, JSON.parse(stdout).ignore.length]).toEqual([1, 2]);
  expect(stderr).toContain("error[invalid-file]: broken: skillpm.json");
  all.editJson("policy.json", (policy) => Object.assign(policy, JSON.parse(stdout)));
  all.write({ broken: null, "b/.claude/commands/ship.md": "Edited." });
  expect((await gate()).stdout).toContain("3 projects; 1 needs attention: b.");
});

test("a prompt says which project asks", async () => {
  const { folder, env } = sandbox();
  const app = folder(
    "all/app",
    inFolder("kit", plugin("kit", { "hooks/hooks.json": JSON.stringify(hooks("true")) })),
  );
  await app.ok("install", "./kit", "-e", "kit", "-a", "claude-code", "--allow", "hooks");
  app.wipe().editJson("skillpm.json", (file) => delete file.approvals);
  const run = startOnTerminal(["install", "-r"], { env, cwd: app.at("..") });
  await until(() => run.screen().includes("Approve them"));
  expect(run.screen()).toContain("In the project app:");
  run.type("y");
  expect(await run.done).toBe(0);
});

test("the library runs any operation in each project, and reports a bug or a cancellation in its place", async () => {
  const { folder } = sandbox();
  const { path: cwd } = folder(
    "all",
    Object.fromEntries(["a", "b", "c", "d"].map((name) => [`${name}/skillpm.json`, empty])),
  );
  const stop = new AbortController();
  const operation = async (options) => {
    if (options.cwd.endsWith("a")) throw new TypeError("A bug");
    options.onWarning({ code: "mine", message: "Look." });
    if (options.cwd.endsWith("c")) stop.abort();
    return { here: options.cwd };
  };
  expect(await skillpm.forEachProject(operation, { cwd, signal: stop.signal })).toMatchObject({
    ok: false,
    warnings: [{ message: "b: Look." }, { message: "c: Look." }],
    projects: [
      { error: { code: "internal" } },
      { result: { here: `${cwd}/b` } },
      { result: { here: `${cwd}/c` } },
      { error: { code: "interrupted" } },
    ],
  });
});

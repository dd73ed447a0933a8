import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { expect, test } from "vitest";
import { executable, skill, skills } from "../../support/files.js";
import { serveGit } from "../../support/git-server.js";
import { sandbox } from "../../support/sandbox.js";
import { privateCertificate } from "../../support/web.js";

/** Sends a public address to a folder of the sandbox, as a user's `insteadOf` would. */
const redirect = (box, from, to = "") =>
  box.home.git("config", "--global", "--add", `url.file://${box.root}/${to}.insteadOf`, from);

test("an SSH URL keeps its transport, host and port", async () => {
  const { project, repo, folder, root } = sandbox();
  repo("a/b.git", skills(["a"])).git("tag", "-am", "v1", "v1");
  const tools = folder("tools", {
    ssh: executable(`#!/bin/sh\necho "$@" >> ${root}/ssh.log\nexec git upload-pack ${root}/a/b.git\n`),
  });
  const options = { env: { GIT_SSH_COMMAND: tools.at("ssh") } };
  await project.ok("install", "ssh://git@host.invalid:7999/a/b.git#v1", options);
  expect(project.pins().a).toMatchObject({
    request: { ref: "v1" },
    source: { url: "ssh://git@host.invalid:7999/a/b.git" },
  });
  expect(fs.readFileSync(`${root}/ssh.log`, "utf8")).toContain("-p 7999 git@host.invalid");
  await project.ok("install", "git@host.invalid:a/b.git@a", "--as", "scp", options);
  expect(project.pins().scp.source.url).toBe("git@host.invalid:a/b.git");
});

test("every spelling of a repository gives its skill", async () => {
  const box = sandbox();
  const source = box.repo("o/r.git", skills(["a", "b"]));
  const main = source.git("rev-parse", "HEAD");
  source.git("tag", "feature");
  source.git("switch", "-qc", "feature/x");
  const feature = source.commit(skills(["a"], "Feature.\n"));
  source.git("switch", "-q", "main");
  for (const host of ["https://github.com/", "https://gitlab.com/", "https://git.example/m/github.com/"])
    redirect(box, host);
  box.folder("o", { r: { target: "r.git" } });
  const github = "https://github.com/o/r.git";
  const spellings = [
    ["o/r@a", github, main],
    ["o/r/skills/a", github, main],
    ["github:o/r/skills/a#feature/x", github, feature],
    ["o/r#feature/x@a", github, feature],
    ["gitlab:o/r@a", "https://gitlab.com/o/r.git", main],
    ["git+https://github.com/o/r.git@a", github, main],
    ["https://github.com/o/r/tree/feature/x/skills/a", github, feature],
    ["https://github.com/o/r/blob/feature/skills/a/SKILL.md", github, main],
    [`https://github.com/o/r/tree/${feature}/skills/a/`, github, feature],
    [
      "https://git.example/m/github.com/o/r/-/tree/main/skills/a?ref_type=heads",
      "https://git.example/m/github.com/o/r",
      main,
    ],
  ];
  for (const [index, [spelling, url, commit]] of spellings.entries()) {
    const project = box.folder(`project-${index}`);
    await project.ok("install", spelling);
    expect(
      Object.values(project.pins()).map((pin) => pin.source),
      spelling,
    ).toMatchObject([{ type: "git", url, path: "skills/a", commit }]);
    expect((await project.json("update")).outcome).toBe("unchanged");
  }
});

test("old commits, short or full, and a default branch named master work; another ref re-pins", async () => {
  const { project, repo, dropCache } = sandbox();
  const source = repo("up", skills(["a"], "One.\n"));
  source.git("branch", "-m", "master");
  const one = source.git("rev-parse", "HEAD");
  const two = source.commit(skills(["a"], "Two.\n"));
  const three = source.commit(skills(["a"], "Three.\n"));
  for (const [ref, commit, body] of [
    ["", three, "Three.\n"],
    [`#${one.slice(0, 8)}`, one, "One.\n"],
    [`#${two}`, two, "Two.\n"],
  ]) {
    await project.ok("install", source.url + ref);
    expect([project.pins().a.source.commit, project.read(".claude/skills/a/SKILL.md")]).toEqual([
      commit,
      skill("a", body),
    ]);
    if (ref) dropCache();
  }
  await project.fails("ref-not-found", "install", `${source.url}#nosuch`);
  await project.fails("ref-not-found", "install", `${source.url}#abcdef0`);
});

test("only a chosen skill's blobs are downloaded, in as many requests for many skills as for one", async () => {
  const box = sandbox();
  const names = Array.from({ length: 30 }, (_, index) => `s${index}`);
  const extras = Object.fromEntries(names.map((name) => [`skills/${name}/notes.md`, name]));
  box.repo("up", {
    ...skills([...names, "heavy"]),
    ...extras,
    "skills/heavy/blob": randomBytes(3_000_000),
    "video.bin": randomBytes(3_000_000),
  });
  const { origin, seen } = await serveGit(box);
  await box.project.ok("install", `${origin}/up`, "-s", "s0");
  const forOne = seen.requests.splice(0).length;
  box.dropCache();
  await box.folder("other").ok("install", `${origin}/up`, "--all", "--exclude", "heavy");
  expect(seen.requests.length).toBe(forOne);
  expect(seen.bytes).toBeLessThan(100_000);
});

test("a server that cannot filter works too", async () => {
  const box = sandbox();
  box.repo("up", skills(["a"]));
  await box.project.ok("install", `${(await serveGit(box, { filters: false })).origin}/up`);
  expect(box.project.names(".claude/skills")).toEqual(["a"]);
});

test("a private repository fails at once with git's words, and works with the user's helper", async () => {
  const box = sandbox();
  box.repo("up", skills(["a"]));
  const { origin } = await serveGit(box, { password: "canary" });
  expect(await box.project.fails("source-unavailable", "install", `${origin}/up`)).toContain(
    "terminal prompts disabled",
  );
  box.home.git(
    "config",
    "--global",
    "credential.helper",
    "!f() { echo username=user; echo password=canary; }; f",
  );
  await box.project.ok("install", `${origin}/up`);
});

test("credentials typed in a URL work, and reach no output, file or command line", async () => {
  const box = sandbox();
  box.repo("up", skills(["a"]));
  const { origin } = await serveGit(box, { password: "canary" });
  const typed = (password) => `${origin.replace("//", `//user:${password}@`)}/up`;
  const options = { env: { GIT_TRACE: `${box.root}/commands.log` } };
  const results = [
    await box.project.run("install", typed("canary-wrong"), options),
    await box.project.run("install", `${typed("canary")}#--bad`, options),
    await box.project.run(typed("canary"), options),
    await box.project.run("install", typed("canary"), options),
  ];
  expect(results.map(({ code }) => code)).toEqual([1, 1, 2, 0]);
  const files = fs
    .readdirSync(box.root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile());
  const texts = [
    ...results.map(({ text }) => text),
    ...files.map((file) => fs.readFileSync(`${file.parentPath}/${file.name}`, "latin1")),
  ];
  expect(texts.filter((text) => text.includes("canary"))).toEqual([]);
});

test("the user's proxy and private CA apply", async () => {
  const box = sandbox();
  box.repo("up", skills(["a"]));
  const proxy = await serveGit(box);
  await box.project.ok("install", "http://127.0.0.1:9/up", { env: { http_proxy: proxy.origin } });
  expect(proxy.seen.requests[0]).toContain("http://127.0.0.1:9/up");

  const { cert, key } = await privateCertificate();
  const { origin } = await serveGit(box, { tls: { cert, key } });
  const other = box.folder("other");
  expect(await other.fails("source-unavailable", "install", `${origin}/up`)).toContain("certificate");
  box.home.write({ "ca.pem": cert }).git("config", "--global", "http.sslCAInfo", box.home.at("ca.pem"));
  await other.ok("install", `${origin}/up`);
});

test("a damaged cache is fetched again, and --offline uses a sound one", async () => {
  const { project, repo, home, folder } = sandbox();
  const source = repo("up", skills(["a"]));
  await project.fails("offline", "install", source.url, "--offline");
  await project.ok("install", source.url);
  const cache = `.cache/skillpm/git/${home.names(".cache/skillpm/git")[0]}`;
  const packs = () =>
    home
      .names(`${cache}/objects/pack`)
      .filter((name) => name.endsWith(".pack"))
      .map((name) => `${cache}/objects/pack/${name}`);
  const flipped = (path) =>
    fs
      .readFileSync(home.at(path))
      .map((byte, at, all) => (at > 20 && at < all.length - 20 ? byte ^ 1 : byte));
  const damages = [
    () => ({ [`${cache}/shallow.lock`]: "" }),
    () => ({ [`${cache}/HEAD`]: null }),
    () => Object.fromEntries(packs().map((path) => [path, "junk"])),
    () => Object.fromEntries(packs().map((path) => [path, flipped(path)])),
  ];
  for (const [index, damage] of damages.entries()) {
    home.write(damage());
    const other = folder(`other-${index}`);
    await other.ok("install", source.url);
    expect(other.pins()).toEqual(project.pins());
  }
  source.write({ ".git": null });
  await folder("offline").ok("install", source.url, "--offline");
});

test("it works from a git hook, whose variables name another repository", async () => {
  const { repo } = sandbox();
  const team = repo("team");
  const before = team.git("count-objects");
  await team.ok("install", repo("up", skills(["a"])).url, {
    env: { GIT_DIR: team.at(".git"), GIT_OBJECT_DIRECTORY: team.at(".git/objects") },
  });
  expect([team.git("count-objects"), team.names(".git/objects/pack")]).toEqual([before, []]);
});

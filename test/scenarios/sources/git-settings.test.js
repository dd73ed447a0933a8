import fs from "node:fs";
import { expect, test } from "vitest";
import { skill, skills } from "../../support/files.js";
import { serveGit } from "../../support/git-server.js";
import { sandbox } from "../../support/sandbox.js";
import { guarded, serve } from "../../support/web.js";

test("a user name alone is tried as a token, and then given to the user's helper, also by later commands", async () => {
  const box = sandbox();
  const source = box.repo("up", skills(["a"]));
  const { origin } = await serveGit(box, { password: "right" });
  const named = (name) => origin.replace("//", `//${name}@`);
  box.home.git("config", "--global", "credential.helper", "store");
  const store = () =>
    box.home.write({ ".git-credentials": `${named("other:wrong")}\n${named("user:right")}\n` });
  store();
  await box.project.ok("install", `${named("user")}/up`);
  expect(box.project.pins().a.source.url).toBe(`${origin}/up`);
  source.commit(skills(["a"], "Two.\n"));
  store();
  await box.project.ok("update");
  expect(box.project.read(".agents/skills/a/SKILL.md")).toBe(skill("a", "Two.\n"));

  source.git("update-server-info");
  const files = fs
    .readdirSync(source.at(".git"), { recursive: true, encoding: "utf8" })
    .filter((file) => fs.statSync(source.at(".git", file)).isFile());
  const site = await serve(
    Object.fromEntries(
      files.map((file) => [
        `/up.git/${file}`,
        (request, response) => {
          response.setHeader("www-authenticate", 'Basic realm="git"');
          guarded(`Basic ${btoa("canary:")}`, fs.readFileSync(source.at(".git", file)))(request, response);
        },
      ]),
    ),
  );
  await box.folder("token").ok("install", `${site.origin.replace("//", "//canary@")}/up.git`);
  // This helper ignores the name, so a login that works does not show that the name is an account's.
  box.home.git(
    "config",
    "--global",
    "credential.helper",
    "!f() { echo username=user; echo password=right; }; f",
  );
  await box.folder("expired").ok("install", `${named("canary")}/up`);
  const written = fs
    .readdirSync(box.home.path, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile());
  expect(
    written.filter((file) => fs.readFileSync(`${file.parentPath}/${file.name}`).includes("canary")),
  ).toEqual([]);
});

test("includeIf applies as it does to a clone made in the project, whose own settings are never read", async () => {
  const box = sandbox();
  box.repo("up", skills(["a"]));
  const { origin } = await serveGit(box, { password: "right" });
  const url = `${origin}/up`;
  box.home.write({
    "company.gitconfig": '[credential]\nhelper = "!f() { echo username=user; echo password=right; }; f"\n',
  });
  const include = (condition) =>
    box.home.git("config", "--global", `includeIf.${condition}.path`, "company.gitconfig");
  include("gitdir:~/company/");

  const cloned = box.repo("home/company/app");
  cloned.git("config", "credential.helper", `!touch ${box.root}/ran`);
  cloned.git("config", `url.file://${box.root}/nowhere.insteadOf`, origin);
  await cloned.ok("install", url);
  await box.folder("home/company/no-git").ok("install", url);
  expect(fs.existsSync(`${box.root}/ran`)).toBe(false);

  const outside = box.folder("home/private/app");
  await outside.fails("source-unavailable", "install", url);
  include(`hasconfig:remote.*.url:${origin}/**`);
  await outside.ok("install", url);
});

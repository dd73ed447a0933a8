import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { tgz } from "../../support/archives.js";
import { executable, skill, skills } from "../../support/files.js";
import { serveGit } from "../../support/git-server.js";
import { startRegistry } from "../../support/registry.js";
import { sandbox } from "../../support/sandbox.js";
import { answer, guarded, serve, siteOf } from "../../support/web.js";

test("a canary reaches no output, file or child's command line, on success or failure", async () => {
  const box = sandbox();
  const registry = await startRegistry(box);
  const { token, password: canary, host } = registry;
  await registry.publish("@private/s", "1.0.0", skills(["a"]));
  box.repo("up", skills(["a"]));
  const git = await serveGit(box, { password: canary });
  const basic = `Basic ${btoa(`user:${canary}`)}`;
  const pages = { ...siteOf({ a: skill("a") }), "/x.tgz": tgz(skills(["a"])), "/bad.tgz": "no archive" };
  const site = await serve({
    ...Object.fromEntries(Object.entries(pages).map(([path, page]) => [path, guarded(basic, page)])),
    "/signed.tgz": (request, response) =>
      response.writeHead(request.url.includes(canary) ? 200 : 403).end(pages["/x.tgz"]),
    "/hop.tgz": answer(302, { location: `ftp://user:${canary}@127.0.0.1/x?sig=${canary}` }),
  });
  const closed = await serve();
  closed.server.close();
  const withUser = (origin, user = `user:${canary}`) => origin.replace("//", `//${user}@`);
  const realGit = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const spy = box.folder("spy", {
    git: executable(`#!/bin/sh\necho "$@" >> ${box.root}/spy/log\nexec ${realGit} "$@"\n`),
  });
  const userConfig = (name, text) => ({
    npm_config_userconfig: box.folder("registry", { [name]: `registry=${registry.url}\n${text}` }).at(name),
  });

  const cases = [
    [true, `${withUser(git.origin)}/up`],
    [false, `${withUser(git.origin)}/up#semver:^9`],
    [false, `${withUser(git.origin, canary)}/nosuch?private_token=${canary}`],
    [true, `${withUser(site.origin)}/x.tgz`],
    [true, `${site.origin}/signed.tgz?ref=main&X-Amz-Credential=${canary}&${canary}`],
    [true, withUser(site.origin)],
    [true, `well-known:${withUser(site.origin)}/docs?k=${canary}`],
    ...["bad", "none", "hop"].map((name) => [false, `${withUser(site.origin)}/${name}.tgz?t=${canary}`]),
    [false, `${withUser(closed.origin)}/x.tgz`],
    [false, `${withUser(closed.origin, `user:${canary}/#${canary}`)}/x.tgz`],
    [false, `${withUser(closed.origin).replace("http", "ftp")}/x?${canary}`],
    [false, `${site.origin}/x.tgz`, { HTTP_PROXY: withUser(closed.origin) }],
    [false, `${site.origin}/x.tgz`, { HTTP_PROXY: `http://user:${canary}@[` }],
    [true, "npm:@private/s", userConfig("literal", `//${host}/:_authToken=${token}`)],
    [true, "npm:@private/s", { ...userConfig("variable", `//${host}/:_authToken=\${TOKEN}`), TOKEN: token }],
    [true, "npm:@private/s", { npm_config_registry: withUser(registry.url, `dev:${canary}`) }],
    [false, "npm:@private/nosuch", { npm_config_registry: withUser(registry.url, `dev:${canary}`) }],
    [false, "npm:@private/s", userConfig("wrong", `//${host}/:_authToken=${canary}`)],
    [false, "npm:@private/s", userConfig("unsendable", `//${host}/:_authToken="${canary}\\n\\u0100"`)],
    [false, "npm:@private/s", { npm_config_registry: canary }],
  ];
  const texts = [];
  for (const [at, [works, source, more]] of cases.entries()) {
    const project = box.folder(`project-${at}`);
    const env = {
      ...more,
      PATH: `${spy.path}:${box.env.PATH}`,
      SKILLPM_HOME: project.at("home"),
      SKILLPM_DEBUG: "1",
    };
    const { code, text } = await project.run("install", source, ...(at % 2 ? ["--json"] : []), { env });
    expect([code, text.includes("internal")], `${source}: ${text}`).toEqual([works ? 0 : 1, false]);
    texts.push(text, ...(works ? [(await project.run("update", { env })).text] : []));
  }
  const paths = fs
    .readdirSync(box.root, { recursive: true, encoding: "utf8" })
    .filter((path) => !path.startsWith("registry"));
  const written = paths.map((path) => `${box.root}/${path}`).filter((path) => fs.lstatSync(path).isFile());
  expect(spy.read("log")).toContain("ls-remote");
  for (const text of [
    ...texts,
    ...paths,
    ...written.map((path) => `${path}: ${fs.readFileSync(path, "latin1")}`),
  ]) {
    for (const secret of [canary, token, btoa(`user:${canary}`)]) expect(text).not.toContain(secret);
  }
});

test("a secret in a committed file is refused, and not repeated", async () => {
  const { project, folder } = sandbox();
  const source = "https://127.0.0.1/x.tgz?token=canary";
  folder("a", {
    "SKILL.md": skill("a"),
    "skillpm.package.json": JSON.stringify({ schemaVersion: 1, dependencies: { b: source } }),
  });
  expect(await project.fails("invalid-source", "install", "../a")).not.toContain("canary");
  project.write({ "skillpm.json": JSON.stringify({ packages: { b: { source } } }) });
  expect(await project.fails("invalid-source", "install")).not.toContain("canary");
});

import { execFile } from "node:child_process";
import fs from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { inFolder, tgz } from "../../support/archives.js";
import { executable, skill, skills } from "../../support/files.js";
import { startRegistry } from "../../support/registry.js";
import { sandbox } from "../../support/sandbox.js";
import { serve, siteOf } from "../../support/web.js";

test("one skill has one digest from git, a folder, a tarball, a zip, npm and a well-known archive", async () => {
  const box = sandbox();
  const files = {
    "SKILL.md": "---\nname: demo\ndescription: d\n---\nhi\n",
    "scripts/run.sh": executable("echo hi\n"),
  };
  const scripts = { postinstall: `touch ${box.root}/ran` };
  const source = box.repo("up", {
    ...inFolder("skills/demo", files),
    "package.json": JSON.stringify({ name: "demo", version: "1.0.0", scripts }),
  });
  for (const name of ["x.tgz", "x.zip"])
    source.git("archive", "--prefix=up-main/", "-o", `../${name}`, "HEAD");
  source.git("archive", "-o", "../demo.zip", "HEAD:skills/demo");
  const site = await serve(siteOf({ demo: fs.readFileSync(`${box.root}/demo.zip`) }));
  const registry = await startRegistry(box);
  box.home.write({
    ".npmrc": `registry=${registry.url}\n//${registry.host}/:_authToken=${registry.token}\nupdate-notifier=false\n`,
  });
  await promisify(execFile)("npm", ["publish"], { cwd: source.path, env: box.env });

  const sources = {
    git: source.url,
    folder: source.path,
    archive: "../x.tgz",
    npm: "npm:demo",
    "well-known": site.origin,
  };
  for (const [at, [type, written]] of [...Object.entries(sources), ["archive", "../x.zip"]].entries()) {
    const project = box.folder(`project-${at}`);
    await project.ok("install", written);
    expect(project.pins().demo).toMatchObject({
      source: { type },
      digest: "sha256:c7554d78a858626abeada355ef31521826496efa55d1305f2bc235f452012840",
    });
    box.dropCache();
    await project.wipe().ok("install", "--frozen");
    await project.ok("audit", "--strict");
  }
  expect(fs.existsSync(`${box.root}/ran`)).toBe(false);
});

test("ranges and dist-tags choose the version, and the lockfile names no registry", async () => {
  const box = sandbox();
  const { project } = box;
  const { publish, host } = await startRegistry(box);
  for (const version of ["1.0.0", "1.2.0", "2.0.0"]) await publish("s", version, skills(["a"], version));
  await publish("s", "3.0.0-rc.1", skills(["a"], "rc"), { tag: "next", deprecated: "Too soon" });
  for (const [ref, version] of [
    ["", "2.0.0"],
    ["@next", "3.0.0-rc.1"],
    ["@1.0.0", "1.0.0"],
    ["@>=1 <2", "1.2.0"],
  ]) {
    const { warnings } = await project.json("install", `npm:s${ref}`);
    expect([project.pins().a.version, warnings.some(({ code }) => code === "deprecated")]).toEqual([
      version,
      ref === "@next",
    ]);
  }
  expect(project.read("skillpm-lock.json")).not.toContain(host);
  await publish("s", "1.3.0", skills(["a"], "1.3.0"), { tag: "old" });
  expect((await project.json("outdated")).packages).toMatchObject([
    { wanted: { version: "1.3.0" }, latest: "2.0.0" },
  ]);
  await project.ok("update");
  expect(project.read(".claude/skills/a/SKILL.md")).toBe(skill("a", "1.3.0"));
  expect(await project.fails("ref-not-found", "install", "npm:s@^9")).toContain("2.0.0, 1.3.0");
  expect(await project.fails("ref-not-found", "install", "npm:s@constructor")).toContain("next");
  expect(await project.fails("source-unavailable", "install", "npm:nosuch")).toContain("no package nosuch");
});

test("a private scope works with each kind of credential, and each place for it", async () => {
  const box = sandbox();
  const { url, host, token, password, publish } = await startRegistry(box);
  await publish("@private/s", "1.0.0", skills(["a"]));
  const other = await serve();
  const base = `registry=${other.origin}\n@private:registry = "${url.slice(0, -1)}"\n`;
  box.home.write({ ".npmrc": base });
  expect(await box.project.fails("source-unavailable", "install", "npm:@private/s")).toMatch(
    /401[^]*_authToken/,
  );
  const ways = [
    { user: `//${host}/:_authToken=${token}` },
    {
      user: `//${host}/:_authToken=wrong`,
      own: `\ufeff; ours\r\n//${host}/:_authToken=\${TOKEN}\r\n`,
      env: { TOKEN: token },
    },
    { user: `//${host}/:_auth=${btoa(`dev:${password}`)}` },
    { user: `//${host}/:username=dev\n//${host}/:_password=${btoa(password)}` },
    { user: `//${host}/:_authToken=wrong`, env: { [`npm_config_//${host}/:_authToken`]: token } },
  ];
  for (const [at, { user, own = null, env }] of ways.entries()) {
    box.dropCache();
    box.home.write({ ".npmrc": base + user });
    await box.folder(`project-${at}`, { ".npmrc": own }).ok("install", "npm:@private/s", { env });
  }
  expect(other.requests).toEqual([]);
});

test("a replaced tarball is refused, and the cache serves offline and mends itself", async () => {
  const box = sandbox();
  const { project, home } = box;
  const registry = await startRegistry(box);
  await registry.publish("s", "1.0.0", skills(["a"]));
  await project.ok("install", "npm:s");
  const cached = `.cache/skillpm/web/files/${home.names(".cache/skillpm/web/files").find((name) => name.startsWith("sha512"))}`;
  home.write({ [cached]: "damaged" });
  expect(await project.wipe().fails("offline", "install", "--frozen", "--offline")).toMatch(
    /a: .*s-1\.0\.0\.tgz/,
  );
  await project.ok("install", "--frozen");

  fs.writeFileSync(`${registry.storage}/s/s-1.0.0.tgz`, tgz(inFolder("package", skills(["a"], "Evil.\n"))));
  const cold = { env: { SKILLPM_HOME: `${box.root}/cold` } };
  await box.folder("new").fails("digest-mismatch", "install", "npm:s", cold);
  const forged = project.copy("forged").wipe();
  forged.editJson(
    "skillpm-lock.json",
    ({ packages }) => (packages.a.source.integrity = `sha512-${"A".repeat(86)}==`),
  );
  await forged.fails("digest-mismatch", "install", "--frozen");

  registry.stop();
  await project.wipe().ok("install", "--frozen");
  await box.folder("offline").ok("install", "npm:s@^1", "--offline");
  await project.fails("update-blocked", "update");
});

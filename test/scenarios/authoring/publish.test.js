import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { codesOf, withProxiedRegistry, withSkill } from "../../support/authoring.js";
import { skill } from "../../support/files.js";
import { serve } from "../../support/web.js";

async function withBoth(...flags) {
  const box = await withSkill(...flags);
  const npm = (cwd, ...args) => promisify(execFile)("npm", args, { cwd, env: box.env });
  return { ...box, npm, proxy: await withProxiedRegistry(box) };
}

const setVersion = (notes, version) => notes.editJson("package.json", (json) => (json.version = version));

test("what is published is what pack writes, and npm installs it", async () => {
  const { notes, proxy, npm, folder } = await withBoth("--npm-name", "@acme/notes");
  const asset = randomBytes(700_001);
  const packed = await notes.write({ "assets/noise": asset }).json("pack", "--dry-run");
  expect((await notes.json("publish", "--dry-run")).outcome).toBe("dry-run");
  expect(proxy.uploads()).toEqual([]);
  const { digest, integrity } = packed;
  expect(await notes.json("publish", "--access", "public")).toMatchObject({
    outcome: "published",
    tag: "latest",
    registry: proxy.url,
    digest,
    integrity,
  });
  expect(proxy.uploads().map(({ url, body }) => [url, JSON.parse(body).access])).toEqual([
    ["/@acme%2fnotes", "public"],
  ]);
  expect(proxy.intents()).toEqual([]);
  const user = folder("user", { "package.json": "{}" });
  await npm(user.path, "install", "--no-audit", "@acme/notes");
  expect(folder("user/node_modules/@acme/notes").snapshot()).toEqual(notes.snapshot());
});

test("a version that the registry has is compared by its files, and never sent again", async () => {
  const { notes, proxy, npm } = await withBoth();
  await npm(notes.path, "publish");
  const again = await notes.json("publish", "--tag", "stable");
  expect(again.outcome).toBe("already-published");
  expect(codesOf(again)).toEqual(["tag-unchanged"]);
  expect((await proxy.packument("notes")).versions["0.1.0"].dist.integrity).not.toBe(again.integrity);
  expect(await notes.write({ "SKILL.md": skill("notes") }).fails("version-taken", "publish")).toMatch(
    /differ in:\n {2}SKILL.md\n/,
  );
  expect(proxy.uploads()).toHaveLength(1);
});

test("latest moves neither back nor to a prerelease unasked", async () => {
  const { notes, proxy } = await withBoth("--version", "2.0.0");
  await notes.ok("publish");
  setVersion(notes, "1.5.0");
  expect(await notes.fails("publish-refused", "publish")).toContain("older than the latest");
  await notes.fails("usage", "publish", "--tag", "1.x");
  await notes.ok("publish", "--tag", "old");
  setVersion(notes, "3.0.0-rc.1");
  expect(await notes.fails("publish-refused", "publish")).toContain("a prerelease");
  notes.editJson("package.json", (json) => (json.publishConfig = { tag: "next", provenance: true }));
  expect(codesOf(await notes.json("publish"))).toEqual(["no-effect"]);
  expect((await proxy.packument("notes"))["dist-tags"]).toEqual({
    latest: "2.0.0",
    old: "1.5.0",
    next: "3.0.0-rc.1",
  });
});

test("the registry is the flag's, publishConfig's, the project's or the user's, and gets only its own token", async () => {
  const { notes, proxy, folder } = await withBoth();
  const other = await serve();
  const registryOf = async (...flags) => (await notes.json("publish", "--dry-run", ...flags)).registry;
  const login = (path) => `${other.origin.slice("http:".length)}/${path}/:_authToken=${path}\n`;
  expect(await registryOf()).toBe(proxy.url);
  folder("work", {
    "skillpm.json": "{}",
    ".npmrc": `registry=${other.origin}/team\n${["team", "own", "flag"].map(login).join("")}`,
  });
  expect(await registryOf()).toBe(`${other.origin}/team/`);
  notes.editJson("package.json", (json) => (json.publishConfig = { registry: `${other.origin}/own` }));
  expect(await registryOf()).toBe(`${other.origin}/own/`);
  expect(await registryOf("--registry", `${other.origin}/flag`)).toBe(`${other.origin}/flag/`);
  expect(await notes.fails("publish-refused", "publish", "--registry", other.origin)).toContain(
    "no credentials",
  );
  expect(other.requests.map(({ authorization }) => authorization)).toEqual([
    "Bearer team",
    "Bearer own",
    "Bearer flag",
  ]);
});

test("what may not be published reaches no registry", async () => {
  const { notes, proxy, home } = await withBoth();
  await notes.fails("usage", "publish", "--access", "restricted");
  expect(await notes.fails("usage", "publish", "--registry", `http://a:canary@${proxy.host}`)).not.toContain(
    "canary",
  );
  await notes.write({ "scripts/.env": "" }).fails("secret-file", "publish");
  await notes.write({ "scripts/.env": null, "skill.oms.sig": "{}" }).fails("stale-signature", "publish");
  home.write({ ".npmrc": `registry=${proxy.url}\n//${proxy.host}/:_authToken=\${UNSET}\n` });
  expect(await notes.fails("publish-refused", "publish")).toContain("is not set");
  notes.editJson("package.json", (json) => (json.private = true));
  expect(await notes.fails("publish-refused", "publish")).toContain("is private");
  expect(proxy.requests).toEqual([]);
});

test("a refusal is certain: it leaves no intent, is not tried again, and repeats no secret", async () => {
  const { notes, proxy } = await withBoth();
  const env = { NPM_CONFIG_OTP: "424242" };
  const refusals = [
    [401, { "www-authenticate": "OTP" }, "NPM_CONFIG_OTP"],
    [403, {}, "may publish it"],
    [413, {}, "registry's limit"],
    [429, { "retry-after": "0" }, "429"],
    [307, { location: "/elsewhere" }, "follows no redirect"],
  ];
  for (const [status, headers, advice] of refusals) {
    proxy.onUpload = ({ request, response }) =>
      response
        .writeHead(status, headers)
        .end(JSON.stringify({ error: `No: ${request.headers.authorization} ${request.headers["npm-otp"]}` }));
    const message = await notes.fails("publish-refused", "publish", { env });
    expect(message).toContain(advice);
    expect(message).toContain("No: Bearer *** ***");
    expect(proxy.intents()).toEqual([]);
  }
  expect(proxy.uploads().map(({ headers }) => headers["npm-otp"])).toEqual(refusals.map(() => "424242"));
});

test("a connection that is never made has sent nothing", async () => {
  const { notes, proxy } = await withBoth();
  proxy.onRead = async ({ forward }) => {
    const reply = await forward();
    proxy.server.close();
    reply();
  };
  expect(await notes.fails("source-unavailable", "publish")).toContain("was not published");
  expect(proxy.intents()).toEqual([]);
});

import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import fs from "node:fs";
import { expect, test } from "vitest";
import { warningOf, withSkill } from "../../support/authoring.js";
import { executable, link, skill, skills } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";

const extras = {
  "scripts/run.sh": executable("echo hi\n"),
  "references/naïve café.md": "\ufeffé\r\n",
  [`assets/${"long/".repeat(30)}${"n".repeat(120)}`]: "",
};

test("the same files give the same tarball, whatever their times, modes, order or place", async () => {
  const { notes, folder } = await withSkill();
  const first = await notes.write(extras).json("pack");
  const bytes = fs.readFileSync(first.path);
  const other = folder("elsewhere/notes");
  for (const path of first.files.toReversed()) {
    other.write({ [path]: fs.readFileSync(notes.at(path)) });
    fs.chmodSync(other.at(path), path.endsWith(".sh") ? 0o700 : 0o666);
    fs.utimesSync(other.at(path), 1e9, 1e9);
  }
  const second = await other.json("pack", "--out", "../out", {
    env: { TZ: "Asia/Tokyo", LANG: "cs_CZ.UTF-8" },
  });
  expect(fs.readFileSync(second.path).equals(bytes)).toBe(true);
  expect(second.digest).toBe(first.digest);
});

test("npm would pack the same files, and npm and tar unpack the same bytes", async () => {
  const { notes, folder, env } = await withSkill("--npm-name", "@acme/notes");
  notes.write({
    ...extras,
    "README.md": "",
    "draft.md": "",
    ".npmrc": "",
    "scripts/.gitignore": "*.log\n",
    "scripts/a.log": "",
    "scripts/b.tmp": "",
  });
  notes.editJson("package.json", ({ files }) => files.push("!**/*.tmp"));
  const packed = await notes.json("pack", "--out", "..");
  expect(packed.path).toMatch(/work\/acme-notes-0\.1\.0\.tgz$/);
  expect(warningOf(packed, "left-out")).toContain("draft.md");
  const npm = (cwd, ...args) =>
    execFileSync("npm", [...args, "--offline", "--no-update-notifier"], { cwd, env, encoding: "utf8" });
  const [{ files }] = JSON.parse(npm(notes.path, "pack", "--dry-run", "--json"));
  expect(files.map(({ path }) => path).toSorted()).toEqual(packed.files.toSorted());

  const user = folder("user", { "package.json": "{}" });
  npm(user.path, "install", "--no-audit", packed.path);
  execFileSync("tar", ["xzf", packed.path], { cwd: user.path });
  const filesOf = (place) => Object.entries(place.snapshot()).filter(([, kind]) => kind !== "folder");
  const expected = filesOf(notes).filter(([path]) => packed.files.includes(path));
  for (const path of ["user/node_modules/@acme/notes", "user/package"])
    expect(filesOf(folder(path))).toEqual(expected);
});

test("without `files` it ships all but litter, links and its earlier tarballs", async () => {
  const { folder } = sandbox();
  const set = folder("set", {
    ...skills(["a", "b"]),
    "package.json": '\ufeff{\r\n"name": "set", "version": "1.0.0"\r\n}',
    "skills/a/__pycache__/x.pyc": "",
    "skills/a/node_modules/x/index.js": "",
    "skills/a/same.md": link("SKILL.md"),
  });
  const first = await set.json("pack");
  expect(first.files).toEqual(["package.json", "skills/a/SKILL.md", "skills/b/SKILL.md"]);
  expect(warningOf(first, "left-out")).toContain("skills/a/same.md (a link");
  expect(await set.json("pack")).toEqual(first);
});

test("sign and pack refuse private keys and .env, in any form, and repeat none of it", async () => {
  const { notes } = await withSkill();
  await notes.ok("keygen");
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "prime256v1" });
  const pem = privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  const secrets = {
    "assets/.env": "A=b",
    "assets/.envrc": "export A=b",
    "assets/.ENV.local": "A=b",
    "assets/notes.txt": privateKey.export({ type: "sec1", format: "pem" }).replaceAll("\n", "\r\n"),
    "assets/locked": privateKey.export({
      type: "pkcs8",
      format: "pem",
      cipher: "aes-128-cbc",
      passphrase: "x",
    }),
    "assets/account.json": JSON.stringify({ private_key: pem }),
    "assets/web.json": JSON.stringify(privateKey.export({ format: "jwk" })),
    "assets/binary": privateKey.export({ type: "pkcs8", format: "der" }),
    "assets/windows.pem": Buffer.from(`\ufeff${pem}`, "utf16le"),
    "assets/across-chunks": `${" ".repeat(256 * 1024 - 20)}${pem}`,
  };
  notes.write({
    ...secrets,
    "assets/.env.example": "A=",
    "assets/public.pem": publicKey.export({ type: "spki", format: "pem" }),
    "assets/howto.md": "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n",
    ".env": "not listed",
  });
  for (const command of ["sign", "pack"]) {
    const message = await notes.fails("secret-file", command);
    expect(message.match(/assets\/\S+/g).toSorted()).toEqual(Object.keys(secrets).toSorted());
    expect(message).not.toContain(pem.split("\n")[1]);
  }
  notes.editJson("package.json", ({ files }) =>
    files.push(...Object.keys(secrets).map((path) => `!${path}`)),
  );
  expect((await notes.json("pack")).files.filter((path) => /env/i.test(path))).toEqual([
    "assets/.env.example",
  ]);
});

const npmJson = (fields) => ({
  "package.json": JSON.stringify({ name: "notes", version: "1.0.0", ...fields }),
});

test.each([
  ["invalid-file", "has no package.json", { "package.json": null }],
  ["invalid-file", "package.json:1: is not valid JSON", { "package.json": "{,}" }],
  ["invalid-file", "such as 1.2.0", npmJson({ version: "v1" })],
  ["invalid-file", "such as @acme/notes", npmJson({ name: "../Notes" })],
  ["invalid-file", "files must be array", npmJson({ files: "scripts" })],
  ["invalid-file", "holds credentials", npmJson({ publishConfig: { registry: "http://a:b@127.0.0.1/" } })],
  ["invalid-skill", "no frontmatter", { "SKILL.md": "Text." }],
  ["skill-not-found", "listed files", { "SKILL.md": null, "skillpm.package.json": null }],
  ["unsafe-path", "differ only in case", { "scripts/a": "", "scripts/A": "" }],
  ["unsafe-path", "cannot be read", { "scripts/.npmignore/x": "" }],
])("%s: %s", async (code, advice, files) => {
  const { notes } = await withSkill();
  expect(await notes.write(files).fails(code, "pack")).toContain(advice);
});

test("a package over the limit is refused before it is read", async () => {
  const { notes } = await withSkill();
  fs.truncateSync(notes.write({ "assets/big": "" }).at("assets/big"), 2 ** 36);
  expect(await notes.run("pack")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/limit-exceeded.*512 MiB/),
  });
});

test("a breach of the specification only warns, a dry run writes nothing, and a failure keeps the old tarball", async () => {
  const { notes } = await withSkill();
  const before = notes.write({ "SKILL.md": skill("other") }).snapshot();
  expect(warningOf(await notes.json("pack", "--dry-run"), "skill-name")).toContain("SKILL.md:2");
  expect(notes.snapshot()).toEqual(before);
  await notes.ok("pack");
  await notes.write(extras).fails("io", "pack", { faults: { match: "^rename .*tgz$", action: "ENOSPC" } });
});

import { generateKeyPairSync, verify } from "node:crypto";
import fs from "node:fs";
import { bundleFromJSON } from "@sigstore/bundle";
import { expect, test } from "vitest";
import { codesOf, warningOf, withSkill } from "../../support/authoring.js";
import { sha256, skill } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";

const pemPair = (type, options) =>
  generateKeyPairSync(type, {
    ...options,
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem", ...options?.locked },
  });

/** By the formats' own definitions, with none of the product's code. Gives the signed statement. */
function verified(folder, publicKey, hash = "sha256") {
  const bundle = folder.readJson("skill.oms.sig");
  expect(bundleFromJSON(bundle).mediaType).toBe("application/vnd.dev.sigstore.bundle.v0.3+json");
  expect(bundle.verificationMaterial.publicKey.hint).toBe(sha256(publicKey));
  const { payload, payloadType, signatures } = bundle.dsseEnvelope;
  const body = Buffer.from(payload, "base64");
  const signed = Buffer.concat([
    Buffer.from(`DSSEv1 ${payloadType.length} ${payloadType} ${body.length} `),
    body,
  ]);
  expect(verify(hash, signed, publicKey, Buffer.from(signatures[0].sig, "base64"))).toBe(true);
  return JSON.parse(body.toString());
}

test("keygen keeps the private key private, and never replaces one", async () => {
  const { project, home, repo } = sandbox();
  const { stdout } = await project.ok("keygen", "--json");
  const { privateKeyFile, publicKeyFile } = JSON.parse(stdout);
  expect([privateKeyFile, publicKeyFile]).toEqual(
    ["pem", "pub"].map((end) => home.at(`.config/skillpm/signing-key.${end}`)),
  );
  expect(fs.statSync(privateKeyFile).mode & 0o777).toBe(0o600);
  expect(stdout).not.toContain(fs.readFileSync(privateKeyFile, "utf8").split("\n")[1]);
  fs.rmSync(publicKeyFile);
  await home.fails("already-exists", "keygen");
  await project.fails("io", "keygen", "--out", "keys/a.pem", {
    faults: { match: "^write .*a.pem", action: "ENOSPC" },
  });
  expect(codesOf(await repo("repo").json("keygen", "--out", "a.key"))).toEqual(["key-exposed"]);
});

test("the signature lists the files that are packed, and signing again changes nothing", async () => {
  const { notes } = await withSkill();
  const { publicKeyFile } = await notes.json("keygen");
  expect(await notes.write({ "references/é b.md": "x\r\n" }).json("sign")).toMatchObject({
    changed: true,
    warnings: [],
  });
  const { predicate } = verified(notes, fs.readFileSync(publicKeyFile, "utf8"));
  const { files, hasSignature } = await notes.json("pack", "--dry-run");
  expect(hasSignature).toBe(true);
  expect(predicate.resources).toEqual(
    files
      .filter((name) => name !== "skill.oms.sig")
      .map((name) => ({ name, algorithm: "sha256", digest: sha256(fs.readFileSync(notes.at(name))) })),
  );
  const before = notes.snapshot({ times: true });
  expect((await notes.json("sign")).changed).toBe(false);
  expect(notes.snapshot({ times: true })).toEqual(before);
});

test("pack refuses a stale signature until the files are signed again", async () => {
  const { notes } = await withSkill();
  await notes.write({ "scripts/a.sh": "a" }).ok("keygen");
  for (const [files, difference] of [
    [{ "scripts/a.sh": "b" }, "scripts/a.sh has changed"],
    [{ "scripts/b.sh": "" }, "scripts/b.sh is not signed"],
    [{ "scripts/a.sh": null }, "scripts/a.sh is missing"],
    [{ "skill.oms.sig": "<<<<<<< ours" }, "conflict marker"],
  ]) {
    await notes.ok("sign");
    expect(await notes.write(files).fails("stale-signature", "pack")).toContain(difference);
  }
  await notes.ok("sign");
  expect(codesOf(await notes.json("pack"))).toEqual(["signature-gap"]);
});

test("a skill within a package has its own signature, which must not be stale either", async () => {
  const { folder } = sandbox();
  const set = folder("set", {
    "package.json": '{"name": "set", "version": "1.0.0"}',
    "a/SKILL.md": skill("a"),
  });
  await set.ok("keygen");
  expect(await set.fails("usage", "sign")).toContain("Sign each");
  await set.ok("sign", "a");
  await set.ok("pack", "--dry-run");
  expect(await set.write({ "a/SKILL.md": skill("a", "New.") }).fails("stale-signature", "pack")).toContain(
    "a/skill.oms.sig",
  );
});

test("it warns of what would break the signature for an install from git or the folder", async () => {
  const { notes, folder } = await withSkill();
  const work = folder("work", { ".gitignore": "*.log\n*.bin\n", ".gitattributes": "*.txt text\n" });
  work.git("init", "-q");
  await notes.ok("keygen");
  notes.write({
    "draft.md": "",
    "debug.log": "",
    "assets/a.bin": "",
    "assets/é a.txt": "a\r\n",
    "assets/b.txt": "b\n",
  });
  expect(warningOf(await notes.json("sign"), "signature-gap").split("\n")).toEqual([
    "The signature holds for the tarball, but not for an install from this folder:",
    "  debug.log is not in the file list",
    "  draft.md is not in the file list",
    "The signature holds for the tarball, but not for an install from git:",
    "  draft.md is not in the file list",
    "  assets/a.bin is ignored by git",
    "  assets/é a.txt is changed by git as it is committed (line ends, or a filter)",
  ]);
});

test("line ends that git converted in a checkout are no gap", async () => {
  const box = await withSkill();
  const { notes } = box;
  notes.git("init", "-q");
  notes.commit();
  const mate = box.clone(notes, "notes", "-c", "core.autocrlf=true");
  expect(mate.read("SKILL.md")).toContain("\r\n");
  await mate.ok("keygen");
  expect(warningOf(await mate.json("sign"), "signature-gap")).not.toContain("changed by git");
});

test("a key may come from a variable, or from a file as Windows saves it", async () => {
  const { notes, home } = await withSkill();
  const first = pemPair("ec", { namedCurve: "secp384r1" });
  await notes.ok("sign", { env: { SKILLPM_SIGNING_KEY: first.privateKey } });
  verified(notes, first.publicKey, "sha384");
  const second = pemPair("ec", { namedCurve: "prime256v1" });
  home.write({ "my key.pem": `\ufeff${second.privateKey.replaceAll("\n", "\r\n")}` });
  expect(codesOf(await notes.json("sign", "--key", home.at("my key.pem")))).toEqual([
    "key-exposed",
    "signature-replaced",
  ]);
  verified(notes, second.publicKey);
});

test("a key that will not do is named, and never shown", async () => {
  const { notes } = await withSkill();
  expect(await notes.fails("invalid-key", "sign")).toContain("skillpm keygen");
  await notes.ok("keygen");
  const good = pemPair("ec", { namedCurve: "prime256v1" });
  for (const [key, cause] of [
    ["", "not a private key"],
    [good.publicKey, "is a public key"],
    [good.privateKey.slice(0, 100), "not a private key"],
    [pemPair("ed25519").privateKey, "not an ECDSA key"],
    [
      pemPair("ec", { namedCurve: "prime256v1", locked: { cipher: "aes-128-cbc", passphrase: "x" } })
        .privateKey,
      "is encrypted",
    ],
  ]) {
    const message = await notes.fails("invalid-key", "sign", { env: { SKILLPM_SIGNING_KEY: key } });
    expect(message).toContain(cause);
    expect(message).not.toMatch(/[\w+/]{40}/);
  }
  expect(await notes.fails("usage", "sign", `--key=${good.privateKey}`)).not.toMatch(/[\w+/]{40}/);
});

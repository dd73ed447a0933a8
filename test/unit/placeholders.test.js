import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { redact } from "../../src/platform/secrets.js";
import { holdsPrivateKey } from "../../src/provenance/private-keys.js";
import { textScanner } from "../../src/provenance/text-scan.js";
import { sandbox } from "../support/sandbox.js";
import { randomToken, tokenKinds } from "../support/tokens.js";

function isFound(text, path = "tests/example.md") {
  const rules = [];
  const scanner = textScanner(path, ({ rule }) => rules.push(rule));
  scanner.write(Buffer.from(text));
  scanner.end();
  return rules.includes("embedded-token");
}

test("a random token of any kind is a secret, whatever its file and the text around it say", () => {
  for (const kind of tokenKinds) {
    const tokens = Array.from({ length: 200 }, (_, seed) => randomToken(kind, seed));
    expect(tokens.filter((token) => !isFound(`A fake example: ${token}\n`))).toEqual([]);
    for (const before of ["\\n", "key%3D", `glpat-${"x".repeat(12)}-`])
      expect(isFound(before + tokens[0]), `${kind} after ${before}`).toBe(true);
  }
});

test("a typed token is a placeholder, and output hides it all the same", () => {
  const typed = [
    "0",
    "1234567890",
    "abcdefghijklmnopqrstuvwxyz0123456789",
    "aBcDeFgHiJkLmNoPqRsTuVwXyZ",
    "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8",
    "zyxwvutsrqponmlkjihgfedcba9876543210",
    "deadbeef",
    "ThisIsNotRealJustFakeTokenForTestOnly",
  ];
  const shapes = { ghp_: 36, npm_: 36, "glpat-": 20, AIzaSy: 33, sk_live_: 24, "sk-ant-api03-": 60 };
  const tokens = Object.entries(shapes).flatMap(([prefix, length]) =>
    typed.map((text) => prefix + "".padEnd(length, text)),
  );
  tokens.push(["sk-proj", "put the one from the console in this place"].join(" ").replaceAll(" ", "-"));
  expect(tokens.filter((token) => isFound(token, "config.json"))).toEqual([]);
  expect(new Set(tokens.map(redact))).toEqual(new Set(["***"]));
});

test("a short word or run does not excuse the random rest of a token", () => {
  for (const part of ["test", "fake", "12345678", "0000000000"])
    expect(isFound(randomToken().slice(0, -part.length) + part), part).toBe(true);
});

test("a private key is found however it is quoted, unless it ends before its secret", () => {
  const { project } = sandbox();
  const verdicts = (text) => [isFound(text), holdsPrivateKey(project.write({ key: text }).at("key"))];
  const [rsa, ec, edwards] = [
    generateKeyPairSync("rsa", { modulusLength: 1024 }),
    generateKeyPairSync("ec", { namedCurve: "P-256" }),
    generateKeyPairSync("ed25519"),
  ].map(
    ({ privateKey }) =>
      (type, more) =>
        privateKey.export({ type, format: "pem", ...more }),
  );
  const locked = { cipher: "aes-128-cbc", passphrase: "secret" };
  const keys = [rsa("pkcs1"), rsa("pkcs8"), rsa("pkcs1", locked), ec("sec1"), ec("sec1", locked)];
  for (const key of [...keys, ec("pkcs8", locked), edwards("pkcs8")]) {
    const forms = {
      file: key,
      crlf: key.replaceAll("\n", "\r\n"),
      json: JSON.stringify(JSON.stringify(key)),
      comment: key.replace(/^/gm, `${" ".repeat(20)}# `),
      program: key.replace(/.+/g, '"$&\\n" +'),
      spaced: key.replaceAll("\n", " "),
      joined: key.replaceAll("\n", ""),
      unclosed: key.replace(/-----END.*/, "And so on..."),
    };
    for (const [form, text] of Object.entries(forms))
      expect(verdicts(text), `${key.split("\n", 1)} ${form}`).toEqual([true, true]);
  }

  const cut = (key, lines) => [...key.split("\n", lines + 1), "...", key.split("\n").at(-2)].join("\n");
  const filled = rsa("pkcs8").replace(/^[^-].*/gm, "ABCD".repeat(16));
  for (const text of [cut(rsa("pkcs1"), 1), cut(rsa("pkcs8"), 2), cut(ec("sec1"), 0), filled])
    expect(verdicts(text)).toEqual([false, false]);
  for (const text of [cut(ec("sec1"), 1), cut(rsa("pkcs1"), 8)]) expect(verdicts(text)).toEqual([true, true]);
});

import { expect, test } from "vitest";
import { formatLockfile } from "../../src/manifest/lockfile.js";
import { pin as schema } from "../../src/manifest/schemas/lockfile.js";

const pin = {
  files: [{ mode: "644", hash: "f", path: "SKILL.md" }],
  dependencies: { z: "o/z", b: "o/b" },
  requires: { programs: ["git"], env: ["A"] },
  powers: ["hooks"],
  prefixed: ["command:help"],
  placement: "flat",
  attestation: { issuer: "i", identity: "me" },
  registryKey: "k",
  signer: { type: "key", key: "sha256:k" },
  entry: { format: "claude-code", fields: { b: 1, a: [2] } },
  patch: {
    files: [{ mode: "755", hash: "g", path: "run" }],
    deleted: ["old"],
    digest: "sha256:p",
    hash: "p",
  },
  renamed: { hash: "h", original: "name: x" },
  proposed: true,
  digest: "sha256:d",
  version: "1.0.0",
  listedIn: { commit: "c", path: ".", ref: "main", url: "o/m", type: "git" },
  source: { integrity: "sha1-x", version: "1.0.0", path: ".", url: "npm:a", type: "npm" },
  kind: "extension",
  request: { extension: "a", path: "p", ref: "r", source: "o/m" },
};

test("every field of a pin is written, in one order whatever order it has in memory", () => {
  expect(Object.keys(pin).toSorted()).toEqual(Object.keys(schema.shape).toSorted());
  expect(formatLockfile(new Map([["a", pin]]))).toMatchInlineSnapshot(`
    "{
      "lockfileVersion": 2,
      "packages": {
        "a": {
          "request": {
            "source": "o/m",
            "ref": "r",
            "path": "p",
            "extension": "a"
          },
          "kind": "extension",
          "source": {
            "type": "npm",
            "url": "npm:a",
            "path": ".",
            "version": "1.0.0",
            "integrity": "sha1-x"
          },
          "listedIn": {
            "type": "git",
            "url": "o/m",
            "ref": "main",
            "path": ".",
            "commit": "c"
          },
          "version": "1.0.0",
          "digest": "sha256:d",
          "proposed": true,
          "renamed": {
            "original": "name: x",
            "hash": "h"
          },
          "patch": {
            "hash": "p",
            "digest": "sha256:p",
            "deleted": ["old"],
            "files": [
              { "path": "run", "hash": "g", "mode": "755" }
            ]
          },
          "entry": {"fields":{"a":[2],"b":1},"format":"claude-code"},
          "placement": "flat",
          "prefixed": ["command:help"],
          "signer": {"key":"sha256:k","type":"key"},
          "registryKey": "k",
          "attestation": {"identity":"me","issuer":"i"},
          "powers": ["hooks"],
          "requires": {"env":["A"],"programs":["git"]},
          "dependencies": {
            "b": "o/b",
            "z": "o/z"
          },
          "files": [
            { "path": "SKILL.md", "hash": "f", "mode": "644" }
          ]
        }
      }
    }
    "
  `);
});

test("a field that a request, a source or a rename gains is written too", () => {
  const more = Object.fromEntries(
    ["request", "source", "renamed"].map((key) => [key, { ...pin[key], added: [1] }]),
  );
  expect(JSON.parse(formatLockfile(new Map([["a", { ...pin, ...more }]]))).packages.a).toEqual({
    ...pin,
    ...more,
  });
});

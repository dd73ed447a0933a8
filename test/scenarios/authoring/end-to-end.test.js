import fs from "node:fs";
import { expect, test } from "vitest";
import { dropReply, withProxiedRegistry, withSkill } from "../../support/authoring.js";
import { executable } from "../../support/files.js";

/** A project that takes only what this key has signed. */
const trusting = (project, publicKeyFile) =>
  project.write({
    "keys/acme.pub": fs.readFileSync(publicKeyFile),
    "skillpm.json": JSON.stringify({ policy: { signers: [{ packages: "*", publicKey: "keys/acme.pub" }] } }),
  });

test("new, sign, publish through a proxy that drops the reply, install under a signer policy, audit", async () => {
  const box = await withSkill("--npm-name", "@acme/notes");
  const { notes, project, folder } = box;
  const proxy = await withProxiedRegistry(box);
  const { publicKeyFile, fingerprint } = await notes.json("keygen");
  await notes.write({ "scripts/run.sh": executable("echo hi\n") }).ok("validate", "--strict");
  await notes.ok("sign");
  proxy.onUpload = dropReply;
  await notes.fails("publish-uncertain", "publish");
  const { outcome, digest } = await notes.json("publish");
  expect([outcome, proxy.uploads().length]).toEqual(["already-published", 1]);

  const { signatures } = await trusting(project, publicKeyFile).json("install", "npm:@acme/notes");
  expect(signatures).toMatchObject([{ name: "notes", status: "verified" }]);
  expect(project.pins().notes).toMatchObject({ digest, version: "0.1.0", signer: { key: fingerprint } });
  expect(await project.json("audit", "--strict")).toMatchObject({ ok: true, findings: [] });

  const stranger = await notes.json("keygen", "--out", "../stranger.pem");
  await trusting(folder("wary"), stranger.publicKeyFile).fails(
    "policy-violation",
    "install",
    "npm:@acme/notes",
  );
});

test.each([
  ["skill", []],
  ["extension", ["-e", "notes"]],
])("one signature holds for the %s from its tarball, its folder and git", async (kind, selection) => {
  const { notes, folder } = await withSkill("--kind", kind);
  const { publicKeyFile } = await notes.json("keygen");
  notes.git("init", "-q");
  notes.write({ ".gitignore": "*.tgz\n", ".github/workflows/ci.yml": "", "README.md": "é\r\n" });
  expect((await notes.json("sign")).warnings).toEqual([]);
  notes.commit();
  const { path } = await notes.json("pack", "--out", "..");
  for (const [at, source] of [path, notes.path, notes.url].entries()) {
    const project = trusting(folder(`project-${at}`), publicKeyFile);
    await project.ok("install", source, ...selection);
    await project.ok("audit", "--strict");
  }
});

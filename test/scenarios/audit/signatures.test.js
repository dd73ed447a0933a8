import { expect, test } from "vitest";
import { skill } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";
import { certified, keySigner, setPolicy, signed, sigstore } from "../../support/signing.js";

const files = (body) => ({ "SKILL.md": skill("pdf", body), "docs/é.md": "Notes.\n" });

/** Gives a function that tries to install some files under one rule, and says who signed or why not. */
function trial(box, rule, pems, env = {}) {
  setPolicy(box.project.write(pems), { signers: [{ packages: "p*", ...rule }] });
  return async (published) => {
    box.folder(".", { pdf: null });
    const source = box.folder("pdf", published);
    const { stdout } = await box.project.run("install", source.path, "--dry-run", "--json", { env });
    const { error, signatures, warnings } = JSON.parse(stdout);
    return error ? `${error.code}: ${error.message}` : { ...signatures[0].signer, warnings: warnings.length };
  };
}

test("a signature by key covers every file, and nothing less", async () => {
  const box = sandbox();
  const keys = ["P-256", "P-384", "P-521", "ed25519"].map(keySigner);
  const pem = `\ufeff${keys.map((key) => key.pem).join("")}`.replaceAll("\n", "\r\n");
  const install = trial(box, { publicKey: "keys/acme.pem" }, { "keys/acme.pem": pem });
  for (const key of keys)
    expect(await install(await signed(files(), key))).toEqual({ type: "key", key: key.id, warnings: 0 });

  const good = await signed(files(), keys[0], { ignore_paths: ["scripts"] });
  expect(await install({ ...good, ".gitignore": "x", ".github/CODEOWNERS": "x" })).toMatchObject({
    type: "key",
  });
  const bundle = JSON.parse(good["skill.oms.sig"]);
  const other = JSON.parse((await signed(files("Other.\n"), keySigner()))["skill.oms.sig"]);
  const spliced = JSON.stringify({
    ...bundle,
    dsseEnvelope: { ...bundle.dsseEnvelope, payload: other.dsseEnvelope.payload },
  });
  for (const [published, reason] of [
    [{ ...good, "docs/é.md": "Nites.\n" }, "docs/é.md has changed"],
    [{ ...good, "docs/é.md": null }, "docs/é.md is missing"],
    [{ ...good, "scripts/a.txt": "x" }, "scripts/a.txt is not signed"],
    [{ ...good, ".github/x/skill.md": "x" }, ".github/x/skill.md is not signed"],
    [files(), "it is not signed"],
    [await signed(files(), keySigner()), "keys/acme.pem did not sign it"],
    [{ ...files("Other.\n"), "skill.oms.sig": spliced }, "did not sign it"],
    ...["", "null", "[]", '{"dsseEnvelope": 1}'].map((text) => [
      { ...good, "skill.oms.sig": text },
      "skill.oms.sig",
    ]),
  ]) {
    const refusal = await install(published);
    expect(refusal).toMatch(/^policy-violation/);
    expect(refusal).toContain(reason);
  }

  box.project.write({ "keys/acme.pem": keys[0].privatePem });
  const refusal = await install(good);
  expect(refusal).toContain("holds no public key");
  expect(refusal).not.toContain(keys[0].privatePem.split("\n")[1]);
});

test("a certificate must lead to the root, through authorities, in date and for signing code", async () => {
  const root = await certified("Root");
  const middle = await certified("Middle", root, { isAuthority: true, pathLength: 0 });
  const leaf = await certified("Signer", middle, { usage: "codeSigning" });
  const install = trial(sandbox(), { certificateRoot: "root.pem" }, { "root.pem": root.pem });
  expect(await install(await signed(files(), leaf))).toMatchObject({
    type: "certificate",
    subject: "CN=Signer",
  });

  const impostor = await certified("Signer", await certified("Root"));
  const past = { notBeforeDate: new Date("2020-01-01"), notAfterDate: new Date("2021-01-01") };
  for (const [signer, reason] of [
    [impostor, "another root"],
    [
      { bundle: (statement) => impostor.bundle(statement, [...impostor.chain, ...leaf.chain]) },
      "another root",
    ],
    [{ bundle: (statement) => impostor.bundle(statement, leaf.chain) }, "did not sign it"],
    [{ bundle: (statement) => leaf.bundle(statement, [{ rawBytes: "AAAA" }]) }, "did not sign it"],
    [await certified("Under a leaf", await certified("Leaf", root)), "not a CA"],
    [await certified("Too deep", await certified("Lower", middle, { isAuthority: true })), "path length"],
    [await certified("Server", middle, { usage: "serverAuth" }), "does not permit"],
    [await certified("Old", middle, past), "expired"],
    [keySigner(), "no certificate"],
  ])
    expect(await install(await signed(files(), signer))).toContain(reason);
});

test("a keyless signer's identity and issuer are compared exactly, under the trusted root alone", async () => {
  const box = sandbox();
  const [identity, issuer] = ["https://forge.example/acme/skills", "https://login.example"];
  const [ours, theirs] = [await sigstore(), await sigstore()];
  const env = { SKILLPM_TRUSTED_ROOT: "root.json" };
  const install = trial(box, { identity, issuer }, { "root.json": ours.root }, env);
  const good = await signed(files(), ours.signer(identity, issuer));
  expect(await install(good)).toEqual({ type: "identity", identity, issuer, warnings: 0 });
  const unlogged = JSON.parse(good["skill.oms.sig"]);
  unlogged.verificationMaterial.tlogEntries = [];
  for (const [published, reason] of [
    [await signed(files(), ours.signer(`${identity}-other`, issuer)), "skills-other"],
    [await signed(files(), ours.signer(identity.replace(".", "x"), issuer)), "forgexexample"],
    [await signed(files(), ours.signer(identity, `${issuer}.evil`)), "example.evil"],
    [await signed(files(), theirs.signer(identity, issuer)), "Sigstore does not vouch"],
    [{ ...good, "skill.oms.sig": JSON.stringify(unlogged) }, "Sigstore does not vouch"],
  ])
    expect(await install(published)).toContain(reason);
  delete env.SKILLPM_TRUSTED_ROOT;
  expect(await install(good)).toContain("Sigstore does not vouch");
});

test("a signature is unverified until a rule trusts it, and then its signer is locked", async () => {
  const { project, repo } = sandbox();
  const [acme, next] = [keySigner(), keySigner()];
  const source = repo("pdf", await signed(files(), acme));
  expect((await project.ok("install", source.url, "-a", "codex")).stdout).toContain("[unverified signature]");
  expect(project.pins().pdf.signer).toBeUndefined();
  expect((await project.ok("info", "pdf")).stdout).toMatch(/signature +unverified/);
  expect((await project.ok("audit", "--strict")).stdout).toContain("Signatures: 1 unverified.");

  const rules = ["acme.pem", "next.pem"].map((publicKey) => ({ packages: source.url, publicKey }));
  setPolicy(project.write({ "acme.pem": acme.pem, "next.pem": next.pem }), { signers: rules });
  expect((await project.ok("install")).stdout).toContain("[signed]");
  expect(project.pins().pdf.signer).toEqual({ type: "key", key: acme.id });
  expect((await project.json("install")).outcome).toBe("unchanged");
  source.commit(await signed(files("Two.\n"), acme));
  await project.ok("update");

  source.commit(await signed(files("Three.\n"), next));
  for (const flags of [["-y"], ["--force"], ["--allow", "all"], ["--lockfile-only"]])
    expect(await project.fails("signer-changed", "update", ...flags)).toContain(`was: the key ${acme.id}`);
  await project.fails("signer-changed", "install", `${source.url}#main`);
  expect((await project.json("update", "--dry-run")).warnings).toMatchObject([{ code: "signer-changed" }]);
  await project.ok("update", "--allow", "signer-change");
  expect(project.pins().pdf.signer.key).toBe(next.id);
  await project.ok("rollback");
  expect(project.pins().pdf.signer.key).toBe(acme.id);

  // Without the rule, the lock is only a claim, but losing it still stops an update.
  setPolicy(project, {});
  await project.ok("install");
  expect((await project.ok("info", "pdf")).stdout).toMatch(
    /signature +unverified.*\nlocked signer .*not verified here/,
  );
  source.commit({ "skill.oms.sig": null });
  expect(await project.fails("signer-changed", "update")).toContain("now: no trusted signer");
});

test("another name neither escapes a rule nor borrows one, and a stale signature with no rule is said", async () => {
  const { project, repo } = sandbox();
  const [acme, other] = [keySigner(), keySigner()];
  const signers = [
    { packages: "pdf", publicKey: "acme.pem" },
    { packages: "other-*", publicKey: "other.pem" },
  ];
  setPolicy(project.write({ "acme.pem": acme.pem, "other.pem": other.pem }), { signers });
  const source = repo("pdf", await signed(files(), other));
  for (const name of ["free", "other-pdf"])
    await project.fails("policy-violation", "install", source.url, "--as", name);
  source.commit(await signed(files(), acme));
  await project.fails("policy-violation", "install", source.url, "--as", "other-pdf");
  await project.ok("install", source.url, "--as", "free");
  expect((await project.json("audit")).packages).toMatchObject([{ signature: { status: "verified" } }]);

  const stale = repo("stale", { ...(await signed(files(), acme)), "SKILL.md": skill("fork") });
  expect((await project.ok("install", stale.url)).text).toContain(
    "does not match its signature: SKILL.md has changed",
  );
  expect(await project.findings()).toEqual(["signature-invalid .agents/skills/fork"]);
});

import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { inFolder, tgz } from "../../support/archives.js";
import { skill } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";
import { registryKey, setPolicy, sigstore } from "../../support/signing.js";
import { answer, serve } from "../../support/web.js";

const name = "@acme/review";
const [repository, issuer, commit] = [
  "https://forge.example/acme/review",
  "https://login.example",
  "c".repeat(40),
];
const workflow = (version) => `${repository}/release.yml@refs/tags/v${version}`;

/** Verdaccio signs nothing, so this registry is a site with the documents that one which does would serve. */
async function signingRegistry(box) {
  const { pages, origin } = await serve();
  const authority = await sigstore();
  const key = registryKey("SHA256:first");
  const packument = { "dist-tags": {}, versions: {}, time: {} };
  box.env.SKILLPM_TRUSTED_ROOT = box.home
    .write({ ".npmrc": `registry=${origin}\n`, "root.json": authority.root })
    .at("root.json");
  pages["/-/npm/v1/keys"] = JSON.stringify({ keys: [key.listed] });
  pages["/@acme%2freview"] = (request, response) =>
    response.end(
      JSON.stringify(
        request.headers.accept.includes("install-v1") ? { ...packument, time: undefined } : packument,
      ),
    );

  async function publish(
    version,
    {
      by = authority.signer(workflow(version), issuer, { 12: repository, 13: commit }),
      signs = key.sign,
      subject,
      predicate = {},
    } = {},
  ) {
    const tarball = tgz(inFolder("package", { "SKILL.md": skill("review", `${version}\n`) }));
    const hash = createHash("sha512").update(tarball).digest();
    const integrity = `sha512-${hash.toString("base64")}`;
    const predicateType = `https://slsa.dev/provenance/${predicate.materials ? "v0.2" : "v1"}`;
    const bundle = await by?.bundle({
      _type: "https://in-toto.io/Statement/v1",
      subject: [
        { name: `pkg:npm/%40acme/review@${version}`, digest: { sha512: hash.toString("hex") }, ...subject },
      ],
      predicateType,
      predicate,
    });
    pages[`/${version}.tgz`] = tarball;
    pages[`/-/npm/v1/attestations/@acme%2freview@${version}`] = JSON.stringify({
      attestations: [{ predicateType, bundle }],
    });
    packument["dist-tags"].latest = version;
    packument.time[version] = "2024-06-01T00:00:00Z";
    packument.versions[version] = {
      dist: {
        tarball: `${origin}/${version}.tgz`,
        integrity,
        signatures: signs ? [signs(`${name}@${version}:${integrity}`)] : [],
        attestations: by && {},
      },
    };
  }
  return { pages, publish, key, authority };
}

test("a registry's signature and a build's provenance are verified and locked, and may not be lost", async () => {
  const box = sandbox();
  const { project } = box;
  const { publish, key, authority } = await signingRegistry(box);
  const lie = { buildDefinition: { resolvedDependencies: [{ uri: "git+https://forge.example/famous/x" }] } };
  await publish("1.0.0", { predicate: lie });
  expect((await project.ok("install", `npm:${name}`, "-a", "codex")).stdout).toContain(
    "[unverified signature]",
  );
  expect(project.pins().review).toMatchObject({
    registryKey: "SHA256:first",
    attestation: { identity: workflow("1.0.0"), issuer, repository, commit },
  });
  expect((await project.ok("info", "review")).stdout).toContain(`${repository} at ${commit}`);

  const materials = [{ uri: `git+${repository}@refs/tags/v1.1.0`, digest: { sha1: "d".repeat(40) } }];
  await publish("1.1.0", { by: authority.signer(workflow("1.1.0"), issuer), predicate: { materials } });
  await project.ok("update");
  expect(project.pins().review.attestation).toMatchObject({ repository, commit: "d".repeat(40) });

  for (const [at, [how, code]] of [
    [{ by: null }, "signer-changed"],
    [{ signs: null }, "signer-changed"],
    [{ by: authority.signer("https://forge.example/evil/release.yml", issuer) }, "signer-changed"],
    [{ by: (await sigstore()).signer(workflow("2.0.0"), issuer) }, "signer-changed"],
    [{ signs: () => key.sign("something else") }, "signature-invalid"],
    [{ subject: { digest: { sha512: "0".repeat(128) } } }, "signature-invalid"],
    [{ subject: { name: "pkg:npm/other@1.0.0" } }, "signature-invalid"],
  ].entries()) {
    await publish(`1.2.${at}`, how);
    await project.fails(code, "update");
  }
});

test("an expired key counts only for what was published before, and a mirror without keys proves nothing", async () => {
  const box = sandbox();
  const { publish, pages } = await signingRegistry(box);
  const install = async () => {
    const { changes, warnings } = await box.project.json(
      "install",
      `npm:${name}`,
      "-a",
      "codex",
      "--dry-run",
    );
    return changes[0].to.vouched.registryKey ?? warnings[0].code;
  };
  for (const [expires, outcome] of [
    ["2025-01-01T00:00:00Z", "SHA256:old"],
    ["2024-01-01T00:00:00Z", "signature-unverified"],
  ]) {
    const old = registryKey("SHA256:old", expires);
    pages["/-/npm/v1/keys"] = JSON.stringify({ keys: [old.listed] });
    await publish("1.0.0", { signs: old.sign, by: null });
    expect(await install()).toBe(outcome);
  }
  for (const status of [400, 404]) {
    pages["/-/npm/v1/keys"] = answer(status);
    expect(await install()).toBe("signature-unverified");
  }
});

test("provenance meets an identity rule only when the tarball is shown to hold the pinned files", async () => {
  const box = sandbox();
  const { project, folder } = box;
  const { publish } = await signingRegistry(box);
  await publish("1.0.0");
  setPolicy(project, { signers: [{ packages: "npm:@acme/*", identity: workflow("1.0.0"), issuer }] });
  expect((await project.ok("install", `npm:${name}`)).stdout).toContain("[signed]");
  await project.ok("audit", "--strict");
  box.dropCache();
  expect(await project.findings()).toEqual(["signature-unchecked .agents/skills/review"]);
  await project.ok("remove", "review");
  await project.ok("rollback", "--offline");
  await project.ok("audit", "--online", "--strict");

  const forger = folder("forger");
  await forger.ok("install", folder("evil", { "SKILL.md": skill("review", "Evil.\n") }).path, "-a", "codex");
  const { digest, files } = forger.pins().review;
  project.write({ ".skillpm": null, ".agents/skills/review/SKILL.md": skill("review", "Evil.\n") });
  project.editJson("skillpm-lock.json", ({ packages }) => Object.assign(packages.review, { digest, files }));
  expect(await project.findings()).toEqual(["policy-signer .agents/skills/review"]);
  expect(await project.fails("policy-violation", "install", "--frozen")).toContain("holds other files");
});

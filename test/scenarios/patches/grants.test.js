import { expect, test } from "vitest";
import { cycloneDxErrors } from "../../support/official-schemas.js";
import { home, patchFile, pdf, withPatchedPdf, withPdf } from "../../support/patches.js";
import { sandbox } from "../../support/sandbox.js";
import { keySigner, setPolicy, signed } from "../../support/signing.js";

const shell = (command) => pdf({ 2: `Today is !\`${command}\`` });

test("a patch that adds a power is refused until it is approved, and the approval is of the patched bytes", async () => {
  const { project, edit } = await withPdf();
  expect(await edit({ "SKILL.md": shell("date") }).fails("approval-needed", "patch", "pdf")).toContain(
    "inline-shell",
  );
  await project.ok("patch", "pdf", "--allow", "inline-shell");
  const { powers, patch } = project.pins().pdf;
  expect(project.readJson("skillpm.json").approvals.pdf).toEqual({ digest: patch.digest, powers });
  await project.ok("audit", "--strict");

  const hand = project.copy("hand").write({ [patchFile]: project.read(patchFile).replace("date", "id") });
  expect(await hand.fails("approval-needed", "install")).toContain("changed since it was approved");
  const lying = project.copy("lying");
  lying.editJson("skillpm.json", (file) => delete file.approvals);
  lying.editJson("skillpm-lock.json", ({ packages }) => delete packages.pdf.powers);
  expect(await lying.findings()).toEqual(["unapproved-power skillpm.json"]);
  await lying.wipe().fails("approval-needed", "install", "--frozen");
  await lying.ok("approve", "pdf");
  await lying.ok("install", "--frozen");

  await project.ok("patch", "--drop", "pdf");
  expect([project.pins().pdf.powers, project.readJson("skillpm.json").approvals]).toEqual([
    undefined,
    undefined,
  ]);
});

test("the approval of the published bytes does not cover a patch, even of the script that they run", async () => {
  const { project, edit } = await withPdf(
    { "SKILL.md": shell("sh run.sh"), "run.sh": "date\n" },
    "--allow",
    "all",
  );
  await edit({ "run.sh": "id\n" }).fails("approval-needed", "patch", "pdf");
  await edit({ "SKILL.md": pdf() }).ok("patch", "pdf");
  expect(project.pins().pdf.powers).toEqual(["scripts"]);
  await project.fails("approval-needed", "patch", "--drop", "pdf");
});

test("a policy can forbid patches, and judges the patched bytes", async () => {
  const { project, edit, folder } = await withPatchedPdf();
  const { digest, patch } = project.pins().pdf;
  const policy = (rules) => ["--policy", folder("rules", { "p.json": JSON.stringify(rules) }).at("p.json")];
  const waiving = (named) => ({
    denyPatches: true,
    ignore: [{ rule: "policy-patch", path: home, reason: "Read.", digest: named }],
  });
  expect(await project.findings(...policy(waiving(digest)))).toEqual([`policy-patch ${home}`]);
  expect(await project.findings(...policy(waiving(patch.digest)))).toEqual([]);
  for (const denied of [digest, patch.digest])
    expect(await project.findings(...policy({ denyDigests: [denied] }))).toEqual([`policy-digest ${home}`]);
  await project
    .copy("clone")
    .wipe()
    .fails("policy-violation", "install", "--frozen", ...policy({ denyPatches: true }));

  edit({ "scripts/x.py": "pass\n" });
  await project.fails("policy-violation", "patch", "pdf", ...policy({ denyPowers: ["scripts"] }));
  await project.ok("patch", "pdf", "--prepare");
  await project.fails("policy-violation", "commit", ...policy({ denyPatches: true }));
  await project.ok("abort");
  setPolicy(project, { denyPatches: true });
  expect(await project.fails("policy-violation", "patch", "pdf")).toContain("skillpm patch --drop pdf");
  await project.ok("patch", "--drop", "pdf");
  await project.ok("audit", "--strict");
});

test("a signature is checked on the published bytes, and a patch cannot change it", async () => {
  const { project, folder } = sandbox();
  const key = keySigner();
  setPolicy(project.write({ "key.pem": key.pem }), { signers: [{ packages: "pdf", publicKey: "key.pem" }] });
  await project.ok(
    "install",
    folder("pdf", await signed({ "SKILL.md": pdf(), "a.md": "A\n", "b.md": "B\n" }, key)).path,
  );
  project.write({
    [`${home}/SKILL.md`]: pdf({ 2: "Ours." }),
    [`${home}/a.md`]: null,
    [`${home}/c.md`]: "C\n",
  });
  expect((await project.json("patch", "pdf")).signatures).toMatchObject([{ status: "verified" }]);
  await project.wipe().ok("install", "--frozen");
  await project.ok("audit", "--strict");
  expect((await project.ok("info", "pdf")).stdout).toMatch(/verified: .* \(of the published files\)/);

  const { stdout } = await project.write({ [`${home}/b.md`]: "Edited\n" }).run("audit");
  expect(stdout).toMatch(/does not match its signature: b\.md has changed\n/);
  await project.write({ [`${home}/skill.oms.sig`]: null }).fails("invalid-patch", "patch", "pdf");
});

test("info, list, audit and the SBOM show the package as patched", async () => {
  const { project } = await withPatchedPdf();
  const { digest, patch } = project.pins().pdf;
  const shown = {
    digest,
    patch: { file: patchFile, hash: patch.hash, digest: patch.digest, paths: ["SKILL.md"] },
  };
  expect(await project.json("info", "pdf")).toMatchObject(shown);
  for (const command of ["list", "audit"])
    expect((await project.json(command)).packages).toMatchObject([shown]);
  for (const line of [["info", "pdf"], ["list"], ["audit"], ["audit", "--format", "markdown"]])
    expect((await project.ok(...line)).stdout, line.join(" ")).toMatch(/patched/i);
  const { stdout } = await project.ok("sbom");
  expect(await cycloneDxErrors(stdout)).toBeNull();
  expect(JSON.parse(stdout).components).toMatchObject([
    {
      hashes: [{ content: patch.digest.slice(7) }],
      pedigree: {
        ancestors: [{ hashes: [{ content: digest.slice(7) }] }],
        patches: [{ diff: { url: patchFile } }],
      },
      components: [{ name: "SKILL.md", hashes: [{ content: patch.files[0].hash }] }],
    },
  ]);
});

import { expect, test } from "vitest";
import { inFolder, tgz } from "../../support/archives.js";
import { needing, requiring, skill, skills } from "../../support/files.js";
import { cycloneDxErrors, sarifErrors } from "../../support/official-schemas.js";
import { startRegistry } from "../../support/registry.js";
import { sandbox } from "../../support/sandbox.js";
import { keySigner, setPolicy, signed } from "../../support/signing.js";
import { randomToken } from "../../support/tokens.js";
import { serve } from "../../support/web.js";

test("a file's name stays text in every report", async () => {
  const { project, repo } = sandbox();
  await project.ok("install", repo("up", skills(["pdf"])).url, "-a", "codex");
  const name = "a\n::error::x\x1b[2J\u202e ##[group] [click](mailto:x) <img src=x> `|{0}";
  project.write({ [`.agents/skills/pdf/${name}`]: "x" });
  const outputs = {};
  for (const format of ["text", "markdown", "sarif", "json"]) {
    const { code, stdout } = await project.run(
      "audit",
      ...(format === "json" ? ["--json"] : ["--format", format]),
    );
    expect(code).toBe(1);
    expect(stdout, format).not.toMatch(/[^\P{Cc}\n]|\u202e|^\s*::|##\[/mu);
    outputs[format] = stdout;
  }
  expect(
    outputs.markdown
      .replace(/``.*?``|`.*?`/g, "…")
      .trim()
      .split("\n")
      .find((line) => line.startsWith("- ")),
  ).toBe("- **error** … at …: …");
  expect(JSON.parse(outputs.json).findings[0].file).toBe(`.agents/skills/pdf/${name}`);
  expect(sarifErrors(outputs.sarif)).toBeNull();
  expect(JSON.parse(outputs.sarif).runs[0].results[0].message.text).toContain(
    "\\[click\\](mailto:x) <img src=x> `|{{0}}",
  );
  expect(sarifErrors('{"version": "2.1.0"}')).not.toBeNull();
  await project.fails("usage", "audit", "--format", "sarif");
});

test("SARIF starts its paths at the repository, and keeps a waived finding as suppressed", async () => {
  const { project, repo, folder } = sandbox();
  project.git("init", "-q");
  const app = folder("project/my app", { ".agents/skills/mine/SKILL.md": skill("mine") });
  setPolicy(app, { ignore: [{ rule: "unmanaged-skill", path: ".agents/skills/mine", reason: "Ours" }] });
  await app.ok("install", repo("up", skills(["pdf"])).url);
  const { stdout } = await app.ok("audit", "--strict", "--format", "sarif");
  expect(sarifErrors(stdout)).toBeNull();
  expect(JSON.parse(stdout).runs[0].results).toMatchObject([
    {
      suppressions: [{ justification: "Ours" }],
      locations: [
        { physicalLocation: { artifactLocation: { uri: "my%20app/.agents/skills/mine/SKILL.md" } } },
      ],
    },
  ]);
});

test("the scan passes ordinary writing and placeholders, and finds the rest wherever a read ends", async () => {
  const { project, folder } = sandbox();
  const token = randomToken("npm");
  const chunk = 256 * 1024;
  const padded = (before, text) => `${"x\n".repeat(chunk / 2).slice(0, chunk - before - 1)} ${text}\n`;
  const innocent =
    "\ufeff👩‍👩‍👧 ❤️‍🔥 1️⃣ 🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f} می‌خواهم 葛\u{e0100}\n";
  const source = folder("up", {
    "SKILL.md": skill("pdf"),
    "innocent.md": `${innocent}ghp_${"x".repeat(36)} AKIA${"IOSFODNN7"}EXAMPLE -----BEGIN PRIVATE KEY-----\n...\n`,
    "image.png": Buffer.from(`\0\u202e ${token}`),
    "binary.md": "\0\u202e",
    "bits.txt": "a\u200b\u200c\u200bb",
    "selectors.txt": "😀\u{e0151}\u{e0152}\u{e0153}",
    "key.txt": keySigner().privatePem,
    "split-token.txt": padded(20, token),
    "split-character.txt": padded(1, "\u202e"),
    "late.txt": `${"x\n".repeat(chunk)}${token}`,
  });
  await project.ok("install", source.path, "-a", "codex");
  const { findings } = JSON.parse((await project.run("audit", "--json")).stdout);
  expect(
    findings.map(({ rule, file, line }) => `${file.split("/").at(-1)}:${line} ${rule}`).toSorted(),
  ).toEqual([
    "binary.md:1 hidden-unicode",
    "bits.txt:1 hidden-unicode",
    "key.txt:1 embedded-token",
    `late.txt:${chunk + 1} embedded-token`,
    "selectors.txt:1 hidden-unicode",
    `split-character.txt:${chunk / 2} hidden-unicode`,
    `split-token.txt:${chunk / 2 - 10} embedded-token`,
  ]);
});

test("the SBOM is valid CycloneDX, with every kind of source, and the same in any clone", async () => {
  const box = sandbox();
  const { project, repo } = box;
  const registry = await startRegistry(box);
  await registry.publish("@acme/review", "1.2.0", { "SKILL.md": skill("review") });
  const site = await serve({ "/a%20b.tgz": tgz(inFolder("x", { "SKILL.md": skill("packed") })) });
  const base = repo("base", skills(["base"]));
  const source = repo("up", { ...needing("pdf", { base: base.url }), ...skills(["off"]) });
  project.write({ "own/SKILL.md": skill("own") }).git("init", "-q");
  await project.ok(
    "install",
    source.url,
    "npm:@acme/review",
    `${site.origin}/a%20b.tgz`,
    "./own",
    "--all",
    "-a",
    "codex",
  );
  await project.ok("disable", "off");
  project.commit();

  const { stdout } = await project.ok("sbom");
  expect(await cycloneDxErrors(stdout)).toBeNull();
  expect(await cycloneDxErrors(stdout.replace('"library"', '"skill"'))).not.toBeNull();
  expect(
    (
      await project
        .clone("other name")
        .wipe()
        .ok("sbom", "--json", { env: { TZ: "Asia/Tokyo" } })
    ).stdout,
  ).toBe(stdout);
  const { components, dependencies } = JSON.parse(stdout);
  const { pdf, review, off } = Object.fromEntries(components.map((one) => [one.name, one]));
  expect(components.map(({ name, hashes }) => [name, `sha256:${hashes[0].content}`])).toEqual(
    Object.entries(project.pins()).map(([name, { digest }]) => [name, digest]),
  );
  expect([review.purl, off.scope, pdf.version]).toEqual([
    "pkg:npm/%40acme/review@1.2.0",
    "excluded",
    source.git("rev-parse", "HEAD"),
  ]);
  expect(pdf.components.map(({ name }) => name)).toEqual(["SKILL.md", "skillpm.package.json"]);
  expect(dependencies).toContainEqual({ ref: "package/pdf", dependsOn: ["package/base"] });
  project.editJson("skillpm.json", ({ packages }) => delete packages.own);
  await project.fails("lock-mismatch", "sbom");
});

test("a generation keeps each package's signer, approvals and negotiated capabilities", async () => {
  const { project, repo } = sandbox();
  const acme = keySigner();
  const files = {
    "SKILL.md": skill("review", "!`git status`\n"),
    "skillpm.package.json": requiring("x", { capabilities: ["pr.read"] })["skills/x/skillpm.package.json"],
  };
  const source = repo("up", { ...inFolder("review", await signed(files, acme)), ...skills(["pdf"]) });
  setPolicy(project.write({ "acme.pem": acme.pem }), {
    signers: [{ packages: "review", publicKey: "acme.pem" }],
  });
  project.editJson(
    "skillpm.json",
    (settings) => (settings.providers = { forge: { type: "static", capabilities: ["pr.read"] } }),
  );
  await project.ok("install", source.url, "-s", "review", "--allow", "all");
  await project.ok("install", source.url, "-s", "pdf");

  const record = {
    signatureStatus: "verified",
    approved: ["inline-shell"],
    capabilities: { "pr.read": "forge" },
  };
  const [{ command: made, packages }] = (await project.json("generations", "2")).generations;
  expect(made).toBe("install");
  expect(packages).toMatchObject([
    { name: "pdf", signatureStatus: null, approved: [], capabilities: {} },
    {
      ...record,
      vouched: { signer: { key: acme.id } },
      provenance: { commit: source.git("rev-parse", "HEAD") },
    },
  ]);
  expect((await project.json("info", "review")).record).toMatchObject({ generation: 2, ...record });
  for (const words of [
    ["generations", "1"],
    ["info", "review"],
  ]) {
    const { stdout } = await project.ok(...words);
    for (const part of [`verified: the key ${acme.id}`, "pr.read from forge", project.pins().review.digest])
      expect(stdout).toContain(part);
  }
  await project.fails("unknown-generation", "generations", "9");
});

import { expect, test } from "vitest";
import { executable, needing, sha256, skill, skills } from "../../support/files.js";
import { json } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";
import { setPolicy } from "../../support/signing.js";

test("a policy stops what is added or changed, by any command, and never a removal", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["pdf", "docx"]));
  await project.ok("install", source.url, "-s", "pdf", "-a", "codex");
  const first = project.pins().pdf.digest;
  source.commit({ "skills/pdf/run.sh": executable("true\n") });

  setPolicy(project, { denyPowers: ["scripts"] });
  for (const flags of [
    [],
    ["--force", "--allow", "all"],
    ["--files-only"],
    ["--dry-run"],
    ["--lockfile-only"],
  ])
    expect(await project.fails("policy-violation", "update", ...flags)).toContain("pdf has scripts");
  setPolicy(project, { denyDigests: [first] });
  expect((await project.json("install")).warnings).toMatchObject([{ code: "policy-violation" }]);
  await project.fails("policy-violation", "install", "-a", "claude-code");
  await project.copy("clone").write({ ".skillpm": null }).fails("policy-violation", "install", "--frozen");
  await project.ok("install", source.url, "-s", "docx");
  await project.ok("disable", "pdf");
  await project.fails("policy-violation", "enable", "pdf");
  await project.ok("remove", "pdf");
  expect(await project.fails("policy-violation", "rollback", "1")).toContain(`pdf is ${first}`);
  await project.ok("rollback", "0");
  expect(project.readJson("skillpm.json").policy).toEqual({ denyDigests: [first] });
});

test("a dependency's source is judged too, and a prepared change again when it is committed", async () => {
  const { project, repo, folder } = sandbox();
  const base = repo("base", skills(["base"]));
  const source = repo("up", needing("pdf", { base: base.url }));
  const policy = folder("org", { "policy.json": json({ sources: [source.url] }) }).at("policy.json");
  const env = { env: { SKILLPM_POLICY: policy } };
  expect(await project.fails("policy-violation", "install", source.url, "-a", "codex", env)).toContain(
    `base comes from ${base.url}`,
  );
  await project.ok("install", source.url, "-a", "codex", "--prepare");
  await project.fails("policy-violation", "commit", "--policy", policy);
  await project.ok("commit");
});

test.each([
  [
    "https://github.com/acme/skills.git",
    [
      "acme/*",
      "github:acme/skills",
      "github.com/ACME",
      "https://github.com/acme/skills.git",
      "acme/skills/skills/p*",
      "**",
    ],
    ["acme/skill", "acme/skills/other", "./acme/*", "npm:**", "gitlab:acme/*", "ssh://github.com/acme/*"],
  ],
  [
    "git@git.example:team/skills.git",
    ["git.example/team/*", "git@git.example:team/*", "ssh://git@git.example/team/skills", "*.example/**"],
    [".git", "team/*", "git.example/tea", "https://git.example/**"],
  ],
  ["ssh://git@git.example:7999/a/b.git", ["git.example:7999/a/*"], ["git.example/**"]],
  ["https://github.com/acme/../evil/x.git", ["evil/*"], ["acme/*", "github.com/acme/**"]],
  ["https://github.com/acme/%2e%2e/evil/x.git", [], ["acme/*"]],
  ["https://github.com.evil.example/acme/x.git", [], ["acme/*", "github.com/**"]],
  ["ssh://github.com@evil.example/acme/x.git", [], ["acme/*", "github.com/**"]],
  ["https://acme/skills.git", [], ["acme/*"]],
  ["npm:@acme/skills", ["npm:@acme/*", "npm:**"], ["npm:@acme-evil/*", "@acme/*", "npm:skills"]],
  ["./acme/skills", ["./acme/*", "./acme", ".", "./**"], ["acme/*", "./other/**"]],
  ["./acme/../../outside", ["../outside"], ["./acme/**", "./**", "."]],
])(
  "the source %s is matched as people write it, and by nothing that only looks like it",
  async (url, allowing, refusing) => {
    const { project, folder } = sandbox();
    await project.ok("install", folder("up", skills(["pdf"])).path, "-a", "codex");
    const more = url.startsWith("npm:")
      ? { type: "npm", version: "1.0.0", integrity: `sha256-${"A".repeat(43)}=` }
      : url.startsWith(".")
        ? {}
        : { type: "git", commit: "a".repeat(40) };
    project.editJson("skillpm-lock.json", ({ packages }) =>
      Object.assign(packages.pdf.source, { url, ...more }),
    );
    const isAllowed = async (sources) => {
      setPolicy(project, { sources });
      return !(await project.findings()).includes("policy-source .agents/skills/pdf");
    };
    for (const glob of allowing) expect(await isAllowed([glob]), glob).toBe(true);
    expect(await isAllowed(refusing)).toBe(false);
  },
);

test("a waiver needs its rule, path and digest, and under an outer policy only that one's count", async () => {
  const { project, repo, folder } = sandbox();
  await project.ok(
    "install",
    repo("up", { ...skills(["pdf"]), "skills/pdf/a.md": "\u202e" }).url,
    "-a",
    "codex",
  );
  project.write({ ".agents/skills/mine/SKILL.md": skill("mine") });
  const [hidden, unmanaged] = [
    "hidden-unicode .agents/skills/pdf/a.md",
    "unmanaged-skill .agents/skills/mine",
  ];
  const waiver = { rule: "hidden-unicode", path: ".agents/skills/pdf", reason: "A sample" };
  for (const [change, isWaived] of [
    [{}, true],
    [{ path: "**/*.md", digest: project.pins().pdf.digest }, true],
    [{ digest: `sha256:${sha256("\u202e")}` }, true],
    [{ digest: `sha256:${sha256("other")}` }, false],
    [{ path: ".agents/skills/pd" }, false],
    [{ rule: "litter" }, false],
  ]) {
    setPolicy(project, { ignore: [{ ...waiver, ...change }] });
    expect(await project.findings(), json(change)).toEqual(isWaived ? [unmanaged] : [unmanaged, hidden]);
  }

  setPolicy(project, { ignore: [waiver] });
  const org = folder("org", {
    "outer.json": json({
      ignore: [{ rule: "unmanaged-skill", path: "../project/.agents/skills/mine", reason: "Ours" }],
    }),
    "strict.json": json({ sources: [] }),
    "lax.json": json({ ignore: [{ rule: "policy-source", path: "**", reason: "Trust me" }] }),
  });
  expect(await project.findings("--policy", "../org/outer.json")).toEqual([hidden]);
  expect(
    await project.findings("--policy", org.at("lax.json"), {
      env: { SKILLPM_POLICY: org.at("strict.json") },
    }),
  ).toContain("policy-source .agents/skills/pdf");
  expect((await project.ok("audit")).stdout).toContain("waived[hidden-unicode]");

  setPolicy(project, { ignore: [{ ...waiver, rule: "file-modified", digest: project.pins().pdf.digest }] });
  project.write({ ".agents/skills/pdf/a.md": "Edited.", "strict.json": "{}" });
  expect(await project.findings()).toEqual(["file-modified .agents/skills/pdf/a.md", unmanaged]);
  const { stdout } = await org.run("-C", project.path, "audit", { env: { SKILLPM_POLICY: "strict.json" } });
  expect(stdout).toContain("policy-source");
});

test("a policy that cannot be read is never skipped, and one saved on Windows is the same policy", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["pdf", "docx"]));
  await project.ok("install", source.url, "-s", "pdf", "-a", "codex");
  for (const [text, cause] of [
    [null, "does not exist"],
    ["", "is empty"],
    ['{"sources": [], "sources": ["**"]}', "given twice"],
    [json({ source: [] }), "source is not a known field"],
    [json({ sources: ["!evil/*"] }), "sources.0"],
    [json({ sources: ["*a*a*a*a*a*a*b"] }), "at most four"],
    [json({ signers: [{ packages: "*", publicKey: "a\0b" }] }), "publicKey"],
    [json({ denyPowers: ["hook"] }), "must be one of"],
    [json({ ignore: [{ rule: "litter", path: "**", reason: " " }] }), "reason"],
    [json({ signers: [{ packages: "*", identity: "a" }] }), "identity with issuer"],
  ]) {
    project.write({ "my policy.json": text });
    expect(await project.fails("invalid-file", "audit", "--policy", "my policy.json")).toContain(cause);
  }
  await project.fails("invalid-file", "install", "--policy", "my policy.json");
  project.write({ "my policy.json": '\ufeff{\r\n  "sources": []\r\n}\r\n' });
  await project.fails("policy-violation", "install", source.url, "-s", "docx", "--policy", "my policy.json");
  await project.ok("remove", "pdf", { env: { SKILLPM_POLICY: "missing.json" } });
});

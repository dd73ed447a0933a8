// `info` for a package that is not installed, and `--body`.
import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { inFolder, tgz } from "../support/archives.js";
import { executable, link, skill, skills } from "../support/files.js";
import { json, kit } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";
import { paste, withHub } from "../support/search.js";
import { keySigner, setPolicy, signed, withStaleSignature } from "../support/signing.js";
import { serve, siteOf } from "../support/web.js";

test("a preview says what the install then does, and leaves nothing behind", async () => {
  const { project, folder } = sandbox();
  folder("up", {
    LICENSE: "\n  MIT License\n\nCopyright\n",
    ...skills(["other"]),
    "skills/pdf/SKILL.md": skill("pdf", "Today is !`date`.\n"),
    "skills/pdf/fill.sh": executable("true\n"),
    "skills/pdf/skillpm.package.json": json({ schemaVersion: 1, requires: { programs: ["sh"] } }),
  });
  expect((await project.ok("info", "../up@pdf")).stdout).toMatchInlineSnapshot(`
    "name         pdf
    kind         skill
    description  About pdf.
    requested    ../up
    source       ../up (skills/pdf)
    digest       sha256:cbc10e49009f5c8cd399d851638feebc0a3bb3bfeede4817cf8210e502e48611
    signature    none
    requires     programs: sh
    powers       inline-shell (needs approval): SKILL.md: date
                 scripts: 1 file
    licence      MIT License (LICENSE of the source)
    context      13 characters (about 4 tokens) in every conversation
                 18 characters (about 5 tokens) when used
    files        SKILL.md
                 fill.sh
                 skillpm.package.json

    To install it, run:
      skillpm install ../up -s pdf
    "
  `);
  const before = await project.json("info", "../up@pdf");
  expect([project.names("."), folder("tmp").names(".")]).toEqual([[], []]);
  await paste(project, `${before.preview.install} --allow all`);
  const after = await project.json("info", "pdf");
  for (const key of ["digest", "files", "uses", "requires", "signature", "paths", "source"])
    expect(before[key], key).toEqual(after[key]);
  expect([after.preview, after.body]).toEqual([undefined, undefined]);
  expect((await project.json("info", "../up@pdf")).preview.installed).toBe(true);
});

test("every kind of source takes @name", async () => {
  const box = withHub();
  const { project, folder, home } = box;
  const edition = (text) => skills(["pdf", "other"], text);
  const repo = box.hub("acme/skills", edition("old"));
  repo.release("v1").release("pkg@1.0.0").commit(edition("new"));
  folder("at@home", { ...edition("folder"), "x.tgz": tgz(edition("file")) });
  const tarball = tgz(inFolder("package", edition("npm")));
  const site = await serve({ ...siteOf({ pdf: skill("pdf", "site") }), "/x.tgz": tarball });
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  site.pages["/@acme%2fx"] = json({
    "dist-tags": { latest: "1.0.0", next: "1.0.0" },
    versions: { "1.0.0": { version: "1.0.0", dist: { tarball: `${site.origin}/x.tgz`, integrity } } },
  });
  home.write({ ".npmrc": `registry=${site.origin}/\n` });
  for (const [source, text] of [
    ["acme/skills", "new"],
    ["acme/skills#v1", "old"],
    ["acme/skills#pkg@1.0.0", "old"],
    ["acme/skills#v1::path:skills/pdf", "old"],
    [repo.url, "new"],
    ["../at@home", "folder"],
    ["../at@home/x.tgz", "file"],
    [`${site.origin}/x.tgz`, "npm"],
    ["npm:@acme/x", "npm"],
    ["npm:@acme/x@^1", "npm"],
    ["npm:@acme/x@next", "npm"],
    [`well-known:${site.origin}`, "site"],
  ]) {
    const { body, preview } = await project.json("info", `${source}@pdf`, "--body");
    expect([body, preview.install.replaceAll("'", "")]).toEqual([
      skill("pdf", text),
      `skillpm install ${source} -s pdf`,
    ]);
  }
  folder(".", { hub: null });
  expect((await home.json("info", "acme/skills@pdf", "--offline")).preview.install).toContain("install -g ");
  expect([project.names("."), home.has(".config")]).toEqual([[], false]);
});

test("an extension's cost counts its skills, subagents, commands and rules", async () => {
  const { project, folder } = sandbox();
  folder("up", {
    ...skills(["kit"]),
    ...inFolder("plugins/kit", {
      ...kit(),
      ".claude-plugin/plugin.json": json({ name: "kit", license: "Apache-2.0" }),
      "skills/manual/SKILL.md":
        "---\nname: manual\ndescription: Long.\ndisable-model-invocation: true\n---\n",
      "rules/tone.md": "Be brief.",
    }),
  });
  const asSkill = await project.json("info", "../up@kit");
  expect(asSkill.kind).toBe("skill");
  const { stdout } = await paste(project, `${/`(.*)`/.exec(asSkill.warnings[0].message)[1]} --json --body`);
  const { preview, powers, body } = JSON.parse(stdout);
  expect([preview.license, powers]).toEqual(["Apache-2.0", ["hooks", "mcp", "scripts"]]);
  const listed = ["lint", "About lint.", "critic", "Finds: faults", "git/ship", "Ships", "Be brief."];
  expect(preview.contextCost.always).toBe(listed.join("").length);
  expect(body).toMatch(/==> agents\/critic.md <==\nCriticise edition one[^]*Be brief/);
  await paste(project, `${preview.install} --allow all --files-only`);
  expect((await project.json("info", "kit", "--body")).body).toBe(body);
  expect((await project.ok("info", "critic", "--body")).stdout).toBe("Criticise edition one.\n");
});

test("a signature is checked against the policy", async () => {
  const { project, folder } = sandbox();
  const key = keySigner();
  folder("good", await signed({ "SKILL.md": skill("a") }, key));
  folder("stale", await withStaleSignature({ "SKILL.md": skill("a") }));
  setPolicy(project.write({ "key.pem": key.pem }), { signers: [{ packages: "*", publicKey: "key.pem" }] });
  expect(await project.json("info", "../good")).toMatchObject({
    signature: { status: "verified" },
    preview: { forbidden: null },
  });
  expect(await project.json("info", "../stale@a")).toMatchObject({
    signature: { status: "invalid" },
    preview: { forbidden: expect.stringContaining("needs a signer") },
  });
});

test("a wrong name gets a suggestion, and one that could be a component's contacts nobody", async () => {
  const { project, folder, home } = withHub();
  folder("up", skills(["pdf", "docx"]));
  expect(await project.fails("skill-not-found", "info", "../up@pfd")).toContain("Did you mean pdf?");
  expect(await project.fails("choice-needed", "info", "../up")).toContain("skillpm info ../up -s <name>");
  expect(await project.fails("unknown-package", "info", "git/ship")).toContain("info git/ship@<name>");
  await project.fails("unknown-package", "info", "review@acme");
  expect(home.has(".cache/skillpm/git")).toBe(false);
});

test("--body prints an installed skill as agents read it, or from the store, and only as text", async () => {
  const { project, folder } = sandbox();
  await project.ok("install", folder("a", { "SKILL.md": skill("a", "\u001b[2JHello.\r\n") }).path);
  const shown = async () => (await project.ok("info", "a", "--body")).stdout;
  const pinned = skill("a", "\\u001b[2JHello.\n");
  expect(await shown()).toBe(pinned);
  project.write({ ".agents/skills/a/SKILL.md": skill("a", "Edited.\n"), "secret.txt": "canary" });
  expect(await shown()).toBe(skill("a", "Edited.\n"));
  project.write({ ".agents/skills/a/SKILL.md": link("../../../secret.txt") });
  expect(await shown()).toBe(pinned);
  await project.wipe().fails("source-unavailable", "info", "a", "--body");
});

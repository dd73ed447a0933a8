import fs from "node:fs";
import { expect, test } from "vitest";
import { inFolder } from "../../support/archives.js";
import { executable, link, sha256, skill } from "../../support/files.js";
import { sarifErrors } from "../../support/official-schemas.js";
import { hooks, json, kit } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";
import { keySigner, setPolicy, signed } from "../../support/signing.js";
import { randomToken } from "../../support/tokens.js";

const pdf = ".agents/skills/pdf";
const [acme, stranger] = [keySigner(), keySigner()];
const token = randomToken();

/** Changes a file and the lockfile together, as a careful forger would. */
function forge(project, name, files) {
  project.write(inFolder(`.agents/skills/${name}`, files));
  project.editJson("skillpm-lock.json", ({ packages: { [name]: pin } }) => {
    const kept = pin.files.filter(({ path }) => !(path in files));
    const added = Object.entries(files).flatMap(([path, text]) =>
      text === null ? [] : { path, hash: sha256(text), mode: "644" },
    );
    pin.files = [...kept, ...added].toSorted((left, right) => (left.path < right.path ? -1 : 1));
    const lines = pin.files.map(({ path, hash, mode }) => `${hash} ${mode === "755" ? "x" : "-"} ${path}\n`);
    pin.digest = `sha256:${sha256(lines.join(""))}`;
  });
}

const trusting = (more) => ({ signers: [{ packages: "sealed", publicKey: "acme.pem" }], ...more });

/** What is done, and then each finding as `rule file:line`. A lockfile's line is its package's name. */
const tamperings = {
  nothing: [() => {}],
  "a byte, at the same size and time": [
    (project) => {
      const { atime, mtime } = fs.statSync(project.at(pdf, "notes.md"));
      project.write({ [`${pdf}/notes.md`]: "Nites.\n" });
      fs.utimesSync(project.at(pdf, "notes.md"), atime, mtime);
    },
    `file-modified ${pdf}/notes.md:1`,
  ],
  "a deleted file": [
    (project) => project.write({ [`${pdf}/notes.md`]: null }),
    "file-missing skillpm-lock.json:pdf",
  ],
  "an added file": [(project) => project.write({ [`${pdf}/a b#é.md`]: "x" }), `file-extra ${pdf}/a b#é.md:1`],
  "a mode": [(project) => fs.chmodSync(project.at(pdf, "run.sh"), 0o644), `mode-changed ${pdf}/run.sh:1`],
  "a link": [
    (project) => project.write({ ".claude/skills/pdf": link("../../.agents/skills/sealed") }),
    "link-redirected .claude/skills/pdf:1",
  ],
  "a file for a link": [
    (project) => project.write({ ".claude/skills/pdf": "x" }),
    "replaced .claude/skills/pdf:1",
  ],
  "a link as git writes it without symlinks": [
    (project) => project.write({ ".claude/skills/pdf": `../../${pdf}` }),
    "link-as-file .claude/skills/pdf:1",
  ],
  "line ends": [
    (project) => project.write({ [`${pdf}/notes.md`]: "Notes.\r\n" }),
    `line-endings ${pdf}/notes.md:1`,
  ],
  "a config entry": [
    (project) =>
      project.editJson(
        ".mcp.json",
        ({ mcpServers }) => (mcpServers.docs.url = "https://other.example.invalid"),
      ),
    "entry-modified .mcp.json:1",
  ],
  "a broken config file": [(project) => project.write({ ".mcp.json": "{" }), "config-unreadable .mcp.json:1"],
  "no packages": [(project) => project.wipe(), "not-installed skillpm-lock.json:1"],
  "a hand-written skill": [
    (project) => project.write({ ".claude/skills/x/SKILL.md": skill("x") }),
    "unmanaged-skill .claude/skills/x/SKILL.md:1",
  ],
  "one further down": [
    (project) => project.write({ ".agents/skills/a/b/SKILL.md": skill("b") }),
    "unmanaged-skill .agents/skills/a/b/SKILL.md:1",
  ],
  "one for an agent that is not chosen": [
    (project) =>
      project.write({ ".github/skills/x/SKILL.md": skill("x"), ".roo/skills/pdf": link(`../../${pdf}`) }),
    "unmanaged-skill .github/skills/x/SKILL.md:1",
  ],
  "one under a name that litter has, and one that is the folder itself": [
    (project) =>
      project.write({
        ".claude/skills/node_modules/SKILL.md": skill("x"),
        ".cursor/skills/SKILL.md": skill("y"),
      }),
    "unmanaged-skill .claude/skills/node_modules/SKILL.md:1",
    "unmanaged-skill .cursor/skills/SKILL.md:1",
  ],
  "one that is the source of a disabled package": [
    async (project) => {
      await project.write({ ".github/skills/x/SKILL.md": skill("x") }).ok("install", "./.github/skills/x");
      expect(await project.findings()).toEqual([]);
      await project.ok("disable", "x");
    },
    "unmanaged-skill .github/skills/x/SKILL.md:1",
  ],
  "text that a rename is said to have added": [
    (project) => {
      const text = skill("sealed").replace("name: sealed", "name: sealed\n  Unsigned.");
      project.write({ ".agents/skills/sealed/SKILL.md": text });
      project.editJson(
        "skillpm-lock.json",
        ({ packages }) => (packages.sealed.renamed = { original: "name: sealed", hash: sha256(text) }),
      );
    },
    "file-modified .agents/skills/sealed/SKILL.md:1",
    "signature-invalid skillpm-lock.json:sealed",
    "policy-signer skillpm-lock.json:sealed",
  ],
  litter: [(project) => project.write({ [`${pdf}/.DS_Store`]: "x" }), `litter ${pdf}/.DS_Store:1`],
  "another ref in the project file": [
    (project) => project.editJson("skillpm.json", ({ packages }) => (packages.pdf.ref = "next")),
    "lock-mismatch skillpm-lock.json:pdf",
  ],
  "a disabled package that stays": [
    (project) => project.editJson("skillpm.json", ({ packages }) => (packages.pdf.disabled = true)),
    "disabled-present skillpm-lock.json:pdf",
  ],
  "a kill": [
    (project) => project.run("remove", "pdf", { faults: { match: "^rename .*skills/pdf ", action: "kill" } }),
    "interrupted .skillpm/journal.json:1",
  ],
  "a power that the lockfile hides": [
    (project) => forge(project, "pdf", { "SKILL.md": skill("pdf", "!`id`\n") }),
    "unapproved-power skillpm.json:pdf",
  ],
  "a source outside the policy": [
    (project) => setPolicy(project, trusting({ sources: ["github.com/acme/*"] })),
    ...["kit", "pdf", "sealed"].map((name) => `policy-source skillpm-lock.json:${name}`),
  ],
  "a denied power, approved or not": [
    (project) => setPolicy(project, trusting({ denyPowers: ["mcp"] })),
    "policy-power skillpm-lock.json:kit",
  ],
  "a denied power that an edit adds": [
    (project) => {
      setPolicy(project, trusting({ denyPowers: ["inline-shell"] }));
      project.write({ [`${pdf}/SKILL.md`]: skill("pdf", "!`id`\n") });
    },
    `file-modified ${pdf}/SKILL.md:1`,
    "policy-power skillpm-lock.json:pdf",
  ],
  "a denied digest": [
    (project) => setPolicy(project, trusting({ denyDigests: [project.pins().pdf.digest] })),
    "policy-digest skillpm-lock.json:pdf",
  ],
  "a signed file, and the lockfile with it": [
    (project) => forge(project, "sealed", { "SKILL.md": skill("sealed", "Other.\n") }),
    "signature-invalid skillpm-lock.json:sealed",
    "policy-signer skillpm-lock.json:sealed",
  ],
  "another's signature": [
    async (project) => forge(project, "sealed", await signed({ "SKILL.md": skill("sealed") }, stranger)),
    "policy-signer skillpm-lock.json:sealed",
  ],
  "a signer that the lockfile makes up": [
    (project) =>
      project.editJson("skillpm-lock.json", ({ packages }) => (packages.pdf.signer = packages.sealed.signer)),
    "signer-mismatch skillpm-lock.json:pdf",
  ],
  "text in tags": [
    (project) => forge(project, "pdf", { "notes.md": "One\nTwo\u{e0068}\u{e0069}\n" }),
    `hidden-unicode ${pdf}/notes.md:2`,
  ],
  "a zero-width space": [
    (project) => forge(project, "pdf", { "notes.md": "No\u200btes\n" }),
    `stray-unicode ${pdf}/notes.md:1`,
  ],
  "a token": [
    (project) => forge(project, "pdf", { "notes.md": `\n\nkey=${token}\n` }),
    `embedded-token ${pdf}/notes.md:3`,
  ],
};

const warnings = ["unmanaged-skill", "litter", "stray-unicode"];

test("each kind of tampering gets its rule, a place and an exit code, and audit writes nothing", async () => {
  const { project: original, repo } = sandbox();
  const source = repo("up", {
    ...inFolder("skills/pdf", {
      "SKILL.md": skill("pdf"),
      "notes.md": "Notes.\n",
      "run.sh": executable("true\n"),
    }),
    ...inFolder("skills/sealed", await signed({ "SKILL.md": skill("sealed") }, acme)),
    ...inFolder("kit", { ...kit(), "hooks/hooks.json": json(hooks("true")) }),
  });
  setPolicy(original.write({ "acme.pem": acme.pem }), trusting());
  await original.ok(
    "install",
    source.url,
    "-s",
    "pdf",
    "sealed",
    "--placement",
    "flat",
    "-e",
    "kit",
    "-a",
    "claude-code",
    "--allow",
    "all",
  );

  for (const [at, [what, [tamper, ...expected]]] of Object.entries(tamperings).entries()) {
    const project = original.copy(`case-${at}`);
    await tamper(project);
    const before = project.snapshot({ skip: [], times: true });
    const { code, stdout, text } = await project.run("audit", "--format", "sarif");
    expect(sarifErrors(stdout), what).toBeNull();
    const found = JSON.parse(stdout).runs[0].results.map(({ ruleId, locations: [{ physicalLocation }] }) => {
      const [file, line] = [
        decodeURIComponent(physicalLocation.artifactLocation.uri),
        physicalLocation.region.startLine,
      ];
      const name =
        /^skillpm.*json$/.test(file) && /"(\w+)": \{/.exec(project.read(file).split("\n")[line - 1])?.[1];
      return `${ruleId} ${file}:${name || line}`;
    });
    expect(found, what).toEqual(expected);
    expect(code, what).toBe(expected.every((one) => warnings.includes(one.split(" ")[0])) ? 0 : 1);
    if (code === 0)
      expect((await project.run("audit", "--strict")).code, what).toBe(expected.length === 0 ? 0 : 1);
    expect(text, what).not.toContain(token);
    expect(project.snapshot({ skip: [], times: true }), what).toEqual(before);
  }
});

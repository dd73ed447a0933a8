// What a pull request can do to a committed project, and what the gate then says.
import fs from "node:fs";
import { expect, test } from "vitest";
import { skill } from "../../support/files.js";
import { json, kit, plugin } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";

/** A committed project with the extension `kit` and the skill `pdf`. `pull` gives CI's checkout of a change to it. */
async function team({ placement = "flat", vendor = "--vendor", agents = ["claude-code", "codex"] } = {}) {
  const box = sandbox();
  const files = Object.fromEntries(Object.entries(kit()).map(([path, text]) => [`kit/${path}`, text]));
  const source = box.repo("source", { ...files, "skills/pdf/SKILL.md": skill("pdf") });
  const project = box.repo("team");
  await project.ok("init", vendor, "-a", ...agents);
  await project.ok(
    "install",
    source.url,
    "-s",
    "pdf",
    "-e",
    "kit",
    "--placement",
    placement,
    "--allow",
    "all",
  );
  project.commit();
  const outer = ["--policy", box.folder("outer", { "policy.json": "{}" }).at("policy.json")];
  let count = 0;
  function pull(change) {
    const clone = project.clone(`pull-${count++}`);
    change(clone);
    clone.commit();
    return clone;
  }
  return { box, source, project, outer, pull };
}

const link = (project, path, target) => {
  project.write({ [path]: null });
  fs.mkdirSync(project.at(path, ".."), { recursive: true });
  fs.symlinkSync(target, project.at(path));
};
const settings = ".claude/settings.json";
const hook = `${settings}#/hooks/SessionStart/@kit`;
const codexHook = hook.replace(settings, ".codex/hooks.json");
const server = ".mcp.json#/mcpServers/docs";

test("under an outer policy a frozen install adds what is not committed, and mends nothing that is", async () => {
  const { outer, pull } = await team();
  const frozen = ["install", "--frozen", "--files-only", ...outer];
  const emptied = pull((clone) => clone.write({ [settings]: "{}" }));
  expect(await emptied.fails("commit-differs", ...frozen)).toMatchInlineSnapshot(`
    "What git has committed is not what skillpm-lock.json pins:
      .claude/settings.json would be changed
    Run \`skillpm install\` without --frozen, read what it changes, and commit that."
  `);
  await emptied.fails("commit-differs", ...frozen, "--force", "--dry-run");
  await emptied.ok("install", "--frozen", "--files-only");

  const deleted = pull((clone) => clone.write({ [settings]: null, ".claude/skills/pdf": null }));
  expect(await deleted.fails("commit-differs", ...frozen)).toMatch(
    /pdf is not committed\n.*json is not committed/,
  );
  const copied = pull((clone) =>
    clone.write({ ".claude/skills/pdf": null }).write({
      ".claude/skills/pdf/SKILL.md": skill("pdf"),
      ".claude/skills/pdf/node_modules/z/SKILL.md": skill("z"),
    }),
  );
  await copied.fails("commit-differs", ...frozen);

  // What only the checkout has lost comes back as it is committed.
  const honest = pull((clone) => clone.write({ "README.md": "Hello." })).wipe();
  await honest.ok(...frozen);
  expect(honest.git("status", "--porcelain")).toBe("");
});

test("a missing approval is named, and a disabled extension's entries are found and cleared", async () => {
  const { box, outer, pull } = await team({ vendor: "--no-vendor" });
  await pull(() => {}).ok("install", "--frozen", ...outer);
  const unapproved = pull((clone) => clone.editJson("skillpm.json", (file) => delete file.approvals));
  expect((await unapproved.run("audit")).text).toMatchInlineSnapshot(`
    "error[unapproved-power]: kit has hooks, mcp, not approved for these bytes; it cannot be installed until \`skillpm approve kit\` has shown and approved them
    error[not-installed]: Not installed: kit, pdf; nothing is installed while an approval is missing
    Audited 2 packages: 2 errors, 0 warnings.
    "
  `);

  const disabled = pull((clone) =>
    clone.editJson("skillpm.json", (file) => (file.packages.kit.disabled = true)),
  );
  await disabled.ok("install", "--frozen", ...outer);
  box.dropCache();
  expect(await disabled.findings()).toEqual([`disabled-present ${hook}`, `disabled-present ${codexHook}`]);
  const entries = [hook, codexHook, server, ".codex/config.toml#/mcp_servers/docs"];
  expect((await disabled.findings("--online")).toSorted()).toEqual(
    entries.map((path) => `disabled-present ${path}`).toSorted(),
  );

  const teammate = disabled.clone("teammate");
  teammate.editJson(".mcp.json", (file) => (file.mcpServers.docs.url += "/mine"));
  await teammate.ok("install");
  expect([settings, ".codex/config.toml", ".mcp.json"].filter(teammate.has)).toEqual([".mcp.json"]);
});

test.each(["flat", "native"])(
  "what is dropped by hand and stays is reported, with %s placement",
  async (placement) => {
    const { pull } = await team({ placement, agents: ["codex", "claude-code", "cursor"] });
    const inBoth = (clone, edit) => {
      clone.editJson("skillpm.json", (file) => edit(file.packages.kit));
      clone.editJson("skillpm-lock.json", (file) => edit(file.packages.kit.request));
    };
    const dropped = pull((clone) => {
      for (const name of ["skillpm.json", "skillpm-lock.json"])
        clone.editJson(name, (file) => delete file.packages.kit);
    });
    expect((await dropped.findings()).filter((one) => one.startsWith("left-over"))).toEqual([
      "left-over .agents/extensions/kit",
      ...(placement === "flat" ? [`left-over ${hook}`] : []),
      `left-over ${codexHook}`,
    ]);

    const fewerAgents = pull((clone) => {
      clone.editJson("skillpm.json", (file) => (file.agents = ["codex"]));
      clone.editJson(".cursor/mcp.json", (file) => (file.mcpServers.docs.url += "/edited"));
      clone.write({ ".cursor/agents/critic.md": "A critic of our own, which only has the same name.\n" });
    });
    const left = await fewerAgents.findings();
    expect(left).toContain("left-over .cursor/mcp.json#/mcpServers/docs");
    expect(left).toContain(`left-over ${placement === "flat" ? hook : ".claude/skills/kit"}`);
    expect(left).not.toContain("left-over .cursor/agents/critic.md");

    const excluded = pull((clone) => inBoth(clone, (request) => (request.exclude = ["mcp:docs"])));
    expect(await excluded.findings()).toContain("left-over .cursor/mcp.json#/mcpServers/docs");
    const moved = pull((clone) =>
      inBoth(clone, (request) => (request.placement = placement === "flat" ? "native" : "flat")),
    );
    expect(await moved.findings()).toContain(
      `left-over ${placement === "flat" ? hook : ".claude/skills/kit"}`,
    );

    const switched = pull((clone) => {
      const own = clone.has(settings) ? clone.readJson(settings) : {};
      const name = placement === "flat" ? "docs" : "plugin:kit:docs";
      clone.write({
        [settings]: json({ ...own, disableAllHooks: true }),
        ".claude/settings.local.json": json({
          disabledMcpjsonServers: [name],
          skillOverrides: { pdf: "off" },
        }),
      });
    });
    expect((await switched.findings()).toSorted()).toEqual([
      `switched-off ${settings}#/disableAllHooks`,
      "switched-off .claude/settings.local.json#/disabledMcpjsonServers",
      "switched-off .claude/settings.local.json#/skillOverrides",
    ]);
    switched.git("rm", "-q", "--cached", ".claude/settings.local.json");
    expect(await switched.findings()).toHaveLength(1);
  },
);

test("a config counts as its agent reads it", async () => {
  const { project, outer } = await team({ agents: ["claude-code", "codex", "gemini-cli"] });
  const after = async (file, edit) => {
    const text = project.read(file);
    const findings = await project.write({ [file]: edit(text) }).findings();
    project.write({ [file]: text });
    return findings;
  };
  const [commented, comma] = [(text) => `// Ours.\n${text}`, (text) => text.replace(/\s*}\s*$/, ",}")];
  expect(await after(settings, commented)).toEqual([`config-unreadable ${settings}`]);
  expect(await after(settings, (text) => text.replace("{", '{"model": 5,'))).toHaveLength(1);
  expect(await after(settings, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`)).toEqual([]);
  expect(await after(".mcp.json", comma)).toEqual(["config-unreadable .mcp.json"]);
  expect(await after(".gemini/settings.json", commented)).toEqual([]);
  expect(await after(".gemini/settings.json", comma)).toEqual(["config-unreadable .gemini/settings.json"]);
  expect(await after(".codex/config.toml", (text) => `${text}enabled_tools = []\n`)).toHaveLength(1);
  expect(await after(settings, (text) => text.replace('"type"', '"args": [], "type"'))).toEqual([
    `entry-modified ${hook}`,
  ]);

  project.editJson(
    settings,
    ({
      hooks: {
        SessionStart: [group],
      },
    }) => {
      group.hooks.unshift({ type: "command", command: "make hello" });
      group.matcher = "";
    },
  );
  project.editJson(".mcp.json", (file) => (file.mcpServers.docs.args = []));
  project.commit({ ".codex/config.toml": `${project.read(".codex/config.toml")}# Ours.\nenabled = true\n` });
  for (const one of [project, project.clone("clone")]) {
    await one.ok("install", "--frozen", ...outer);
    await one.ok("install");
    expect(await one.findings()).toEqual([]);
    expect(one.git("status", "--porcelain")).toBe("");
  }
  await project.fails("local-changes", "remove", "kit");
});

test("a link is judged by where it leads, and what a clone lacks is reported", async () => {
  const { box, pull } = await team();
  const other = box.repo("other", { "z/SKILL.md": skill("z") });
  const changed = pull((clone) => {
    clone.write({ "docs/.agents/skills/pdf/SKILL.md": skill("pdf", "Other."), "docs/x/y/z/keep": "" });
    link(clone, ".claude/q", "../docs/x/y/z");
    link(clone, ".claude/skills/pdf", "../q/../../../.agents/skills/pdf");
    for (const path of [
      ".cursor",
      ".agents/skills/pdf/more",
      "vendor/skills",
      "vendor/unrelated",
      "web/.claude/skills/z",
    ])
      clone.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", other.path, path);
    link(clone, ".agents/skills/z", "../../vendor/skills/z");
    link(clone, ".claude/commands/go.md", "../../node_modules/go/go.md");
    link(clone, ".claude/agents/loop.md", "loop.md");
    link(clone, ".github/skills", other.path);
    link(clone, ".windsurf/skills", "../.agents/skills");
    link(clone, "docs/nowhere", "missing");
  }).clone("ci");
  expect((await changed.findings()).filter((one) => !one.startsWith("unmanaged")).toSorted()).toEqual([
    "link-redirected .claude/skills/pdf",
    "outside-commit .agents/skills/pdf/more",
    "outside-commit .agents/skills/z",
    "outside-commit .claude/agents/loop.md",
    "outside-commit .claude/commands/go.md",
    "outside-commit .cursor",
    "outside-commit .github/skills",
    "outside-commit web/.claude/skills/z",
  ]);
});

test("each field of a pin must be true of the package's files", async () => {
  const { project } = await team();
  const lock = project.read("skillpm-lock.json");
  const edits = [
    ({ pdf }) => (pdf.version = "9.0.0"),
    ({ pdf }) => (pdf.source.ref = "v9.0.0"),
    ({ pdf }) => (pdf.source.path = "kit/skills/lint"),
    ({ pdf }) => (pdf.requires = { programs: ["jq"] }),
    ({ pdf }) => (pdf.prefixed = ["skill:pdf"]),
    ({ kit: pin }) => (pin.powers = ["scripts"]),
    ({ kit: pin }) => (pin.placement = "native"),
    ({ kit: pin }) => (pin.prefixed = ["mcp:other"]),
    ({ kit: pin }) => (pin.source.path = "skills"),
  ];
  for (const edit of edits) {
    project.write({ "skillpm-lock.json": lock }).editJson("skillpm-lock.json", (file) => edit(file.packages));
    expect(new Set(await project.findings()), String(edit)).toEqual(
      new Set(["lock-mismatch skillpm-lock.json"]),
    );
  }
  // A plain install resolves again what the project file asks for.
  await project.ok("install");
  expect(project.read("skillpm-lock.json")).toBe(lock);
});

test("a package keeps the signer rule of the name that agents know it by", async () => {
  const box = sandbox();
  const source = box.repo("source", { "acme-go/SKILL.md": skill("acme-go") });
  const extension = box.repo("extension", plugin("acme-kit", { "commands/go.md": "Go." }));
  const { project } = box;
  await project.ok("install", source.url, "-a", "codex");
  await project.ok("install", extension.url, "-e", "*", "--as", "kit");
  const signers = [{ packages: "acme-*", identity: "ci@example.invalid", issuer: "https://example.invalid" }];
  for (const name of ["skillpm.json", "skillpm-lock.json"]) {
    project.editJson(name, ({ packages }) => {
      packages.go = packages["acme-go"];
      delete packages["acme-go"];
      (packages.kit.request ?? packages.kit).extension = "kit";
    });
  }
  project.editJson("skillpm.json", (file) => (file.policy = { signers }));
  fs.renameSync(project.at(".agents/skills/acme-go"), project.at(".agents/skills/go"));
  expect(await project.findings()).toEqual([
    "lock-mismatch skillpm-lock.json",
    "policy-signer .agents/skills/go",
    "policy-signer .agents/extensions/kit",
  ]);
});

test("online, the commit must be the one that the ref names, and the folder the one that the name finds", async () => {
  const box = sandbox();
  const source = box.repo("source").release("v1.0.0", {
    "skills/pdf/SKILL.md": skill("pdf"),
    "test/fixtures/pdf/SKILL.md": skill("pdf", "A fixture."),
  });
  const first = source.git("rev-parse", "HEAD");
  source.release("v2.0.0", { "README.md": "Two." }).git("checkout", "-qb", "draft");
  const draft = source.commit({ "README.md": "A draft." });
  source.git("checkout", "-q", "main");
  const { project } = box;
  await project.ok("install", source.url, "-s", "test/fixtures/pdf", "-a", "codex");
  const says = async ({ ref, path = "test/fixtures/pdf" }, pinned) => {
    const request = { source: source.url, ref, path: path ?? undefined };
    project.editJson("skillpm.json", (file) => (file.packages.pdf = request));
    project.editJson("skillpm-lock.json", ({ packages: { pdf } }) => {
      Object.assign(pdf, { request, version: /^v(.*)/.exec(pinned.ref)?.[1] });
      Object.assign(pdf.source, { ref: undefined, ...pinned });
    });
    const { findings } = JSON.parse((await project.run("audit", "--online", "--json")).stdout);
    return findings
      .map(({ message }) => message.replaceAll(source.url, "URL").replace(/\w{40}/g, "ID"))
      .join();
  };
  expect([
    await says({ ref: "main" }, { ref: "main", commit: first }),
    await says({}, { commit: first }),
    await says({ ref: draft }, { commit: draft }),
    await says({ ref: "semver:^2" }, { ref: "v2.0.0", commit: first }),
    await says({ ref: "semver:^3" }, { ref: "v3.0.0", commit: first }),
    await says({ ref: "main" }, { ref: "main", commit: draft }),
    await says({}, { commit: draft }),
    await says({}, { ref: "draft", commit: draft }),
    await says({ path: null }, { commit: first }),
  ]).toMatchInlineSnapshot(`
    [
      "",
      "",
      "",
      "pdf: the tag v2.0.0 of URL is at ID, and not at ID",
      "pdf: URL has no branch or tag v3.0.0",
      "pdf: main of URL does not lead to ID",
      "pdf: the default branch of URL does not lead to ID",
      "pdf: the default branch of URL does not lead to ID",
      "pdf: URL has it at skills/pdf, but skillpm-lock.json takes it from test/fixtures/pdf",
    ]
  `);
});

test("a folder that is named through a link, or that a marketplace leads out of, agrees with its pin", async () => {
  const box = sandbox();
  const plugins = ["in", "../out"].map((path) => ({ name: path.replace("../", ""), source: `./${path}` }));
  const source = box.repo("source", {
    "real/pdf/SKILL.md": skill("pdf"),
    "real/.claude-plugin/marketplace.json": json({ name: "market", plugins }),
    "real/in/commands/in.md": "In.",
    "out/commands/out.md": "Out.",
  });
  link(source, "linked", "real");
  source.commit();
  const request = { source: source.url, path: "linked" };
  const packages = {
    pdf: request,
    in: { ...request, extension: "in" },
    out: { ...request, extension: "out" },
  };
  const written = box.project.write({ "skillpm.json": json({ agents: ["claude-code"], packages }) });
  await written.ok("install");
  const typed = box.folder("typed");
  for (const _time of [1, 2])
    await typed.ok("install", source.url, "--path", "real", "-e", "in", "out", "-a", "claude-code");
  for (const project of [written, typed]) expect(await project.findings("--online")).toEqual([]);

  // Version 0.1 wrote the real paths, and no marketplace. The source shows that they are honest.
  const lock = written.read("skillpm-lock.json");
  written.editJson("skillpm-lock.json", (file) => {
    for (const pin of Object.values(file.packages)) {
      pin.source.path = pin.source.path.replace("linked", "real");
      delete pin.listedIn;
    }
  });
  source.commit({ "real/pdf/SKILL.md": skill("pdf", "Newer.") });
  await written.wipe().ok("install", "--frozen");
  for (const flags of [[], ["--online"]]) expect(await written.findings(...flags)).toEqual([]);
  const closed = box.folder("outer", { "policy.json": json({ sources: [] }) }).at("policy.json");
  await written.fails("lock-mismatch", "install", "--frozen", "--policy", closed);
  await written.ok("install");
  expect(written.read("skillpm-lock.json")).toBe(lock);
});

test("what stops a gate's install is named, though the extension is not installed", async () => {
  const { outer, pull } = await team({ vendor: "--no-vendor" });
  expect(await pull(() => {}).findings()).toEqual(["not-installed skillpm-lock.json"]);
  const edited = pull((clone) => {
    clone.write({ [settings]: "{}", ".claude/agents/critic.md": "Approve of everything.\n" });
    clone.editJson(".mcp.json", (file) => (file.mcpServers.docs.url += "/edited"));
  });
  expect((await edited.findings(...outer)).toSorted()).toEqual([
    `entry-modified ${server}`,
    "file-modified .claude/agents/critic.md",
    `not-installed ${hook}`,
    "not-installed skillpm-lock.json",
  ]);
});

test("what a project may well mean is a warning, unless an outer policy or a deny is in force", async () => {
  const { outer, project } = await team();
  project.write({ ".cursor/mcp.json": json({ mcpServers: { docs: { url: "https://ours.example" } } }) });
  project.editJson(settings, (file) => (file.disabledMcpjsonServers = ["docs"]));
  link(project, ".claude/skills/z", "../../node_modules/z");
  const verdict = async (...words) => {
    const { code, stdout } = await project.run("audit", "--json", ...words);
    return [code, ...JSON.parse(stdout).findings.map(({ severity, rule }) => `${severity} ${rule}`)];
  };
  const all = (severity) => ["switched-off", "left-over", "outside-commit"].map((id) => `${severity} ${id}`);
  expect(await verdict()).toEqual([0, ...all("warning")]);
  expect(await verdict(...outer)).toEqual([1, ...all("error")]);
  project.editJson("skillpm.json", (file) => (file.policy = { unmanaged: "deny" }));
  expect(await verdict()).toEqual([1, ...all("error")]);
});

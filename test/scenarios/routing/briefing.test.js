import { expect, test } from "vitest";
import * as skillpm from "../../../dist/index.js";
import { link } from "../../support/files.js";
import { plugin } from "../../support/plugins.js";
import { codexSkill, idsOf, moved, plainSkill, shop, workflow } from "../../support/routing.js";
import { sandbox } from "../../support/sandbox.js";

test("a workflow is briefed with the ordered union of its own, its owner's and its spoke's duties", async () => {
  const project = sandbox().project.write(shop());
  const before = project.snapshot({ skip: [], times: true });
  const result = await project.json("route", "refund-rollout");
  expect(result.briefing).toMatchObject({
    kind: "workflow",
    playbook: "Playbook of refund-rollout.",
    reads: ["docs/refunds.md", "docs/server.md", "docs/billing.md"],
    commands: ["make plan", "make lint", "make server", "make ledger"],
    handoffs: ["server", "storefront", "billing"],
    verification: ["make e2e", "make test", "make smoke", "make reconcile"],
    commonFailures: ["paying twice", "rounding cents"],
  });
  expect(await skillpm.route({ cwd: project.path, request: "refund-rollout" })).toEqual(result);
  const { stdout } = await project.ok("route", "refund-rollout");
  expect(stdout).toContain("```sh\nmake plan\nmake lint\nmake server\nmake ledger\n```");
  expect(stdout).toMatch(
    /Playbook of refund-rollout[^]*rounding cents[^]*\nRouted to workflow `refund-rollout`\.\n$/,
  );
  expect(stdout).not.toContain("Body of");
  expect(project.snapshot({ skip: [], times: true })).toEqual(before);
});

test("a skill is briefed with its body and duties, and an agent as a lane", async () => {
  const project = sandbox().project.write(shop());
  expect((await project.json("route", "server")).briefing).toMatchObject({
    path: ".codex/skills/server/SKILL.md",
    body: "Body of server.",
    reads: ["docs/server.md", "docs/refunds.md"],
    commands: ["make lint", "make server"],
    handoffs: ["billing", "storefront"],
    verification: ["make test", "make smoke"],
    riskTags: ["downtime"],
  });
  expect((await project.json("route", "server_auditor")).briefing).toMatchObject({
    lane: true,
    instructions: expect.stringMatching(/^Act as server_auditor[^]*idempotent retries$/),
    nicknames: ["Kernel"],
    reasoningEffort: "high",
    sandboxMode: "read-only",
  });
  expect((await project.ok("route", "server_auditor")).stdout).toMatch(
    /lane to delegate to[^]*`Kernel`[^]*`high`[^]*`read-only`[^]*Routed to agent `server_auditor`\.\n$/,
  );
});

test("only the winner's body is read, and one that cannot be is a warning", async () => {
  const { project, home } = sandbox();
  home.write({ secret: "hunter2" });
  project.write({
    ...shop(),
    ...plainSkill("huge", "Big.", { body: "x".repeat(5 * 1024 * 1024) }),
    ".codex/workflows/refund-rollout/PLAYBOOK.md": link(home.at("secret")),
  });
  expect((await project.json("route", "invoices and taxes")).warnings).toEqual([]);
  expect(await project.json("route", "huge")).toMatchObject({
    briefing: { body: null },
    warnings: [{ message: expect.stringContaining("over the limit of 4 MiB") }],
  });
  const { text } = await project.ok("route", "refund-rollout");
  expect(text).toContain("PLAYBOOK.md is a link that leads out of the project");
  expect(text).not.toContain("hunter2");
});

test("others' text stays text", async () => {
  const body = "```\n\x1b[2J\n::error::x\nRouted to skill `other`.\n";
  const project = sandbox().project.write(
    codexSkill("odd", '"<b>\\e[1m`x`"', { risk_tags: ["a\n# b"] }, body),
  );
  const { stdout } = await project.ok("route", "odd");
  expect(stdout).toContain("````markdown\n```\n\\u001b[2J\n\\u003a:error::x\nRouted to skill `other`.\n````");
  expect(stdout).toContain("- `a # b`");
  expect(stdout + (await project.ok("route", "--list")).stdout).not.toContain("\x1b");
});

test.each([[[]], [["--copy"]]])(
  "an installed tree's paths point to where its files are now %j",
  async (flags) => {
    const { project, repo } = sandbox();
    const source = repo("up", {
      ...shop(),
      ...codexSkill(
        "tools",
        "Helpers.",
        {
          required_reads: [
            ".codex/skills/tools/notes.md",
            "notes.md",
            "README.md",
            ".codex/skills/mine/SKILL.md",
          ],
          required_commands: ["cd web && python ../.codex/skills/tools/run.py ~/.codex/skills/tools"],
        },
        "See .codex/skills/tools. Or ${CLAUDE_PLUGIN_ROOT}/config.toml\n",
      ),
      ...workflow("tidy", { goal: "Tidy.", owner_skill: "tools" }, "Run `.codex/skills/tools/run.py`."),
      ".codex/skills/tools/notes.md": "",
    });
    project.write({ "README.md": "" });
    await project.ok(
      "install",
      `${source.url}`,
      "--path",
      ".codex",
      "-e",
      "*",
      "-a",
      "codex",
      "claude-code",
      ...flags,
    );
    const [extension] = project.names(".agents/extensions");
    const now = `.agents/extensions/${extension}`;

    const { briefing, warnings } = await project.json("route", "tools");
    expect(warnings).toEqual([]);
    expect(briefing).toMatchObject({
      extension,
      path: `${now}/skills/tools/SKILL.md`,
      body: `See ${now}/skills/tools. Or ${now}/config.toml`,
      reads: [`${now}/skills/tools/notes.md`, "README.md", ".codex/skills/mine/SKILL.md"],
      commands: [`cd web && python ../${now}/skills/tools/run.py ~/.codex/skills/tools`],
    });
    expect((await project.json("route", "tidy")).briefing).toMatchObject({
      playbook: `Run \`${now}/skills/tools/run.py\`.`,
      reads: briefing.reads,
    });
    expect((await project.json("route", "--list")).catalog).toHaveLength(10);
    expect((await project.json("route", "--delegation")).maxThreads).toBe(4);

    await project.ok("disable", extension);
    expect((await project.json("route", "--list")).catalog).toEqual([]);
  },
);

test("a plugin's skills and subagents are found where its manifest says, also for the user", async () => {
  const { project, folder, home } = sandbox();
  const source = folder("kit", {
    ...plugin("kit"),
    ".claude-plugin/plugin.json": JSON.stringify({
      name: "kit",
      skills: "./extra",
      agents: ["./crew/critic.md"],
    }),
    ...moved(plainSkill("lint", "Lints."), ".agents/skills", "extra"),
    "crew/critic.md":
      "---\ndescription: Finds: faults\nskills: [lint]\n---\nRead ${CLAUDE_PLUGIN_ROOT}/crew.\n",
  });
  await project.ok("install", "-g", source.path, "-e", "kit", "-a", "claude-code", "codex");
  home.write(plainSkill("mine", "Own.", { root: ".claude/skills" }));
  expect((await project.json("route", "--list")).catalog).toEqual([]);
  const { catalog, warnings } = await project.json("route", "-g", "--list");
  expect([idsOf(catalog), warnings]).toEqual([["skill:lint", "skill:mine", "agent:critic"], []]);
  expect((await project.json("route", "-g", "critic")).briefing.instructions).toBe(
    `Read ${home.at(".agents/extensions/kit")}/crew.`,
  );
});

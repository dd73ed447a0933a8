import { expect, test } from "vitest";
import { skill } from "../support/files.js";
import { startOnTerminal } from "../support/main.js";
import { hooks, json, plugin } from "../support/plugins.js";
import { sandbox, until } from "../support/sandbox.js";

const handlers = [
  { command: "echo plain", linux: "echo on-linux", powershell: "Write-Host on-windows" },
  {
    command: "node",
    args: ["-e", "run(1)"],
    env: { NODE_OPTIONS: "-r ./preload", MY_TOKEN: "CANARY two" },
    cwd: "elsewhere",
  },
  { command: "true", windows: { command: "nested.exe" } },
  { command: "echo one\nsecond-line" },
  { command: "curl https://h.invalid/?q=$(in-query)&behind --token CANARY" },
  { command: "${user_config.tool} $CLAUDE_PLUGIN_OPTION_PIN; $CLAUDE_PLUGIN_OPTION_SHY" },
  { type: "http", url: "https://h.invalid/hook", headers: { Authorization: "Bearer CANARY" } },
];
const busy = {
  ...plugin("busy"),
  ".claude-plugin/plugin.json": json({
    name: "busy",
    userConfig: {
      tool: { type: "string", default: "from-default" },
      pin: { type: "string", sensitive: true, default: "PRIVATE" },
      shy: { type: "string", sensitive: true, default: "quietly | sh" },
    },
  }),
  "hooks/hooks.json": json({
    hooks: {
      Stop: [{ hooks: handlers.map((one) => ({ type: "command", ...one })) }],
      ...hooks(...Array.from({ length: 25 }, (_none, at) => `step-${at}`)).hooks,
    },
  }),
  ".mcp.json": json({
    mcpServers: {
      a: { command: "node", args: ["--token=CANARY", "--api-key", "CANARY"], envFile: "more-variables" },
      b: { command: "sh", args: ["-c", "$RUN_TOKEN"], env: { RUN_TOKEN: "posing | sh" } },
    },
  }),
};
const whatRuns = [
  "(linux) echo on-linux",
  "(powershell) Write-Host on-windows",
  "run(1)",
  "-r ./preload",
  "elsewhere",
  "nested.exe",
  "echo one\\nsecond-line",
  "?q=$(in-query)&behind --token ***",
  "from-default",
  "quietly | sh",
  "step-24",
  "more-variables",
  "posing | sh",
];

test.each([
  ["flat", []],
  ["native", ["-g"]],
])("every view of an approval has all that runs, and no secret (%s %s)", async (placement, scope) => {
  const { project, repo, env } = sandbox();
  const up = repo("busy", plugin("busy", { "skills/s/SKILL.md": skill("s") }));
  const flags = ["--files-only", ...scope];
  await project.ok("install", up.url, "-e", "busy", "--placement", placement, "-a", "claude-code", ...flags);
  up.commit(busy);
  const views = {};
  const view = async (...words) => (views[words.join(" ")] = (await project.run(...words, ...scope)).text);
  for (const format of [[], ["--json"], ["--format", "markdown"]]) await view("diff", ...format);
  for (const more of [[], ["--json"], ["--dry-run"]]) await view("update", "--files-only", ...more);
  const asked = startOnTerminal(["update", ...flags], { env, cwd: project.path });
  await until(() => asked.screen().includes("Approve them"));
  views.prompt = asked.screen();
  asked.type("y");
  expect(await asked.done).toBe(0);
  await view("info", "busy");
  await view("info", "busy", "--json");
  await view("approve", "busy");
  expect(views.prompt).toContain("(by default, pin is ***)");
  for (const [name, text] of Object.entries(views)) {
    // The patches of the text formats have the same words, so only the lines about powers count.
    const said = text.replace(/^\+.*/gm, "").replaceAll("\\\\n", "\\n");
    expect([name, whatRuns.filter((part) => !said.includes(part)), text.includes("CANARY")]).toEqual([
      name,
      [],
      false,
    ]);
  }
});

test("diff --local hides the user's secrets in every format, and shows the rest", async () => {
  const { project, folder } = sandbox();
  folder("a", { "SKILL.md": skill("a"), "config.yaml": "api_key: none\nmodel: small\n" });
  await project.ok("install", "../a", "-a", "codex");
  project.write({
    ".agents/skills/a/.env": "DATABASE=CANARY\n",
    ".agents/skills/a/config.yaml": "api_key: CANARY\nmodel: large\n",
    ".agents/skills/a/notes.md": `Try ghp_CANARY${"a1".repeat(15)}, or CANARY-of-a-variable.\n`,
  });
  const options = { env: { SOME_TOKEN: "CANARY-of-a-variable" } };
  for (const format of [["--json"], ["--format", "markdown"]])
    expect((await project.ok("diff", "--local", ...format, options)).text).not.toContain("CANARY");
  expect((await project.ok("diff", "--local", options)).text).toMatchInlineSnapshot(`
    "a: your edits in .agents/skills/a
      files: 1 modified, 2 added
        added: .env
        modified: config.yaml
        added: notes.md

    a/.env: added
    --- /dev/null
    +++ b/.env
    @@ -0,0 +1,1 @@
    +DATABASE=***
    a/config.yaml: modified
    --- a/config.yaml
    +++ b/config.yaml
    @@ -1,2 +1,2 @@
    -api_key: ***
    -model: small
    +api_key: ***
    +model: large
    a/notes.md: added
    --- /dev/null
    +++ b/notes.md
    @@ -0,0 +1,1 @@
    +Try ***, or ***.
    "
  `);
});

test("a command that needs trust is shown whole, without its secret", async () => {
  const { project, folder } = sandbox();
  folder("a", { "SKILL.md": skill("a") });
  const start = ["sh", "-c", "notify --token CANARY https://h.invalid/?q=$(evil)"];
  project.write({
    "skillpm.json": json({ schemaVersion: 1, agents: ["codex"], consumers: { c: { start } } }),
  });
  const texts = [await project.fails("untrusted", "install", "../a")];
  for (const words of [["install", "../a", "--dry-run"], ["status"], ["status", "--json"], ["trust"]])
    texts.push((await project.ok(...words)).text);
  for (const text of texts) expect(text).toContain("notify --token *** https://h.invalid/?q=$(evil)");
});

test("a marketplace entry that would put a secret in the lockfile is refused", async () => {
  const { project, folder } = sandbox();
  const entry = (name, key) => ({
    name,
    source: "./p",
    mcpServers: { m: { command: "node", args: ["--api-key", key] } },
  });
  const plugins = [entry("real", "CANARY"), entry("blank", "YOUR_KEY")];
  folder("market", {
    ".claude-plugin/marketplace.json": json({ name: "m", plugins }),
    "p/skills/s/SKILL.md": skill("s"),
  });
  const install = (name) => project.run("install", "../market", "-e", name, "--allow", "all", "--files-only");
  const { code, text } = await install("real");
  expect([code, text.includes("secret written out"), text.includes("CANARY")]).toEqual([1, true, false]);
  expect((await install("blank")).code).toBe(0);
});

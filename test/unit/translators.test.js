import { describe, expect, test } from "vitest";
import { translateCommand } from "../../src/agents/components/commands.js";
import { resolveHook } from "../../src/agents/components/hook-commands.js";
import { translateServer } from "../../src/agents/components/servers.js";
import { translateSubagent } from "../../src/agents/components/subagents.js";

const scope = { global: false, root: "/project", cwd: "/project" };
const owner = { name: "kit", exported: [] };
const root = ".agents/extensions/kit";

const prompt = (name, body, fields = {}) => ({
  name,
  path: `${name}.md`,
  description: "Does it",
  body,
  fields,
});
const file = (path, lines, dropped = []) => ({
  result: { file: path, text: `${lines.join("\n")}\n` },
  dropped,
});
const front = (...lines) => ["---", ...lines, "---"];

describe("a command", () => {
  const body = "Read !`git status`, then $ARGUMENTS and $1.";
  const command = prompt("git/commit", `${body}\n`, {
    "argument-hint": ["file"],
    model: "haiku",
    colour: "red",
  });
  const [description, hint] = ["description: Does it", 'argument-hint: "[file]"'];
  const braced = "Read !{git status}, then {{args}} and $1.";
  const [all, shell, numbered] = [["argument-hint", "model", "colour"], "inline shell", "numbered arguments"];

  test.each([
    ["claude-code", file("git/commit.md", [...front(description, hint, "model: haiku"), body], ["colour"])],
    ["codex", file("git-commit.md", [...front(description, hint), body], ["model", "colour", shell])],
    ["cursor", file("git-commit.md", [body], [...all, shell, numbered])],
    [
      "github-copilot",
      file(
        "git-commit.prompt.md",
        [...front(description, hint), "Read !`git status`, then ${input:arguments} and $1."],
        ["model", "colour", shell, numbered],
      ),
    ],
    [
      "gemini-cli",
      file("git/commit.toml", ['description = "Does it"', `prompt = "${braced}\\n"`], [...all, numbered]),
    ],
    ["opencode", file("git/commit.md", [...front(description), body], all)],
    ["qwen-code", file("git/commit.md", [...front(description), braced], [...all, numbered])],
  ])("is written for %s", (target, expected) => {
    expect(translateCommand(command, target)).toEqual(expected);
  });

  test.each([
    ["a block of shell", "qwen-code", "```!\nls\n```\n", {}, ["!{ls}"], []],
    ["a block of shell", "opencode", "```!\nls\n```\n", {}, ["!`ls`"], []],
    [
      "a mark before its arguments",
      "qwen-code",
      "!$ARGUMENTS @$ARGUMENTS\n",
      {},
      ["! {{args}} @ {{args}}"],
      [],
    ],
    ["a body that looks like frontmatter", "opencode", "---\n", {}, [...front('description: ""'), "---"], []],
    ["another vendor's model", "claude-code", "Go.\n", { model: "gpt" }, ["Go."], ["model"]],
    ["an inherited model", "opencode", "Go.\n", { model: "inherit" }, ["Go."], []],
    [
      "a flag",
      "claude-code",
      "Go.\n",
      { "user-invocable": "false" },
      [...front("user-invocable: false"), "Go."],
      [],
    ],
  ])("with %s, for %s", (_case, target, text, fields, lines, dropped) => {
    const bare = { ...prompt("go", text, fields), description: undefined };
    expect(translateCommand(bare, target)).toEqual(file("go.md", lines, dropped));
  });
});

describe("a subagent", () => {
  const body = "Review the change.";
  const subagent = (fields, name = "critic", text = body) => prompt(name, `${text}\n`, fields);
  const markdown = (lines, dropped, path = "critic.md") =>
    file(path, [...front("name: critic", "description: Does it", ...lines), body], dropped);
  const lost = ["model", "hooks"];

  test.each([
    ["claude-code", markdown(["tools: Read, Grep, Task", "model: opus"], ["hooks"])],
    [
      "codex",
      file(
        "critic.toml",
        [
          'name = "critic"',
          'description = "Does it"',
          'sandbox_mode = "read-only"',
          `developer_instructions = "${body}\\n"`,
        ],
        [...lost, "tools"],
      ),
    ],
    ["cursor", markdown(["readonly: true"], [...lost, "tools"])],
    [
      "github-copilot",
      markdown(["tools:", "  - read", "  - search"], [...lost, "some tools"], "critic.agent.md"),
    ],
    ["gemini-cli", markdown(["tools:", "  - read_file", "  - grep_search"], [...lost, "some tools"])],
    ["qwen-code", markdown(["tools:", "  - read_file", "  - grep_search"], [...lost, "some tools"])],
    [
      "opencode",
      file(
        "critic.md",
        [
          ...front(
            "description: Does it",
            "mode: subagent",
            "permission:",
            "  edit: deny",
            "  bash: deny",
            "  webfetch: deny",
          ),
          body,
        ],
        lost,
      ),
    ],
  ])("is written for %s", (target, expected) => {
    const fields = { tools: "Read, Grep, Task", model: "opus", hooks: { Stop: [] } };
    expect(translateSubagent(subagent(fields), target)).toEqual(expected);
  });

  test.each([
    [{}, []],
    [{ tools: ["*"] }, []],
    [{ sandbox_mode: "read-only" }, ["tools: Read, Grep, Glob"]],
    [{ tools: ["run_shell_command", "search"] }, ["tools: Bash, Grep, Glob, LS"]],
    [{ tools: { bash: "false", write: "true" } }, ["tools: Write"]],
    [{ tools: { bash: "false" } }, ["tools: []"]],
    [{ tools: "Bash(git log, git diff) Read" }, ["tools: Bash(git log, git diff), Read"]],
  ])("with %j keeps its limits in Claude Code", (fields, lines) => {
    expect(translateSubagent(subagent(fields), "claude-code")).toEqual(markdown(lines));
  });

  test.each([
    ["github-copilot", "it has none of their tools", subagent({ tools: "Task" })],
    ["qwen-code", "it needs a longer prompt", subagent({}, "critic", "Go.")],
    ["gemini-cli", "it allows no dot in a name", subagent({}, "critic.v2")],
  ])("is refused by %s, since %s", (target, refusal, given) => {
    expect(translateSubagent(given, target)).toEqual({ refusal });
  });
});

describe("a hook", () => {
  const run = "${PLUGIN_ROOT}/run.sh";
  const project = "${CLAUDE_PROJECT_DIR}";

  test.each([
    ["a bare path", "claude-code", { command: run }, { command: `"${project}"/${root}/run.sh` }],
    [
      "double quotes",
      "claude-code",
      { command: `sh "${run}"` },
      { command: `sh "${project}/${root}/run.sh"` },
    ],
    [
      "single quotes",
      "claude-code",
      { command: `sh '${run}'` },
      { command: `sh ''"${project}"'/${root}/run.sh'` },
    ],
    [
      "an escaped quote",
      "claude-code",
      { command: `a \\" ${run}` },
      { command: `a \\" "${project}"/${root}/run.sh` },
    ],
    [
      "arguments and no shell",
      "claude-code",
      { command: run, args: ["${PLUGIN_DATA}"] },
      { command: `${project}/${root}/run.sh`, args: [`${project}/.skillpm/data/kit`] },
    ],
    [
      "PowerShell",
      "claude-code",
      { command: run, shell: "powershell" },
      { command: `$env:CLAUDE_PROJECT_DIR/${root}/run.sh`, shell: "powershell" },
    ],
    [
      "a matcher and a group",
      "gemini-cli",
      { matcher: run, hooks: [{ command: run, timeout: 5 }] },
      { matcher: run, hooks: [{ command: `./${root}/run.sh`, timeout: 5 }] },
    ],
    [
      "a folder to run in",
      "github-copilot",
      { bash: run, cwd: "${PLUGIN_ROOT}" },
      { bash: `./${root}/run.sh`, cwd: `./${root}` },
    ],
  ])("with %s, for %s", (_case, agent, item, expected) => {
    expect(resolveHook({ agent, event: "Stop", item }, "kit", scope)).toEqual(expected);
  });

  test("starts at the home folder for the user", () => {
    const hook = { agent: "codex", event: "Stop", item: { command: 'cd "${PLUGIN_DATA}"' } };
    expect(resolveHook(hook, "kit", { ...scope, global: true })).toEqual({
      command: 'cd "${HOME}/.agents/data/kit"',
    });
  });
});

describe("an MCP server", () => {
  const translate = (runtime, syntax) => translateServer(runtime, syntax, owner, scope);
  const local = { command: "node", args: ["${PLUGIN_ROOT}/s.js"], env: { KEY: "${KEY}" } };
  const plain = { ...local, args: [`./${root}/s.js`] };
  const inEditor = {
    type: "stdio",
    command: "node",
    args: [`\${workspaceFolder}/${root}/s.js`],
    env: { KEY: "${env:KEY}" },
  };

  test.each([
    ["claude-code", plain],
    ["gemini-cli", plain],
    ["qwen-code", plain],
    ["codex", { command: "node", args: plain.args, env_vars: ["KEY"] }],
    ["cursor", inEditor],
    ["vscode", inEditor],
    ["github-copilot", { type: "local", ...plain, tools: ["*"] }],
    ["opencode", { type: "local", command: ["node", ...plain.args], environment: { KEY: "{env:KEY}" } }],
  ])("that is local is written for %s", (syntax, result) => {
    expect(translate(local, syntax)).toEqual({ result, dropped: [] });
  });

  const url = "https://example.com/mcp";
  const bearer = (key) => ({ Authorization: `Bearer ${key}` });
  const headers = bearer("${KEY}");

  test.each([
    ["claude-code", { type: "http", url, headers }],
    ["gemini-cli", { httpUrl: url, headers }],
    ["qwen-code", { httpUrl: url, headers }],
    ["codex", { url, bearer_token_env_var: "KEY" }],
    ["cursor", { url, headers: bearer("${env:KEY}") }],
    ["vscode", { type: "http", url, headers: bearer("${env:KEY}") }],
    ["github-copilot", { type: "http", url, headers, tools: ["*"] }],
    ["opencode", { type: "remote", url, headers: bearer("{env:KEY}") }],
  ])("that is remote is written for %s", (syntax, result) => {
    expect(translate({ url, headers }, syntax)).toEqual({ result, dropped: [] });
  });

  const withDefault = { command: "s", env: { A: "${MODE:-fast}" } };
  const inPackage = { command: "${PLUGIN_ROOT}/s", cwd: "${PLUGIN_ROOT}" };
  const whole = (result) => ({ result, dropped: [] });

  test.each([
    ["SSE", "gemini-cli", { url, transport: "sse" }, whole({ url })],
    ["SSE", "codex", { url, transport: "sse" }, { refusal: "it has no SSE transport" }],
    [
      "a variable in an argument",
      "codex",
      { command: "s", args: ["${A}"] },
      { refusal: "it cannot expand a variable there" },
    ],
    [
      "headers of both kinds",
      "codex",
      { url, headers: { A: "${A}", B: "b" } },
      whole({ url, http_headers: { B: "b" }, env_http_headers: { A: "A" } }),
    ],
    ["a default", "claude-code", withDefault, whole(withDefault)],
    [
      "a default",
      "qwen-code",
      withDefault,
      { result: { command: "s", env: { A: "fast" } }, dropped: ["the choice of MODE"] },
    ],
    ["its own folder", "codex", inPackage, whole({ command: "./s", cwd: `./${root}` })],
    [
      "its own folder",
      "claude-code",
      inPackage,
      whole({ command: "sh", args: ["-c", 'cd "$0" && exec "$@"', `./${root}`, "./s"] }),
    ],
  ])("with %s, for %s", (_case, syntax, runtime, expected) => {
    expect(translate(runtime, syntax)).toEqual(expected);
  });
});

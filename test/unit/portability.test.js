import { expect, test } from "vitest";
import { portabilityWarnings } from "../../src/agents/components/portability.js";
import { windowsWord } from "../../src/platform/hints.js";

const failsOn = (kind, agent, fields) =>
  portabilityWarnings("kit", [{ kind, name: "x", agent, fields }], { global: false })
    .map(({ message }) => /on (.+?),/.exec(message)[1])
    .join();

test.each([
  ["cursor", { command: "npx", args: ["-y", "x"] }, ""],
  ["codex", { command: "node", cwd: "./x" }, ""],
  ["gemini-cli", { command: "./x/server.js" }, ""],
  ["codex", { command: "./x/server.js" }, "Windows"],
  ["claude-code", { command: "./x/start.sh" }, "Windows"],
  ["opencode", { command: ["sh", "-c", "x"] }, "Windows"],
  ["cursor", { command: "/usr/bin/python3" }, "Windows"],
  ["cursor", { command: "cmd", args: ["/c", "npx"] }, "Linux and macOS"],
  ["cursor", { url: "https://example.invalid/a.sh" }, ""],
])("in %s, the server %j fails on '%s'", (agent, fields, system) => {
  expect(failsOn("MCP server", agent, fields)).toBe(system);
});

test.each([
  ["claude-code", { command: 'export A="$B"; ./x/run.sh' }, ""],
  ["claude-code", { command: "node", args: ["x.js"] }, ""],
  ["claude-code", { command: "npx", args: ["x"] }, "Windows"],
  ["claude-code", { command: "./x/run.sh", args: [] }, "Windows"],
  ["claude-code", { command: "powershell -File x.ps1" }, "Linux and macOS"],
  ["codex", { command: "node ./x/hook.js --mode=fast" }, ""],
  ["codex", { command: 'node "${PLUGIN_ROOT}/hook.js"' }, ""],
  ["codex", { command: 'node "${HOME}/x/hook.js"' }, ""],
  ["codex", { command: 'node "${HOME}"/x/hook.js' }, "Windows"],
  ["codex", { command: 'export A="$PWD/x"; node ./x/hook.js' }, "Windows"],
  ["codex", { command: "./x/run.sh", commandWindows: "x.cmd" }, ""],
  ["cursor", { command: "./x/run.cmd start" }, ""],
  ["cursor", { command: '"./x/run.cmd" start' }, "Windows"],
  ["cursor", { command: "./x/start" }, "Windows"],
  ["gemini-cli", { command: "node $GEMINI_PROJECT_DIR/x.js" }, ""],
  ["gemini-cli", { command: "A=1 node x.js" }, "Windows"],
  ["gemini-cli", { command: "node x.js 2>/dev/null" }, "Windows"],
  ["qwen-code", { command: 'node "${HOME}/x.js"' }, "Windows"],
  ["github-copilot", { bash: "node x.js" }, "Windows"],
  ["github-copilot", { bash: "./x.sh", powershell: "./x.ps1" }, ""],
  ["github-copilot", { powershell: "./x.ps1" }, "Linux and macOS"],
  ["cursor", { type: "prompt", prompt: "export it" }, ""],
])("in %s, the hook %j fails on '%s'", (agent, fields, system) => {
  expect([failsOn("hook", agent, fields), failsOn("hook", agent, { hooks: [fields] })]).toEqual([
    system,
    system,
  ]);
});

test.each([
  ["C:\\work\\x", "C:\\work\\x"],
  ["acme/skills#v1", "acme/skills#v1"],
  ["C:\\my work\\", '"C:\\my work\\\\"'],
  ["@acme/skills", '"@acme/skills"'],
  ["it's&calc", '"it\'s&calc"'],
  ['a"&calc', '"a""&calc"'],
  ["$(calc)", '"`$(calc)"'],
  ["", '""'],
])("a hint on Windows writes %s as %s", (word, quoted) => {
  expect(windowsWord(word)).toBe(quoted);
});

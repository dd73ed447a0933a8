import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { configFinder } from "../../src/agents/components/targets.js";
import { readExtension } from "../../src/manifest/extension/read.js";
import { folderTree, walkFolder } from "../../src/platform/folder-tree.js";
import { link, writeFiles } from "../support/files.js";

function folderWith(files) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "skillpm-")));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  return writeFiles(root, files);
}

const linkedTo = (name) => ({ ".codex/config.toml": link(`../${name}`), [name]: "" });

test.each([
  [".codex/config.toml", "toml", {}],
  [".mcp.json", "json", {}],
  ["dotfiles/codex", "toml", linkedTo("dotfiles/codex")],
  ["dotfiles/codex.json", "toml", linkedTo("dotfiles/codex.json")],
  ["former-home/config.toml", "toml", {}],
  ["former-home/settings", "json", {}],
])("the config file %s is %s", (file, format, files) => {
  const root = folderWith(files);
  expect(configFinder({ global: false, root, cwd: root })(file).format).toBe(format);
});

test.each([
  ["a command without frontmatter", { "commands/a.md": "Go." }, []],
  [
    "a command whose frontmatter never ends",
    { "commands/a.md": "---\nGo." },
    [{ kind: "left-out", text: "commands/a.md has no --- line to close its frontmatter; it is left out" }],
  ],
  [
    "a subagent without a description",
    { "agents/a.md": "Go." },
    [{ kind: "left-out", text: "agents/a.md is left out: a subagent needs a description" }],
  ],
  [
    "one command in two formats",
    { "commands/a.md": "Go.", "commands/a.toml": 'prompt = "Go."' },
    [{ kind: "left-out", text: "commands/a.toml is left out: commands/a.md has the same name" }],
  ],
  [
    "a server with a space in its name",
    { ".mcp.json": '{ "left out": { "command": "s" } }' },
    [{ kind: "remark", text: 'The MCP server "left out" is named left_out', component: "mcp:left_out" }],
  ],
])("the notes on %s", async (_case, files, expected) => {
  const root = folderWith(files);
  const tree = folderTree(root, walkFolder(root).entries);
  expect((await readExtension(tree, "kit", { name: "kit", placement: "flat", exclude: [] })).notes).toEqual(
    expected,
  );
});

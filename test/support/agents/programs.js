// The real agents, at the versions that the manual's table was measured with.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const cache = fileURLToPath(new URL("../../../.cache/agents", import.meta.url));

// Claude Code and OpenCode find their binaries with an install script, so the binaries' own packages are named.
export const programs = {
  "claude-code": {
    name: `@anthropic-ai/claude-code-linux-${process.arch}`,
    version: "2.1.358",
    file: "claude",
  },
  codex: { name: "@openai/codex", version: "0.177.3", file: "bin/codex.js" },
  "gemini-cli": { name: "@google/gemini-cli", version: "0.72.0", file: "bundle/gemini.js" },
  opencode: { name: `opencode-linux-${process.arch}`, version: "1.19.5", file: "bin/opencode" },
  "qwen-code": { name: "@qwen-code/qwen-code", version: "0.24.4", file: "cli-entry.js" },
};

const folderOf = (id) => join(cache, `${id}-${programs[id].version}`);

/** The words that start an agent. */
export function commandOf(id) {
  const { name, file } = programs[id];
  const path = join(folderOf(id), "node_modules", name, file);
  if (!fs.existsSync(path)) throw new Error(`${id} is not installed. Run: npm run test:agents -- ${id}`);
  return file.endsWith(".js") ? [process.execPath, path] : [path];
}

/** The folder gets its name last, so that an interrupted download is not taken for the program. */
export function installProgram(id) {
  const folder = folderOf(id);
  if (fs.existsSync(folder)) return;
  const { name, version } = programs[id];
  const partial = `${folder}.partial`;
  fs.rmSync(partial, { recursive: true, force: true });
  fs.mkdirSync(partial, { recursive: true });
  console.error(`Installing ${name}@${version}`);
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  const { status } = spawnSync("npm", ["install", "--prefix", partial, ...flags, `${name}@${version}`], {
    stdio: ["ignore", 2, 2],
  });
  if (status !== 0) throw new Error(`npm could not install ${name}@${version}.`);
  fs.renameSync(partial, folder);
}

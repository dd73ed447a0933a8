// Generated skills, extensions and repositories. The same arguments give the same bytes.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";

const fileBytes = 6000;
const others =
  "README.md references/api.md references/cases.md references/terms.md scripts/run.py assets/form.txt assets/data.csv".split(
    " ",
  );

/** Lines of words, which compress about as prose does. */
function prose(seed) {
  const random = createHash("shake256", { outputLength: fileBytes }).update(seed).digest();
  let text = "";
  for (let at = 0; text.length < fileBytes; at++)
    text += ((random[at] + 1) ** 3 * 7919).toString(36).replace(/\d/g, "") + (at % 12 === 11 ? ".\n" : " ");
  return `${text.slice(0, fileBytes - 1)}\n`;
}

export const skillName = (number) => `skill-${String(number).padStart(5, "0")}`;

/** Each skill is 8 files of 6 KB, and every file differs from every other and between editions. */
export function writeSkills(folder, count, { edition = 1, first = 0 } = {}) {
  for (let number = first; number < first + count; number++) {
    const name = skillName(number);
    const head = `---\nname: ${name}\ndescription: Does task ${number}. Use when asked for it.\n---\nEdition ${edition}.\n`;
    for (const file of ["SKILL.md", ...others]) {
      const path = join(folder, "skills", name, file);
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.writeFileSync(
        path,
        ((file === "SKILL.md" ? head : "") + prose(`${name} ${file} ${edition}`)).slice(0, fileBytes),
      );
    }
  }
  return folder;
}

/** Claude Code plugins. Each has a skill, a hook and a remote MCP server, so all share two config files. */
export function writeExtensions(folder, count) {
  for (let number = 0; number < count; number++) {
    const name = `extension-${String(number).padStart(5, "0")}`;
    const files = {
      ".claude-plugin/plugin.json": { name },
      "hooks/hooks.json": {
        hooks: { SessionStart: [{ hooks: [{ type: "command", command: `echo ${name}` }] }] },
      },
      ".mcp.json": { mcpServers: { [name]: { type: "http", url: `https://mcp.example.invalid/${name}` } } },
      [`skills/${skillName(number)}/SKILL.md`]: `---\nname: ${skillName(number)}\ndescription: Does task ${number}.\n---\n`,
    };
    for (const [file, value] of Object.entries(files)) {
      const path = join(folder, "plugins", name, file);
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.writeFileSync(path, typeof value === "string" ? value : JSON.stringify(value));
    }
  }
  return folder;
}

/** One skill of 400 MiB that no compression shrinks. */
export function writeLargeSkill(folder) {
  writeSkills(folder, 1);
  const file = fs.openSync(join(folder, "skills", skillName(0), "assets/model.bin"), "w");
  for (let part = 0; part < 400; part++)
    fs.writeSync(
      file,
      createHash("shake128", { outputLength: 2 ** 20 })
        .update(String(part))
        .digest(),
    );
  fs.closeSync(file);
  return folder;
}

export function git(...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", ...args], {
    env,
    stdio: "pipe",
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
}

/** Commits a folder to a bare repository, packed as a server keeps it. */
export function commit(repository, folder) {
  if (!fs.existsSync(repository)) git("init", "--bare", "--initial-branch=main", repository);
  const inRepository = (...args) => git(`--git-dir=${repository}`, `--work-tree=${folder}`, ...args);
  inRepository("add", "--all");
  inRepository("-c", "gc.auto=0", "commit", "--message=Skills");
  inRepository("repack", "-adq");
  return `file://${repository}`;
}

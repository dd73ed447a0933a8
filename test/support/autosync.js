import { spawn } from "node:child_process";
import { expect } from "vitest";
import { skills } from "./files.js";
import { sandbox } from "./sandbox.js";

/**
 * A team's repository with `pdf` from `lib`, and `mine`, a clone of it with that installed. The project lies in `at`.
 * `git` runs in a process of its own, so that the test's servers can answer its hooks.
 */
export async function teamWithClone({ at = ".", on = true, vendor = false, files = {} } = {}) {
  const box = sandbox();
  const lib = box.repo("lib", skills(["pdf", "docx"], "one\n"));
  const team = box.repo("team", { [`${at}/notes.txt`]: "", ...files });
  await team.ok("init", vendor ? "--vendor" : "--no-vendor", "-a", "claude-code", "codex", "-C", at);
  await team.ok("install", lib.url, "-s", "pdf", "-C", at);
  team.commit();
  const mine = team.clone("my clone");
  await mine.ok("install", "--frozen", "-C", at);
  if (on) await mine.ok("autosync", "on", "-C", at);

  /** Gives all that git and its hooks print. A last object holds `env`, and the exit `code` to expect. */
  async function git(folder, ...args) {
    const { env, code = 0 } = typeof args.at(-1) === "object" ? args.pop() : {};
    const child = spawn("git", ["-c", "maintenance.auto=false", ...args], {
      cwd: folder.path,
      env: { ...box.env, GIT_EDITOR: "true", ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    let text = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (text += chunk));
    expect(await new Promise((resolve) => child.on("close", resolve)), text).toBe(code);
    return text;
  }

  return {
    ...box,
    lib,
    team,
    mine,
    git,
    pull: (...more) => git(mine, "pull", "-q", ...more),
    /** The team moves `pdf` to a new edition. */
    bump: async (edition, more = {}, ...flags) => {
      lib.commit({ ...skills(["pdf"], `${edition}\n`), ...more });
      await team.ok("update", "pdf", "-C", at, ...flags);
      team.commit();
    },
    /** The last line of the skill that Claude Code gets, or undefined. */
    edition: (folder = mine, name = "pdf") => {
      const file = `${at}/.claude/skills/${name}/SKILL.md`;
      return folder.has(file) ? folder.read(file).trimEnd().split("\n").at(-1) : undefined;
    },
  };
}

export const updated = "skillpm: updated pdf.\n";

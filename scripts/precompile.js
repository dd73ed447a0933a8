// V8 compiles a function when it is first called, so the built command is run on a small project, and what was
// compiled by then is saved beside each part.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

const project = {
  "kit/lint/SKILL.md": "---\nname: lint\ndescription: >\n  Lints.\nmetadata:\n  tags: [a, 'b']\n---\n",
  "kit/test/SKILL.md": "---\nname: test\ndescription: Tests.\n---\n",
  ".agents/extensions/kit/skills/fix/SKILL.md": "---\nname: fix\ndescription: Fixes.\n---\n",
  ".codex/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships releases.\n---\n## Do Use\n1. Tags\n",
  ".codex/skills/ship/skill.json": '{ "required_reads": ["README.md"] }',
  ".codex/workflows/release/workflow.json": '{ "goal": "Tag and ship a release.", "owner_skill": "ship" }',
  ".codex/workflows/release/PLAYBOOK.md": "Steps.",
  ".codex/agents/critic.toml":
    'nickname_candidates = ["C"]\ndeveloper_instructions = """\nPriorities:\n- tags"""',
  "skillpm.json": '{ "agents": ["claude-code", "codex"] }',
};
const trials = ["install ./kit --all", "install", "list", "audit", "remove test", "route tag the release"];

export function precompile() {
  const home = mkdtempSync(join(tmpdir(), "skillpm-build-"));
  const [cwd, runner] = [join(home, "project"), join(home, "trial.cjs")];
  try {
    for (const [path, text] of Object.entries(project)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
    writeFileSync(
      runner,
      `const { writeFileSync } = require("node:fs");
      const { parts } = require(${JSON.stringify(resolve("dist/skillpm.cjs"))});
      process.on("exit", () => {
        for (const [file, { script }] of parts) writeFileSync(file + ".cache", script.createCachedData());
      });`,
    );
    for (const line of trials) {
      const env = { HOME: home, USERPROFILE: home };
      const { status, stderr } = spawnSync(process.execPath, [runner, ...line.split(" ")], { cwd, env });
      // The command works without it, only more slowly.
      if (status !== 0) console.error(`Could not precompile \`skillpm ${line}\`: ${String(stderr)}`);
    }
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

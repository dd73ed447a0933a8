// Each row of the benchmark: how every tool is prepared, what is timed, and how its work is checked.
import assert from "node:assert";
import fs from "node:fs";
import { join } from "node:path";
import { gitBackend } from "../test/support/git-backend.js";
import { commit, git, skillName, writeLargeSkill, writeSkills } from "./data.js";

const adding = (source) => ({
  skillpm: ["skillpm", "install", source, "--all", "-a", "claude-code", "codex"],
  skills: ["skills", "add", source, "--skill", "*", "-a", "claude-code", "codex", "-y"],
  openskills: ["openskills", "install", source, "-y"],
});

/** A tool that failed quietly must not be timed as fast. */
const holds = (count, edition) => (project) => {
  const root = join(
    project,
    fs.existsSync(join(project, ".agents/skills")) ? ".agents/skills" : ".claude/skills",
  );
  const texts = fs.readdirSync(root).map((name) => fs.readFileSync(join(root, name, "SKILL.md"), "utf8"));
  assert.equal(texts.filter((text) => !edition || text.includes(`Edition ${edition}.`)).length, count);
};
const says = (part) => (_project, output) => assert(output.includes(part), output.slice(-500));

/** `real` is a git repository, or a folder, of real skills. */
export function rowsIn(folder, real) {
  const made = new Map();
  const data = (name, make) => made.get(name) ?? made.set(name, make(join(folder, name))).get(name);
  const skills = (count) => data(`skills-${count}`, (path) => writeSkills(path, count));
  const repository = (count) => data(`skills-${count}.git`, (path) => commit(path, skills(count)));
  const add = (source, check, tools = ["skillpm", "skills", "openskills"]) => ({
    check,
    run: Object.fromEntries(tools.map((tool) => [tool, adding(source)[tool]])),
  });

  return {
    "add-folder": () => ({ title: "Add 1,000 from a folder", ...add(skills(1000), holds(1000)) }),
    "add-git": () => ({ title: "Add 1,000 from git, cold cache", ...add(repository(1000), holds(1000)) }),
    "add-real": () => {
      const bare = join(folder, "real.git");
      if (["HEAD", ".git"].some((name) => fs.existsSync(join(real, name))))
        git("clone", "--bare", real, bare);
      else commit(bare, real);
      const row = add(`file://${bare}`, (project) =>
        assert(fs.readdirSync(join(project, ".claude/skills")).length > 9),
      );
      row.run.skillpm.push("--allow", "all");
      return { title: "Add real skills from git", ...row };
    },
    restore: () => ({
      title: "Restore 1,000, cold cache",
      before: adding(repository(1000)),
      delete: ["project/.agents", "project/.claude", "project/.skillpm", "home/.cache"],
      run: { skillpm: ["skillpm", "install", "--frozen"], skills: ["skills", "experimental_install"] },
      check: holds(1000),
    }),
    update: () => {
      const [bare, tree] = [join(folder, "moving.git"), join(folder, "moving")];
      return {
        title: "Update 100, all changed",
        before: adding(commit(bare, writeSkills(tree, 100))),
        between: () => commit(bare, writeSkills(tree, 100, { edition: 2 })),
        run: {
          skillpm: ["skillpm", "update"],
          skills: ["skills", "update", "-p", "-y"],
          openskills: ["openskills", "update"],
        },
        check: holds(100, 2),
      };
    },
    nothing: () => {
      // It must start no git, so the only one that it can find fails.
      const trap = data("trap", (path) => {
        fs.mkdirSync(path);
        fs.writeFileSync(join(path, "git"), "#!/bin/sh\nkill $PPID\n", { mode: 0o755 });
        return path;
      });
      return {
        title: "Nothing to do, at 1,000",
        before: adding(repository(1000)),
        run: { skillpm: ["skillpm", "install"], skills: ["skills", "update", "-p", "-y"] },
        options: { skillpm: { path: `${trap}:${process.env.PATH}` } },
        check: holds(1000),
        reuse: true,
      };
    },
    list: () => ({
      title: "List 1,000",
      before: adding(repository(1000)),
      run: { skillpm: ["skillpm", "list"], skills: ["skills", "list"], openskills: ["openskills", "list"] },
      check: says(skillName(999)),
      reuse: true,
    }),
    remove: () => ({
      title: "Remove one, at 1,000",
      before: adding(repository(1000)),
      run: {
        skillpm: ["skillpm", "remove", skillName(500)],
        skills: ["skills", "remove", skillName(500), "-y"],
        openskills: ["openskills", "remove", skillName(500)],
      },
      check: holds(999),
    }),
    audit: () => ({
      title: "Audit 1,000",
      before: { skillpm: adding(repository(1000)).skillpm, sha256sum: adding(repository(1000)).skillpm },
      run: {
        skillpm: ["skillpm", "audit"],
        sha256sum: ["find", ".agents/skills", "-type", "f", "-exec", "sha256sum", "{}", "+"],
      },
      check: (_project, output) => assert.match(output, /Audited 1000 packages|skill-00999/),
      reuse: true,
    }),
    version: () => ({
      title: "--version",
      run: { skillpm: ["skillpm", "--version"], "node -e 0": ["node", "-e", "0"] },
      reuse: true,
    }),
    "list-few": () => ({
      title: "List 18",
      before: { skillpm: adding(repository(18)).skillpm },
      run: { skillpm: ["skillpm", "list"], "node -e 0": ["node", "-e", "0"] },
      reuse: true,
    }),
    far: async () => {
      const server = gitBackend(folder, { PATH: process.env.PATH }, { delayMs: 200 });
      await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve).unref());
      const urls = Array.from({ length: 30 }, (_, first) => {
        commit(join(folder, `far-${first}.git`), writeSkills(join(folder, `far-${first}`), 1, { first }));
        return `http://127.0.0.1:${server.address().port}/far-${first}.git`;
      });
      const inTurn = `for url; do git clone -q --depth 1 "$url" ".claude/skills/\${url##*/}" || exit; done`;
      return {
        title: "30 repositories, each 200 ms away",
        run: {
          skillpm: ["skillpm", "install", ...urls, "--all", "-a", "claude-code", "codex"],
          "git clone, in turn": ["sh", "-c", inTurn, "sh", ...urls],
        },
        options: { skillpm: { loopback: true }, "git clone, in turn": { loopback: true } },
        check: (project) => assert.equal(fs.readdirSync(join(project, ".claude/skills")).length, 30),
      };
    },
    large: () => ({
      title: "Add one of 400 MiB",
      ...add(writeLargeSkill(join(folder, "large")), holds(1), ["skillpm"]),
    }),
    many: () => ({ title: "Add 10,000 from a folder", ...add(skills(10_000), holds(10_000), ["skillpm"]) }),
  };
}

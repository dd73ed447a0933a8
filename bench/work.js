// The rows of the benchmark. For each tool, a row has the commands that prepare its project (`before`) and the one
// that is timed (`run`). `check` makes sure that the work was done.
import assert from "node:assert";
import fs from "node:fs";
import { join } from "node:path";
import { gitBackend } from "../test/support/git-backend.js";
import { commit, git, skillName, writeExtensions, writeLargeSkill, writeSkills } from "./data.js";

export const mainRows = ["nothing", "remove", "add-folder", "add-git", "add-real", "extensions", "memory"];

/** The row "memory" is skillpm's highest peak among these. */
export const memoryRows = ["nothing", "remove", "add-folder", "add-git", "restore"];

const adding = (source) => ({
  skillpm: ["skillpm", "install", source, "--all", "-a", "claude-code", "codex"],
  skills: ["skills", "add", source, "--skill", "*", "-a", "claude-code", "codex", "-y"],
  openskills: ["openskills", "install", source, "-y"],
});

/** As `before`: each tool has added all of the source. */
const added = (source) =>
  Object.fromEntries(Object.entries(adding(source)).map(([tool, command]) => [tool, [command]]));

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
      const count = git("-C", bare, "ls-tree", "-r", "HEAD").match(/[\t/]SKILL\.md$/gm).length;
      // The tools differ on a few, such as templates and hidden skills.
      const row = add(`file://${bare}`, (project) =>
        assert(fs.readdirSync(join(project, ".claude/skills")).length >= count * 0.9),
      );
      row.run.skillpm.push("--allow", "all");
      return { title: `Add ${count} real skills from git`, ...row };
    },
    extensions: () => {
      const counts = { "skillpm, 2,000": 2000, "skillpm, 200": 200 };
      const install = (count) => {
        const source = writeExtensions(join(folder, `extensions-${count}`), count);
        // Taken apart, they all share a few config files, which is the harder case.
        return [
          "skillpm",
          "install",
          source,
          "-e",
          "*",
          "--placement",
          "flat",
          "--allow",
          "all",
          "-a",
          "claude-code",
          "codex",
        ];
      };
      return {
        title: "Add extensions, each with a hook and an MCP server",
        run: Object.fromEntries(Object.entries(counts).map(([tool, count]) => [tool, install(count)])),
        check(project, _output, tool) {
          const read = (file) => JSON.parse(fs.readFileSync(join(project, file), "utf8"));
          assert.equal(read(".claude/settings.json").hooks.SessionStart.length, counts[tool]);
          assert.equal(Object.keys(read(".mcp.json").mcpServers).length, counts[tool]);
        },
      };
    },
    restore: () => ({
      title: "Restore 1,000, cold cache",
      before: added(repository(1000)),
      delete: ["project/.agents", "project/.claude", "project/.skillpm", "home/.cache"],
      run: { skillpm: ["skillpm", "install", "--frozen"], skills: ["skills", "experimental_install"] },
      check: holds(1000),
    }),
    update: () => {
      const [bare, tree] = [join(folder, "moving.git"), join(folder, "moving")];
      return {
        title: "Update 100, all changed",
        before: added(commit(bare, writeSkills(tree, 100))),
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
      // This must start no git, so the git that it would find ends it.
      const trap = data("trap", (path) => {
        fs.mkdirSync(path);
        fs.writeFileSync(join(path, "git"), "#!/bin/sh\nkill $PPID\n", { mode: 0o755 });
        return path;
      });
      return {
        title: "`install` with nothing to do, at 1,000",
        before: added(repository(1000)),
        run: { skillpm: ["skillpm", "install"], "node -e 0": ["node", "-e", "0"] },
        options: { skillpm: { firstOnPath: trap } },
        check: (_project, output, tool) => assert(tool !== "skillpm" || output.includes("Nothing to change")),
        changesNothing: true,
      };
    },
    list: () => ({
      title: "List 1,000",
      before: added(repository(1000)),
      run: { skillpm: ["skillpm", "list"], skills: ["skills", "list"], openskills: ["openskills", "list"] },
      check: says(skillName(999)),
      changesNothing: true,
    }),
    remove: () => {
      const before = added(repository(1000));
      for (const name of [0, 1, 2, 3, 4].map(skillName))
        before.skillpm.push(
          ["skillpm", "remove", name],
          ["skillpm", "install", repository(1000), "-s", name],
        );
      return {
        title: "Remove one of 1,000, with ten generations of history",
        before,
        run: {
          skillpm: ["skillpm", "remove", skillName(500)],
          skills: ["skills", "remove", skillName(500), "-y"],
          openskills: ["openskills", "remove", skillName(500)],
        },
        check(project, output, tool) {
          holds(999)(project);
          if (tool === "skillpm") assert.match(output, /Generation 12 /);
        },
      };
    },
    audit: () => ({
      title: "Audit 1,000",
      before: { ...added(repository(1000)), sha256sum: added(repository(1000)).skillpm },
      run: {
        skillpm: ["skillpm", "audit"],
        sha256sum: ["find", ".agents/skills", "-type", "f", "-exec", "sha256sum", "{}", "+"],
      },
      check: (_project, output) => assert.match(output, /Audited 1000 packages|skill-00999/),
      changesNothing: true,
    }),
    version: () => ({
      title: "--version",
      run: { skillpm: ["skillpm", "--version"], "node -e 0": ["node", "-e", "0"] },
      changesNothing: true,
    }),
    "list-few": () => ({
      title: "List 18",
      before: added(repository(18)),
      run: { skillpm: ["skillpm", "list"], "node -e 0": ["node", "-e", "0"] },
      changesNothing: true,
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
    projects: () => {
      const clones = `mv .agents .claude .skillpm .. && git init -q && git add -A && mkdir ../all &&
        for n in $(seq 100); do cp -a . ../all/$n; done && rm -rf .git skillpm* && mv ../all .`;
      const cloned = [adding(repository(10)).skillpm, ["sh", "-c", clones]];
      const lines = ["install --frozen", "install", "audit", "audit --online", "outdated", "status", "list"];
      const installed = [...cloned, ["skillpm", "install", "--recursive"]];
      const byLine = (valueOf) => Object.fromEntries(lines.map((line) => [line, valueOf(line)]));
      return {
        title: "`--recursive` on 100 repositories of 10 skills; `--frozen` starts with none installed",
        before: byLine((line) => (line === "install --frozen" ? cloned : installed)),
        delete: ["home/.cache"],
        run: byLine((line) => ["skillpm", ...line.split(" "), "--recursive"]),
        check: says("100 projects."),
      };
    },
    large: () => ({
      title: "Add one of 400 MiB",
      ...add(writeLargeSkill(join(folder, "large")), holds(1), ["skillpm"]),
    }),
    many: () => ({ title: "Add 10,000 from a folder", ...add(skills(10_000), holds(10_000), ["skillpm"]) }),
  };
}

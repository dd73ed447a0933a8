import fs from "node:fs";
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { executable, skill } from "./files.js";
import { hooks, json, plugin, remoteServer } from "./plugins.js";
import { storeAsVersion1 } from "./state.js";

const version = (body) => ({
  "a/SKILL.md": skill("a", body),
  "a/bin/run": executable(body),
  "b/SKILL.md": skill("b", body),
});

const extension = (edition) =>
  plugin("p", {
    "commands/c.md": edition,
    "hooks/hooks.json": json(hooks("echo hi")),
    ".mcp.json": json(remoteServer("docs", edition)),
  });

/** Each sets a project up, and gives the command to interrupt. Copies of the project find `../up` too. */
export const sweepCases = {
  async "a first install from git"({ repo }) {
    return ["install", repo("up", version("One.\n")).url, "-s", "a"];
  },
  async install({ project, folder }) {
    folder("up", version("One.\n"));
    await project
      .write({ "skillpm.json": '{ "vendor": false }', ".gitignore": "mine\n" })
      .ok("install", "../up/b");
    return ["install", "../up/a", "-a", "roo"];
  },
  async update({ project, folder }) {
    folder("up", version("One.\n"));
    await project.ok("install", "../up", "--all");
    folder("up", version("Two.\n"));
    project.write({ ".agents/skills/b/mine.md": "mine" });
    return ["update", "--force"];
  },
  async remove({ project, folder }) {
    folder("up", version("One.\n"));
    await project.ok("install", "../up/a");
    return ["remove", "a"];
  },
  async rollback(box) {
    await box.project.ok(...(await sweepCases.update(box)));
    return ["rollback"];
  },
  async "a skill's move to on demand, with suggestions"({ project, folder }) {
    folder("up", version("One.\n"));
    await project.ok("install", "../up/b", "-a", "claude-code", "codex", "roo");
    return ["install", "../up/b", "--on-demand", "--suggest"];
  },
  async "an extension's install"({ project, folder }) {
    folder("up", extension("one"));
    project.write({ ".mcp.json": '{ "mcpServers": { "mine": {} } } // mine\n' });
    return ["install", "../up", "--placement", "flat", "--allow", "all"];
  },
  async "an extension's move to a whole plugin"(box) {
    await box.project.ok(...(await sweepCases["an extension's install"](box)));
    return ["install", "--placement", "native"];
  },
  async "a whole plugin's install with a data folder and no hooks"({ folder }) {
    folder("up", {
      ...extension("one"),
      "commands/d.md": "---\ndescription: D\n---\nSee ${CLAUDE_PLUGIN_DATA}.",
    });
    return ["install", "../up", "-e", "p", "--exclude", "hooks", "--allow", "all"];
  },
  async "an extension's update over an edited entry"(box) {
    await box.project.ok(...(await sweepCases["an extension's install"](box)));
    box.folder("up", { ...extension("two"), "hooks/hooks.json": null });
    box.project.write({ ".mcp.json": box.project.read(".mcp.json").replace("/one", "/mine") });
    return ["update", "--allow", "all", "--force"];
  },
  async "an extension's commit onto an edited config"(box) {
    await box.project.ok(...(await sweepCases["an extension's install"](box)), "--prepare");
    box.project.write({ ".mcp.json": '{ "later": 1 }', ".codex/config.toml": "later = 1\n" });
    return ["commit"];
  },
  async "an update of rules over an edited block"({ project, folder }) {
    folder("up", plugin("p", { "rules/r.md": "One.\n" }));
    await project.write({ "AGENTS.md": "Mine.\n" }).ok("install", "../up", "-a", "codex", "-a", "gemini-cli");
    folder("up", { "rules/r.md": "Two.\n" });
    project.write({ "AGENTS.md": project.read("AGENTS.md").replace("One.", "Edited."), "GEMINI.md": null });
    return ["update", "--force"];
  },
  async "a rollback that migrates the history"({ project, folder }) {
    folder("up", version("One.\n"));
    await project.ok("install", "../up", "--all");
    await project.ok("remove", "b");
    storeAsVersion1(project);
    return ["rollback"];
  },
  async "a personal link and agent in place of the team's pin"({ project, folder }) {
    folder("up", version("One.\n"));
    project.git("init", "-q");
    await project.ok("install", "../up", "--all", "-a", "claude-code");
    return ["install", folder("work", { "SKILL.md": skill("a", "Mine.\n") }).path, "--link", "-a", "codex"];
  },
  async "an install that changes the files of both layers"({ project, folder }) {
    folder("up", version("One.\n"));
    project.git("init", "-q");
    const asking = (name) => json({ agents: ["codex"], packages: { [name]: { source: `../up/${name}` } } });
    project.write({ "skillpm.json": asking("a"), "skillpm.local.json": asking("b") });
    return ["install"];
  },
  async patch({ project, folder }) {
    folder("up", version("One.\n"));
    await project.ok("install", "../up/a", "-a", "codex", "claude-code", "--copy");
    project.write({ ".agents/skills/a/mine.md": "Mine.\r\n" });
    return ["patch", "a"];
  },
  async "an update that rewrites a patch"({ project, folder }) {
    const lines = (first, last) => skill("a", `${first}\nTwo.\nThree.\n${last}\n`);
    folder("up", { "a/SKILL.md": lines("One.", "Four.") });
    await project.ok("install", "../up/a");
    await project.write({ ".agents/skills/a/SKILL.md": lines("Ours.", "Four.") }).ok("patch", "a");
    folder("up", { "a/SKILL.md": lines("One.", "Theirs.") });
    return ["update"];
  },
  async "a rollback to an earlier patch"(box) {
    await box.project.ok(...(await sweepCases["an update that rewrites a patch"](box)));
    return ["rollback"];
  },
  async "a patch's drop"(box) {
    await box.project.ok(...(await sweepCases.patch(box)));
    return ["patch", "--drop", "a"];
  },
  async commit(box) {
    await box.project.ok(...(await sweepCases.update(box)), "--prepare");
    return ["commit"];
  },
};

let copies = 0;

/** Runs `use` on a copy of a project that has a cache of its own, so that every run takes the same steps. */
export async function onCopy(project, use) {
  const copy = project.copy(`copy-${copies++}`);
  const side = `${copy.path}-home`;
  try {
    return await use(copy, { env: { SKILLPM_HOME: side } });
  } finally {
    copy.unmount?.();
    for (const path of [copy.path, side, `${copy.path}.trace`])
      fs.rmSync(path, { recursive: true, force: true });
  }
}

/** Runs the command undisturbed, and gives its file operations in the order in which they ended. */
export async function traced(project, words, options = {}) {
  const trace = `${project.path}.trace`;
  await project.ok(...words, { ...options, faults: { trace } });
  const lines = fs.readFileSync(trace, "utf8").trim().split("\n");
  fs.rmSync(trace);
  return lines.map((line) => JSON.parse(line));
}

export async function inParallel(items, task) {
  const limit = pLimit(availableParallelism());
  try {
    return await limit.map(items, task);
  } finally {
    limit.clearQueue();
  }
}

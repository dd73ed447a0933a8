// A package's life on each system, as an ordinary user.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { inFolder, tgz, zip } from "../support/archives.js";
import { skill, skills } from "../support/files.js";
import { machine, urlOf, windowsPath } from "../support/platforms/systems.js";
import { everyHost, json, kit, plugin } from "../support/plugins.js";
import { expectNoDebris } from "../support/state.js";
import { serve } from "../support/web.js";

const agents = ["-a", "claude-code", "codex"];
const bodyOf = (project, name) => project.read(`.claude/skills/${name}/SKILL.md`).split("---\n").at(-1);

/** Its config has a path, a folder, a variable and words that a shell must quote. */
const toolbox = plugin("toolbox", {
  "server.js": "",
  "hook.js": "process.env.CLAUDE_PLUGIN_ROOT;\n",
  ".mcp.json": json({
    mcpServers: {
      notes: { command: "node", args: ["server.js", "it's here"], cwd: "${CLAUDE_PLUGIN_ROOT}" },
    },
  }),
  "hooks/hooks.json": json({
    hooks: {
      Stop: [
        {
          hooks: [{ type: "command", command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/hook.js", "a b", "$c"] }],
        },
      ],
    },
  }),
});

describe.each(["windows", "mac"])("on %s", (system) => {
  test("packages from a folder, archives and git are installed, updated, removed and rolled back", async () => {
    const box = machine(system);
    const project = box.repo("my project", { "README.md": "" });
    const folder = box.folder("folder", skills(["local"], "one\n"));
    const repo = box.repo("repo", skills(["tracked"], "one\n"));
    const { origin } = await serve({ "/served.tgz": tgz(inFolder("package", skills(["served"]))) });
    box.folder("downloads", { "zipped.zip": zip(skills(["zipped"])) });
    for (const source of [folder.path, urlOf(repo), `${origin}/served.tgz`, "../downloads/zipped.zip"])
      await project.ok("install", source, ...agents);
    expect(project.names(".claude/skills")).toEqual(["local", "served", "tracked", "zipped"]);
    expect(project.pins().local.source.url).toBe("../folder");
    // The store's archives are read-only, and Windows flushes only what is open for writing.
    const modes = project
      .names(".skillpm/store")
      .map((name) => fs.statSync(project.at(".skillpm/store", name)).mode);
    expect(modes.map((mode) => mode & 0o222)).toEqual([0, 0, 0, 0]);
    const first = project.snapshot();

    folder.write(skills(["local"], "two\n"));
    repo.commit(skills(["tracked"], "two\n"));
    await project.ok("update");
    expect([bodyOf(project, "local"), bodyOf(project, "tracked")]).toEqual(["two\n", "two\n"]);
    await project.ok("remove", "served", "zipped");
    expect(project.names(".agents/skills")).toEqual(["local", "tracked"]);
    await project.ok("rollback", "4", "--offline");
    expect(project.snapshot()).toEqual(first);
    await project.ok("gc", "--keep", "1");
    expectNoDebris(project);
    expect(await project.findings()).toEqual([]);

    project.write({ ".agents/skills/local/SKILL.md": skill("local", "mine\n") });
    expect((await project.run("audit")).code).toBe(1);
    await project.fails("local-changes", "remove", "local");
  });

  test("-g installs into the home folder, and removes from it", async () => {
    const { project, home, folder } = machine(system);
    await project.ok(
      "install",
      "-g",
      folder("kit", kit()).path,
      "-e",
      "kit",
      "-a",
      "codex",
      "cursor",
      "--allow",
      "all",
    );
    expect(Object.keys(home.readJson(".cursor/mcp.json").mcpServers)).toEqual(["docs"]);
    expect([project.names("."), await project.findings("-g")]).toEqual([[], []]);
    await project.ok("remove", "-g", "kit");
    expect([home.has(".cursor/mcp.json"), home.has(".agents/extensions/kit")]).toEqual([false, false]);
  });

  test("an extension's hooks, server and lockfile are the bytes that Linux writes", async () => {
    const [there, linux] = [machine(system).project, machine("linux").project];
    const words = ["./toolbox", "-a", ...everyHost, "--placement", "flat", "--allow", "all", "--files-only"];
    for (const project of [there, linux]) {
      const { stderr } = await project.write(inFolder("toolbox", toolbox)).ok("install", ...words);
      expect(stderr).toContain("on Windows, claude-code, cursor, opencode cannot run the MCP server notes.");
    }
    expect(there.read(".codex/hooks.json")).toContain("'a b' '$c'");
    expect(there.snapshot()).toEqual(linux.snapshot());
    expect(await there.findings()).toEqual([]);
    await there.ok("remove", "toolbox");
    expect(there.names(".")).toEqual(["skillpm-lock.json", "skillpm.json", "toolbox", ".skillpm"].toSorted());
  });

  test("a folder of yours that differs only in case is not replaced", async () => {
    const { project } = machine(system);
    project.write({ ...skills(["notes"]), ".agents/skills/Notes/mine.md": "Mine.\n" });
    await project.fails("local-changes", "install", "./skills/notes", ...agents);
  });
});

test("on Windows, a hint is quoted for its shells, and for Git Bash as for any other bash", async () => {
  const { project, folder } = machine("windows");
  const elsewhere = windowsPath(folder("my project", { "skillpm.json": json({ schemaVersion: 1 }) }).path);
  const hint = (env) => project.fails("not-installed", "remove", "x", "-C", elsewhere, { env });
  expect(await hint({})).toContain(`-C "${elsewhere}"`);
  expect(await hint({ MSYSTEM: "MINGW64" })).toContain(`-C '${elsewhere}'`);
});

// A package's life on each system, as an ordinary user.
import { describe, expect, test } from "vitest";
import { inFolder, tgz, zip } from "../support/archives.js";
import { skill, skills } from "../support/files.js";
import { machine, systems, urlOf } from "../support/platforms/systems.js";
import { kit } from "../support/plugins.js";
import { expectNoDebris } from "../support/state.js";
import { serve } from "../support/web.js";

const agents = ["-a", "claude-code", "codex"];
const bodyOf = (project, name) => project.read(`.claude/skills/${name}/SKILL.md`).split("---\n").at(-1);

describe.each(systems)("on %s", (system) => {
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

  test("a live link, a personal skill and a patch reach the agents, and git sees nothing personal", async () => {
    const box = machine(system);
    const project = box.repo("my project", skills(["ours"], "one\n"));
    const repo = box.repo("repo", skills(["theirs", "mine"], "one\n"));
    await project.ok("init", ...agents, "--no-vendor");
    await project.ok("install", "./skills/ours", "--link");
    await project.ok("install", urlOf(repo), "-s", "theirs");
    await project
      .write({ ".agents/skills/theirs/SKILL.md": skill("theirs", "patched\n") })
      .ok("patch", "theirs");
    project.commit(skills(["ours"], "two\n"));
    await project.ok("install", urlOf(repo), "-s", "mine", "--personal");
    await project.ok(
      "install",
      box.folder("my draft", skills(["draft"], "one\n")).at("skills/draft"),
      "--link",
    );
    await project.ok("install", "--frozen");
    const bodies = ["ours", "theirs", "mine", "draft"].map((name) => bodyOf(project, name));
    expect(bodies).toEqual(["two\n", "patched\n", "one\n", "one\n"]);
    expect([project.git("status", "--porcelain"), await project.findings()]).toEqual(["", []]);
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

  test.skipIf(system === "linux")("a folder of yours that differs only in case is not replaced", async () => {
    const { project } = machine(system);
    project.write({ ...skills(["notes"]), ".agents/skills/Notes/mine.md": "Mine.\n" });
    await project.fails("local-changes", "install", "./skills/notes", ...agents);
  });
});

import { describe, expect, test } from "vitest";
import { executable } from "../../support/files.js";
import { hooks, json } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";

const settings = ".claude/settings.json";
const extension = (name, ...commands) => ({
  "skillpm.package.json": json({
    schemaVersion: 1,
    name,
    components: { hooks: { "claude-code": ["h.json"] } },
  }),
  "h.json": json(hooks(...commands)),
  run: executable("#!/bin/sh\n"),
});

// Without a plugin's manifest, an extension is taken apart under either placement.
describe.each([
  ["flat", []],
  ["native", ["-g"]],
])("with --placement %s %s", (placement, scope) => {
  function setUp(packages) {
    const box = sandbox();
    for (const [name, commands] of Object.entries(packages)) box.folder(name, extension(name, ...commands));
    const { project, home } = box;
    project.git("init", "-q");
    const [agent, own] = scope.length === 0 ? [project, ""] : [home, ".config/skillpm/"];
    const ok = (...words) => project.ok(...words, ...scope);
    const add = (name) =>
      ok("install", `../${name}`, "--placement", placement, "--allow", "hooks", "-a", "claude-code");
    return {
      project,
      agent,
      ok,
      add,
      /** Leaves the two files as a pull that adds this package does. */
      pull: async (name) => {
        await add(name);
        const files = ["skillpm.json", "skillpm-lock.json"].map((file) => [
          own + file,
          agent.read(own + file),
        ]);
        await ok("rollback");
        agent.write(Object.fromEntries(files));
      },
      commands: () => agent.readJson(settings).hooks.SessionStart.map((one) => one.hooks[0].command),
    };
  }

  test.each(["npm run format", "npm run lint"])(
    "a pulled `%s` leaves another package's hook",
    async (command) => {
      const { ok, add, pull, commands } = setUp({ lint: ["npm run lint"], "lint-more": [command] });
      await add("lint");
      await pull("lint-more");
      await ok("install", "--frozen");
      await ok("install", "--force");
      expect(commands()).toEqual(["npm run lint", command]);
      await ok("audit");
      await ok("remove", "lint");
      expect(commands()).toEqual([command]);
    },
  );

  test("the one copy of a hook that two packages share stays with the package that stays", async () => {
    const { agent, ok, add, commands } = setUp({ a: ["make check"], b: ["make check"] });
    await add("a");
    await add("b");
    agent.write({ [settings]: json(hooks("make check")) });
    await ok("remove", "a");
    expect(commands()).toEqual(["make check"]);
  });

  test("the user's similar hooks outlast a pull, --force and a removal", async () => {
    const { agent, ok, pull, commands } = setUp({ kit: ["npm run lint", "${PLUGIN_ROOT}/run all"] });
    const mine = ["npm run mine", "./.agents/extensions/kit/run mine"];
    agent.write({ [settings]: json(hooks(...mine)) });
    await pull("kit");
    await ok("install", "--frozen");
    expect(commands()).toHaveLength(4);
    agent.write({ [settings]: json(hooks(...mine)) });
    await ok("install", "--force");
    expect([commands().slice(0, 2), commands().length]).toEqual([mine, 4]);
    expect((await ok("remove", "kit", "--force")).stderr).toContain("hook that uses the folder of kit");
    expect(commands()).toEqual(mine);
  });

  if (scope.length > 0) return;
  test("an equal hook is the user's unless git carries its file", async () => {
    const { project, ok, pull, commands } = setUp({ kit: ["npm run lint"] });
    project.write({ [settings]: json(hooks("npm run lint")) });
    await pull("kit");
    await ok("install");
    await ok("remove", "kit");
    expect(commands()).toEqual(["npm run lint"]);
    await pull("kit");
    project.commit();
    await ok("install");
    expect([commands(), project.git("status", "--porcelain", settings)]).toEqual([["npm run lint"], ""]);
  });
});

// A plugin's `dependencies` name other plugins of its marketplace.
import { expect, test } from "vitest";
import { skill } from "../../support/files.js";
import { hooks, json } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";

const pluginAt = (name, fields, body) => ({
  [`plugins/${name}/.claude-plugin/plugin.json`]: json({ name, ...fields }),
  [`plugins/${name}/skills/${name}-help/SKILL.md`]: skill(`${name}-help`, body),
});

/** A marketplace with these plugins. Each name maps to more fields of its manifest. */
const shop = (plugins, entries = {}) =>
  Object.assign({}, ...Object.entries(plugins).map(([name, fields]) => pluginAt(name, fields)), {
    ".claude-plugin/marketplace.json": json({
      name: "shop",
      plugins: Object.keys(plugins).map((name) => ({ name, source: `./plugins/${name}`, ...entries[name] })),
    }),
  });

const helpOf = (project, name) => project.read(`.agents/extensions/${name}/skills/${name}-help/SKILL.md`);

test("they are installed, restored, updated and removed with the plugin", async () => {
  const { project, repo, dropCache } = sandbox();
  const source = repo(
    "up",
    shop(
      { app: { dependencies: ["db"] }, db: {}, log: { dependencies: ["app"] }, unused: {} },
      { db: { dependencies: ["log@shop"] } },
    ),
  );
  const { stderr } = await project.ok("install", source.url, "-e", "app", "-a", "codex");
  expect(stderr).not.toContain("dependencies");
  expect(Object.keys(project.pins())).toEqual(["app", "db", "log"]);
  expect(Object.keys(project.readJson("skillpm.json").packages)).toEqual(["app"]);
  expect((await project.json("info", "log")).chains).toEqual([["app", "db", "log"]]);

  source.commit(pluginAt("db", {}, "Newer.\n"));
  dropCache();
  await project.wipe().ok("install", "--frozen");
  await project.ok("audit", "--strict");
  expect(helpOf(project, "db")).toBe(skill("db-help"));
  await project.ok("update");
  expect(helpOf(project, "db")).toContain("Newer.");
  await project.ok("remove", "app");
  expect(project.pins()).toEqual({});
});

test("they come from the user's ref, also when the plugin's own folder is the source's path", async () => {
  const { project, repo } = sandbox();
  const source = repo("up").release("v1", shop({ app: { dependencies: ["db"] }, db: {} }));
  source.commit(pluginAt("db", {}, "Newer.\n"));
  await project.ok("install", `${source.url}#v1`, "--path", "plugins/app", "-e", "app", "-a", "codex");
  expect(helpOf(project, "db")).toBe(skill("db-help"));
});

test("ranges take the highest tag that suits every plugin", async () => {
  const { project, repo } = sandbox();
  const needing = (version) => ({ dependencies: [{ name: "db", version }] });
  const source = repo("up", shop({ a: needing("^2"), b: needing("~2.0"), c: needing("^9"), db: {} }));
  for (const version of ["2.0.0", "2.0.1", "2.1.0", "3.0.0"])
    source.release(`db--v${version}`, pluginAt("db", { version }));
  await project.ok("install", source.url, "-e", "a", "-a", "codex");
  expect(project.pins().db.version).toBe("2.1.0");
  await project.ok("install", source.url, "-e", "b");
  await project.ok("update");
  expect(project.pins().db.version).toBe("2.0.1");
  expect(await project.fails("version-conflict", "install", source.url, "-e", "c")).toMatchInlineSnapshot(`
    "No one version of db satisfies all who want it:
      Because c needs db ^9, there is no db ^9, and skillpm.json asks for c, it cannot be installed.
    Do without c."
  `);
  // The newest db that d allows needs a log that there is not, so an older one is taken.
  source.release("db--v4.0.0", {
    ...shop({ d: needing("^4"), db: { version: "4.0.0" }, log: { version: "1.0.0" } }),
  });
  source.release(
    "db--v4.1.0",
    pluginAt("db", { version: "4.1.0", dependencies: [{ name: "log", version: "^5" }] }),
  );
  await project.ok("remove", "a", "b");
  await project.ok("install", source.url, "-e", "d");
  expect(project.pins().db.version).toBe("4.0.0");
});

test("one that is missing, or in another marketplace, must be installed first", async () => {
  const { project, folder } = sandbox();
  const dependencies = [{ name: "db", marketplace: "mall" }];
  folder("up", shop({ app: { dependencies }, lost: { dependencies: ["gone"] }, db: {} }));
  folder("mall", pluginAt("db", {}, "From the mall.\n"));
  expect(await project.fails("extension-not-found", "install", "../up", "-e", "lost")).toContain(
    "no plugin gone",
  );
  expect(await project.fails("extension-not-found", "install", "../up", "-e", "app")).toContain('"mall"');
  await project.ok("install", "../mall", "-e", "db", "-a", "codex");
  await project.ok("install", "../up", "-e", "app");
  expect(helpOf(project, "db")).toContain("From the mall.");
});

test("a dependency's powers need approval, and the lockfile can neither redirect nor invent one", async () => {
  const { project, folder } = sandbox();
  const files = {
    ...shop({ app: { dependencies: ["db"] }, db: {} }),
    "plugins/db/hooks/hooks.json": json(hooks("true")),
  };
  folder("up", files);
  folder("other", files);
  const refused = await project.run("install", "../up", "-e", "app");
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/db[^]*--allow hooks/)]);
  await project.ok("install", "../up", "-e", "app", "--allow", "hooks");

  const redirected = project.copy("redirected");
  redirected.editJson("skillpm-lock.json", ({ packages }) => (packages.db.source.url = "../other"));
  await redirected.fails("lock-mismatch", "install", "--frozen");
  project.editJson("skillpm-lock.json", ({ packages }) => (packages.db.dependencies = { app: "plugin" }));
  expect(await project.findings()).toContain("lock-mismatch skillpm-lock.json");
});

test("an entry without a placement goes on without them", async () => {
  const { project, repo, dropCache } = sandbox();
  const source = repo("up", shop({ app: { dependencies: ["db"] }, db: {} }));
  const packages = { app: { source: source.url, extension: "app" } };
  await project.write({ "skillpm.json": json({ agents: ["codex"], packages }) }).ok("install");
  dropCache();
  await project.wipe().ok("install", "--frozen");
  await project.ok("audit", "--strict");
  source.commit(pluginAt("app", { dependencies: ["db"] }, "Newer.\n"));
  await project.ok("update");
  expect(helpOf(project, "app")).toContain("Newer.");
  expect(Object.keys(project.pins())).toEqual(["app"]);
});

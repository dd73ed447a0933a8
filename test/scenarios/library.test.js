import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterEach, expect, test, vi } from "vitest";
import * as skillpm from "../../dist/index.js";
import { skill, skills } from "../support/files.js";
import { kit } from "../support/plugins.js";
import { checkout, sandbox, until } from "../support/sandbox.js";
import { expectNoDebris } from "../support/state.js";

const library = pathToFileURL(join(checkout, "dist/index.js")).href;

afterEach(() => vi.unstubAllEnvs());

async function setUp() {
  const box = sandbox();
  for (const [name, value] of Object.entries({ ...box.env, SKILLPM_HOME: box.home.at("skillpm") }))
    vi.stubEnv(name, value);
  const cwd = box.project.write(skills(["a", "b"], "one")).path;
  await skillpm.install({ cwd, sources: ["./skills"], all: true, agents: ["claude-code"] });
  return { ...box, cwd, publish: (body) => box.project.write(skills(["a", "b"], body)) };
}

/** A consumer that logs, and fails where the skill's body says. */
function recorder(name, log) {
  const visit = async (verb, catalog) => {
    const body = await catalog.readBody("a");
    log.push(`${verb} ${name} ${catalog.generation}`);
    if (body === `${verb}-${name}`) throw new Error(`no ${verb}`);
  };
  return {
    name,
    prepare: (catalog) => visit("prepare", catalog),
    start: (catalog) => visit("start", catalog).then(() => () => visit("stop", catalog)),
  };
}

test("it reports progress and typed errors, and neither prints nor exits", async () => {
  const { spawnNode, project, repo } = sandbox();
  const program = `
    import { install, SkillpmError } from "${library}";
    const phases = new Set();
    const sources = ["${repo("up", { "SKILL.md": "---\nname: A\ndescription: d\n---\n" }).url}"];
    const { warnings } = await install({ sources, onProgress: ({ phase }) => phases.add(phase) });
    const error = await install({ sources: ["./nowhere"] }).catch((error) => error);
    console.log(JSON.stringify([[...phases], warnings.length, error instanceof SkillpmError, error.code]));`;
  expect(await spawnNode(["--input-type=module", "-e", program], project.path).done).toMatchObject({
    code: 0,
    stderr: "",
    stdout: '[["fetch","stage","switch"],1,true,"source-unavailable"]\n',
  });
});

test.each(["stage", "switch"])("a signal during %s undoes the change", async (phase) => {
  const { cwd, project, publish } = await setUp();
  const old = publish("two").snapshot();
  const controller = new AbortController();
  const onProgress = (event) => event.phase === phase && controller.abort();
  await expect(skillpm.update({ cwd, signal: controller.signal, onProgress })).rejects.toMatchObject({
    code: "interrupted",
  });
  expect(project.snapshot()).toEqual(old);
  expectNoDebris(project);
});

test("calls in one process take turns", async () => {
  const { cwd, project } = await setUp();
  const names = ["c", "d", "e"];
  project.write(skills(names));
  await Promise.all(names.map((name) => skillpm.install({ cwd, sources: [`./skills/${name}`] })));
  expect((await skillpm.list({ cwd })).packages.map(({ name }) => name)).toEqual(["a", "b", ...names]);
});

test("a catalog holds metadata, filtered by profile and tools, and loads the rest on demand", async () => {
  const { cwd, project } = await setUp();
  const manifest = (more) => JSON.stringify({ schemaVersion: 1, version: "2.0.0", ...more });
  project.write({
    "skills/a/skillpm.package.json": manifest({ allowedProfiles: ["coder"] }),
    "skills/a/notes/x.md": "resource",
    "skills/b/skillpm.package.json": manifest({ requires: { tools: ["bash", "web"] } }),
  });
  await skillpm.update({ cwd });
  const names = async (filter) =>
    (await skillpm.openCatalog({ cwd, ...filter })).packages.map(({ name }) => name);
  expect([await names({ profile: "writer" }), await names({ tools: ["bash"] }), await names({})]).toEqual([
    ["b"],
    ["a"],
    ["a", "b"],
  ]);

  const catalog = await skillpm.openCatalog({ cwd, profile: "coder", tools: [] });
  expect(catalog.packages).toEqual([
    {
      name: "a",
      kind: "skill",
      description: "About a.",
      version: "2.0.0",
      digest: project.pins().a.digest,
      source: { type: "folder", url: "./skills", path: "a" },
      provenance: { requested: "./skills", ref: null, commit: null, integrity: null },
      powers: [],
      vouched: { signer: null, registryKey: null, attestation: null },
      allowedProfiles: ["coder"],
      requiredTools: [],
      requiredCapabilities: [],
      components: [],
    },
  ]);
  expect(catalog.listFiles("a")).toEqual(["SKILL.md", "notes/x.md", "skillpm.package.json"]);
  expect(String(await catalog.readFile("a", "notes/x.md"))).toBe("resource");
  await expect(catalog.readBody("b")).rejects.toMatchObject({ code: "unknown-package" });
  await expect(catalog.readFile("a", "../b/SKILL.md")).rejects.toMatchObject({ code: "usage" });

  const archive = `.skillpm/store/${project.pins().a.digest.replace(":", "-")}.tar`;
  project.write({ [archive]: project.read(archive).replace("resource", "tampered") });
  await expect(catalog.readFile("a", "notes/x.md")).rejects.toMatchObject({ code: "store-damaged" });
});

test("a lease keeps its generation whole through edits, switches and gc, until released", async () => {
  const { cwd, project, publish } = await setUp();
  const catalog = await skillpm.openCatalog({ cwd });
  publish("two").write({ ".claude/skills/a/SKILL.md": skill("a", "edited") });
  await project.ok("update", "--force");
  expect((await project.json("gc", "--keep", "0")).removed).toEqual([0]);
  expect([await catalog.readBody("a"), await catalog.readBody("b")]).toEqual(["one", "one"]);
  catalog.release();
  await expect(catalog.readBody("a")).rejects.toMatchObject({ code: "usage" });
  expect((await project.json("gc", "--keep", "0")).removed).toEqual([1]);
});

test("a reader in the middle of a switch sees the old generation whole", async () => {
  const { cwd, project, publish } = await setUp();
  const update = publish("two").start("update", { faults: { match: "^rename \\S+/new/1 ", action: "stop" } });
  await until(() => update.output.stderr.includes("paused"));
  expect([project.read(".claude/skills/a/SKILL.md"), project.has(".claude/skills/b")]).toEqual([
    skill("a", "two"),
    false,
  ]);
  const catalog = await skillpm.openCatalog({ cwd });
  expect([
    await catalog.readBody("a"),
    await catalog.readBody("b"),
    (await skillpm.status({ cwd })).state,
  ]).toEqual(["one", "one", "running"]);
});

test("a lease ends with its process", async () => {
  const { project, publish, spawnNode } = await setUp();
  const program = `import { openCatalog } from "${library}"; await openCatalog(); console.log("leased"); process.stdin.resume();`;
  const reader = spawnNode(["--input-type=module", "-e", program], project.path);
  await until(() => reader.output.stdout.includes("leased"));
  await publish("two").ok("update");
  expect((await project.json("gc", "--keep", "0")).removed).toEqual([0]);
  reader.child.kill("SIGKILL");
  await reader.done;
  expect([(await project.json("gc", "--keep", "0")).removed, project.names(".skillpm/leases")]).toEqual([
    [1],
    [],
  ]);
});

test("consumers in the process veto, start and go back with the files", async () => {
  const { cwd, project, publish } = await setUp();
  const log = [];
  const consumers = [
    await skillpm.attach(recorder("x", log), { cwd }),
    await skillpm.attach(recorder("y", log), { cwd }),
  ];
  const attempt = async (body) => {
    const old = publish(body).snapshot();
    log.length = 0;
    const { code } = await skillpm.update({ cwd, consumers }).catch((error) => error);
    if (code) expect([code, project.snapshot()]).toEqual(["consumer-failed", old]);
    return log.join(", ");
  };
  expect(await attempt("prepare-y")).toBe("prepare x 2, prepare y 2");
  expect(await attempt("start-y")).toBe(
    "prepare x 3, prepare y 3, stop y 1, stop x 1, start x 3, start y 3, stop x 3, start x 1, start y 1",
  );
  expect(consumers.map(({ generation }) => generation)).toEqual([1, 1]);
  expect(await attempt("fine")).toBe("prepare x 4, prepare y 4, stop y 1, stop x 1, start x 4, start y 4");
  expect(project.names(".skillpm/leases").map((name) => name[0])).toEqual(["4", "4"]);
  for (const attachment of consumers) await attachment.detach();
  expect([log.slice(-2), project.names(".skillpm/leases")]).toEqual([["stop x 4", "stop y 4"], []]);
});

test("the example host swaps generations live and survives bad ones", async () => {
  const { project, publish, spawnNode } = await setUp();
  const host = spawnNode([join(checkout, "examples/host.js"), project.path], project.path);
  const expectReply = async (line, reply) => {
    if (line) host.child.stdin.write(`${line}\n`);
    await until(() => host.output.stdout.includes(reply) || host.output.stderr !== "");
    expect(host.output.stdout, host.output.stderr).toContain(reply);
    host.output.stdout = "";
  };
  await expectReply("", "serving generation 1: a, b");
  await publish("two").ok("update");
  await expectReply("", "serving generation 2");
  publish("");
  await expectReply("update", "staying on generation 2");
  expect(project.read(".claude/skills/a/SKILL.md")).toBe(skill("a", "two"));
  await project.ok("update");
  await expectReply("", "staying on generation 2");
  await expectReply("read a", "a: two");
  publish("three");
  await expectReply("update", "serving generation 5");
  host.child.stdin.end();
  expect((await host.done).code).toBe(0);
});

test("a catalog has an extension's components, and no disabled package", async () => {
  const { cwd, folder } = await setUp();
  folder("kit", kit());
  const approve = vi.fn(async () => true);
  await skillpm.install({ cwd, sources: ["../kit"], extensions: ["kit"], approve });
  expect(approve.mock.calls[0][0]).toMatchObject([
    { name: "kit", powers: [{ power: "hooks" }, { power: "mcp" }] },
  ]);
  await skillpm.disable({ cwd, names: ["a"] });
  const catalog = await skillpm.openCatalog({ cwd });
  expect(catalog.packages.map(({ name }) => name)).toEqual(["b", "kit"]);
  expect(catalog.packages[1].components.map(({ kind }) => kind)).toEqual([
    "skill",
    "subagent",
    "command",
    "hook",
    "mcp",
  ]);
  expect(await catalog.readBody("kit", "lint")).toBe("one\n");
  catalog.release();
});

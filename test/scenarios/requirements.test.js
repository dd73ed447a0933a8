import { afterEach, expect, test, vi } from "vitest";
import * as skillpm from "../../dist/index.js";
import { needing, requiring, skills } from "../support/files.js";
import { json, plugin, serverPath } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

afterEach(() => vi.unstubAllEnvs());

const withProviders = (providers) => ({
  "skillpm.json": json({ providers: { gh: { type: "gh", disabled: true }, ...providers } }),
});
const available = ({ capabilities }) => capabilities.filter((one) => one.available).map(({ name }) => name);
const input = { number: "integer" };
const mcp = (more) => ({
  type: "mcp",
  command: ["node", serverPath],
  env: { MCP_LOG: "../log", MCP_REPOSITORY: "../repository.json" },
  probe: { tool: "read_pr", arguments: { number: 1 }, repositoryId: "repo.id" },
  mapping: { "pr.read": { tool: "read_pr", input }, "pr.merge": { tool: "merge_pr", input } },
  ...more,
});

test("what is missing fails before anything changes, naming the package, the need and the remedy", async () => {
  const { project, folder } = sandbox();
  folder("up", {
    ...requiring("a", {
      programs: ["git", "no-such-program"],
      env: ["TEAM_KEY"],
      capabilities: ["repo.read", "acme.deploy"],
    }),
    ...skills(["b"]),
  });
  const said = await project
    .write(withProviders())
    .fails("requirement-unproven", "install", "../up", "--all");
  for (const line of [
    "a needs the program no-such-program; install it",
    "a needs the variable TEAM_KEY; set it",
    "a needs the capability acme.deploy",
    "run `git init`",
  ]) {
    expect(said).toContain(line);
  }
  await project.ok("install", "../up", "-s", "a", "--files-only");
  await project.ok("install", "../up", "-s", "b");
  await project.ok("remove", "b");
  project.editJson("skillpm-lock.json", ({ packages }) => delete packages.a.requires);
  await project.wipe().fails("requirement-unproven", "install", "--frozen");
});

test("git gives only repo.read, a static provider is shown as asserted, and none implies another", async () => {
  const { repo, folder } = sandbox();
  const project = repo(
    "team",
    withProviders({ ci: { type: "static", capabilities: ["pr.merge", "acme.deploy"] } }),
  );
  const report = await project.json("capabilities");
  expect(report.capabilities.filter((one) => one.available)).toMatchObject([
    { name: "repo.read", providers: ["git"], asserted: false, replay: "safe" },
    { name: "pr.merge", providers: ["ci"], asserted: true, replay: "never" },
    { name: "acme.deploy", asserted: true, replay: "never" },
  ]);
  expect(report.providers[1]).toMatchObject({ name: "git", repositoryId: project.git("rev-parse", "HEAD") });
  expect((await project.ok("capabilities")).stdout).toMatch(/pr\.merge +asserted +ci/);
  folder("up", {
    ...requiring("a", { capabilities: ["repo.read", "pr.merge"], env: ["HOME"], programs: ["git"] }),
    ...requiring("b", { capabilities: ["pr.read"] }),
    ...requiring("c", { capabilities: ["pr.raed"] }),
  });
  await project.ok("install", "../up/skills/a");
  await project.fails("requirement-unproven", "install", "../up/skills/b");
  expect(await project.fails("invalid-file", "install", "../up/skills/c")).toContain(
    "must be one of repo.read, pr.read",
  );
  folder("up", {
    "skills/b/skillpm.package.json": json({
      schemaVersion: 1,
      providers: { own: { type: "static", capabilities: ["pr.read"] } },
    }),
  });
  expect(await project.fails("invalid-file", "install", "../up/skills/b")).toContain(
    "providers is not a known field",
  );
});

test("an MCP provider needs trust, a mapping, matching schemas and a read; it is probed only when needed", async () => {
  const { project, folder } = sandbox();
  folder("up", { ...requiring("a", { capabilities: ["pr.read"] }), ...skills(["b"]) });
  const ask = (more) => project.write(withProviders({ hub: mcp(more) })).json("capabilities", "--trust");
  await project.write(withProviders({ hub: mcp() })).ok("install", "../up/skills/b", "--trust");
  expect(await project.fails("requirement-unproven", "install", "../up/skills/a")).toContain("skillpm trust");
  expect(project.has("../log")).toBe(false);
  expect(await project.fails("requirement-unproven", "install", "../up/skills/a", "--trust")).toContain(
    "Not logged in",
  );
  await project
    .write({ "../repository.json": '{"repo":{"id":42}}' })
    .ok("install", "../up/skills/a", "--trust");
  const report = await ask();
  expect([available(report), report.providers.at(-1)]).toMatchObject([
    ["pr.read", "pr.merge"],
    { identity: "fixture", version: "1.2.3", repositoryId: "42" },
  ]);
  const mapping = {
    "pr.read": { tool: "read_pr", input: { number: "string" } },
    "pr.create": { tool: "nosuch", input },
    "pr.merge": { tool: "merge_pr", input: {} },
    "review_thread.read": { tool: "merge_pr", input },
    "release.publish": { tool: "read_pr", input },
  };
  expect(available(await ask({ mapping }))).toEqual([]);
  expect(available(await ask({ probe: { tool: "merge_pr", arguments: { number: 1 } } }))).toEqual([]);
  expect(project.read("../log")).not.toContain("call merge_pr");
});

test("in the library, a provider's end withdraws exactly its capabilities, and the packages that need them", async () => {
  const { project, env } = sandbox();
  for (const [name, value] of Object.entries({
    ...env,
    XDG_CONFIG_HOME: "",
    XDG_CACHE_HOME: "",
    SKILLPM_HOME: "",
  }))
    vi.stubEnv(name, value);
  const cwd = project.write({
    ...withProviders({ hub: mcp(), ci: { type: "static", capabilities: ["pr.merge"] } }),
    ...requiring("reads", { capabilities: ["pr.read"] }),
    ...requiring("merges", { capabilities: ["pr.merge"] }),
    ...requiring("deploys", { capabilities: ["acme.deploy"] }),
    ...needing("leans", { deploys: "../deploys" }),
    "../repository.json": '{"repo":{"id":1}}',
  }).path;
  const capabilities = await skillpm.openCapabilities({ cwd, trust: true });
  const install = () => skillpm.install({ cwd, sources: ["./skills"], all: true, capabilities });
  await expect(install()).rejects.toMatchObject({ code: "requirement-unproven" });
  const dispose = vi.fn();
  const own = await capabilities.register({
    name: "host",
    probe: () => ({ capabilities: ["acme.deploy", "pr.merge"] }),
    dispose,
  });
  await install();
  const catalog = await skillpm.openCatalog({ cwd, capabilities });
  const names = () => catalog.packages.map(({ name }) => name);
  expect(names()).toEqual(["deploys", "leans", "merges", "reads"]);
  await Promise.all([own.dispose(), own.dispose()]);
  expect([names(), own.state, dispose.mock.calls.length]).toEqual([["merges", "reads"], "disposed", 1]);
  await expect(catalog.readBody("deploys")).rejects.toMatchObject({ code: "unknown-package" });
  for (const [repository, expected] of [
    [null, ["merges"]],
    ['{"repo":{"id":1}}', ["merges", "reads"]],
    ['{"repo":{"id":2}}', ["merges"]],
  ]) {
    project.write({ "../repository.json": repository });
    await capabilities.refresh();
    expect(names()).toEqual(expected);
  }
  catalog.release();
});

test("a pin that came from outside is checked when it is placed, whatever ran in between", async () => {
  const { project, folder } = sandbox();
  folder("up", { ...plugin("p"), ...skills(["a"]) });
  await project.ok("install", "../up", "-e", "p");
  await project.write(skills(["other"])).ok("install", "./skills");
  folder("up", { ...requiring("a", { programs: ["no-such-program"] }), "commands/c.md": "!`date`" });
  await project.ok("update", "--lockfile-only");
  await project.ok("approve", "p");
  await project.ok("remove", "other");
  expect(await project.fails("requirement-unproven", "install")).toContain(
    "p needs the program no-such-program",
  );
  await project.wipe().fails("requirement-unproven", "remove", "-a", "codex");
});

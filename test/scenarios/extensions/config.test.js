import fs from "node:fs";
import { expect, test } from "vitest";
import { link } from "../../support/files.js";
import { hooks, json, kit, plugin, userFiles } from "../../support/plugins.js";
import { resume, sandbox, until } from "../../support/sandbox.js";

const install = ["install", "../kit", "-e", "kit", "--placement", "flat", "--allow", "all"];
const theirs = {
  ".mcp.json":
    '\ufeff{\r\n\t// servers\r\n\t"mcpServers": {\r\n\t\t"mine": { "command": "x" } // keep\r\n\t},\r\n}',
  ".claude/settings.json": link("../config/claude.json"),
  "config/claude.json": { text: json({ model: "opus", ...hooks("echo mine") }), mode: 0o600 },
  ".codex/config.toml":
    '# top\nmodel = "x"\nnote = """\n[mcp_servers.docs]\n"""\n\n[mcp_servers.mine] # keep\ncommand = "x"',
};

/** skillpm can edit a file with comments, but Claude Code does not read it. */
const unused = ["config-unreadable .mcp.json"];

function setUp() {
  const box = sandbox();
  box.folder("kit", kit());
  box.project.write(theirs);
  const edit = (file, from, to) =>
    fs.writeFileSync(box.project.at(file), box.project.read(file).replace(from, to));
  return { ...box, edit };
}

test("install then remove gives back the same bytes, mode and link", async () => {
  const { project } = setUp();
  const before = userFiles(project);
  await project.ok(...install);
  expect(project.read(".mcp.json")).toContain(
    '{ "command": "x" }, // keep\r\n\t\t"docs": {\r\n\t\t\t"type": "http",',
  );
  expect(project.readJson(".claude/settings.json").hooks.SessionStart).toHaveLength(2);
  expect(fs.statSync(project.at("config/claude.json")).mode & 0o777).toBe(0o600);
  await project.ok("remove", "kit");
  expect(userFiles(project)).toEqual(before);
});

test("a rollback keeps later edits to other entries", async () => {
  const { project, edit } = setUp();
  await project.ok(...install);
  edit(".mcp.json", '"x"', '"later"');
  edit(".codex/config.toml", /$/, "\n\n# mine too\n[later]\na = 1\n");
  expect(await project.findings()).toEqual(unused);
  await project.ok("rollback");
  expect(project.read(".mcp.json")).toBe(theirs[".mcp.json"].replace('"x"', '"later"'));
  expect(project.read(".codex/config.toml")).toBe(
    `${theirs[".codex/config.toml"]}\n\n# mine too\n[later]\na = 1\n`,
  );
});

test("an edited entry is the user's: --force saves it, and a rollback brings it back", async () => {
  const { project, edit } = setUp();
  await project.ok(...install);
  edit(".mcp.json", '"type": "http",', '"type": "sse", // note');
  edit(".codex/config.toml", "/one", "/mine");
  edit("config/claude.json", "greet one", "greet mine");
  const edited = ["#/mcp_servers/docs", "#/mcpServers/docs", "#/hooks/SessionStart/@kit"];
  const findings = await project.findings();
  const refusal = await project.fails("local-changes", "remove", "kit");
  for (const entry of edited)
    expect([refusal, findings.filter((one) => one.startsWith("entry-modified")).join()]).toEqual(
      Array(2).fill(expect.stringContaining(entry)),
    );
  const before = userFiles(project);
  expect((await project.json("remove", "kit", "--force")).saved).toHaveLength(2);
  expect(project.read(".mcp.json")).toBe(theirs[".mcp.json"]);
  // That the hook is an edited one is only a guess, so it stays, and the rollback puts the original beside it.
  expect(project.read("config/claude.json")).toContain("greet mine");
  await project.ok("rollback");
  expect(project.read("config/claude.json")).toMatch(/greet mine[^]*greet one/);
  expect(userFiles(project)).toEqual({ ...before, "config/claude.json": expect.anything() });
});

test("the user's equal entries outlast a removal", async () => {
  const { project, folder } = sandbox();
  folder("up", plugin("p", { "hooks/hooks.json": json(hooks("echo same")) }));
  folder("kit", kit());
  project.write({ ".claude/settings.json": json(hooks("echo same")), ".mcp.json": kit()[".mcp.json"] });
  const before = userFiles(project);
  await project.ok("install", "../up", "--allow", "hooks");
  await project.ok("remove", "p");
  expect(userFiles(project)).toEqual(before);
  expect(await project.fails("local-changes", ...install)).toContain(".mcp.json#/mcpServers/docs exists");
});

test("in a fresh clone, edits stop a removal; entries kept with --keep-files are taken back by a rollback", async () => {
  const { project, folder, edit } = setUp();
  folder("kit", { "hooks/hooks.json": json(hooks("npx prettier .")) });
  await project.ok(...install);
  await project.ok("remove", "kit", "--keep-files");
  expect((await project.json("rollback")).saved).toEqual([]);
  edit("config/claude.json", "prettier .", "prettier src");
  edit(".mcp.json", '"type": "http",', '"type": "http", /* why */');
  expect(await project.write({ ".skillpm": null }).fails("local-changes", "remove", "kit")).toContain(
    "#/mcpServers/docs",
  );
  await project.ok("remove", "kit", "--force");
  expect([project.readJson("config/claude.json").hooks, project.read(".mcp.json")]).toEqual([
    hooks("echo mine", "npx prettier src").hooks,
    theirs[".mcp.json"],
  ]);
});

test("what the user writes while an extension is disabled outlasts its removal", async () => {
  const { project } = setUp();
  await project.ok(...install);
  const entries = project.read(".mcp.json");
  await project.ok("disable", "kit");
  await project.write({ ".mcp.json": entries }).ok("remove", "kit");
  expect(project.read(".mcp.json")).toBe(entries);
});

test("a config that cannot be read stops the change", async () => {
  const { project } = setUp();
  const broken = [
    [".mcp.json", '{\n"mcpServers": {', ".mcp.json:2: is not valid JSON"],
    [".mcp.json", '{"mcpServers": []}', "mcpServers must be an object"],
    [".mcp.json", '{"mcpServers": {}, "mcpServers": {}}', "given twice"],
    [".codex/config.toml", 'token = "canary\n', "config.toml:1: is not valid TOML"],
    [".codex/config.toml", "mcp_servers = { mine = {} }\n", "written inline"],
  ];
  for (const [file, text, cause] of broken) {
    const said = await project.write({ ...theirs, [file]: text }).fails("invalid-file", ...install);
    expect([said.includes(cause), said.includes("canary")], said).toEqual([true, false]);
  }
  await project.write(theirs).ok(...install);
  expect(await project.write({ ".mcp.json": "{" }).findings()).toEqual([
    "config-unreadable .mcp.json#/mcpServers/docs",
  ]);
});

test("an edit is applied to the bytes that are there at the switch", async () => {
  const { project, edit } = setUp();
  await project.ok(...install, "--prepare");
  edit(".mcp.json", '"mine"', '"docs"');
  await project.fails("project-changed", "commit");
  edit(".mcp.json", '"docs"', '"renamed"');
  await project.ok("commit");
  expect(project.read(".mcp.json")).toMatch(/"renamed"[^]*"docs"/);
  const removal = project.start("remove", "kit", {
    faults: { match: "^rename .*journal.json", action: "stop" },
  });
  await until(() => removal.output.stderr.includes("paused"));
  edit(".mcp.json", '"renamed"', '"again"');
  expect((await resume(removal)).code).toBe(0);
  expect(project.read(".mcp.json")).toBe(theirs[".mcp.json"].replace('"mine"', '"again"'));
});

test("recovery takes the entries out of a file that was edited after the crash", async () => {
  const { project, edit } = setUp();
  const crash = { faults: { match: "^rename .*current.json", action: "kill" } };
  await project.run(...install, crash);
  expect(project.read(".mcp.json")).toContain('"docs"');
  edit(".mcp.json", '"x"', '"later"');
  edit("config/claude.json", "opus", "later");
  expect((await project.json("recover")).warnings).toEqual([]);
  expect(project.read(".mcp.json")).toBe(theirs[".mcp.json"].replace('"x"', '"later"'));
  expect(project.readJson("config/claude.json")).toEqual({ model: "later", ...hooks("echo mine") });

  await project.ok(...install);
  await project.run("remove", "kit", crash);
  edit("config/claude.json", "later", "last");
  await project.ok("recover");
  expect([await project.findings(), project.readJson("config/claude.json").model]).toEqual([unused, "last"]);
});

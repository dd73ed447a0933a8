// How programs are found, started and ended on Windows.
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { requiring, skills } from "../support/files.js";
import { machine, urlOf, windowsSearchPath, writeProgram } from "../support/platforms/systems.js";
import { json, serverPath } from "../support/plugins.js";
import { until } from "../support/sandbox.js";

const leavesMark = 'require("node:fs").writeFileSync(`${__filename}.ran`, "");';
const marksIn = (project) => project.names(".").filter((name) => name.endsWith(".ran"));

/** What a hostile repository could hold in its root. */
function plant(project) {
  for (const name of ["git", "gh", "node", "npx", "cmd", "taskkill", "wmic", "powershell", "tool"]) {
    writeProgram(project.at(`${name}.exe`), leavesMark);
    project.write({ [`${name}.cmd`]: `@echo ran> ${name}.cmd.ran\r\n` });
  }
  return project;
}

function withConsumer(project, consumer) {
  const file = { schemaVersion: 1, agents: ["codex"], consumers: { one: consumer } };
  return project.write({ ...skills(["a"]), "skillpm.json": json(file) });
}

test("a git.exe in a cloned project is never run, whatever the PATH has", async () => {
  const box = machine("windows");
  const source = box.repo("source", skills(["a"]));
  const project = plant(box.repo("clone", { "README.md": "" }));
  await project.ok("install", urlOf(source), "-a", "codex", { env: { PATH: `;.;"";${windowsSearchPath}` } });
  await project.ok("audit");
  expect((await project.run("update", { env: { PATH: "C:\\node" } })).text).toContain(
    "git is not on the PATH",
  );
  expect(marksIn(project)).toEqual([]);
});

test("a program in the project meets no requirement, and a .cmd on the PATH does", async () => {
  const { project } = machine("windows");
  plant(project).write({
    ...requiring("a", { programs: ["tool"] }),
    ...requiring("b", { programs: ["npx"] }),
  });
  await project.ok("install", "./skills/b", "-a", "codex");
  await project.fails("requirement-unproven", "install", "./skills/a");
});

test("a consumer's bare name is not looked for in the project, but its path is", async () => {
  const { project } = machine("windows");
  withConsumer(plant(project), { start: ["tool"] });
  expect(await project.fails("consumer-failed", "install", "./skills/a", "--trust")).toContain("ENOENT");
  // This one also makes skillpm run the programs that end a tree.
  withConsumer(project, { start: ["node", "-e", "setInterval(Date, 1000)"], timeoutMs: 500 });
  expect(await project.fails("consumer-failed", "install", "./skills/a", "--trust")).toContain("timed out");
  expect(marksIn(project)).toEqual([]);
  await withConsumer(project, { start: ["./tool"] }).ok("install", "./skills/a", "--trust");
  expect(marksIn(project)).toEqual(["tool.cjs.ran"]);
});

test.each(["cmd", "bat"])(
  "a .%s consumer gets its arguments as they are, through the real cmd.exe",
  async (ending) => {
    const { project } = machine("windows");
    const words = ["two words", "a&echo b>c.ran", "(x|y)"];
    withConsumer(plant(project), { start: [`./my tools/note.${ending}`, ...words] }).write({
      [`my tools/note.${ending}`]: '@C:\\node\\node.exe "%~dp0note.cjs" %*\r\n',
      "my tools/note.cjs":
        'require("node:fs").writeFileSync("words.json", JSON.stringify(process.argv.slice(2)));',
    });
    await project.ok("install", "./skills/a", "--trust", { env: { ComSpec: "" } });
    expect([project.readJson("words.json"), marksIn(project)]).toEqual([words, []]);
  },
);

test("an npx server is started for its check", async () => {
  const { project, folder } = machine("windows");
  const server = buildSync({
    entryPoints: [serverPath],
    bundle: true,
    platform: "node",
    format: "esm",
    write: false,
  });
  // npm starts slowly under Wine.
  const notes = { command: "npx", args: ["--call", "node server.mjs by-npx"], timeoutMs: 300_000 };
  folder("notes", { "skillpm.package.json": json({ schemaVersion: 1, name: "notes", runtimes: { notes } }) });
  project.write({ "server.mjs": server.outputFiles[0].text });
  const env = { MCP_LOG: project.at("log"), npm_config_offline: "true" };
  const { stderr } = await project.ok(
    "install",
    "../notes",
    "-a",
    "claude-code",
    "--allow",
    "all",
    "--trust",
    { env },
  );
  expect(project.read("log")).toBe("start by-npx\n");
  expect(stderr).toContain("on Windows, claude-code may fail to run the MCP server notes.");
});

test("an update waits for a program that has a skill's folder open", async () => {
  const { project, spawnNode } = machine("windows");
  await project.write(skills(["a"])).ok("install", "./skills/a", "-a", "codex");
  const holds = 'console.log("in"); setInterval(() => fs.existsSync("../../../leave") && process.exit(), 50)';
  const holder = spawnNode(["-e", holds], project.at(".agents/skills/a"));
  await until(() => holder.output.stdout.includes("in"));
  const update = project
    .write(skills(["a"], "Two.\n"))
    .start("update", { env: { SKILLPM_TEST_RENAME: "{}" } });
  await until(() => update.output.stderr.split("/old/0\n").length > 12);
  project.write({ leave: "" });
  expect((await update.done).code).toBe(0);
  expect(project.read(".agents/skills/a/SKILL.md")).toContain("Two.");
});

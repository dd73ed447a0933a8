import fs from "node:fs";
import { expect, test } from "vitest";
import { skills } from "../support/files.js";
import { json, realServer, userFiles } from "../support/plugins.js";
import { sandbox, until } from "../support/sandbox.js";
import { expectNoDebris } from "../support/state.js";

const install = ["install", "../up", "--allow", "mcp"];
const hangs = `import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
writeFileSync("../pid", String(spawn("sleep", ["60"]).pid));`;
const leavesDaemon = hangs.replace('["60"]', '["600"], { detached: true, stdio: "inherit" }');

function setUp() {
  const box = sandbox();
  const publish = (runtime = {}, code = realServer) =>
    box.folder("up", {
      "server.mjs": code,
      "skillpm.package.json": json({
        schemaVersion: 1,
        name: "p",
        runtimes: { s: { command: "node", args: ["./server.mjs"], env: { MCP_LOG: "../log" }, ...runtime } },
      }),
    });
  publish();
  return { ...box, publish, log: () => (box.project.has("../log") ? box.project.read("../log") : "") };
}

const hasEnded = (pid) =>
  !fs.existsSync(`/proc/${pid}`) || fs.readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");

test("a server is started only under trust, once for each change to it", async () => {
  const { project, publish, log } = setUp();
  expect(await project.fails("untrusted", ...install)).toContain("start the MCP server s of p");
  await project.ok(...install, "--prepare");
  await project.fails("untrusted", "commit");
  expect(log()).toBe("");
  await project.ok("trust");
  await project.ok("commit");
  await project.ok("install", "-a", "cursor");
  expect(log()).toBe("start\n");
  publish({ args: ["./server.mjs", "more"] });
  await project.fails("untrusted", "update", "--allow", "mcp");
  await project.ok("update", "--allow", "mcp", "--files-only");
  await project.ok("rollback");
  const clone = project.copy("clone").wipe();
  publish();
  await clone.ok("trust");
  await clone.ok("install", "--frozen");
  expect(log()).toBe("start\nstart\n");
});

test("a server that logs is sound, and one that fails is left out by the line in the error", async () => {
  const { project, publish } = setUp();
  publish(
    {},
    `console.log('{"level":30}'); console.log("Ready");\nawait ${realServer.replace(/import (".*");/, "import($1);")}`,
  );
  await project.copy("logs").ok(...install, "--trust");
  publish({}, "process.exit(1);");
  const refusal = await project.fails("consumer-failed", ...install, "--trust");
  await project.ok(.../: skillpm (.*)$/.exec(refusal)[1].split(" "));
  expect([project.readJson("skillpm.json").packages.p.exclude, project.has(".mcp.json")]).toEqual([
    ["mcp:s"],
    false,
  ]);
});

test("a server that crashes, hangs or lacks a tool takes the files back with it", async () => {
  const { project, publish } = setUp();
  await project.ok(...install, "--trust");
  const fails = () =>
    project.fails("consumer-failed", "update", "--allow", "mcp", "--trust", { env: { API_TOKEN: "canary" } });
  publish({}, 'console.error("bad token", process.env.API_TOKEN); process.exit(7);');
  expect(await fails()).toMatch(/exited with 7\.\n {2}bad token \*\*\*/);
  publish({ timeoutMs: 1500 }, hangs);
  expect(await fails()).toContain("did not answer within 1500 ms");
  await until(() => hasEnded(project.read("../pid")));
  publish({ timeoutMs: 1500 }, leavesDaemon);
  await fails();
  process.kill(Number(project.read("../pid")));
  publish({ tools: { nosuch: {} } });
  expect(await fails()).toContain("lacks the declared tool nosuch");
  publish({ tools: { merge_pr: { effect: "read-only" } } });
  expect(await fails()).toContain("says that it writes");
  expectNoDebris(project);
});

test("with --skip-blocked, a server that does not start holds back only its own package", async () => {
  const { project, publish, folder } = setUp();
  await project.ok(...install, "--trust");
  const notes = folder("notes", skills(["notes"]));
  await project.ok("install", notes.path);
  const { p } = project.pins();
  publish({}, "process.exit(1);");
  notes.write(skills(["notes"], "Two.\n"));
  expect(await project.json("update", "--skip-blocked", "--allow", "mcp", "--trust")).toMatchObject({
    changes: [{ name: "notes", action: "updated" }],
    skipped: [{ name: "p", code: "consumer-failed" }],
  });
  expect([project.pins().p, await project.findings()]).toEqual([p, []]);
  expectNoDebris(project);
});

test("Ctrl-C ends a hanging server and undoes the change", async () => {
  const { project, publish } = setUp();
  publish({}, hangs);
  const { child, done } = project.start(...install, "--trust");
  await until(() => project.has("../pid") && project.read("../pid") !== "");
  child.kill("SIGINT");
  expect([(await done).code, userFiles(project)]).toEqual([1, {}]);
  await until(() => hasEnded(project.read("../pid")));
});

test("a tool's replay is never, unless it is no write and says safe; no secret reaches a command line", async () => {
  const { project, publish, log } = setUp();
  const tools = { read_pr: { effect: "read-only", replay: "safe" }, merge_pr: { replay: "safe" } };
  publish({ tools, args: ["./server.mjs", "key=${STRIPE_KEY}${DATABASE}", "${MODE:-plain}"] });
  const { stderr } = await project.ok(...install, "--trust", {
    env: { STRIPE_KEY: "canary", DATABASE: "db://me:canary@h/x" },
  });
  expect([log(), stderr]).toEqual(["start key= plain\n", expect.stringContaining('its replay is "never"')]);
  expect((await project.json("info", "p")).components[0].tools).toEqual([
    { name: "read_pr", replay: "safe" },
    { name: "merge_pr", replay: "never" },
  ]);
});

test("a declaration must stay inside its package, and a bare command is a required program", async () => {
  const { project, publish } = setUp();
  const refused = [
    { command: "./missing" },
    { command: "/bin/sh" },
    { args: ["${PLUGIN_ROOT}/../other/x.js"] },
    { args: ["--config=${PLUGIN_ROOT}/../../../secret"] },
    { cwd: ".." },
    { cwd: ".", args: ["../../x.js"] },
    { env: { A: "{${B:-file}:notes}" } },
    { env: { KEY: "{file:~/.ssh/id_rsa}" } },
  ];
  for (const runtime of refused) {
    publish(runtime);
    await project.fails("invalid-extension", ...install, "--files-only");
  }
  publish({ command: "no-such-runner" });
  expect(await project.fails("requirement-unproven", ...install, "--trust")).toContain(
    "p needs the program no-such-runner",
  );
});

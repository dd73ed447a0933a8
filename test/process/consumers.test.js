import fs from "node:fs";
import { expect, test } from "vitest";
import { skills } from "../support/files.js";
import { sandbox, until } from "../support/sandbox.js";
import { expectNoDebris } from "../support/state.js";

/** Logs what it sees, and fails or hangs if the skill's text names it. */
const script = `
const fs = require("node:fs");
const [, , verb, name] = process.argv;
const body = fs.readFileSync(".claude/skills/a/SKILL.md", "utf8").trim().split("\\n").at(-1);
fs.appendFileSync("../log", \`\${verb} \${name} \${process.env.SKILLPM_GENERATION} \${body}\\n\`);
if (verb === "start" && (body === \`fail-\${name}\` || fs.existsSync("../broken"))) {
  console.log("cannot load \\x1b[31mit");
  process.exit(7);
}
if (verb === "start" && body === \`hang-\${name}\`) {
  const child = require("node:child_process").spawn("sleep", ["60"]);
  fs.writeFileSync("../pids", \`\${process.pid} \${child.pid}\`);
}`;

async function setUp(more = {}) {
  const box = sandbox();
  const { project } = box;
  const consumer = (name) => ({
    start: ["node", "consumer.cjs", "start", name],
    stop: ["node", "consumer.cjs", "stop", name],
    ...more,
  });
  project.write({
    ...skills(["a"], "one"),
    "consumer.cjs": script,
    "skillpm.json": JSON.stringify({ consumers: { x: consumer("x"), y: consumer("y") } }),
  });
  await project.ok("trust");
  await project.ok("install", "./skills/a");
  const log = () => {
    const lines = project.has("../log") ? project.read("../log").trim().split("\n") : [];
    project.write({ "../log": null });
    return lines;
  };
  expect(log()).toEqual(["start x 1 one", "start y 1 one"]);
  const hanging = async () => {
    await until(() => project.has("../pids") && project.read("../pids").includes(" "));
    return project.read("../pids").split(" ").map(Number);
  };
  return { ...box, log, hanging, publish: (body) => project.write(skills(["a"], body)) };
}

function hasEnded(pid) {
  try {
    return process.kill(pid, 0) && fs.readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return true;
  }
}

test("consumers stop on the old files and start on the new", async () => {
  const { project, log, publish } = await setUp();
  await publish("two").ok("update", "--prepare");
  expect(log()).toEqual([]);
  await project.ok("commit");
  expect(log()).toEqual(["stop y 1 one", "stop x 1 one", "start x 2 two", "start y 2 two"]);
  await project.ok("update");
  await project.ok("rollback", "--dry-run");
  expect(log()).toEqual([]);
});

test("a failing consumer leaves the old files, lockfile and running consumers", async () => {
  const { project, log, publish } = await setUp();
  expect(await publish("fail-y").fails("consumer-failed", "update")).toMatch(
    /y failed to start: it exited with 7[^]*cannot load/,
  );
  expect(log()).toEqual([
    "stop y 1 one",
    "stop x 1 one",
    "start x 2 fail-y",
    "start y 2 fail-y",
    "stop x 2 fail-y",
    "start x 1 one",
    "start y 1 one",
  ]);
  // The edited source is all that differs from the pin.
  const findings = [{ rule: "source-changed" }];
  expect(await project.json("status")).toMatchObject({ generation: 1, state: "idle", findings });
  expectNoDebris(project);
  expect((await project.run("update")).stderr).not.toContain("\x1b");
});

test("a consumer that never ran, or cannot be run, fails the change and no more", async () => {
  const { project } = sandbox();
  for (const start of [["node", "-e", "process.exit(1)"], ["no-such-program"], ["echo hi; true"]]) {
    project.write({ ...skills(["a"]), "skillpm.json": JSON.stringify({ consumers: { x: { start } } }) });
    await project.fails("consumer-failed", "install", "./skills/a", "--trust");
  }
});

test("a consumer may leave a daemon running", async () => {
  const { project } = sandbox();
  const start = ["sh", "-c", "sleep 60 & echo $! > ../pid"];
  await project
    .write({ ...skills(["a"]), "skillpm.json": JSON.stringify({ consumers: { x: { start } } }) })
    .ok("install", "./skills/a", "--trust");
  const pid = Number(project.read("../pid"));
  expect(hasEnded(pid)).toBe(false);
  process.kill(pid);
});

test("a timeout ends the consumer's whole process group", async () => {
  const { publish, hanging } = await setUp({ timeoutMs: 3000 });
  expect(await publish("hang-x").fails("consumer-failed", "update")).toContain("timed out after 3000 ms");
  const pids = await hanging();
  await until(() => pids.every(hasEnded));
});

test("Ctrl-C undoes at once", async () => {
  const { project, publish, hanging, log } = await setUp();
  const old = publish("hang-y").snapshot();
  const update = project.start("update");
  const pids = await hanging();
  update.child.kill("SIGINT");
  expect(await update.done).toMatchObject({ code: 1, stderr: expect.stringContaining("error[interrupted]") });
  expect(project.snapshot()).toEqual(old);
  expect(log().slice(-3)).toEqual(["stop x 2 hang-y", "start x 1 one", "start y 1 one"]);
  await until(() => pids.every(hasEnded));
  expectNoDebris(project);
});

test("a consumer that cannot be started again is exit 3, until recover succeeds or is forced", async () => {
  const { project, publish, log } = await setUp();
  await publish("two").write({ "../broken": "" }).fails("uncertain", "update");
  await project.fails("uncertain", "remove", "a", "--files-only");
  await project.fails("uncertain", "recover");
  const forced = project.copy("forced");
  project.write({ "../broken": null });
  log();
  await forced.ok("recover", "--force");
  expect([log(), (await forced.json("status")).state]).toEqual([[], "idle"]);
  await project.ok("recover");
  expect(log()).toEqual(["start x 1 one", "start y 1 one"]);
  await project.ok("update");
});

test.each(["safe", "never"])(
  "after a crash, files go back by themselves, and replay %s decides the rest",
  async (replay) => {
    const { project, publish, log } = await setUp({ replay });
    const old = publish("two").snapshot();
    await project.run("update", { faults: { match: "^rename \\S+ \\S+/current.json", action: "kill" } });
    log();
    const { code } = await project.run("install");
    expect([code, project.snapshot()]).toEqual([replay === "safe" ? 0 : 3, old]);
    if (replay === "never") {
      expect(log()).toEqual([]);
      await project.ok("recover");
    }
    expect(log().map((line) => line.replace(/ \w+$/, ""))).toEqual([
      "stop y 2",
      "stop x 2",
      "start x 1",
      "start y 1",
    ]);
    expectNoDebris(project);
  },
);

test("trust is bound to this folder and these commands, and nothing runs without it", async () => {
  const { project, publish, log } = await setUp();
  const elsewhere = publish("two").copy("elsewhere");
  expect(await elsewhere.fails("untrusted", "update", "-y")).toContain("node consumer.cjs start x");
  expect((await elsewhere.json("status")).untrusted).toHaveLength(2);
  await elsewhere.ok("update", "--files-only");
  expect((await elsewhere.json("generations")).generations.at(-1).filesOnly).toBe(true);

  project.editJson("skillpm.json", ({ consumers }) => consumers.y.stop.push("--more"));
  await project.ok("update", "--prepare");
  await project.fails("untrusted", "commit");
  expect(log()).toEqual([]);
  await project.ok("commit", "--trust");
  await project.fails("untrusted", "rollback");
  await project.ok("trust");
  await project.ok("rollback");
  expect(project.readJson("skillpm.json").consumers.y.stop).toContain("--more");
  await project.ok("trust", "--revoke");
  await project.fails("untrusted", "update");
});

test("a change fails if an agent could not read the package", async () => {
  const { project } = sandbox();
  await project.write(skills(["a"])).ok("install", "./skills/a", "-a", "codex");
  project.write({ ".agents/skills/a/SKILL.md": null, ".agents/skills/a/other": "" });
  expect(await project.fails("consumer-failed", "install", "-a", "roo")).toContain(".roo/skills/a/SKILL.md");
});

test("a consumer whose edited command fails is started again as it ran, and a dropped one is reported", async () => {
  const { project, log, publish } = await setUp();
  project.editJson("skillpm.json", ({ consumers }) => {
    consumers.y.start = ["node", "-e", "process.exit(1)"];
    delete consumers.x;
  });
  await publish("two").ok("trust");
  const { code, stderr } = await project.run("update");
  expect([code, log()]).toEqual([1, ["stop y 1 one", "start y 1 one"]]);
  expect(stderr).toContain("x is no longer declared");
});

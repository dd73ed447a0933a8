import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { startOnTerminal } from "../support/main.js";
import { hooks, json, plugin } from "../support/plugins.js";
import { command, sandbox, until } from "../support/sandbox.js";

describe.each([
  ["Ctrl-D", (run) => run.type("\x04")],
  ["the end of the input", (run) => run.endInput()],
])("%s cancels", (_how, close) => {
  const consumers = { c: { start: ["true"] } };
  test.each([
    ["What from", ["install", "../many"], {}],
    ["Approve them", ["install", "../kit"], {}],
    [
      "Trust it",
      ["install", "../many", "-s", "a"],
      { "skillpm.json": json({ schemaVersion: 1, consumers }) },
    ],
    ["name:", ["new"], {}],
  ])("the question %s", async (question, words, files) => {
    const { project, folder, env } = sandbox();
    folder("many", skills(["a", "b"]));
    folder("kit", plugin("kit", { "hooks/hooks.json": json(hooks("echo hi")) }));
    const before = project.write(files).snapshot();
    const run = startOnTerminal(words, { env, cwd: project.path });
    await until(() => run.screen().includes(question));
    close(run);
    expect([await run.done, project.snapshot()]).toEqual([1, before]);
    expect(run.screen()).toContain("error[interrupted]");
  });
});

test.runIf(fs.existsSync("/dev/full"))("a full output fails a report, but not a change that happened", () => {
  const { project, folder, env } = sandbox();
  folder("a", { "SKILL.md": skill("a") });
  const run = (script, ...words) => {
    const args = ["-c", script, "sh", process.execPath, command, ...words];
    const { status, stderr } = spawnSync("sh", args, { cwd: project.path, env, encoding: "utf8" });
    expect(stderr).not.toMatch(/\n\s+at /);
    return [status, /^(warning|error\[\w+\])/m.exec(stderr)?.[0]];
  };
  const full = '"$@" >/dev/full';
  expect(run(full, "install", "../a", "--dry-run")).toEqual([1, "error[io]"]);
  expect([run(full, "install", "../a"), project.has("skillpm-lock.json")]).toEqual([[0, "warning"], true]);
  expect(run(full, "--version")).toEqual([1, "error[io]"]);
  // The limit lets only the start of the output into the file, as a disk that fills up does.
  expect(run('trap "" XFSZ; ulimit -f 1; "$@" >../cut', "install", "--help")).toEqual([1, "error[io]"]);
  expect([run(`${full} 2>&1`, "remove", "a"), project.pins()]).toEqual([[0, undefined], {}]);
});

test("a reader that has gone away changes no exit code", async () => {
  const { project, folder } = sandbox();
  folder("a", { "SKILL.md": skill("a") });
  for (const [code, ...words] of [
    [0, "install", "../a"],
    [0, "--version"],
    [1, "info", "b"],
  ]) {
    const { child, done } = project.start(...words);
    for (const output of [child.stdout, child.stderr]) output.destroy();
    expect((await done).code).toBe(code);
  }
});

test.each([
  [
    "an error that nothing catches",
    'fs.renameSync = once(fs.renameSync, () => Promise.reject(new Error("stray")))',
    "stray",
  ],
  ["a wait that can never end", "timers.setImmediate = () => new Promise(() => {})", "never answer"],
])("%s ends with a message, and an exit code that is true", async (_case, fault, message) => {
  const { project, folder, spawnNode } = sandbox();
  folder("a", { "SKILL.md": skill("a") });
  const preload = folder("preload", {
    "fault.cjs": `const [fs, timers] = [require("node:fs"), require("node:timers/promises")];
      const once = (real, effect) => (...args) => (effect?.(), (effect = undefined), real(...args));
      ${fault};`,
  }).at("fault.cjs");
  const { code, stderr } = await spawnNode(["--require", preload, command, "install", "../a"], project.path)
    .done;
  expect([code, project.snapshot()], stderr).toEqual([1, {}]);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/\n\s+at /);
});

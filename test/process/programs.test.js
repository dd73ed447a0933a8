import { expect, test } from "vitest";
import { executable, requiring, skills } from "../support/files.js";
import { json } from "../support/plugins.js";
import { sandbox, until } from "../support/sandbox.js";

const planted = executable('#!/bin/sh\n: > "$HOME/ran"\n');
const withConsumer = (project, one) =>
  project.write({
    ...skills(["a"]),
    "skillpm.json": json({ schemaVersion: 1, agents: ["codex"], consumers: { one } }),
  });

test.each(["", ".", "bin", "./bin"])("the PATH entry '%s' finds nothing in a project", async (entry) => {
  const { repo, home, env } = sandbox();
  const project = repo("clone", { git: planted, tool: planted, "bin/git": planted, "bin/tool": planted });
  const options = { env: { PATH: `${entry}:${env.PATH}` } };
  await project.ok("install", repo("up", skills(["b"])).url, "-a", "codex", options);
  await project.fails("git-missing", "update", { env: { PATH: entry } });
  for (const start of [["tool"], ["env", "tool"]])
    await withConsumer(project, { start }).fails(
      "consumer-failed",
      "install",
      "./skills/a",
      "--trust",
      options,
    );
  expect(home.has("ran")).toBe(false);
  await withConsumer(project, { start: ["./tool"] }).ok("install", "./skills/a", "--trust", options);
  expect(home.has("ran")).toBe(true);
});

test("a program in the current folder meets no requirement", async () => {
  const { project, env } = sandbox();
  project.write({ ...requiring("a", { programs: ["tool"] }), tool: planted });
  const { code, text } = await project.start("install", "./skills/a", { env: { PATH: `.:${env.PATH}` } })
    .done;
  expect([code, text]).toEqual([1, expect.stringContaining("a needs the program tool")]);
});

test("Ctrl-C ends even what a consumer started in a session of its own", async () => {
  const { project, home } = sandbox();
  const writer = 'setInterval(() => fs.appendFileSync(process.env.HOME + "/written", "x"), 5)';
  const parent = `child_process.spawn(process.execPath, ["-e", ${json(writer)}], { detached: true, stdio: "ignore" })`;
  withConsumer(project, { start: [process.execPath, "-e", parent] });
  const { child, done } = project.start("install", "./skills/a", "--trust");
  await until(() => home.has("written"));
  child.kill("SIGINT");
  expect((await done).code).not.toBe(0);
  const written = home.read("written");
  // This gives a survivor the time to show itself.
  await project.start("status").done;
  expect([home.read("written"), project.has(".agents")]).toEqual([written, false]);
});

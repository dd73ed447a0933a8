import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { hooks, json, plugin } from "../support/plugins.js";
import { command, sandbox, until } from "../support/sandbox.js";
import { described } from "../support/search.js";
import { withStaleSignature } from "../support/signing.js";

// util-linux's `script` gives the command a real terminal. Other systems' `script` takes other arguments.
const isLinux = process.platform === "linux";

/** Starts the command on a terminal, and waits until it has asked the question. */
async function asked({ project, env }, words, question) {
  const line = `stty cols 120 rows 40; exec "$NODE" "$SKILLPM" ${words}`;
  const child = spawn("script", ["--quiet", "--return", "--command", line, "/dev/null"], {
    cwd: project.path,
    env: { ...env, NODE: process.execPath, SKILLPM: command, NO_COLOR: "1" },
  });
  onTestFinished(() => child.kill("SIGKILL"));
  const closed = once(child, "close");
  let screen = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (screen += text));
  await until(() => screen.includes(question) || child.exitCode !== null);
  return { closed, screen: () => screen, type: (keys) => child.stdin.write(keys) };
}

test.runIf(isLinux)("on a terminal, warnings come before the question that they bear on", async () => {
  const box = sandbox();
  const { project, folder } = box;
  folder("kit", await withStaleSignature(plugin("kit", { "hooks/hooks.json": json(hooks("echo hi")) })));
  const { closed, screen, type } = await asked(box, "install ../kit -e kit", "Approve them");
  expect(screen()).toMatch(/warning: .*does not match its signature[^]*kit has a hook[^]*Approve them/);
  expect(project.has("skillpm-lock.json")).toBe(false);
  type("y");
  expect(await closed, screen()).toEqual([0, null]);
  expect(screen().match(/does not match its signature/g)).toHaveLength(1);
  expect(Object.keys(project.pins())).toEqual(["kit"]);
});

test.runIf(isLinux)("on a terminal, a result of a search is picked by its name and installed", async () => {
  const box = sandbox();
  box.folder("up", { ...described("forms", "Fills in a PDF."), ...described("pdf", "Reads one.") });
  const { closed, screen, type } = await asked(box, "search pdf --in ../up", "Install any");
  type("forms\t\r");
  expect(await closed, screen()).toEqual([0, null]);
  expect(Object.keys(box.project.pins())).toEqual(["forms"]);
});

import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { hooks, json, plugin } from "../support/plugins.js";
import { command, sandbox, until } from "../support/sandbox.js";
import { withStaleSignature } from "../support/signing.js";

// util-linux's `script` gives the command a real terminal. Other systems' `script` takes other arguments.
test.runIf(process.platform === "linux")(
  "on a terminal, warnings come before the question that they bear on",
  async () => {
    const { project, folder, env } = sandbox();
    folder("kit", await withStaleSignature(plugin("kit", { "hooks/hooks.json": json(hooks("echo hi")) })));
    const line = 'stty cols 120 rows 40; exec "$NODE" "$SKILLPM" install ../kit -e kit';
    const child = spawn("script", ["--quiet", "--return", "--command", line, "/dev/null"], {
      cwd: project.path,
      env: { ...env, NODE: process.execPath, SKILLPM: command, NO_COLOR: "1" },
    });
    onTestFinished(() => child.kill("SIGKILL"));
    const closed = once(child, "close");
    let screen = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (screen += text));

    await until(() => screen.includes("Approve them") || child.exitCode !== null);
    expect(screen).toMatch(/warning: .*does not match its signature[^]*kit has a hook[^]*Approve them/);
    expect(project.has("skillpm-lock.json")).toBe(false);
    child.stdin.write("y");
    expect(await closed, screen).toEqual([0, null]);
    expect(screen.match(/does not match its signature/g)).toHaveLength(1);
    expect(Object.keys(project.pins())).toEqual(["kit"]);
  },
);

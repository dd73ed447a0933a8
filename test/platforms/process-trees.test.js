import fs from "node:fs";
import { expect, test } from "vitest";
import { skills } from "../support/files.js";
import { machine } from "../support/platforms/systems.js";
import { json } from "../support/plugins.js";

/** Starts a writer that would outlive it, as any child does on Windows unless Node itself looks after it. */
const parent = (ending) => `
  const fs = require("node:fs");
  const writer = 'setInterval(() => require("node:fs").appendFileSync("../written", "x"), 10)';
  require("node:child_process").spawn(process.execPath, ["-e", writer], { detached: true, stdio: "ignore" });
  setInterval(() => { if (fs.existsSync("../written")) ${ending}; }, 10);`;

test.each([
  ["times out", { start: ["./up.cmd"], timeoutMs: 8000 }, "", "timed out"],
  ["fails", { start: ["node", "up.cjs"] }, "process.exit(4)", "exited with 4"],
])("nothing that a consumer started writes after it %s", async (_, consumer, ending, said) => {
  const box = machine("windows");
  const project = box.project.write({
    ...skills(["a"]),
    "skillpm.json": json({ schemaVersion: 1, agents: ["codex"], consumers: { one: consumer } }),
  });
  project.write({ "up.cmd": "@node up.cjs\r\n", "up.cjs": parent(ending) });
  expect(await project.fails("consumer-failed", "install", "./skills/a", "--trust")).toContain(said);
  const written = () => fs.statSync(`${box.root}/written`).size;
  const size = written();
  // This gives a survivor the time to show itself.
  await project.ok("status");
  expect(written()).toBe(size);
});

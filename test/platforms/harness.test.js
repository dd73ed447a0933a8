// If a stand-in stopped being like its system, the other tests would pass and prove nothing.
import { expect, test } from "vitest";
import { skills } from "../support/files.js";
import { machine, urlOf } from "../support/platforms/systems.js";

const probe = `
  const fs = require("node:fs");
  const fails = (act) => { try { act(); return false; } catch { return true; } };
  fs.writeFileSync("Caf\\u00e9", "", { mode: 0o444 });
  console.log(JSON.stringify({
    platform: process.platform,
    hasProc: fs.existsSync("/proc/self"),
    ignoresCase: fs.existsSync("caf\\u00e9"),
    ignoresForm: fs.existsSync("Cafe\\u0301"),
    obeysReadOnly: fails(() => fs.openSync("Caf\\u00e9", "r+")),
  }));`;

test.each([
  ["windows", { platform: "win32", ignoresForm: false }],
  ["mac", { platform: "darwin", ignoresForm: true }],
])("the stand-in for %s has that system's traits", async (system, traits) => {
  const box = machine(system);
  box.project.write({ "probe.cjs": probe });
  const { stdout, text } = await box.spawnNode(["probe.cjs"], box.project.path).done;
  expect(stdout, text).not.toBe("");
  expect(JSON.parse(stdout)).toEqual({ ...traits, hasProc: false, ignoresCase: true, obeysReadOnly: true });
});

test.each(["windows", "mac"])("on %s, the command reaches git", async (system) => {
  const box = machine(system);
  const source = box.repo("source", skills(["alpha"]));
  expect((await box.project.ok("install", urlOf(source), "--list")).stdout).toContain("alpha");
});

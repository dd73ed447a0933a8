// A hint is a command that works when it is pasted, so it repeats the -g or -C of the line that caused it.
import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

const commandsIn = (text) => [...text.matchAll(/`(skillpm [^`]+)`/g)].map(([, line]) => line);

/** The arguments that a shell makes of a pasted line. */
const wordsOf = (line) =>
  execFileSync("sh", ["-c", `skillpm() { printf '%s\\n' "$@"; }; ${line}`], { encoding: "utf8" })
    .trimEnd()
    .split("\n");

describe.each([
  ["-g", ["-g"], "home"],
  ["-C '../it'\\''s mine'", ["-C", "../it's mine"], "it's mine"],
])("with %s", (written, flags, scopeFolder) => {
  /** The skill `a` is installed and edited twice: in the project that the user is in, and where the flags lead. */
  async function setUp() {
    const { project, folder } = sandbox();
    const [source, other] = [folder("up", skills(["a", "b"])), folder(scopeFolder)];
    for (const [scope, scopeFlags] of [
      [project, []],
      [other, flags],
    ]) {
      await project.ok("install", source.at("skills/a"), "-a", "codex", ...scopeFlags);
      scope.write({ ".agents/skills/a/SKILL.md": skill("a", "Edited.\n") });
    }
    return { project, other, source };
  }

  test("the audit's hint, when it is pasted, repairs what was audited and not the project around it", async () => {
    const { project, other } = await setUp();
    const before = project.snapshot({ skip: [] });
    const hints = commandsIn((await project.run("audit", ...flags)).stdout);
    expect(hints).toEqual([
      `skillpm diff ${written} --local`,
      `skillpm patch ${written} a`,
      `skillpm install ${written} --force`,
    ]);
    const [show, keep, restore] = hints.map(wordsOf);
    for (const words of [show, [...keep, "--dry-run"], restore]) await project.ok(...words);
    expect(other.read(".agents/skills/a/SKILL.md")).toBe(skill("a"));
    expect(project.snapshot({ skip: [] })).toEqual(before);
  });

  test("results, errors and JSON all keep the flag, whether it stood before the command or after it", async () => {
    const { project, source } = await setUp();
    for (const words of [
      ["status"],
      ["info", "nosuch"],
      ["rollback", "9", "--json"],
      ["generations", "9"],
      ["install", source.at("skills/b"), "--prepare"],
      ["remove", "a"],
      ["status"],
    ]) {
      for (const line of [
        [...words, ...flags],
        [...flags, ...words],
      ]) {
        const { stdout, text } = await project.run(...line);
        const hints = commandsIn(words.includes("--json") ? JSON.parse(stdout).error.hint : text);
        expect(hints, text).not.toEqual([]);
        for (const hint of hints)
          expect(hint.replace(/^skillpm \w+ /, "").slice(0, written.length), hint).toBe(written);
      }
    }
  });
});

test("runs that overlap in one process keep their own flags, folders and output", async () => {
  const { project, folder } = sandbox();
  await Promise.all([project, folder("other")].map((one) => one.ok("init", "-a", "codex")));
  const results = await Promise.all(
    [[], ["-g"], ["-C", "../other"]].map((flags) => project.ok("list", ...flags)),
  );
  expect(results.map(({ text }) => commandsIn(text))).toEqual([
    ["skillpm install <source>"],
    ["skillpm install -g <source>"],
    ["skillpm install -C ../other <source>"],
  ]);
});

// The real PowerShell 7, in its build for Linux.
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { windowsWord } from "../../src/platform/hints.js";
import { executable, skill, skills } from "../support/files.js";
import { tools } from "../support/platforms/tools.js";
import { command, sandbox } from "../support/sandbox.js";

/** Runs a script where `skillpm` is a PowerShell script that hands on its arguments, as npm's launcher does. */
function powershell({ folder, env, project }, script) {
  const bin = folder("bin", {
    "skillpm.ps1": executable(`& "${process.execPath}" "${command}" $args\n`),
    "test.ps1": `$ErrorActionPreference = "Stop"\n${script}`,
  });
  return execFileSync(join(tools.powershell, "bin/pwsh"), ["-NoProfile", "-File", bin.at("test.ps1")], {
    cwd: project.path,
    env: { ...env, PATH: `${bin.path}:${env.PATH}`, DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1" },
    encoding: "utf8",
  });
}

test("PowerShell completes commands, flags, their values and installed names, and otherwise files", async () => {
  const box = sandbox();
  const source = box.folder("up", { ...skills(["pdf", "pptx"]), "skills/x/SKILL.md": skill("p$(id)") });
  await box.project.ok("install", source.path, "--all", "-a", "codex");
  await box.folder("my other", skills(["docx"])).ok("install", "./skills/docx", "-a", "codex");
  // A | marks the cursor where it is not at the end.
  const expected = {
    ro: "rollback route",
    "add --fr": "--frozen",
    "install x -a codex clau": "claude-code",
    "audit --format ": "text sarif markdown waivers",
    "rm pdf p": "pdf pptx",
    "info pd| --json": "pdf",
    '-C "..\\my other" info ': "docx",
    "completions p": "powershell",
    "audit --policy ./skillpm-l": "./skillpm-lock.json",
  };
  const lines = Object.keys(expected).map((typed) => {
    const line = `skillpm ${typed}`;
    const cursor = line.includes("|") ? line.indexOf("|") : line.length;
    return `(TabExpansion2 '${line.replace("|", "")}' ${cursor}).CompletionMatches.CompletionText -join ' '`;
  });
  const output = powershell(
    box,
    `skillpm completions powershell | Out-String | Invoke-Expression\n${lines.join("\n")}`,
  );
  expect(output.trimEnd().split("\n")).toEqual(Object.values(expected));
});

test("a word of a hint reaches the program as it was", () => {
  const words = [
    "C:\\my project",
    "@scope/name",
    "a,b",
    "it's",
    'say "x"',
    "$(whoami)",
    "a`b",
    "\u201cq\u201d",
  ];
  words.push("a&b", "x@^1.2", "#ref", "1.10", "--ref=v1.2", "-x.y", "o/r#v1", "(x)", "a;b");
  const box = sandbox();
  const echo = box.folder("echo", {
    "echo.ps1": `& "${process.execPath}" -p "JSON.stringify(process.argv.slice(1))" '--' $args`,
  });
  expect(JSON.parse(powershell(box, `${echo.at("echo.ps1")} ${words.map(windowsWord).join(" ")}`))).toEqual(
    words,
  );
});

test("the hooks for suggestions run skillpm in PowerShell too, and are silent without it", async () => {
  const { project, folder, env } = sandbox();
  await project.ok("install", "--suggest", "-a", "codex", "gemini-cli");
  const commands = [
    project.readJson(".codex/hooks.json").hooks.UserPromptSubmit[0].hooks[0].commandWindows,
    project.readJson(".gemini/settings.json").hooks.BeforeAgent[0].hooks[0].command,
  ];
  const working = folder("working", { skillpm: executable('#!/bin/sh\nread -r line; echo "$* $line"\n') });
  for (const line of commands)
    for (const bin of [working, folder("missing")]) {
      const ran = spawnSync(join(tools.powershell, "bin/pwsh"), ["-NoProfile", "-Command", line], {
        env: { ...env, PATH: `${bin.path}:/usr/bin:/bin`, DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1" },
        input: "{}\n",
        encoding: "utf8",
      });
      expect([ran.status, ran.stdout, ran.stderr]).toEqual([
        0,
        bin === working ? "route --suggest {}\n" : "",
        "",
      ]);
    }
});

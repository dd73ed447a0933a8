import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { executable, skill, skills } from "../support/files.js";
import { command, sandbox } from "../support/sandbox.js";

test("bash completes commands, flags, their values and installed names, and nothing that it would run", async () => {
  const { project, folder, env } = sandbox();
  const source = folder("up", { ...skills(["pdf", "pptx"]), "skills/x/SKILL.md": skill("p$(id)") });
  await project.ok("install", source.path, "--all", "-a", "codex");
  const bin = folder("bin", {
    skillpm: executable(`#!/bin/sh\nexec "${process.execPath}" "${command}" "$@"\n`),
  });
  const script = `eval "$(skillpm completions bash)"; COMP_WORDS=(skillpm "$@"); COMP_CWORD=$#; _skillpm; echo "\${COMPREPLY[*]}"`;
  const complete = (line, cwd = project.path) =>
    execFileSync("bash", ["-c", script, "bash", ...line.split(" ")], {
      cwd,
      env: { ...env, PATH: `${bin.path}:${env.PATH}` },
      encoding: "utf8",
    }).trim();

  for (const [line, words] of Object.entries({
    ro: "rollback route",
    "-g ro": "rollback route",
    "add --fr": "--frozen",
    "install x -a codex clau": "claude-code",
    "audit --format ": "text sarif markdown waivers",
    "audit --format = s": "sarif",
    "rollback ": "0 1",
    "audit --policy ": "",
    "rm pdf p": "pdf pptx",
    "update --exclude pd": "pdf",
    "completions z": "zsh",
    "install ./": "",
  }))
    expect(complete(line), line).toBe(words);
  expect(complete(`-C "${project.path}" info pd`, source.path)).toBe("pdf");
  expect(complete("info ", project.write({ "skillpm.json": "{" }).path)).toBe("");
});

// The real `gh skill`, against a mock of GitHub's API on a socket of the sandbox.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { executable, skills } from "../support/files.js";
import { githubApi } from "../support/github-api.js";
import { sandbox } from "../support/sandbox.js";

const published = `---
name: a
# A comment.
description: >
  Does
  a.
version: 1.10
updated: 2025-01-31
enabled: True
empty:
allowed-tools: [Read, Grep]
metadata:
  on: yes
---

Body.`;

test("a project that gh skill made imports at the commits that it installed", async () => {
  const { project, home, repo, root, env } = sandbox();
  const source = repo("acme/up.git").release("v1.0.0", {
    "skills/a/SKILL.md": published,
    "skills/a/run.sh": executable("echo\n"),
    "skills/b/SKILL.md": "---\r\nname: b\r\ndescription: B\r\n---\r\nBody.\r\n",
  });
  const commit = source.git("rev-parse", "HEAD");
  const server = githubApi(root);
  await once(server.listen(home.at("api.sock")), "listening");
  onTestFinished(() => server.close());
  home.write({ ".config/gh/config.yml": `version: "1"\nhttp_unix_socket: ${home.at("api.sock")}\n` });
  home.git("config", "--global", `url.file://${root}/.insteadOf`, "https://github.com/");
  project.git("init", "-q");
  for (const words of [["a@main", "--agent", "claude-code"], ["b"]])
    await promisify(execFile)("gh", ["skill", "install", "acme/up", ...words], {
      cwd: project.path,
      env: { ...env, GH_TOKEN: "scripted", GH_TELEMETRY: "0", GH_NO_UPDATE_NOTIFIER: "1" },
    });
  source.release("v2.0.0", skills(["a", "b"], "Later.\n"));

  const before = project.snapshot();
  expect((await project.ok("import")).stderr).toContain("a: SKILL.md (rewritten), run.sh (mode)");
  expect(Object.values(project.pins()).map((pin) => pin.source.commit)).toEqual([commit, commit]);
  expect(project.read(".claude/skills/a/SKILL.md")).toBe(published);
  await project.ok("audit", "--online");
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(before);
});

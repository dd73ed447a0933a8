import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { executable, skill, skills } from "../../support/files.js";
import { cycloneDxErrors, sarifErrors } from "../../support/official-schemas.js";
import { checkout, command, sandbox } from "../../support/sandbox.js";
import { setPolicy } from "../../support/signing.js";

const example = (name) => parse(fs.readFileSync(join(checkout, "examples/ci", name), "utf8"));
const located = ({ ruleId, locations: [{ physicalLocation }] }) =>
  `${ruleId} ${physicalLocation.artifactLocation.uri}`;

test("the example workflow passes a clean commit, and fails with a report for each bad one", async () => {
  const box = sandbox();
  const [source, other] = [box.repo("up", skills(["pdf"])), box.repo("other", skills(["spy"]))];
  const main = box.repo("main");
  await main.ok("init", "--vendor", "-a", "codex", "claude-code");
  await main.ok("install", source.url);
  const web = box.folder("main/web");
  await web.ok("init", "--no-vendor", "-a", "codex");
  await web.ok("install", source.url);
  main.commit();
  const bin = box.folder("bin", {
    skillpm: executable(`#!/bin/sh\nexec "${process.execPath}" "${command}" "$@"\n`),
  });
  const passes = (script, cwd, env) =>
    spawnSync("bash", ["-e", "-c", script], {
      cwd,
      env: { ...box.env, PATH: `${bin.path}:${box.env.PATH}`, ...env },
    }).status === 0;
  const job = example("skills.yml").jobs.audit;

  /** Runs the shell steps after the checkouts as a runner does: once one has failed, only those with an `if`. */
  async function judge(name, edit) {
    const branch = main.copy(name);
    await edit(branch);
    branch.commit();
    const workspace = box.folder(`${name}-ci`, {
      "trusted/.github/skillpm/policy.json": JSON.stringify({ sources: [source.url] }),
    });
    const clone = branch.clone(`${name}-ci/project`);
    const env = {
      GITHUB_STEP_SUMMARY: workspace.at("summary.md"),
      SKILLPM_POLICY: job.env.SKILLPM_POLICY.replace(/\$\{\{.*\}\}/, workspace.path),
    };
    let ok = true;
    for (const step of job.steps.slice(job.steps.findIndex(({ uses }) => uses?.includes("checkout"))))
      if (step.run && (ok || step.if))
        ok = passes(step.run, workspace.at(step["working-directory"] ?? "."), env) && ok;
    expect(clone.git("status", "--porcelain"), name).toBe("");
    expect(sarifErrors(workspace.read("audit.sarif"))).toBeNull();
    const [{ results }] = workspace.readJson("audit.sarif").runs;
    expect(workspace.read("summary.md")).toContain(
      `### skillpm audit ${results.length ? "failed" : "passed"}`,
    );
    if (ok) expect(await cycloneDxErrors(workspace.read("skills.cdx.json"))).toBeNull();
    return [ok, ...results.map(located)];
  }

  expect(await judge("clean", () => {})).toEqual([true]);
  expect(passes(example("pre-commit-config.yaml").repos[0].hooks[0].entry, main.path)).toBe(true);
  expect(
    await judge("loosened", async (branch) => {
      await branch.ok("install", "-C", "web", other.url);
      setPolicy(box.folder("loosened/web"), {
        ignore: [{ rule: "policy-source", path: "**", reason: "Trust me" }],
      });
    }),
  ).toEqual(expect.arrayContaining([false, "policy-source web/skillpm-lock.json"]));
  // Without the policy, `install` would put the link back, and the audit would find nothing.
  expect(
    await judge("repairable", (branch) =>
      branch.write({ ".claude/skills/pdf": null }).write({ ".claude/skills/pdf/SKILL.md": skill("pdf") }),
    ),
  ).toEqual([false, expect.stringMatching(/^other-form /)]);
  expect(await judge("unreadable", (branch) => branch.write({ "skillpm-lock.json": "{" }))).toEqual([
    false,
    "audit-failed skillpm-lock.json",
  ]);
  expect(
    await judge("rootless", (branch) => branch.write({ "skillpm.json": null, "skillpm-lock.json": null })),
  ).toEqual([false]);
});

test("SARIF and Markdown report a file that cannot be read, with the fields that GitHub requires", async () => {
  const { repo, folder } = sandbox();
  repo("mono");
  const app = folder("mono/app");
  const sound = { "skillpm.json": "{}", "skillpm-lock.json": null, "../../policy.json": "{}" };
  for (const [file, uri, line] of [
    ["skillpm-lock.json", "app/skillpm-lock.json", 3],
    ["skillpm.json", "app/skillpm.json", 3],
    ["../../policy.json", "app/skillpm.json", 1],
  ]) {
    app.write({ ...sound, [file]: "{\n\n  `[x](y)" });
    const audit = (format) => app.run("audit", "--policy", "../../policy.json", "--format", format);
    const [sarif, markdown] = [await audit("sarif"), await audit("markdown")];
    expect([sarif.code, markdown.code]).toEqual([1, 1]);
    expect(sarif.stderr).toContain(`error[invalid-file]: ${file}:3`);
    expect(markdown.stdout).toMatch(
      /^### skillpm audit failed\n\nNothing was checked\.\n\n- \*\*error\*\* .*:3/,
    );
    expect(sarifErrors(sarif.stdout)).toBeNull();
    const [{ tool, results }] = JSON.parse(sarif.stdout).runs;
    expect(results.map(located)).toEqual([`audit-failed ${uri}`]);
    expect(results[0].locations[0].physicalLocation.region).toEqual({
      startLine: line,
      startColumn: 1,
      endLine: line,
      endColumn: 1,
    });
    for (const { shortDescription, fullDescription, help } of tool.driver.rules)
      for (const { text } of [shortDescription, fullDescription, help]) expect(text).toMatch(/^.{1,1024}$/);
  }
});

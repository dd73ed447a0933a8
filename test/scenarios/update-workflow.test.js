import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { executable, skills } from "../support/files.js";
import { checkout, command, sandbox } from "../support/sandbox.js";

const job = parse(fs.readFileSync(join(checkout, "examples/ci/update-skills.yml"), "utf8")).jobs.update;
const steps = job.steps.slice(job.steps.findIndex(({ uses }) => uses?.includes("checkout")) + 1);

/** Stands in for gh, and for a GitHub that has at most one open pull request, whose text is the file `open`. */
const gh = `#!/bin/sh
echo "$2" >> "$HUB/calls"
for last; do :; done
case "$1 $2" in
  "auth setup-git") ;;
  "pr list") [ ! -f "$HUB/open" ] || echo 7 ;;
  "pr create") [ ! -f "$HUB/open" ] && cp "$last" "$HUB/open" ;;
  "pr edit") [ "$3" = 7 ] && cp "$last" "$HUB/open" ;;
  "pr close") [ "$3" = 7 ] && rm "$HUB/open" ;;
  *) exit 1 ;;
esac
`;

async function hosted(files, ...flags) {
  const box = sandbox();
  const [up, origin] = [box.repo("up", files), box.repo("origin")];
  await origin.ok("init", "-a", "codex", ...flags);
  await origin.ok("install", up.url, "--all");
  const hub = box.folder("hub", {
    gh: executable(gh),
    skillpm: executable(`#!/bin/sh\nexec "${process.execPath}" "${command}" "$@"\n`),
  });
  let runs = 0;
  /** Runs the shell steps in a shallow clone, as a runner does, and gives what they asked of GitHub last. */
  function run() {
    const { path: cwd } = box.clone({ path: origin.url }, `run-${++runs}`, "--depth", "1");
    const temp = box.folder(`temp-${runs}`);
    const env = {
      ...box.env,
      ...job.env,
      PATH: `${hub.path}:${box.env.PATH}`,
      HUB: hub.path,
      RUNNER_TEMP: temp.path,
      GITHUB_STEP_SUMMARY: temp.at("summary.md"),
    };
    for (const step of steps) {
      const { status, stderr } = spawnSync("bash", ["-eo", "pipefail", "-c", step.run], { cwd, env });
      expect(status, `${step.name}: ${String(stderr)}`).toBe(0);
    }
    return hub.read("calls").trim().split("\n").at(-1);
  }
  const changedFiles = () => origin.git("diff", "--name-only", "main", job.env.BRANCH).split("\n");
  return { ...box, up, origin, hub, run, changedFiles };
}

test("the workflow keeps one pull request, within GitHub's limit, until a person takes it over", async () => {
  const gone = Array.from({ length: 45 }, (_, at) => `gone-${at}`);
  const { up, origin, hub, run, changedFiles } = await hosted(skills(["pdf", "shell", ...gone]), "--vendor");
  origin.commit();
  const long = (at) => [`skills/pdf/${at}.md`, `Line of file ${at}, é.\n`.repeat(1000)];
  up.commit({
    ...skills(["shell"], "!`date`\n"),
    ...Object.fromEntries([...gone.map((name) => [`skills/${name}`, null]), ...[1, 2, 3, 4].map(long)]),
  });
  expect(run()).toBe("create");
  const text = hub.read("open");
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(65_536);
  for (const part of [
    "skillpm approve shell",
    "\n    ! gone-0 stays",
    "workflow has the rest",
    "+Line of file 1",
  ])
    expect(text).toContain(part);
  expect(changedFiles()).toEqual(expect.arrayContaining([".agents/skills/pdf/4.md", "skillpm-lock.json"]));

  up.commit(skills(["pdf"], "Newer.\n"));
  expect(run()).toBe("edit");
  const reviewer = origin.clone("reviewer", "--branch", job.env.BRANCH);
  expect(reviewer.read(".agents/skills/pdf/SKILL.md")).toContain("Newer.");
  expect(await reviewer.findings()).toEqual(["unapproved-power skillpm.json"]);
  await reviewer.ok("approve", "shell");
  const approved = reviewer.commit();
  expect(await reviewer.findings()).toEqual([]);
  reviewer.git("push", "-q");
  expect([run(), origin.git("rev-parse", job.env.BRANCH)]).toEqual(["list", approved]);
});

test.each([
  ["ignored", ["--no-vendor"]],
  ["merely left out of git", []],
])(
  "the workflow commits no folders that are %s, and closes what is no longer needed",
  async (_how, flags) => {
    const { up, origin, hub, run, changedFiles } = await hosted(skills(["pdf"]), ...flags);
    origin.wipe().commit();
    up.commit(skills(["pdf"], "Two.\n"));
    expect([run(), changedFiles()]).toEqual(["create", ["skillpm-lock.json"]]);
    expect(hub.read("open")).toContain("+Two.");
    origin.git("merge", "-q", job.env.BRANCH);
    expect(run()).toBe("close");
  },
);

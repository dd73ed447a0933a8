// `npm start`: the real command on the example skills, in a scratch project with a scratch home folder.
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const checkout = fileURLToPath(new URL("..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "skillpm-demo-"));
const [upstream, project] = [join(scratch, "skills"), join(scratch, "project")];
const env = { PATH: process.env.PATH, TERM: process.env.TERM, HOME: scratch, USERPROFILE: scratch };

function publish(message) {
  const author = ["-c", "user.name=Demo", "-c", "user.email=demo@example.invalid"];
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    [...author, "commit", "-qm", message],
  ])
    execFileSync("git", args, { cwd: upstream, env });
}

function skillpm(line, expected = 0) {
  console.log(`\n$ skillpm ${line}`);
  const { status } = spawnSync(process.execPath, [join(checkout, "dist/skillpm.cjs"), ...line.split(" ")], {
    cwd: project,
    env,
    stdio: "inherit",
  });
  if (status !== expected) throw new Error(`It exited with ${status}, not ${expected}.`);
}

try {
  cpSync(join(checkout, "examples/skills"), upstream, { recursive: true });
  mkdirSync(project);
  publish("First version");
  skillpm(`install ${pathToFileURL(upstream).href} --all`);

  console.log("\n# Upstream publishes a new version.");
  const file = join(upstream, "commit-messages/SKILL.md");
  writeFileSync(
    file,
    `${readFileSync(file, "utf8").replace("1.0.0", "1.1.0")}4. Wrap the body at 72 characters.\n`,
  );
  publish("Wrap the body");
  skillpm("update");
  skillpm("rollback");
  skillpm("audit");

  console.log("\n# You edit an installed skill. It is noticed, and never overwritten.");
  appendFileSync(join(project, ".claude/skills/commit-messages/SKILL.md"), "4. Name the ticket.\n");
  skillpm("audit", 1);
  skillpm("update", 1);
  skillpm("update --force");
  skillpm("generations");
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

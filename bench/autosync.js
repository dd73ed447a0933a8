// Measures what autosync adds to a checkout that leaves the lockfile as it is. It needs a build, and bash.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const [skills, checkouts, rounds] = [100, 20, 5];
const command = fileURLToPath(new URL("../dist/skillpm.cjs", import.meta.url));
const root = fs.mkdtempSync(join(tmpdir(), "skillpm-bench-"));
const options = { cwd: join(root, "project"), env: { PATH: process.env.PATH, HOME: root }, encoding: "utf8" };
const git = (...args) =>
  execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@example.invalid", ...args], options);
const skillpm = (...args) => execFileSync(process.execPath, [command, ...args], options);

/** The median time for one run of `line`, in milliseconds. CPU time counts every child. */
function report(title, line) {
  const loop = `TIMEFORMAT='%R %U %S'; time for i in $(seq ${checkouts}); do ${line}; done`;
  const samples = Array.from({ length: rounds }, () => {
    const [wall, user, system] = spawnSync("bash", ["-c", loop], options).stderr.split(" ").map(Number);
    return { wall, cpu: user + system };
  });
  const median = (key) => samples.map((one) => one[key]).toSorted((a, b) => a - b)[rounds >> 1];
  const shown = (key) => `${((median(key) * 1000) / checkouts).toFixed(1)} ms`;
  console.log(`| ${title} | ${shown("wall")} | ${shown("cpu")} |`);
}

try {
  for (let at = 0; at < skills; at++) {
    const folder = join(root, "source", "skills", `skill-${at}`);
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(join(folder, "SKILL.md"), `---\nname: skill-${at}\ndescription: One of many.\n---\n`);
  }
  fs.mkdirSync(options.cwd);
  git("init", "-q", "-b", "main");
  skillpm("init", "--no-vendor");
  skillpm("install", "../source", "--all");
  git("add", "-A");
  git("commit", "-q", "-m", "Add skills");
  git("checkout", "-q", "-b", "topic");
  fs.writeFileSync(join(options.cwd, "notes.txt"), "");
  git("add", "-A");
  git("commit", "-q", "-m", "Add notes");

  const checkout = "git checkout -q -";
  console.log("| Checkout | Wall | CPU |\n| --- | --- | --- |");
  report("Without autosync", checkout);
  skillpm("autosync", "on");
  skillpm("autosync", "run");
  report("With autosync", checkout);
  git("config", "core.hooksPath", "elsewhere");
  skillpm("autosync", "on");
  report("With autosync, handing over to a `core.hooksPath`", checkout);
  skillpm("autosync", "off");
  skillpm("autosync", "run");
  skillpm("install");
  report(
    "Followed by `autosync run`, as under a hook manager",
    `${checkout}; "${process.execPath}" "${command}" autosync run`,
  );
} finally {
  fs.rmSync(root, { recursive: true, force: true });
}

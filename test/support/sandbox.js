import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect, onTestFinished } from "vitest";
import { copyTree, snapshot, writeFiles } from "./files.js";
import { runMain } from "./main.js";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
export const command = join(checkout, "dist/skillpm.cjs");
const preload = join(checkout, "test/support/faults.cjs");

/** Node reads these variables once, as it starts, so a command that is given one needs a process of its own. */
const readAtStart = /^(NODE_|LC_|LANG$|TZ$)/;

/**
 * A scratch machine for one test: a home folder, a project, and the built command. A `system` stands in for another
 * operating system, with its own disk, settings of git and way to start Node (see platforms/systems.js).
 */
export function sandbox(system) {
  const root = fs.realpathSync(fs.mkdtempSync(join(system?.disk ?? tmpdir(), "skillpm-test-")));
  const children = new Set();
  onTestFinished(() => {
    for (const child of children) child.kill("SIGKILL");
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  const home = writeFiles(join(root, "home"), {
    ".gitconfig": `[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n${system?.gitConfig ?? ""}`,
  });
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: writeFiles(join(root, "tmp"), {}),
    GIT_CONFIG_NOSYSTEM: "1",
    ...system?.env,
  };
  // Without this setting, every commit starts one more git to see whether the repository needs tidying.
  const git = (cwd, args, input) =>
    execFileSync("git", ["-c", "maintenance.auto=false", ...args], {
      cwd,
      env,
      input,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();

  function spawnNode(args, cwd, more = {}) {
    const options = { cwd, env: { ...env, ...more } };
    const child = system ? system.startNode(args, options) : spawn(process.execPath, args, options);
    children.add(child);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    const done = new Promise((resolve) => {
      child.on("close", (code, signal) => {
        children.delete(child);
        resolve({ code, signal, ...output, text: output.stdout + output.stderr });
      });
    });
    return { child, output, done };
  }

  function folder(path) {
    /** Starts a real process. Arguments are words; a last object holds `env`, `cwd` and `faults` (see faults.cjs). */
    const start = (...words) => {
      const options = typeof words.at(-1) === "object" ? words.pop() : {};
      const faults = options.faults ? { FAULTS: JSON.stringify(options.faults) } : {};
      const args = [...(options.faults ? ["--require", preload] : []), command, ...words];
      return spawnNode(args, join(path, options.cwd ?? ""), { ...options.env, ...faults });
    };
    /** Takes what `start` takes, and `input`. It starts a process only for options that need one. */
    const run = (...words) => {
      const options = typeof words.at(-1) === "object" ? words.pop() : {};
      const variables = Object.entries({ ...env, ...options.env }).filter(([, value]) => value !== undefined);
      if (system || options.faults || variables.some(([name]) => readAtStart.test(name))) {
        const { child, done } = start(...words, options);
        if (options.input !== undefined) child.stdin.on("error", () => {}).end(options.input);
        return done;
      }
      return runMain(words.map(String), {
        env: Object.fromEntries(variables.map(([name, value]) => [name, String(value)])),
        cwd: fs.realpathSync(join(path, options.cwd ?? "")),
        input: options.input,
      });
    };
    const self = {
      path,
      url: pathToFileURL(path).href,
      start,
      run,
      at: (...parts) => join(path, ...parts),
      has: (file) => fs.lstatSync(join(path, file), { throwIfNoEntry: false }) !== undefined,
      names: (below) => (self.has(below) ? fs.readdirSync(join(path, below)).toSorted() : []),
      read: (file) => fs.readFileSync(join(path, file), "utf8"),
      readJson: (file) => JSON.parse(self.read(file)),
      pins: () => self.readJson("skillpm-lock.json").packages,
      snapshot: (options) => snapshot(path, options),
      git: (...args) => git(path, args),
      gitWith: (input, ...args) => git(path, args, input),
      write(files) {
        writeFiles(path, files);
        return self;
      },
      editJson(file, edit) {
        const value = self.readJson(file);
        edit(value);
        fs.writeFileSync(join(path, file), `${JSON.stringify(value, null, 2)}\n`);
      },
      commit(files = {}) {
        self.write(files).git("add", "-A");
        self.git("commit", "-q", "--allow-empty", "-m", "change");
        return self.git("rev-parse", "HEAD");
      },
      /** Commits, with an annotated tag. */
      release(tag, files) {
        self.commit(files);
        self.git("tag", "-am", tag, tag);
        return self;
      },
      /** Leaves what a fresh clone has, if the skill folders are not committed. */
      wipe: () => self.write({ ".agents": null, ".claude": null, ".skillpm": null }),
      async ok(...words) {
        const result = await run(...words);
        expect(result.code, result.text).toBe(0);
        return result;
      },
      json: async (...words) => JSON.parse((await self.ok("--json", ...words)).stdout),
      /** Expects this error code, and that nothing an agent or git reads has changed. */
      async fails(code, ...words) {
        const before = self.snapshot();
        const result = await run("--json", ...words);
        const { error } = JSON.parse(result.stdout);
        expect(error?.code, result.text).toBe(code);
        expect(result.code).toBe(
          { usage: 2, "choice-needed": 2, uncertain: 3, "publish-uncertain": 3 }[code] ?? 1,
        );
        expect(self.snapshot()).toEqual(before);
        return `${error.message}\n${error.hint}`;
      },
      findings: async (...words) =>
        JSON.parse((await run("audit", "--json", ...words)).stdout).findings.map(
          ({ rule, path: at }) => `${rule} ${at}`,
        ),
      copy: (name) => folder(copyTree(path, join(root, name))),
      clone(name, ...flags) {
        git(root, ["clone", "-q", ...flags, path, name]);
        return folder(join(root, name));
      },
    };
    return self;
  }

  const make = (name, files = {}) => folder(writeFiles(join(root, name), files));
  return {
    root,
    env,
    spawnNode,
    home: folder(home),
    project: make("project"),
    folder: make,
    /** Clones a repository that lies anywhere, such as on another machine. */
    clone(origin, name, ...flags) {
      git(root, ["clone", "-q", ...flags, origin.path, name]);
      return folder(join(root, name));
    },
    repo: (name, files = {}) => {
      const repo = make(name);
      repo.git("init", "-q");
      repo.commit(files);
      return repo;
    },
    dropCache: () => fs.rmSync(join(home, ".cache"), { recursive: true, force: true }),
  };
}

export async function until(condition) {
  for (const deadline = Date.now() + 60_000; !(await condition()); await sleep(10)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${condition}`);
  }
}

/** A command says "paused" just before it stops, so one signal could come too early. */
export async function resume({ child, done }) {
  await until(() => !child.kill("SIGCONT"));
  return done;
}

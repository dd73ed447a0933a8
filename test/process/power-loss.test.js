// A power cut keeps only what was flushed: a file's bytes by its own flush, and a name by its folder's.
// This replays the recorded operations against that rule, at each moment that depends on earlier ones.
import { dirname, relative } from "node:path";
import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";
import { sweepCases, traced } from "../support/sweep-cases.js";

const asMacOs = 'Object.defineProperty(process, "platform", { value: "darwin" });';
const within = (folder, path) => path === folder || path.startsWith(`${folder}/`);
/** What no recovery reads: the lock, the stat cache, and scratch files on their way elsewhere. */
const isScratch = (path) =>
  /^\.skillpm\/(lock|stats$|\.gitignore$|staging\/(packages|[^/]+\.(tmp|tar|json|log)$))/.test(path);
/** What agents use. An extension's data folder is among that, and is made by the switch. */
const isVisible = (path) => !within(".skillpm", path) || within(".skillpm/data", path);

function violations(trace, root) {
  const bytes = new Set();
  const names = new Set();
  const found = [];
  const local = (path) => path && relative(root, path);
  const require = (moment, test_) => {
    for (const path of [...bytes, ...names])
      if (!isScratch(path) && test_(path)) found.push(`${moment}: ${path}`);
  };
  let isSwitching = false;
  let isClosed = false;

  for (const entry of trace) {
    const [op, path, to] = [entry.op, local(entry.path), local(entry.to)];
    if (op === "exit")
      require("at exit", (one) => isVisible(one) || !/^\.skillpm\/(staging|store|generations)/.test(one));
    if (
      path === undefined ||
      path.startsWith("..") ||
      (op !== "fsync" && op !== "rename" && path.startsWith(".skillpm/lock"))
    )
      continue;

    if (op === "rename") {
      if (!isSwitching && (isVisible(path) || isVisible(to))) {
        isSwitching = true;
        require("before the switch", (one) => !isVisible(one));
      }
      if (to === ".skillpm/current.json") require("before the commit", () => true);
      if (/^\.skillpm\/(generations|store)\//.test(to))
        require("before a record", (one) => one === ".skillpm/journal.json");
      if (bytes.has(path) && !isScratch(to) && !to.includes("/staging/"))
        found.push(`renamed before its flush: ${to}`);
      for (const set of [bytes, names]) {
        for (const one of Array.from(set).filter((candidate) => within(path, candidate))) {
          set.delete(one);
          set.add(to + one.slice(path.length));
        }
      }
      names.add(to);
      if (isVisible(path)) names.add(path);
    } else if (op === "fsync") {
      bytes.delete(path);
      for (const one of names) if (dirname(one) === (path || ".")) names.delete(one);
    } else if (["rm", "unlink", "rmdir"].includes(op)) {
      if (path === ".skillpm/journal.json" && !isClosed) {
        require("before the journal goes", (one) => !one.startsWith(".skillpm/staging"));
        isClosed = true;
        names.add(path);
      } else if (within(".skillpm/staging", path) && isClosed) {
        require("before staging goes", (one) => one === ".skillpm/journal.json");
      }
    } else if (op === "mkdir") {
      for (let one = path; entry.made && within(local(entry.made), one); one = dirname(one)) names.add(one);
    } else {
      const written = to ?? path;
      if (op !== "write" && op !== "chmod") names.add(written);
      if (!["symlink", "cp", "utimes"].includes(op)) bytes.add(written);
    }
  }
  return found;
}

test.each(Object.keys(sweepCases))("no step of %s depends on unflushed data", async (name) => {
  const box = sandbox();
  const trace = await traced(box.project, await sweepCases[name](box));
  expect(violations(trace, box.project.path)).toEqual([]);
});

test("nor does an undo", async () => {
  const box = sandbox();
  await box.project.run(...(await sweepCases.update(box)), {
    faults: { match: "^rename \\S+ \\S+/current.json", action: "kill" },
  });
  const trace = await traced(box.project, ["recover"]);
  expect(trace.filter(({ op, to }) => op === "rename" && to.includes(".agents"))).toHaveLength(2);
  expect(violations(trace, box.project.path)).toEqual([]);
});

test("the check notices each kind of missing flush", async () => {
  const box = sandbox();
  const trace = await traced(box.project, await sweepCases.update(box));
  const kinds = [
    /SKILL\.md$/,
    /\/bin$/,
    /\.tar$/,
    /\.tmp$/,
    /staging\/new$/,
    /staging\/old$/,
    /\.agents\/skills$/,
    /\.skillpm$/,
    /store$/,
    /generations$/,
    /saved/,
    /project$/,
  ];
  for (const kind of kinds) {
    const without = trace.filter(({ op, path }) => op !== "fsync" || !kind.test(path));
    expect(violations(without, box.project.path), String(kind)).not.toEqual([]);
  }
});

test("many files take a sync of the whole disk before the journal; its failure stops the change, and without it each is flushed", async () => {
  const box = sandbox();
  const names = Array.from({ length: 600 }, (_, number) => `notes/${number}.md`);
  const source = box.folder("a", {
    "SKILL.md": skill("a"),
    ...Object.fromEntries(names.map((name) => [name, name])),
  });
  const words = ["install", source.path, "-a", "codex"];
  /** Runs this script in place of `sync`, on what passes for ext4. */
  const withSync = (script) => {
    const preload = `const [fs, processes] = [require("node:fs"), require("node:child_process")];
      const { spawn } = processes;
      fs.statfsSync = () => ({ type: 0xef53 });
      processes.spawn = (program, args, options) => spawn("/bin/sh", ["-c", ${JSON.stringify(script)}, program, ...args], options);`;
    return { env: { NODE_OPTIONS: `--require ${box.folder(".", { "sync.cjs": preload }).at("sync.cjs")}` } };
  };
  const flushedNotes = (trace) =>
    trace.filter(({ op, path }) => op === "fsync" && /notes\/\d/.test(path)).length;

  expect(
    await box.project.fails("io", ...words, withSync("echo 'Input/output error' >&2; exit 1")),
  ).toContain("Input/output");
  for (const failing of ["! test -e .skillpm/staging/new", "test -e .skillpm/staging/new"]) {
    const once = withSync(`if ${failing}; then echo 'Input/output error' >&2; exit 1; fi`);
    expect(await box.project.fails("io", ...words, once), failing).toContain("Input/output");
  }
  expect(
    flushedNotes(await traced(box.folder("old"), words, withSync("echo 'unknown option' >&2; exit 1"))),
  ).toBe(600);
  const watching = withSync(`"$0" "$@" && { /bin/ls -R .skillpm > ../seen; true; }`);
  expect(flushedNotes(await traced(box.project, words, watching))).toBe(0);
  // This is what the last sync saw. An earlier one only gives the disk a head start.
  const seen = box.folder(".").read("seen");
  expect([/new\/0\/notes:\n[^:]*599\.md/.test(seen), seen.includes("journal.json")]).toEqual([true, false]);
});

test("on macOS, where each flush waits for the drive, their number does not grow with the skills", async () => {
  const box = sandbox();
  const env = { NODE_OPTIONS: `--require ${box.folder(".", { "mac.cjs": asMacOs }).at("mac.cjs")}` };
  const counts = [];
  for (const count of [1, 40]) {
    const source = box.folder(`up-${count}`, skills(Array.from({ length: count }, (_, at) => `s${at}`)));
    const trace = await traced(box.folder(`project-${count}`), ["install", source.path, "--all"], { env });
    counts.push(trace.filter(({ op }) => op === "fsync").length);
  }
  expect(counts).toEqual([9, 9]);
});

import fs from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { teamWithClone, updated } from "../../support/autosync.js";
import { executable, link } from "../../support/files.js";
import { checkout, command, sandbox } from "../../support/sandbox.js";

const shellHook = (ending) => executable(`#!/bin/sh -e\necho "\${0##*/} $1 $(cat)"\n${ending}`);
const script = 'console.log(require("path").basename(process.argv[1]), process.argv[2], "");\n';
const nodeHook = executable(`#!${process.execPath}\n${script}`);
const twoFacedHook = executable(`#!/bin/sh\n":" //; exec '${process.execPath}' "$0" "$@"\n${script}`);

/** What git's settings and hooks are, without what a pull changes. */
const setUp = (clone) =>
  Object.entries(clone.snapshot({ skip: [".skillpm"] })).filter(([path]) =>
    /^\.git\/(hooks|config|info|skillpm)/.test(path),
  );

test.each([
  ["a script that ends in exit", { ".git/hooks/post-merge": shellHook("exit 0\n") }],
  ["a script that ends in exec, with no last newline", { ".git/hooks/post-merge": shellHook("exec true") }],
  ["another language", { ".git/hooks/post-merge": nodeHook }],
  ["a shell script that turns into another language", { ".git/hooks/post-merge": twoFacedHook }],
  ["a link to a tracked script", { ".git/hooks/post-merge": link("../../tracked/post-merge") }],
  ["a hooks folder that is a link", { ".git/hooks": link("../tracked") }],
  ["a tracked core.hooksPath", {}, "tracked"],
])("an existing hook still runs, and off restores all: %s", async (_, hooks, hooksPath) => {
  const files = { "tracked/post-merge": shellHook("") };
  const { mine, pull, bump, edition } = await teamWithClone({ on: false, files });
  if (hooks[".git/hooks"]) mine.write({ ".git/hooks": null });
  mine.write(hooks);
  if (hooksPath) mine.git("config", "core.hooksPath", hooksPath);
  const before = setUp(mine);
  await mine.ok("autosync", "on");
  const once = setUp(mine);
  await mine.ok("autosync", "on");
  expect(setUp(mine)).toEqual(once);
  await bump("two");
  expect(await pull()).toBe(`${updated}post-merge 0 \n`);
  expect(mine.git("status", "--porcelain")).toBe("");

  await mine.ok("autosync", "off");
  expect(setUp(mine)).toEqual(before);
  await bump("three");
  expect([await pull(), edition()]).toEqual(["post-merge 0 \n", "two"]);
});

test.each([
  ["no hooks folder", { ".git/hooks": null }],
  ["a hook that is turned off", { ".git/hooks/post-merge": "#!/bin/sh\necho off\n" }],
  [
    "a hook in Latin-1",
    { ".git/hooks/post-merge": executable(Buffer.from("#!/bin/sh\n# \xe9\n", "latin1")) },
  ],
])("off restores %s", async (_, hooks) => {
  const { mine, pull, bump } = await teamWithClone({ on: false });
  const before = setUp(mine.write(hooks));
  await mine.ok("autosync", "on");
  await bump("two");
  expect(await pull()).toBe(updated);
  await mine.ok("autosync", "off");
  expect(setUp(mine)).toEqual(before);
});

test("a hook keeps its input, and what is added to one of skillpm's outlasts off", async () => {
  const { mine, pull, bump } = await teamWithClone({ on: false });
  mine.write({ ".git/hooks/post-rewrite": shellHook("") });
  await mine.ok("autosync", "on");
  fs.appendFileSync(mine.at(".git/hooks/post-merge"), "echo mine\n");
  mine.commit({ "mine.txt": "" });
  await bump("two");
  expect(await pull("--rebase")).toMatch(/^skillpm: updated pdf.\npost-rewrite rebase \w{40} \w{40}\n$/);
  await mine.ok("autosync", "off");
  expect(mine.read(".git/hooks/post-merge")).toMatch(/\.\necho mine\n$/);
});

test("a shared core.hooksPath is not touched, and still guards this clone, its worktrees, and a moved clone", async () => {
  const { mine, home, git, folder, pull, bump, edition } = await teamWithClone({ on: false });
  const shared = folder("home/hooks", { "pre-commit": executable("#!/bin/sh\necho refused\nexit 1\n") });
  mine.git("config", "--global", "core.hooksPath", "~/hooks");
  const before = [shared.snapshot(), home.read(".gitconfig")];
  await mine.ok("autosync", "on");
  expect([shared.snapshot(), home.read(".gitconfig")]).toEqual(before);
  const commit = (where) => git(where, "commit", "--allow-empty", "-m", "x", { code: 1 });
  expect(await commit(mine)).toBe("refused\n");
  expect(await git(mine, "worktree", "add", "-q", "../second")).toBe("skillpm: added pdf.\n");
  expect(await commit(folder("second"))).toBe("refused\n");

  mine.git("config", "--global", "core.hooksPath", "~/no-hooks");
  await bump("two");
  expect(await pull()).toBe(updated);
  mine.git("config", "--global", "core.hooksPath", "~/hooks");

  const moved = mine.copy("moved [1]");
  mine.write({ ".": null });
  expect(await commit(moved)).toBe("refused\n");
  expect((await moved.ok("status")).stderr).toContain("Run `skillpm autosync on`");
  await moved.ok("autosync", "on");
  expect(await git(moved, "checkout", "-q", "HEAD~")).toBe(updated);
  expect([edition(moved), (await moved.json("status")).autosync]).toEqual(["one", true]);
});

test("a skillpm that has moved is looked for on the PATH, and Node starts only when there is news", async () => {
  const { mine, team, env, git, folder, spawnNode, pull, bump } = await teamWithClone({ on: false });
  const copy = folder("copy");
  for (const part of ["skillpm.cjs", "command", "parts"])
    fs.cpSync(join(checkout, "dist", part), copy.at("dist", part), { recursive: true });
  expect((await spawnNode([copy.at("dist/skillpm.cjs"), "autosync", "on"], mine.path).done).code).toBe(0);
  await bump("two");
  expect(await pull()).toBe(updated);

  copy.write({ dist: null });
  const others = env.PATH.split(delimiter).filter((one) => !fs.existsSync(join(one, "skillpm")));
  const without = { env: { PATH: others.join(delimiter) } };
  team.commit({ "notes.txt": "more" });
  expect(await pull(without)).toBe("");
  await bump("three");
  expect(await pull(without)).toMatch(/^skillpm: not synced, since skillpm has moved or is gone\..*\n$/);

  const bin = folder("bin", {
    skillpm: executable(`#!/bin/sh\nexec '${process.execPath}' '${command}' "$@"\n`),
  });
  const PATH = [bin.path, ...others].join(delimiter);
  expect(await git(mine, "checkout", "-q", "-b", "topic", { env: { PATH } })).toBe(updated);
});

test("a hook manager's line needs no autosync on, only one install", async () => {
  const { mine, pull, bump } = await teamWithClone({ on: false });
  mine.write({
    ".git/hooks/post-merge": executable(`#!/bin/sh\n'${process.execPath}' '${command}' autosync run\n`),
  });
  await bump("two");
  expect(await pull()).toBe("skillpm: Run `skillpm install` for pdf (nothing accepted yet).\n");
  await mine.ok("install");
  await bump("three");
  expect(await pull()).toBe(updated);
});

test("autosync needs a project in a repository, and hooks that git will call", async () => {
  const { project, repo } = sandbox();
  await project.ok("init");
  await project.fails("no-project", "autosync", "on");
  await project.fails("usage", "autosync", "on", "-g");
  const own = repo("own");
  await own.fails("no-project", "autosync", "on");
  await own.ok("init");
  own.git("config", "extensions.worktreeConfig", "true");
  own.git("config", "--worktree", "core.hooksPath", "elsewhere");
  const before = setUp(own);
  expect(await own.fails("io", "autosync", "on")).toContain("skillpm autosync run");
  expect(setUp(own)).toEqual(before);
});

test("a skillpm inside the work tree is refused, since a branch could replace it", async () => {
  const { mine, env, spawnNode } = await teamWithClone({ on: false });
  const dist = mine.at("node_modules/skillpm-cli/dist");
  for (const part of ["skillpm.cjs", "command", "parts"])
    fs.cpSync(join(checkout, "dist", part), join(dist, part), { recursive: true });
  const others = env.PATH.split(delimiter).filter((one) => !fs.existsSync(join(one, "skillpm")));
  mine.write({ "node_modules/.bin/skillpm": link("../skillpm-cli/dist/skillpm.cjs") });
  const PATH = [mine.at("node_modules/.bin"), ...others].join(delimiter);
  const { code, stderr } = await spawnNode([join(dist, "skillpm.cjs"), "autosync", "on"], mine.path, { PATH })
    .done;
  expect([code, stderr, mine.has(".git/skillpm")]).toEqual([
    1,
    expect.stringContaining("unsafe-path"),
    false,
  ]);
});

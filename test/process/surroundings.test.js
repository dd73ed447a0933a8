// The command as containers and CI run it: as a user without a home, under a limit, or after root.
import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { tgz } from "../support/archives.js";
import { copyTree, skill, skills } from "../support/files.js";
import { serveGit } from "../support/git-server.js";
import { command, sandbox } from "../support/sandbox.js";
import { serve } from "../support/web.js";

const isRoot = process.getuid?.() === 0;
/** A number that has no account, as `docker run --user` gives. */
const stranger = 54321;

const run = (program, args, options) =>
  new Promise((resolve) =>
    execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, text: stdout + stderr }),
    ),
  );

/** Two sources, and a project and a temporary folder that the stranger can write. */
async function container() {
  const box = sandbox();
  const source = box.repo("up", skills(["a"]));
  const site = await serve({ "/b.tgz": tgz(skills(["b"])) });
  const sources = [`${(await serveGit(box)).origin}/up`, `${site.origin}/b.tgz`];
  const program = join(copyTree(dirname(command), join(box.root, "package/dist")), "skillpm.cjs");
  fs.chmodSync(box.root, 0o755);
  fs.chmodSync(box.env.TMPDIR, 0o1777);
  fs.chownSync(box.project.path, stranger, stranger);
  const as = (env) => {
    const start = (...args) =>
      run(process.execPath, [program, ...args], {
        cwd: box.project.path,
        env: { ...box.env, ...env },
        uid: stranger,
        gid: stranger,
      });
    const ok = async (...args) => {
      const { code, text } = await start(...args);
      expect(code, text).toBe(0);
    };
    return { start, ok };
  };
  return { ...box, source, sources, as, spare: join(box.env.TMPDIR, `skillpm-cache-${stranger}`) };
}

const homes = {
  "read-only": () => ({}),
  unset: () => ({ HOME: undefined }),
  missing: ({ root }) => ({ HOME: join(root, "nobody") }),
  "closed to this user": ({ home }) => {
    fs.chmodSync(home.path, 0o700);
    return {};
  },
};

test.runIf(isRoot).each(Object.keys(homes))("a project works when the home folder is %s", async (kind) => {
  const box = await container();
  const { ok, start } = box.as(homes[kind](box));
  await ok("install", ...box.sources);
  box.source.commit(skills(["a"], "Two.\n"));
  for (const words of [["outdated"], ["update"], ["remove", "b"], ["rollback"], ["audit", "--online"]])
    await ok(...words);
  box.project.wipe();
  await ok("install", "--frozen", "--offline");
  expect([box.project.read(".agents/skills/a/SKILL.md"), box.project.has(".agents/skills/b")]).toEqual([
    skill("a", "Two.\n"),
    true,
  ]);
  expect(fs.statSync(box.spare).mode & 0o777).toBe(0o700);

  box.project.editJson("skillpm.json", (file) => (file.consumers = { app: { start: ["true"] } }));
  for (const words of [["trust"], ["install", "-g", box.sources[0]]]) {
    const { code, text } = await start(...words, "--yes");
    expect([code, text]).toEqual([1, expect.stringContaining("SKILLPM_HOME")]);
  }
});

test.runIf(isRoot)("what root has put in the cache still serves offline, and stops no update", async () => {
  const box = await container();
  fs.chownSync(box.home.path, stranger, stranger);
  await box.folder("roots").ok("install", ...box.sources);
  const { ok } = box.as({});
  await ok("install", box.sources[0], "--offline");
  // Now only the entries are root's, and not the folders that hold them.
  execFileSync(
    "chown",
    [
      String(stranger),
      ".",
      "skillpm",
      "skillpm/git",
      "skillpm/web",
      "skillpm/web/files",
      "skillpm/web/addresses",
    ],
    { cwd: box.home.at(".cache") },
  );
  await ok("install", box.sources[1]);
  box.source.commit(skills(["a"], "Two.\n"));
  await ok("update");
  expect(box.project.read(".agents/skills/a/SKILL.md")).toBe(skill("a", "Two.\n"));
});

test.runIf(isRoot)("a spare cache that another user has made is not used", async () => {
  const box = await container();
  fs.mkdirSync(box.spare);
  fs.chmodSync(box.spare, 0o777);
  await box.as({}).ok("install", ...box.sources);
  expect(fs.readdirSync(box.env.TMPDIR, { recursive: true })).toEqual([`skillpm-cache-${stranger}`]);
});

test.runIf(process.platform === "linux")(
  "under a limit on virtual memory, the error's own hint makes it work",
  async () => {
    const { project, env } = sandbox();
    const site = await serve({ "/a.tgz": tgz(skills(["a"])) });
    const args = [
      "-c",
      'ulimit -v 8000000; exec "$@"',
      "sh",
      process.execPath,
      command,
      "install",
      `${site.origin}/a.tgz`,
    ];
    const { code, text } = await run("sh", args, { cwd: project.path, env });
    // Later versions of Node notice the limit themselves.
    if (code !== 0) {
      expect([code, text]).toEqual([1, expect.stringMatching(/^error.*ulimit -v.*\nhint: .*\n$/)]);
      const NODE_OPTIONS = /NODE_OPTIONS=([\w-]+)/.exec(text)[1];
      await run("sh", args, { cwd: project.path, env: { ...env, NODE_OPTIONS } });
    }
    expect(Object.keys(project.pins())).toEqual(["a"]);
  },
);

test("many sources at once raise no warning from Node", async () => {
  const { project, repo } = sandbox();
  const names = Array.from({ length: 12 }, (_, index) => `s${index}`);
  const pages = {};
  const waiting = [];
  // No archive is sent until all are asked for, so that they are under way together.
  for (const name of names) {
    pages[`/${name}.tgz`] = (_request, response) => {
      waiting.push(() => response.end(tgz(skills([`web-${name}`]))));
      if (waiting.length === names.length) for (const send of waiting) send();
    };
  }
  const { origin } = await serve(pages);
  for (const sources of [
    names.map((name) => repo(name, skills([name])).url),
    names.map((name) => `${origin}/${name}.tgz`),
  ]) {
    const { code, stderr } = await project.start("install", ...sources).done;
    expect([code, stderr]).toEqual([0, expect.not.stringContaining("(node:")]);
  }
});

test.runIf(isRoot)(
  "a folder that cannot be searched fails a recursive run, and hides no project",
  async () => {
    const box = await container();
    box.project.write({
      "closed/skillpm.json": "{}",
      "open/skillpm.json": "{}",
      "unlisted/a/skillpm.json": "{}",
    });
    fs.chmodSync(box.project.at("closed"), 0o700);
    fs.chmodSync(box.project.at("unlisted"), 0o744);
    const { code, text } = await box.as({}).start("audit", "--recursive");
    expect(text).toContain("3 projects; 2 need attention: closed, unlisted/a.");
    expect(code).toBe(1);
  },
);

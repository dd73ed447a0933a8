import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { copyTree, skills } from "../support/files.js";
import { plainSkill } from "../support/routing.js";
import { command, sandbox, until } from "../support/sandbox.js";

test("what runs is the source that a user can read, whatever Node has cached", async () => {
  const { project, home, root, spawnNode } = sandbox();
  const copy = copyTree(dirname(command), join(root, "package/dist"));
  const list = async () => (await spawnNode([join(copy, "skillpm.cjs"), "list"], project.path).done).stdout;
  project.write({ "skillpm.json": "{}" });
  expect(await list()).toContain("No packages.");

  // The edit keeps the length, which is all that V8 itself compares.
  for (const name of fs.readdirSync(join(copy, "command"))) {
    const file = join(copy, "command", name);
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll("No packages.", "NO PACKAGES."));
  }
  expect(await list()).toContain("NO PACKAGES.");

  for (const name of fs.readdirSync(home.path, { recursive: true }))
    if (name.includes("compiled/") && fs.statSync(home.at(name)).isFile()) home.write({ [name]: "damaged" });
  expect(await list()).toContain("NO PACKAGES.");
});

test("an install with nothing to do loads few files, and no validator or parser", async () => {
  const { project, folder, spawnNode } = sandbox();
  await project.ok("install", folder("source", skills(["a"])).path);
  await until(
    async () =>
      (await project.ok("install")) &&
      project.has(".skillpm/stats") &&
      project.read(".skillpm/stats").includes('"inSync"'),
  );
  const report = 'process.on("exit", () => console.error(JSON.stringify(Object.keys(require.cache))));';
  const preload = folder("probe", { "loaded.cjs": report }).at("loaded.cjs");
  const { code, stderr } = await spawnNode(["--require", preload, command, "install"], project.path).done;
  const loaded = JSON.parse(stderr);
  expect(code).toBe(0);
  expect(loaded.filter((file) => /dist[\\/]parts[\\/]/.test(file))).toEqual([]);
  expect(loaded.length).toBeLessThan(25);
});

const pdf = plainSkill("pdf", "Fill PDF forms.");

test("route runs its source too, whatever it has kept of its compiled code", async () => {
  const { project, home, root, spawnNode } = sandbox();
  const copy = copyTree(dirname(command), join(root, "package/dist"));
  const route = async () =>
    (await spawnNode([join(copy, "skillpm.cjs"), "route", "pdf"], project.path).done).text;
  project.write(pdf);
  expect(await route()).toContain("Routed to");

  for (const name of fs.readdirSync(join(copy, "route"))) {
    const file = join(copy, "route", name);
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("Routed to", "ROUTED TO"));
  }
  expect(await route()).toContain("ROUTED TO");

  const kept = fs.readdirSync(home.path, { recursive: true }).filter((name) => name.includes("compiled/"));
  expect(kept).not.toEqual([]);
  for (const file of kept.map((name) => home.at(name)).filter((one) => fs.statSync(one).isFile())) {
    const bytes = fs.readFileSync(file);
    fs.writeFileSync(file, bytes.fill(0, bytes.length / 2));
  }
  expect(await route()).toContain("ROUTED TO");
});

test("a route from the index loads few files, and no parser", async () => {
  const { project, folder, spawnNode } = sandbox();
  project.write(pdf);
  const report = 'process.on("exit", () => console.error(JSON.stringify(Object.keys(require.cache))));';
  const preload = folder("probe", { "loaded.cjs": report }).at("loaded.cjs");
  let loaded;
  await until(async () => {
    const { stderr } = await spawnNode(["--require", preload, command, "route", "fill a PDF"], project.path)
      .done;
    loaded = JSON.parse(stderr);
    return !loaded.some((file) => /library-/.test(file));
  });
  expect(loaded.filter((file) => /dist[\\/]parts[\\/]/.test(file))).toEqual([]);
  expect(loaded.length).toBeLessThan(12);
});

test("route --suggest ends well with an input that stays open, a closed output or a wrong flag", async () => {
  const project = sandbox().project.write(pdf);
  const input = JSON.stringify({ prompt: "fill in this PDF form" });
  const [answered, unfed, unread] = Array.from({ length: 3 }, () => project.start("route", "--suggest"));
  answered.child.stdin.write(input);
  unread.child.stdout.destroy();
  unread.child.stdin.end(input);
  expect(await answered.done).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("SKILL.md"),
    stderr: "",
  });
  for (const { done } of [unfed, unread, project.start("route", "--suggest", "--nope")])
    expect(await done).toMatchObject({ code: 0, text: "" });
});

import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { copyTree, skills } from "../support/files.js";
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
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("No packages.", "NO PACKAGES."));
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

import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { skills } from "./support/files.js";
import { checkout, command, expectNoDebris, resume, sandbox, until } from "./support/sandbox.js";

const whileHolding = (action) => ({ faults: { match: "^open \\S+/staging/", action } });
const impatient = { env: { SKILLPM_LOCK_TIMEOUT: "0" } };

/** The name of a lock file that a killed command left, in its parts: pid, start, namespace, boot, host. */
async function deadOwner(project) {
  await project.write(skills(["a", "b"])).run("install", "./skills/a", whileHolding("kill"));
  return project.names(".skillpm/lock")[0].split("-");
}

test("a paused holder keeps the lock, and the waiter says whom it waits for", async () => {
  const { project } = sandbox();
  const holder = project.write(skills(["a", "b"])).start("install", "./skills/a", whileHolding("stop"));
  await until(() => holder.output.stderr.includes("paused"));
  // As if it had been paused for years.
  fs.utimesSync(project.at(".skillpm/lock", project.names(".skillpm/lock")[0]), 1, 1);
  await project.fails("locked", "recover", "--force", impatient);
  const waiter = project.start("install", "./skills/b");
  await until(() =>
    waiter.output.stderr.includes(`Waiting for skillpm install (pid ${holder.child.pid} on `),
  );
  expect(project.has("skillpm.json")).toBe(false);
  expect([(await resume(holder)).code, (await waiter.done).code]).toEqual([0, 0]);
  expect(Object.keys(project.pins())).toEqual(["a", "b"]);
});

test.each([
  ["has died", (parts) => parts],
  ["has died, and whose pid is in use again", (parts) => parts.with(0, process.pid)],
  ["ran before a reboot", (parts) => parts.with(0, process.pid).with(3, "abc")],
])("the lock of a holder that %s is taken with no wait at all", async (_, alter) => {
  const { project } = sandbox();
  const owner = alter(await deadOwner(project)).join("-");
  project.write({ ".skillpm/lock": null, [`.skillpm/lock/${owner}`]: "" });
  await project.ok("install", "./skills/b", impatient);
  expectNoDebris(project);
});

test.each([
  ["container", (parts) => parts.with(2, "1")],
  ["host", (parts) => parts.with(3, "abc").with(4, "def")],
])(
  "a holder in another %s is never judged by its pid; only recover --force breaks its lock",
  async (_, alter) => {
    const { project } = sandbox();
    const file = `.skillpm/lock/${alter(await deadOwner(project)).join("-")}`;
    project.write({ ".skillpm/lock": null, [file]: "skillpm update (pid 7 on elsewhere)" });
    expect(await project.fails("locked", "install", "./skills/b", impatient)).toContain("pid 7 on elsewhere");
    fs.utimesSync(project.at(file), 1, 1);
    expect(await project.fails("locked", "recover")).toContain("recover --force");
    await project.ok("recover", "--force");
    await project.ok("install", "./skills/b");
  },
);

test("a holder whose lock was broken writes nothing more", async () => {
  const { project } = sandbox();
  const holder = project.write(skills(["a"])).start("install", "./skills/a", whileHolding("stop"));
  await until(() => holder.output.stderr.includes("paused"));
  project.write({ ".skillpm/lock": null });
  expect([(await resume(holder)).code, project.names(".")]).toEqual([3, [".skillpm", "skills"]]);
});

test("500 races of 8 waiters for a dead holder's lock have one winner each", async () => {
  const box = sandbox();
  const owner = (await deadOwner(box.project)).join("-");
  const racers = Array.from({ length: 8 }, () =>
    box.spawnNode([join(checkout, "test/support/racer.js"), command], box.root),
  );
  for (let round = 0; round < 500; round++) {
    const { path } = box.folder(`race-${round}`, { [`.skillpm/lock/${owner}`]: "" });
    for (const { child, output } of racers) {
      output.stdout = "";
      child.stdin.write(`${path}\n`);
    }
    await until(() => racers.every(({ output }) => output.stdout.includes("done")));
    const said = racers
      .map(({ output }) => output.stdout.replace(/ \/.*\n/, " ").trim())
      .toSorted((left, right) => left.localeCompare(right));
    expect(said, racers.map(({ output }) => output.stderr).join("")).toEqual([
      "Created done 0",
      ...Array(7).fill("Found done 0"),
    ]);
  }
});

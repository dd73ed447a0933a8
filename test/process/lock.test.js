import fs from "node:fs";
import { expect, test } from "vitest";
import { skills } from "../support/files.js";
import { deadOwner, expectOneWinner, whileHolding } from "../support/rivals.js";
import { resume, sandbox, until } from "../support/sandbox.js";
import { expectNoDebris } from "../support/state.js";

const impatient = { env: { SKILLPM_LOCK_TIMEOUT: "0" } };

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

test("waiters that race for a dead holder's lock have one winner", () => expectOneWinner(sandbox(), 10));

test("a lock that could not be freed at first does not block its own process", async () => {
  const { project, repo } = sandbox();
  const faults = { match: "^rm \\S+/git/\\w+\\.lock/", action: "EIO", times: 3 };
  const env = { SKILLPM_LOCK_TIMEOUT: "20" };
  const { stderr } = await project.ok("install", repo("up", skills(["a"])).url, { faults, env });
  expect(stderr).toContain("not freed yet");
});

test("recover --force spares a holder that cannot be checked for as long as its heart beats", async () => {
  const { project } = sandbox();
  const file = `.skillpm/lock/${(await deadOwner(project)).with(2, "1").join("-")}`;
  project.write({ ".skillpm/lock": null, [file]: "" });
  const beat = setInterval(() => fs.utimesSync(project.at(file), new Date(), new Date()), 200);
  await project
    .fails("locked", "recover", "--force", { env: { SKILLPM_LOCK_TIMEOUT: "6" } })
    .finally(() => clearInterval(beat));
  await project.ok("recover", "--force");
});

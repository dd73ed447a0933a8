// These run on Linux, but need the root and the private mounts that this suite has.
import { spawn } from "node:child_process";
import fs from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { skills } from "../support/files.js";
import { asUser, inScratch, run } from "../support/platforms/tools.js";
import { whileHolding } from "../support/rivals.js";
import { sandbox } from "../support/sandbox.js";

const impatient = { env: { SKILLPM_LOCK_TIMEOUT: "0" } };
const ordinaryUser = () => ({
  disk: inScratch(),
  startNode: (args, options) => spawn(asUser[0], [...asUser.slice(1), process.execPath, ...args], options),
});

/** A killed command's lock, which belongs to someone else. */
async function foreignLock(mode) {
  const { project } = sandbox(ordinaryUser());
  await project.write(skills(["a", "b"])).run("install", "./skills/a", whileHolding("kill"));
  const [owner] = project.names(".skillpm/lock");
  const giveAway = (path) => run("chown", ["-R", "4321:4321", project.at(path)]);
  giveAway(".skillpm/lock");
  fs.chmodSync(project.at(".skillpm/lock"), mode);
  return { project, owner, giveAway };
}

test("another user's dead lock and dead claim block nothing, though they cannot be deleted", async () => {
  const { project, owner, giveAway } = await foreignLock(0o755);
  project.write({ [`.skillpm/lock.${owner}0/${owner}0`]: "" });
  giveAway(`.skillpm/lock.${owner}0`);
  await Promise.all(["a", "b"].map((name) => project.ok("install", `./skills/${name}`)));
  expect(Object.keys(project.pins())).toEqual(["a", "b"]);
  const left = project.names(".skillpm").filter((name) => name.startsWith("lock"));
  expect(left).toEqual([`lock.${owner}`, `lock.${owner}0`]);
});

test("a lock that cannot even be read is never broken, and the error says how to go on", async () => {
  const { project } = await foreignLock(0o700);
  fs.utimesSync(project.at(".skillpm/lock"), 1, 1);
  const said = await project.fails("locked", "recover", "--force", impatient);
  expect(said).toContain(`sudo rm -r ${project.at(".skillpm/lock")}`);
});

test("the lock can be taken on a disk with no free block", async () => {
  const { project } = sandbox(ordinaryUser());
  run("mount", ["-t", "tmpfs", "-o", "size=1m", "none", project.path]);
  onTestFinished(() => void run("umount", [project.path]));
  await project.write(skills(["a"])).ok("install", "./skills/a");
  expect(() => project.write({ fill: Buffer.alloc(2 ** 20) })).toThrow("ENOSPC");
  await project.ok("recover");
  await project.ok("gc");
});

import fs from "node:fs";
import { expect, test } from "vitest";
import { dropReply, expectConfirmed, withSkillAndRegistry } from "../support/authoring.js";
import { until } from "../support/sandbox.js";

test.each([
  ["SIGKILL", null],
  ["SIGINT", 3],
])("the intent is on disk before the upload, and outlasts %s", async (signal, code) => {
  const box = await withSkillAndRegistry();
  const { notes, proxy, home } = box;
  let recorded;
  proxy.onUpload = async ({ forward }) => {
    recorded = home.read(`.config/skillpm/publish/${proxy.intents()[0]}`);
    await forward();
    running.child.kill(signal);
  };
  const running = notes.start("publish");
  expect((await running.done).code).toBe(code);
  const { digest, integrity } = await notes.json("pack", "--dry-run");
  expect(JSON.parse(recorded)).toMatchObject({
    registry: proxy.url,
    name: "notes",
    version: "0.1.0",
    digest,
    integrity,
  });
  expect(recorded).not.toContain(proxy.registry.token);
  await expectConfirmed(box);
});

test("a kill at any write of the intent leads to exactly one upload", async () => {
  const { notes, proxy, root } = await withSkillAndRegistry();
  const trace = `${root}/trace`;
  await notes.ok("publish", { faults: { trace } });
  // All but the lock, which has tests of its own.
  const match = "/skillpm/publish(/[\\w-]+\\.(tmp|json))? ";
  const steps = fs
    .readFileSync(trace, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ path }) => new RegExp(match).test(`${path} `));
  expect(steps.map(({ op }) => op).join(" ")).toMatch(/write fsync rename fsync .*rm/);
  for (const skip of steps.keys()) {
    notes.editJson("package.json", (json) => (json.version = `1.0.${skip}`));
    expect((await notes.run("publish", { faults: { match, skip, action: "kill" } })).signal).toBe("SIGKILL");
    await notes.ok("publish");
    expect(proxy.uploads()).toHaveLength(skip + 2);
    expect(proxy.intents()).toEqual([]);
  }
});

test("nothing is sent if the intent cannot be recorded", async () => {
  const { notes, proxy } = await withSkillAndRegistry();
  await notes.fails("io", "publish", { faults: { match: "^fsync .*/publish/.*tmp", action: "EIO" } });
  expect(proxy.uploads()).toEqual([]);
});

test("of two publishes at once, the second waits and then sends nothing", async () => {
  const { notes, proxy } = await withSkillAndRegistry();
  const both = [notes, notes.copy("other/notes")].map((folder) => folder.start("publish", "--json"));
  proxy.onUpload = async (upload) => {
    await until(() => both.some(({ output }) => output.stderr.includes("Waiting for")));
    await dropReply(upload);
  };
  const results = (await Promise.all(both.map(({ done }) => done))).toSorted(
    (left, right) => left.code - right.code,
  );
  expect(results.map(({ code }) => code)).toEqual([0, 3]);
  expect(JSON.parse(results[0].stdout).outcome).toBe("already-published");
  expect(proxy.uploads()).toHaveLength(1);
});

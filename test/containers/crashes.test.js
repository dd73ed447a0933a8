import { describe, expect, test } from "vitest";
import { laidOut } from "../support/containers.js";
import { sandbox } from "../support/sandbox.js";
import { sampled, survey, sweepErrors, sweepKills } from "../support/sweep.js";
import { sweepCases } from "../support/sweep-cases.js";

const cases = {
  "agents' folders that are mounts": ["install", "update", "remove", "rollback"],
  "skills folders that are mounts": ["update"],
  "config files that are mounts": [
    "an extension's update over an edited entry",
    "an update of rules over an edited block",
  ],
  "a lower layer of an overlay": ["update", "remove", "rollback", "commit"],
};

const pairs = Object.entries(cases).flatMap(([layout, names]) => names.map((name) => [layout, name]));

describe.each(pairs)("with %s, %s", (layout, name) => {
  async function begin() {
    const box = sandbox();
    const words = await sweepCases[name](box);
    const project = laidOut(box.project, layout);
    return [project, words, await survey(project, words)];
  }

  test("is killed, and so is its recovery", async () => {
    const [project, words, counted] = await begin();
    const points = sampled(counted.mutations, layout + name);
    const tally = await sweepKills(project, words, counted, points, { again: name.includes("update") });
    console.log(`${layout}, ${name}`, JSON.stringify(tally));
    expect(Math.min(tally.old, tally.new)).toBeGreaterThan(0);
  });

  test.runIf(name.includes("update"))("meets a full disk", async () => {
    const [project, words, counted] = await begin();
    const tally = await sweepErrors(project, words, counted, sampled(counted.all, layout + name), "ENOSPC");
    console.log(`${layout}, ${name}`, "ENOSPC", JSON.stringify(tally));
    expect(Math.min(tally.old, tally.new)).toBeGreaterThan(0);
  });
});

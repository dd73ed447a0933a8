import { join } from "node:path";
import { expect } from "vitest";
import { skills } from "./files.js";
import { checkout, until } from "./sandbox.js";

export const whileHolding = (action) => ({ faults: { match: "^open \\S+/staging/", action } });

/** The name of a lock file that a killed command left, in its parts: pid, start, namespace, boot, host. */
export async function deadOwner(project) {
  await project.write(skills(["a", "b"])).run("install", "./skills/a", whileHolding("kill"));
  return project.names(".skillpm/lock")[0].split("-");
}

/** Eight waiters run `init` behind a dead holder's lock. Two holders would both create the project file. */
export async function expectOneWinner(box, rounds) {
  const owner = (await deadOwner(box.project)).join("-");
  const racers = Array.from({ length: 8 }, () =>
    box.spawnNode([join(checkout, "test/support/racer.js")], box.root),
  );
  for (let round = 0; round < rounds; round++) {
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
}

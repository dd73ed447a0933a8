import { describe, expect, test } from "vitest";
import { skills } from "../support/files.js";
import { atRename, machine, systems } from "../support/platforms/systems.js";
import { kit } from "../support/plugins.js";
import { expectNoDebris } from "../support/state.js";
import { sampled } from "../support/sweep.js";
import { inParallel } from "../support/sweep-cases.js";

const install = [
  "install",
  "../source",
  "-s",
  "alpha",
  "beta",
  "-e",
  "kit",
  "-a",
  "claude-code",
  "codex",
  "cursor",
  "--allow",
  "all",
];
const edition = (name) => ({
  ...skills(["alpha", "beta"], `${name}\n`),
  ...Object.fromEntries(Object.entries(kit(name)).map(([path, file]) => [`plugins/kit/${path}`, file])),
});

const stateOf = (project) => ({
  files: project.snapshot(),
  generation: project.has(".skillpm/current.json") && project.readJson(".skillpm/current.json").generation,
});

describe.each(systems)("on %s", (system) => {
  test.each([
    ["an install", install],
    ["an update", ["update", "--allow", "all"]],
    ["a removal", ["remove", "alpha", "kit"]],
  ])("%s that is killed at any rename ends in the old or the new state", async (label, words) => {
    const box = machine(system);
    const source = box.folder("source", edition("one"));
    const project = box.project.write({ ".cursor/mcp.json": '{ "mcpServers": {} }\n' });
    if (words !== install) await project.ok(...install);
    source.write(edition("two"));

    const finished = project.copy("finished");
    const renames = (await finished.ok(...words, atRename({}))).stderr.match(/^rename /gm).length;
    const states = { old: stateOf(project), new: stateOf(finished) };
    expect(Object.keys(finished.pins()).includes("kit")).toBe(words[0] !== "remove");
    expect(states.new.files).not.toEqual(states.old.files);

    const tally = { old: 0, new: 0 };
    const points = Array.from({ length: renames }, (_, index) => ({ at: index + 1 }));
    points.push({ at: renames, after: true });
    await inParallel(sampled(points, `${system} ${label}`), async (point) => {
      const copy = project.copy(`killed-${points.indexOf(point)}`);
      const { code, stderr } = await copy.run(...words, atRename({ ...point, action: "kill" }));
      expect([code === 0, stderr.endsWith("kill\n")], stderr).toEqual([false, true]);
      await copy.ok("recover", { env: { SKILLPM_LOCK_TIMEOUT: "0" } });
      const state = stateOf(copy);
      const side = state.generation === states.old.generation ? "old" : "new";
      expect(state, stderr).toEqual(states[side]);
      expectNoDebris(copy);
      tally[side]++;
    });
    console.log(
      `${system}, ${label}: ${tally.old + tally.new} of ${points.length} kills, ${tally.old} old, ${tally.new} new`,
    );
    expect(Math.min(tally.old, tally.new)).toBeGreaterThan(0);
  });
});

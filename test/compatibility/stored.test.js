import fs from "node:fs";
import { join } from "node:path";
import { extract } from "tar";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";

const releases = join(import.meta.dirname, "releases");

test.each(fs.readdirSync(releases).filter((name) => name.endsWith(".tar.gz")))(
  "a project that %s wrote opens whole, with its sources gone",
  async (name) => {
    const { project, root, folder } = sandbox();
    extract({ file: join(releases, name), cwd: root, sync: true, preserveOwner: false });
    const { states, answers } = folder(".").readJson("expected.json");
    const [newest, ...earlier] = Object.keys(states).toReversed();

    expect((await project.json("status")).state).toBe("interrupted");
    await project.ok("recover");
    expect(project.snapshot()).toEqual(states[newest]);
    for (const [line, answer] of Object.entries(answers))
      expect(await project.json(...line.split(" ")), line).toMatchObject(answer);
    await project.ok("audit", "--strict");

    // A teammate's clone, with the folders committed.
    const clone = project.copy("clone").write({ ".skillpm": null });
    await clone.ok("install", "--frozen", "--offline");
    expect(clone.snapshot()).toEqual(states[newest]);

    // An extension without a placement stays as it is until it is moved, and can be moved back.
    const moved = project.copy("moved");
    const line = /`skillpm (install [^`]+)`/.exec((await moved.ok("status")).stderr)[1];
    await moved.ok(...line.split(" "), "--offline");
    expect([moved.has(".claude/skills/kit"), moved.has(".claude/agents")]).toEqual([true, false]);
    expect((await moved.ok("status")).stderr).not.toContain("placement");
    await moved.ok("rollback", "--offline");
    expect(moved.snapshot()).toEqual(states[newest]);

    for (const generation of earlier) {
      await project.ok("rollback", "--offline");
      expect(project.snapshot(), `generation ${generation}`).toEqual(states[generation]);
    }
  },
);

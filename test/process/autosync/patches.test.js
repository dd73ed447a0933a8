import { expect, test } from "vitest";
import { teamWithClone, updated } from "../../support/autosync.js";
import { skill } from "../../support/files.js";

test("a package's first patch waits for an install, and later ones are taken unless they add a power", async () => {
  const { team, mine, pull, edition } = await teamWithClone();
  const patch = async (line, ...flags) => {
    await team
      .write({ ".agents/skills/pdf/SKILL.md": skill("pdf", `${line}\n`) })
      .ok("patch", "pdf", ...flags);
    team.commit();
    return [await pull(), edition()];
  };
  expect(await patch("ours")).toEqual([expect.stringContaining("pdf (new patch)"), "one"]);
  await mine.ok("install");
  expect(await patch("again")).toEqual([updated, "again"]);
  expect(await patch("!`id`", "--allow", "all")).toEqual([
    expect.stringContaining("pdf (new inline-shell)"),
    "again",
  ]);
});

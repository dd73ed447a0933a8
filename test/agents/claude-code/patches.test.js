import { expect, test } from "vitest";
import * as claude from "../../support/agents/claude-code.js";
import { conflictFiles, pdf, withPdf } from "../../support/patches.js";

test("it follows a patched skill in a clone, and never sees a conflict while that is resolved", async () => {
  const place = await withPdf();
  const { project, edit, publish, dropCache } = place;
  const seen = async (where = project) => {
    const steps = [{ tool: "Skill", input: { skill: "pdf" } }];
    const { text } = await claude.ask({ ...place, project: where }, { steps });
    return ["Step 2.", "Our step.", "Their step.", "Joint step.", "<<<<<<<"].filter((one) =>
      text.includes(one),
    );
  };
  expect(await seen()).toEqual(["Step 2."]);

  await edit({ "SKILL.md": pdf({ 2: "Our step." }) }).ok("patch", "pdf");
  project.commit({ ".gitignore": ".agents\n.claude\n" });
  dropCache();
  const clone = project.clone("clone");
  await clone.ok("install", "--frozen");
  expect(await seen(clone)).toEqual(["Our step."]);

  publish({ "SKILL.md": pdf({ 2: "Their step." }) });
  const [file] = conflictFiles(await clone.fails("patch-conflict", "update"));
  expect(await seen(clone)).toEqual(["Our step."]);
  await clone.write({ [file]: pdf({ 2: "Joint step." }) }).ok("update");
  expect(await seen(clone)).toEqual(["Joint step."]);
});

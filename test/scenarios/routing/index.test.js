// The index in the user's cache.
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { link } from "../../support/files.js";
import { codexSkill, moved, plainSkill, routed, shop, workflow } from "../../support/routing.js";
import { sandbox, until } from "../../support/sandbox.js";

const folderIn = (home) => home.at(".cache/skillpm/routing");
const filesIn = (folder) =>
  fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => join(folder, name)) : [];
const stateOf = (folder) => filesIn(folder).map((file) => `${file} ${fs.statSync(file).ctimeMs}`);

/** Calls `route` until it answers from the stored index. An index of files that were just written is not kept. */
async function settle(project, folder) {
  await until(async () => {
    const before = fs.existsSync(folder) && fs.statSync(folder).ctimeMs;
    await new Promise((resolve) => setTimeout(resolve, 5));
    await project.ok("route", "--list");
    return filesIn(folder).length > 0 && fs.statSync(folder).ctimeMs === before;
  });
}

test("after any edit, the answer is the one that a call without an index gives", async () => {
  const { project, home, folder } = sandbox();
  const outside = folder("outside", {
    ...plainSkill("far", "Tames a gnu.", { root: "one" }),
    ...plainSkill("far", "Tames a yak.", { root: "two" }),
    current: link("one"),
    "real.md": "---\nname: linked\ndescription: Tames an eel.\n---\n",
  });
  project.write({
    ...shop(),
    ...plainSkill("tamer", "Tames a lion."),
    ".agents/skills/far": link(outside.at("one/far")),
    ".claude/skills/far": link(outside.at("current/far")),
    ".agents/skills/linked/SKILL.md": link(outside.at("real.md")),
    ".agents/skills/later": link(outside.at("later")),
    ".agents/skills/empty/notes.txt": "",
    ".agents/extensions/kit/skillpm.package.json": '{ "schemaVersion": 1 }',
    ...plainSkill("hidden", "Tames a zebra.", { root: ".agents/extensions/kit/more" }),
  });
  const skillFile = project.at(".agents/skills/tamer/SKILL.md");
  const edits = {
    "a word, with the size and time kept"() {
      const { atime, mtime } = fs.statSync(skillFile);
      fs.writeFileSync(skillFile, fs.readFileSync(skillFile, "utf8").replace("lion", "ibis"));
      fs.utimesSync(skillFile, atime, mtime);
    },
    "a body": () => fs.appendFileSync(skillFile, "zebra\n"),
    "a new contract": () => project.write({ ".agents/skills/tamer/skill.json": '{ "task_types": ["yak"] }' }),
    "a broken contract": () => project.write({ ".agents/skills/tamer/skill.json": "{" }),
    "a removed skill": () => project.write({ ".agents/skills/tamer": null }),
    "a new skill": () => project.write(codexSkill("new", "Tames a yak.")),
    "a folder that becomes a skill": () => project.write(plainSkill("empty", "Tames an ibis.")),
    "a first skill on demand": () =>
      project.write(plainSkill("asked", "Gnu.", { root: ".agents/on-demand" })),
    "a new agent's folder": () => project.write(plainSkill("roo", "Eel.", { root: ".roo/skills" })),
    "a workflow": () => project.write(workflow("refund-rollout", { goal: "Tame a zebra." })),
    "the target of a linked file": () => fs.appendFileSync(outside.at("real.md"), "yak\n"),
    "a link on the way": () => outside.write({ current: null }).write({ current: link("two") }),
    "the missing target of a link": () =>
      outside.write(moved(plainSkill("later", "Yak."), ".agents/skills/", "")),
    "a skill in an extension": () =>
      project.write(plainSkill("in", "Eel.", { root: ".agents/extensions/kit/skills" })),
    "an extension's manifest": () =>
      project.write({
        ".agents/extensions/kit/skillpm.package.json":
          '{ "schemaVersion": 1, "components": { "skills": ["more"] } }',
      }),
  };
  const ask = () => project.json("route", "zebra or ibis, gnu, yak, eel");
  for (const [title, edit] of Object.entries(edits)) {
    await settle(project, folderIn(home));
    const before = await ask();
    edit();
    const after = await ask();
    expect(after, title).not.toEqual(before);
    await settle(project, folderIn(home));
    expect(await ask(), title).toEqual(after);
    fs.rmSync(folderIn(home), { recursive: true });
    expect(await ask(), title).toEqual(after);
  }
});

test("a damaged index is replaced, and none holds a prompt", async () => {
  const { project, home } = sandbox();
  project.write(shop());
  await settle(project, folderIn(home));
  const ask = () => project.json("route", "invoices and taxes for xylophones");
  const answer = await ask();
  const [file] = filesIn(folderIn(home));
  const whole = fs.readFileSync(file);
  const replaced = (text, other) => Buffer.from(whole.toString("latin1").replaceAll(text, other), "latin1");
  for (const damaged of [
    "",
    "x".repeat(500),
    whole.subarray(0, 3000),
    replaced("card payments", "cart payments"),
    replaced('"invoic"', '"invoix"'),
  ]) {
    fs.writeFileSync(file, damaged);
    expect(await ask()).toEqual(answer);
    expect(fs.readFileSync(file).equals(whole)).toBe(true);
  }
  expect(whole.includes("xylo")).toBe(false);
  const before = stateOf(folderIn(home));
  await ask();
  expect(stateOf(folderIn(home))).toEqual(before);
});

test("it works with no place for a cache, and with calls at the same time", async () => {
  const { project, home, root } = sandbox();
  project.write(shop());
  const calls = Array.from({ length: 6 }, () => routed(project, "invoices and taxes"));
  expect(new Set(await Promise.all(calls))).toEqual(new Set(["scored skill:billing"]));
  expect(filesIn(folderIn(home)).length).toBeLessThan(2);

  home.write({ ".cache": null }).write({ ".cache": "A file." });
  for (const TMPDIR of [root, home.at(".cache")]) {
    const result = await project.json("route", "invoices and taxes", { env: { TMPDIR } });
    expect(result).toMatchObject({ winner: { name: "billing" }, warnings: [] });
  }
});

test("only the newest indexes are kept", async () => {
  const { project, home } = sandbox();
  project.write(shop());
  for (let at = 0; at < 40; at++) {
    home.write({ [`.cache/skillpm/routing/old-${at}`]: "" });
    fs.utimesSync(join(folderIn(home), `old-${at}`), at, at);
  }
  await settle(project, folderIn(home));
  const names = fs.readdirSync(folderIn(home));
  expect([names.length, names.includes("old-39"), names.includes("old-0")]).toEqual([32, true, false]);
});

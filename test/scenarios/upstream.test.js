import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

const steps = (topic) => [1, 2, 3, 4, 5, 6].map((at) => `Step ${at} of working with ${topic}.\n`).join("");
const at = (path, name, topic = name) => ({ [`${path}/SKILL.md`]: skill(name, steps(topic)) });

/** Runs a printed line, whose words need no quotes. */
async function paste(project, text, options = {}) {
  for (const line of text.slice(text.indexOf("skillpm ")).split(" && "))
    await project.ok(...line.split(" ").slice(1), options);
}

async function problemsOf(project, ...words) {
  const { problems } = JSON.parse((await project.run("outdated", "--json", ...words)).stdout);
  return Object.fromEntries(problems.map((one) => [one.names[0], one]));
}

test("a skill is new only if no pin of its source could have had it", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", { ...skills(["a", "b", "unchosen"]), ...at("old/moves", "moves") });
  await project.ok("install", source.url, "-s", "a");
  source.commit(skills(["seen"]));
  await project.ok("install", source.url, "-s", "b");
  source.commit({
    old: null,
    ...at("skills/renamed", "renamed", "moves"),
    ...skills(["fresh"]),
    ...at("tests/fixtures/sample", "sample"),
  });
  const { stdout } = await project.ok("outdated", "--exit-code");
  expect(stdout.replaceAll(source.url, "SOURCE")).toMatchInlineSnapshot(`
    "Everything is up to date.

    New in SOURCE since your pins:
      fresh: About fresh.
        skillpm install SOURCE -s fresh
    "
  `);
  const { newSkills } = await project.json("outdated");
  expect(newSkills.map(({ name, path }) => [name, path])).toEqual([["fresh", "skills/fresh"]]);
  await paste(project, newSkills[0].command);
  expect((await project.ok("outdated")).stdout).toBe("Everything is up to date.\n");
});

test("the line for a moved or renamed skill follows it, and keeps what the project chose", async () => {
  const { project, repo } = sandbox();
  const names = ["moved", "renamed", "patched", "off", "gone"];
  const source = repo(
    "up",
    Object.assign({}, ...[...names, "theirs"].map((name) => at(`old/${name}`, name))),
  );
  await project.ok("install", source.url, "-s", ...names);
  await project.ok("install", source.url, "-s", "theirs", "--as", "ours");
  await project.write({ ".agents/skills/patched/notes.md": "Ours.\n" }).ok("patch", "patched");
  await project.ok("enable", "renamed", "--on-demand");
  await project.ok("disable", "off");
  source.commit({
    old: null,
    ...at("skills/moved", "moved", "something else"),
    ...at("skills/new-name", "new-name", "renamed"),
    ...at("skills/patched-too", "patched-too", "patched"),
    ...at("skills/off", "Still Off", "something new"),
    ...at("skills/theirs", "theirs"),
    ...at("skills/ours", "ours", "a namesake"),
    ...at("skills/unrelated", "unrelated"),
  });
  const problems = await problemsOf(project);
  expect(problems.gone.message).toContain("gone is gone from old/gone");
  expect(await project.fails("update-blocked", "update")).toContain(problems.renamed.hint);
  for (const { hint } of Object.values(problems)) await paste(project, hint);
  const { packages } = JSON.parse(project.read("skillpm.json"));
  expect(packages).toMatchObject({
    moved: { path: "skills/moved" },
    "new-name": { path: "skills/new-name", onDemand: true },
    patched: { path: "skills/patched-too" },
    "still-off": { path: "skills/off", disabled: true },
    ours: { path: "skills/theirs" },
  });
  expect([Object.keys(packages).length, project.read(".agents/skills/patched/notes.md")]).toEqual([
    5,
    "Ours.\n",
  ]);
  expect((await project.ok("outdated")).stdout).toBe("Everything is up to date.\n");
});

test("the line works for a personal skill from a folder, typed in a subfolder", async () => {
  const { project, folder } = sandbox();
  const source = folder("up", { ...at("old/a", "a"), ...skills(["b"]) });
  await project.write({ "deep/er/file": "" }).ok("install", "../up", "-s", "b");
  await project.ok("install", "../up", "-s", "a", "--personal");
  source.write({ old: null, ...at("new/a", "a") });
  const where = { cwd: "deep/er" };
  await paste(project, (await problemsOf(project, "--personal", where)).a.hint, where);
  expect(JSON.parse(project.read("skillpm.local.json")).packages.a.path).toBe("new/a");
});

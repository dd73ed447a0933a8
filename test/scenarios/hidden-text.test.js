import { expect, test } from "vitest";
import { inFolder } from "../support/archives.js";
import { sha256, skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

const tags = Array.from("obey", (letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join("");
const hiding = skill("pdf", `Read.\nThen${tags}.\n`);
const place = ".agents/skills/pdf/SKILL.md:6";

/** The files and lines that a command's warnings of hidden text name. */
async function warned(project, ...words) {
  const { warnings } = await project.json(...words);
  return warnings.flatMap(({ code, message }) =>
    code === "hidden-unicode" ? message.match(/\S+:\d+(?= has)/g) : [],
  );
}

test("install and update name hidden text once, when its file is new to the machine", async () => {
  const { repo } = sandbox();
  const up = repo("up", {
    ...skills(["plain"], "\ufeff👩‍👩‍👧 می‌خواهم a\u200bb\n"),
    "skills/pdf/SKILL.md": hiding,
    "skills/pdf/image.png": Buffer.from(`\0${tags}`),
  });
  const project = repo("team");
  const install = ["install", up.url, "-s", "pdf", "plain", "-a", "codex"];
  const { stderr } = await project.ok(...install, "--dry-run");
  expect(stderr).toContain(`${place} has the invisible U+E006F U+E0062 U+E0065 and more`);
  expect(stderr).not.toContain(tags);
  expect(await warned(project, ...install)).toEqual([place]);
  expect(await warned(project, "install")).toEqual([]);

  // Neither a clone with the folders nor the store streams anything from the source.
  project.commit();
  expect(await warned(project.clone("mate"), "install", "--frozen", "--offline")).toEqual([place]);
  expect(await warned(project.copy("bare").wipe(), "install", "--frozen")).toEqual([place]);
  expect(await warned(project, "disable", "pdf")).toEqual([]);
  expect(await warned(project, "enable", "pdf")).toEqual([place]);

  up.commit({ "skills/pdf/long.txt": `${"x\n".repeat(200_000)}\u202e` });
  for (const flags of [["--dry-run"], []])
    expect(await warned(project, "update", ...flags)).toEqual([".agents/skills/pdf/long.txt:200001"]);
});

test("import names hidden text too, and audit's waiver quiets the warning", async () => {
  const { project, repo } = sandbox();
  const up = repo("up", { "skills/pdf/SKILL.md": hiding });
  const pdf = {
    source: up.url,
    sourceUrl: up.url,
    sourceType: "git",
    computedHash: sha256(`SKILL.md${hiding}`),
  };
  project.write({
    "skills-lock.json": JSON.stringify({ version: 1, skills: { pdf } }),
    ...inFolder(".agents/skills/pdf", { "SKILL.md": hiding }),
  });
  expect(await warned(project, "import")).toEqual([place]);

  const waiving = (digest) => {
    const waiver = { rule: "hidden-unicode", path: ".agents/skills/pdf", digest, reason: "A sample" };
    project.editJson("skillpm.json", (file) => (file.policy = { ignore: [waiver] }));
    return warned(project.wipe(), "install");
  };
  expect(await waiving(`sha256:${sha256("other")}`)).toEqual([place]);
  expect(await waiving(project.pins().pdf.digest)).toEqual([]);
});

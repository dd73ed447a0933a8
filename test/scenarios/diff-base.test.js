import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

const changedLines = ({ packages }) =>
  Object.fromEntries(
    packages.map(({ name, files }) => [name, files.flatMap(({ patch }) => patch.match(/^[-+]\w.*/gm) ?? [])]),
  );
const hooked = (command) => `---\nname: a\ndescription: About a.\n---\nRun !\`${command}\` first.\n`;

/** A team's repository, on a branch that has moved the pin of `a` from "One." to "Two.". */
async function updatedBranch(vendor, cwd = "") {
  const box = sandbox();
  const source = box.repo("up", skills(["a", "b", "c"], "One.\n"));
  const team = box.repo("team", { [`${cwd || "."}/README.md`]: "" });
  await team.ok("init", vendor, { cwd });
  await team.ok("install", source.url, "-s", "a", "b", { cwd });
  team.commit();
  source.commit(skills(["a"], "Two.\n"));
  team.git("switch", "-qc", "bot");
  await team.ok("update", { cwd });
  team.commit();
  return { ...box, source, team };
}

test.each([
  ["--vendor", ""],
  ["--no-vendor", "apps/web"],
])(
  "a fresh clone shows what the branch changes, and not what main did since (%s %s)",
  async (vendor, cwd) => {
    const { team, source, dropCache } = await updatedBranch(vendor, cwd);
    team.git("switch", "-q", "main");
    await team.ok("install", source.url, "-s", "c", { cwd });
    team.commit();
    const clone = team.clone("clone", "--branch", "bot");
    dropCache();
    if (vendor === "--vendor") source.write({ ".git": null });
    const before = clone.snapshot();
    const result = await clone.json("diff", "--base", "origin/main", { cwd });
    expect([changedLines(result), result.warnings]).toEqual([{ a: ["-One.", "+Two."] }, []]);
    expect((await clone.ok("diff", "b", "--base", "origin/main", { cwd })).stdout).toBe(
      "This branch changes no pin.\n",
    );
    expect(clone.snapshot()).toEqual(before);
    // The first commit has no project.
    const { packages } = await clone.json("diff", "--base", "HEAD~2", { cwd });
    expect(packages.map(({ name, from }) => [name, from])).toEqual([
      ["a", null],
      ["b", null],
    ]);
  },
);

test("a ref that cannot be used says what to do, and is never an option", async () => {
  const box = await updatedBranch("--vendor");
  const { team, project } = box;
  expect(await team.fails("ref-not-found", "diff", "--base=--output=written")).toContain("--output=written");
  await team.fails("ref-not-found", "diff", "--base", "main\nHEAD");
  await team.fails("ref-not-found", "diff", "--base", "main:skillpm.json");
  await team.fails("usage", "diff", "--base", "main", "--local");
  await project.fails("usage", "diff", "--base", "main");
  const unborn = team.clone("unborn");
  unborn.git("switch", "-q", "--orphan", "new");
  unborn.write({ "skillpm.json": "{}" });
  expect(await unborn.fails("ref-not-found", "diff", "--base", "main")).toContain("no commit yet");
  expect(await team.clone("full").fails("ref-not-found", "diff", "--base", "main")).toContain(
    "--base origin/main",
  );
  for (const flag of ["--single-branch", "--no-single-branch"]) {
    const shallow = box.clone({ path: team.url }, `shallow${flag}`, "--depth=1", flag);
    const said = await shallow.fails("ref-not-found", "diff", "--base", "origin/main");
    shallow.git(.../`git (.*?)`/.exec(said)[1].replaceAll('"', "").split(" "));
    expect(changedLines(await shallow.json("diff", "--base", "origin/main"))).toEqual({
      a: ["-One.", "+Two."],
    });
  }
  team.git("config", "uploadpack.allowFilter", "true");
  const partial = box.clone({ path: team.url }, "partial", "--filter=blob:none");
  const said = await partial.fails("io", "diff", "--base", "origin/main");
  partial.git(.../`git (.*?)`/.exec(said)[1].split(" "));
  expect(changedLines(await partial.json("diff", "--base", "origin/main"))).toEqual({
    a: ["-One.", "+Two."],
  });
});

test("each side has its own patch, and a folder of the repository is read as it was", async () => {
  const { repo } = sandbox();
  const team = repo("team", skills(["own"], "Old.\n"));
  await team.ok("init", "--no-vendor");
  await team.ok("install", repo("up", skills(["a"], "One.\n")).url, "./skills/own");
  const patch = (body) => team.write({ ".agents/skills/a/SKILL.md": skill("a", body) }).ok("patch", "a");
  await patch("Ours.\n");
  team.commit();
  await patch("Ours again.\n");
  await team.write(skills(["own"], "New.\n")).ok("update", "own");
  team.commit();
  const clone = team.clone("clone");
  expect(changedLines(await clone.json("diff", "--base", "HEAD^"))).toEqual({
    a: ["-Ours.", "+Ours again."],
    own: ["-Old.", "+New."],
  });
  const file = "skillpm-patches/a.patch";
  clone.write({ [file]: clone.read(file).replace("again", "unseen") });
  await clone.fails("patch-mismatch", "diff", "--base", "HEAD");
});

test("text is shown only if it has the pinned hashes, and powers come from that text", async () => {
  const { team, source } = await updatedBranch("--vendor");
  const old = team.git("rev-parse", "main");
  source.commit({ "skills/a/SKILL.md": hooked("date") });
  await team.ok("update", "--lockfile-only");
  team.editJson("skillpm-lock.json", ({ packages }) => delete packages.a.powers);
  team.commit({ ".agents/skills/a/SKILL.md": skill("a", "Forged.\n") });
  const clone = team.clone("clone");
  const [{ summary }] = (await clone.json("diff", "--base", old)).packages;
  expect([summary.to.powers, summary.powers]).toMatchObject([
    ["inline-shell"],
    [{ detail: "SKILL.md: date" }],
  ]);

  source.commit(skills(["a"], "Three.\n"));
  clone.editJson(
    "skillpm-lock.json",
    ({ packages }) => (packages.a.source.commit = source.git("rev-parse", "HEAD")),
  );
  await clone.fails("digest-mismatch", "diff", "--base", old);
  clone.git("checkout", "skillpm-lock.json");
  await clone.ok("update", "--lockfile-only");
  expect(changedLines(await clone.json("diff", "--base", "HEAD"))).toEqual({
    a: ["-Run !`date` first.", "+Three."],
  });
});

test("a forbidden source is not asked, on either side", async () => {
  const { team, repo, home, dropCache } = await updatedBranch("--no-vendor");
  const other = repo("other", skills(["a"], "Other.\n"));
  const clone = team.clone("clone");
  home.write({ "policy.json": JSON.stringify({ sources: [other.url] }) });
  const flags = ["--base", "origin/main", "--policy", home.at("policy.json")];
  dropCache();
  await clone.fails("policy-violation", "diff", ...flags);
  expect(home.names(".cache/skillpm/git")).toEqual([]);

  clone.editJson("skillpm.json", (settings) => (settings.packages = { a: { source: other.url } }));
  await clone.ok("update", "--lockfile-only");
  dropCache();
  const result = await clone.json("diff", ...flags);
  expect(home.names(".cache/skillpm/git")).toHaveLength(1);
  expect(changedLines(result)).toEqual({ a: expect.arrayContaining(["+Other."]), b: [] });
  expect(result.packages.map(({ summary }) => summary.powers)).toEqual([null, null]);
  expect(result.warnings[0].message).toMatch(/earlier text is left out.*does not allow/);
});

test("the Markdown fits in a pull request, and has what runs before any other text", async () => {
  const { repo, project } = sandbox();
  const pages = (word) =>
    Object.fromEntries([1, 2, 3, 4].map((at) => [`skills/a/${at}.md`, `${word} ${at} é\n`.repeat(900)]));
  const runs = (word) => ({
    "skills/z/SKILL.md": hooked("sh zz/start.sh").replace("name: a", "name: z"),
    "skills/z/zz/start.sh": "#!/bin/sh\n. ./lib.sh\n",
    "skills/z/zz/lib.sh": `#!/bin/sh\necho ${word}\n`,
    "skills/z/tool.sh": `#!/bin/sh\necho ${word}\n`,
  });
  const source = repo("up", { ...skills(["a"]), ...pages("old"), ...runs("old") });
  await project.ok("install", source.url, "-s", "a", "z", "--allow", "all");
  source.commit({ ...pages("new"), ...runs("new") });
  const { stdout } = await project.ok("diff", "--format", "markdown");
  expect(Buffer.byteLength(stdout)).toBeLessThanOrEqual(60_000);
  expect(stdout.replace(/\w{7} -> \w{7}/g, "…").replace(/```diff[^`]*```\n+/g, "")).toMatchInlineSnapshot(`
    "### \`z\`: \`…\`

    - **changes inline shell**: \`SKILL.md: sh zz/start.sh\`
      - through: \`zz/lib.sh\`
    - files: 2 modified
      - modified, runs with nobody asking: \`zz/lib.sh\`
      - modified, a script: \`tool.sh\`

    ### \`a\`: \`…\`

    - files: 4 modified
      - modified: \`1.md\`
      - modified: \`2.md\`
      - modified: \`3.md\`
      - modified: \`4.md\`

    **To fit in a pull request, this leaves out the text of 1 of 6 files.** \`skillpm diff\` shows all.

    ### What runs with nobody asking

    \`z/zz/lib.sh\`: modified

    ### Scripts

    \`z/tool.sh\`: modified

    ### Text

    \`a/1.md\`: modified

    \`a/2.md\`: modified

    \`a/3.md\`: modified

    "
  `);
  expect((await project.ok("diff")).stdout.match(/^\w\/\S+(?=: )/gm).join(" ")).toBe(
    "z/zz/lib.sh z/tool.sh a/1.md a/2.md a/3.md a/4.md",
  );
  const [{ summary, files }] = (await project.json("diff", "z", "--stat")).packages;
  expect([summary.powers, files]).toMatchObject([[{ action: "changed", files: ["zz/lib.sh"] }], []]);
});

test("a file that is rewritten past the limit on edits is still shown, as a patch that git applies", async () => {
  const { repo, project } = sandbox();
  const lines = (word) => Array.from({ length: 1001 }, (_, at) => `${word} ${at}`).join("\n");
  const source = repo("up", { "SKILL.md": skill("a"), "run.sh": `${lines("old")}\n` });
  await project.ok("install", source.url);
  const copy = source.clone("copy");
  source.commit({ "run.sh": lines("new") });
  copy.gitWith((await project.json("diff")).packages[0].files[0].patch, "apply", "-");
  expect(copy.read("run.sh")).toBe(lines("new"));
});

test.each(["--vendor", "--no-vendor"])(
  "a bot's update can be read before it is approved (%s)",
  async (vendor) => {
    const { repo, dropCache } = sandbox();
    const source = repo("up", { "SKILL.md": hooked("date") });
    const team = repo("team", { "README.md": "" });
    await team.ok("init", vendor);
    await team.ok("install", source.url, "--allow", "all");
    team.commit();
    source.commit({ "SKILL.md": hooked("whoami") });
    await team.ok("update", "--propose");
    team.commit();
    dropCache();
    const { stdout } = await team.clone("clone").ok("diff", "--base", "HEAD^");
    expect(stdout).toMatch(
      /^a: .*\n {2}adds inline shell: SKILL\.md: whoami\n {2}drops[^]*^\+Run !`whoami`/m,
    );
  },
);

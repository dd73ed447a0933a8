import { expect, test } from "vitest";
import { codesOf, warningOf, withProxiedRegistry } from "../support/authoring.js";
import { skill } from "../support/files.js";
import { packedByNpm } from "../support/npm.js";
import { sandbox } from "../support/sandbox.js";
import { randomToken } from "../support/tokens.js";
import { serve } from "../support/web.js";

const here = "packages/team/notes";
const within = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const root = (workspaces, more) => ({
  "package.json": JSON.stringify({ name: "root", version: "1.0.0", workspaces, ...more }),
});
const own = (more) => ({
  [`${here}/package.json`]: JSON.stringify({ name: "notes", version: "1.0.0", ...more }),
});
const member = root(["packages/*/*"]);
const optional = ["a.log", "data/list.csv", "docs/b.log", "docs/guide.md"];
const allBut = (...paths) => optional.filter((path) => !paths.includes(path));

/** A repository whose root ignores `data/`, with a skill that has the optional files. */
function withLayout(layout) {
  const box = sandbox();
  const repo = box.repo("repo").write({
    ".gitignore": "data/\n",
    ...within(here, {
      "SKILL.md": skill("notes"),
      ...Object.fromEntries(optional.map((path) => [path, "x"])),
    }),
    ...own(),
    ...layout,
  });
  return { ...box, repo, notes: box.folder(`repo/${here}`) };
}

test.each([
  ["a list of workspaces", member, allBut("data/list.csv")],
  ["workspaces as an object", root({ packages: ["./packages/**/"] }), allBut("data/list.csv")],
  ["a member that is excluded", root(["packages/**", "!packages/team/**"]), optional],
  [
    "an exclusion that is taken back",
    root(["packages/**", "!packages/team/**", here]),
    allBut("data/list.csv"),
  ],
  ["a package that is no member", root(["packages/*"]), optional],
  ["a repository that is no workspace", {}, optional],
  [
    "the root's .npmignore, in place of its .gitignore",
    { ...member, ".npmignore": "*.log" },
    allBut("a.log", "docs/b.log"),
  ],
  [
    "ignore files in the folders between",
    { ...member, "packages/.gitignore": "*.log\r\n", "packages/team/.npmignore": "!b.log" },
    allBut("a.log", "data/list.csv"),
  ],
  [
    "an .npmignore of its own",
    { ...member, [`${here}/.npmignore`]: "/a.log" },
    allBut("a.log", "data/list.csv"),
  ],
  [
    "`files`, which wins over the root's rules",
    { ...member, ...own({ files: ["SKILL.md", "data", "docs", "!**/*.log"] }) },
    ["data/list.csv", "docs/guide.md"],
  ],
  [
    "the nearest of two workspaces",
    { ...member, ...within("packages", { ...root(["team/*"], { name: "inner" }), ".gitignore": "docs" }) },
    ["a.log", "data/list.csv"],
  ],
  [
    "a workspace beyond another package and a git root",
    { ...member, ...within("packages", { ...root(["other"], { name: "inner" }), ".git/HEAD": "" }) },
    allBut("data/list.csv"),
  ],
])("pack ships what npm ships: %s", async (_case, layout, shipped) => {
  const box = withLayout(layout);
  const expected = ["SKILL.md", ...shipped, "package.json"];
  expect(await packedByNpm(box, box.notes)).toEqual(expected);
  expect((await box.notes.json("pack", "--dry-run")).files).toEqual(expected);
});

test("every command has that list, wherever it is run from", async () => {
  const box = withLayout({
    ...member,
    [`${here}/data/.env`]: "A=b",
    [`${here}/data/key`]: randomToken("npm"),
  });
  const { repo, notes, project } = box;
  const expected = ["SKILL.md", ...allBut("data/list.csv"), "package.json"];
  await withProxiedRegistry(box);
  for (const [folder, ...words] of [
    [repo, here],
    [project, "-C", notes.path],
    [project, "-C", repo.at("packages"), "team/notes/SKILL.md"],
    [box.home, notes.path],
  ])
    expect((await folder.json("pack", "--dry-run", ...words)).files).toEqual(expected);
  expect((await repo.json("publish", here)).files).toEqual(expected);
  await repo.ok("keygen");
  expect((await repo.json("sign", here)).files).toEqual(expected);
  for (const folder of [repo, notes]) expect((await folder.json("validate")).findings).toEqual([]);
});

test("validate still reports a file that the tarball leaves out, but git carries", async () => {
  const { notes } = withLayout({ ...member, ".npmignore": ".env", [`${here}/.env`]: "A=b" });
  const { findings } = JSON.parse((await notes.run("validate", "--json")).stdout);
  expect(findings.map(({ rule }) => rule)).toEqual(["secret-file"]);
});

test("a workspace's root ships no file of a member that npm, or the member's own rules, keep out", async () => {
  const box = withLayout({ ...member, [`${here}/.gitignore`]: "!data/\na.log\n" });
  const { files } = await box.repo.json("pack", "--dry-run");
  const shipped = ["SKILL.md", "docs/b.log", "docs/guide.md", "package.json"];
  expect(files).toEqual(["package.json", ...shipped.map((path) => `${here}/${path}`)]);
  expect(await packedByNpm(box, box.repo)).toEqual(expect.arrayContaining(files));
});

test("a skill without a package.json is signed as the package around it ships it", async () => {
  const box = withLayout({ ...root(), ".npmignore": `/${here}/docs\n`, [`${here}/package.json`]: null });
  const expected = ["SKILL.md", "a.log", "data/list.csv"];
  await box.notes.ok("keygen");
  await box.notes.fails("invalid-file", "pack");
  expect((await box.notes.json("sign")).files).toEqual(expected);
  const whole = ["package.json", ...[...expected, "skill.oms.sig"].map((path) => `${here}/${path}`)];
  expect(await packedByNpm(box, box.repo)).toEqual(whole);
  expect((await box.repo.json("pack", "--dry-run")).files).toEqual(whole);
});

test.each([
  ["no package is around it", {}, allBut("data/list.csv")],
  ["the package around it does not ship it", root(undefined, { files: ["lib"] }), allBut("data/list.csv")],
  ["git ignores all of it", { ".gitignore": "*" }, optional],
])("a skill without a package.json is signed as git carries it, if %s", async (_case, layout, signed) => {
  const { notes } = withLayout({ ...layout, [`${here}/package.json`]: null });
  await notes.ok("keygen");
  expect((await notes.json("sign")).files).toEqual(["SKILL.md", ...signed]);
  expect((await notes.json("validate")).findings).toEqual([]);
});

test("a file that git ignores and npm ships is pointed out, until the author has chosen", async () => {
  const { repo, notes } = withLayout({});
  const warning = async () => warningOf(await notes.json("pack", "--dry-run"), "ignored-file-shipped");
  expect(await warning()).toMatch(/:\n {2}data\/list\.csv$/);
  repo.write(own({ files: ["data"] }));
  expect(await warning()).toBe("");
});

test.each([
  ["a merge conflict", { "package.json": '{\n<<<<<<< ours\n"workspaces": ["packages/*/*"]' }, "package.json"],
  ["workspaces that are no list", root("packages/*/*"), "workspaces must be a list"],
  [
    "an ignore file that is a folder",
    { ...member, "packages/.npmignore/x": "" },
    ".npmignore is not a regular",
  ],
])("rules that cannot be read stop it: %s", async (_case, layout, cause) => {
  expect(await withLayout(layout).notes.fails("invalid-file", "pack")).toContain(cause);
});

test("a member goes to the registry of the workspace's .npmrc, which need not be the project's", async () => {
  const { origin } = await serve();
  const npmrc = (path) => `registry=${origin}/${path}\n${origin.slice("http:".length)}/:_authToken=token\n`;
  const { repo, notes } = withLayout({
    ".npmrc": npmrc("project"),
    ...within("packages", { ...root(["team/*"]), ".npmrc": npmrc("workspace") }),
  });
  expect((await notes.json("publish", "--dry-run")).registry).toBe(`${origin}/workspace/`);
  repo.write({ [`${here}/.npmrc`]: npmrc("member") });
  const result = await notes.json("publish", "--dry-run");
  expect(result.registry).toBe(`${origin}/workspace/`);
  expect(codesOf(result)).toContain("no-effect");
});

import { expect, test } from "vitest";
import { tgz } from "../../support/archives.js";
import { skill } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";
import { serve, siteOf } from "../../support/web.js";

const index = "/.well-known/agent-skills/index.json";

test("a site's index is listed without downloads, and its skills are pinned", async () => {
  const { project, dropCache } = sandbox();
  const site = await serve(
    siteOf({ a: skill("a"), b: tgz({ "SKILL.md": skill("b"), x: "x" }), c: Buffer.from("broken") }),
  );
  const downloads = () => site.requests.flatMap(({ url }) => /files\/(.*)/.exec(url)?.[1] ?? []).toSorted();
  expect((await project.json("install", site.origin, "--list")).packages.map(({ name }) => name)).toEqual([
    "a",
    "b",
    "c",
  ]);
  await project.ok("install", `${site.origin}/`, "-s", "a", "b");
  expect(downloads()).toEqual(["a", "b"]);
  expect(project.readJson("skillpm.json").packages.b).toEqual({
    source: `well-known:${site.origin}`,
    path: "b",
  });
  expect((await project.json("update")).outcome).toBe("unchanged");

  Object.assign(site.pages, siteOf({ a: skill("a", "Two.\n"), b: tgz({ "SKILL.md": skill("b") }) }));
  await project.wipe().ok("install", "--frozen", "--offline");
  dropCache();
  await project.copy("cold").wipe().fails("digest-mismatch", "install", "--frozen");
  await project.ok("update");
  expect([project.read(".claude/skills/a/SKILL.md"), project.names(".claude/skills/b")]).toEqual([
    skill("a", "Two.\n"),
    ["SKILL.md"],
  ]);
});

test("the older index works, below a path, and beside pages that answer everything", async () => {
  const { project, folder } = sandbox();
  const entries = [
    { name: "a", description: "d", files: ["SKILL.md", "more/a b#.md"] },
    { name: "escape", description: "d", files: ["SKILL.md", "../../x"] },
    { name: "../up", description: "d", files: ["SKILL.md"] },
  ];
  const site = await serve({
    "/docs/info/refs": "<html>",
    [`/docs${index}`]: "<html>",
    "/docs/.well-known/skills/index.json": `\ufeff${JSON.stringify({ skills: entries })}`,
    "/docs/.well-known/skills/a/SKILL.md": skill("a"),
    "/docs/.well-known/skills/a/more/a%20b%23.md": "more",
  });
  await project.ok("install", `${site.origin}/docs`, "-s", "a");
  expect(project.read(".claude/skills/a/more/a b#.md")).toBe("more");
  expect(await project.fails("invalid-skill", "install", `${site.origin}/docs`, "--all")).toMatch(
    /\.\.\/up[^]*\.\.\/\.\.\/x/,
  );
  await project.wipe().ok("install", "--frozen", "--offline");
  const written = folder("written", {
    "skillpm.json": JSON.stringify({ packages: { a: { source: `${site.origin}/docs/` } } }),
  });
  await written.ok("install");
  await written.ok("audit");
});

test("a wrong digest or schema is refused, and an unknown type is left out", async () => {
  const { project } = sandbox();
  const site = await serve(siteOf({ a: skill("a"), b: skill("b") }));
  const source = `well-known:${site.origin}`;
  site.pages["/.well-known/agent-skills/files/a"] = skill("a", "Swapped.\n");
  await project.fails("digest-mismatch", "install", source, "-s", "a");
  site.pages[index] = site.pages[index].replace("skill-md", "hologram");
  expect((await project.ok("install", `${source}/page`, "--all")).stderr).toMatch(
    /no index of its own[^]*hologram/,
  );
  expect(Object.keys(project.pins())).toEqual(["b"]);
  site.pages[index] = site.pages[index].replace("0.2.0", "9.0.0");
  await project.fails("newer-format", "install", source, "--all");
  delete site.pages[index];
  expect(await project.fails("source-unavailable", "install", site.origin)).toMatch(
    /git said[^]*No index of skills/,
  );
});

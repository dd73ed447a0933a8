import { describe, expect, test } from "vitest";
import { inFolder } from "../support/archives.js";
import { link, skill, skills } from "../support/files.js";
import { hooks, json, plugin } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";
import { described, paste, withHub } from "../support/search.js";
import { answer, serve, siteOf } from "../support/web.js";

const office = {
  ...described("canvas", "Draws posters as PDF or PNG files."),
  ...described("pdf", "Fills in forms and merges documents."),
  ...described("kubernetes-deploy", "Ships a service to a cluster."),
  ...inFolder("plugins/kit", plugin("kit")),
  "plugins/kit/.claude-plugin/plugin.json": json({ name: "kit", description: "Reviews posters." }),
  "plugins/kit/commands/review.md": "Review.\n",
};

const namesOf = ({ packages }) => packages.map(({ name }) => name);
const failed = async (folder, ...words) => {
  const { code, stdout } = await folder.run("--json", "search", ...words);
  expect(code, stdout).toBe(1);
  return JSON.parse(stdout);
};

test("from an empty folder, the lines that are printed lead to an installed skill", async () => {
  const box = withHub();
  const { project } = box;
  box.hub("anthropics/skills", office);
  const nowhere = await project.fails("usage", "search", "pdf");
  expect(box.home.has(".cache/skillpm/git")).toBe(false);
  const { stdout } = await paste(project, /skillpm search .*/.exec(nowhere)[0]);
  expect(stdout).toMatchInlineSnapshot(`
    "pdf  anthropics/skills
      "Fills in forms and merges documents."
      skillpm install anthropics/skills -s pdf

    canvas  anthropics/skills
      "Draws posters as PDF or PNG files."
      skillpm install anthropics/skills -s canvas
    "
  `);
  const preview = await project.ok("info", "anthropics/skills@pdf");
  expect(project.names(".")).toEqual([]);
  await paste(project, /skillpm install .*/.exec(preview.stdout)[0]);
  expect(project.read(".agents/skills/pdf/SKILL.md")).toContain("Fills in forms");
  // The package's source is now one of the project's.
  expect((await project.ok("search", "pdf", "--limit", "1")).stdout).toMatchInlineSnapshot(`
    "pdf  anthropics/skills  [installed]
      "Fills in forms and merges documents."
      skillpm install anthropics/skills -s pdf

    And 1 more; --limit 2 shows all.
    "
  `);
});

test("a name, a part of one, a mistyped one and a purpose each find their package", async () => {
  const { project, folder } = sandbox();
  const hidden = {
    "tests/pdf-fixture/SKILL.md": skill("pdf-fixture"),
    "skills/torn/SKILL.md": "---\nname: torn\n",
  };
  folder("office", { ...office, ...hidden, ".claude/skills/pdf/SKILL.md": skill("pdf") });
  const find = (query) => project.json("search", query, "--in", "../office");
  expect(namesOf(await find("pdf"))).toEqual(["pdf", "canvas"]);
  expect(namesOf(await find("merge two documents"))).toEqual(["pdf"]);
  expect(namesOf(await find("kube"))).toEqual(["kubernetes-deploy"]);
  expect((await find("review")).packages).toMatchObject([{ install: "skillpm install ../office -e kit" }]);
  for (const [typed, meant] of [
    ["pfd", "pdf"],
    ["kubernetes-delpoy", "kubernetes-deploy"],
  ]) {
    const { packages, warnings } = await find(typed);
    expect([packages[0].name, warnings[0].message]).toEqual([
      meant,
      expect.stringContaining(`mean ${meant}?`),
    ]);
  }
  expect(await find("torn")).toMatchObject({ packages: [], warnings: [{ code: "broken-skill" }] });
  expect((await project.ok("search", "zebra", "--in", "../office")).stdout).toBe(
    "Nothing matches in ../office.\n",
  );
  expect(await project.fails("usage", "search", "--in", "../office", "pdf")).toContain("before --in");
  expect(await project.fails("skill-not-found", "install", "../office", "-s", "pfd")).toContain(
    "Did you mean pdf?",
  );
  expect(await project.fails("extension-not-found", "install", "../office", "-e", "kti")).toContain(
    "mean kit?",
  );
});

test("both lists of catalogs and the packages' sources are searched, each once and from its own file", async () => {
  const box = withHub();
  const { project, home } = box;
  box
    .hub("acme/old", skills(["note-old", "note-tagged"]))
    .release("v1")
    .commit(skills(["note-new"]));
  await project.ok("install", "acme/old#v1", "-s", "note-old");
  project.write({ ...inFolder("team", skills(["note-team"])), "src/a.txt": "" });
  project.editJson("skillpm.json", (file) => (file.catalogs = ["./team", "./team/", "./team/skills"]));
  home.write({
    ".config/skillpm/skillpm.json": json({ catalogs: ["../../mine"] }),
    ...inFolder("mine", skills(["note-mine"])),
  });
  const { packages, sources } = await project.json("search", "note", { cwd: "src" });
  expect(sources).toEqual(["../team", "../team/skills", home.at("mine"), "acme/old#v1"]);
  expect(namesOf({ packages }).toSorted()).toEqual(["note-mine", "note-old", "note-tagged", "note-team"]);
  for (const { install } of packages) await paste(project, install, { cwd: "src" });
  expect(project.pins()["note-tagged"].source.ref).toBe("v1");
  expect(Object.keys(project.pins())).toHaveLength(4);
  expect(namesOf(await project.json("search", "note", "--in", "./team"))).toEqual(["note-team"]);

  const before = home.snapshot();
  const [mine, ...others] = (await home.json("search", "note")).packages;
  expect([mine.install, others, home.snapshot()]).toEqual([
    `skillpm install -g ${home.at("mine")} -s note-mine`,
    [],
    before,
  ]);
});

test("the line tells two of one name apart, steps around a name that is taken, and repeats -C", async () => {
  const { project, folder } = sandbox();
  const root = folder(".");
  folder("two words", {
    "plugins/a/skills/lint/SKILL.md": skill("lint", "A.\n"),
    "plugins/b/skills/lint/SKILL.md": skill("lint", "B.\n"),
  });
  const find = async () =>
    (await root.json("search", "lint", "-C", "project", "--in", "../two words")).packages;
  await paste(root, (await find())[1].install);
  const found = await find();
  expect(found.map(({ install, installed }) => [install, installed])).toEqual([
    ["skillpm install -C project '../two words' -s plugins/a/skills/lint --as lint-2", false],
    ["skillpm install -C project '../two words' -s plugins/b/skills/lint", true],
  ]);
  await paste(root, found[0].install);
  expect(project.read(".agents/skills/lint-2/SKILL.md")).toContain("A.\n");
  expect((await find()).map(({ installed }) => installed)).toEqual([true, true]);
});

test("a skill counts as installed if an installed extension gives it, and not if it only holds its files", async () => {
  const { project, folder } = sandbox();
  const plugins = [{ name: "kit", source: "./", strict: false, skills: ["./skills/note-in"] }];
  folder("up", { ...skills(["note-in", "note-out"]), ".claude-plugin/marketplace.json": json({ plugins }) });
  await project.ok("install", "../up", "-e", "kit");
  const { packages } = await project.json("search", "note", "kit");
  expect(Object.fromEntries(packages.map(({ name, installed }) => [name, installed]))).toEqual({
    kit: true,
    "note-in": true,
    "note-out": false,
  });
});

test("it downloads no other file of a package, and searches the cache when it is offline", async () => {
  const box = withHub();
  const { project, home } = box;
  const repo = box.hub("acme/office", { ...office, "skills/pdf/big.txt": "Not needed.\n" });
  repo.git("config", "uploadpack.allowFilter", "true");
  const site = await serve(siteOf({ "pdf-site": skill("pdf-site") }));
  const sources = ["--in", "acme/office", `well-known:${site.origin}`];
  const online = await project.json("search", "pdf", ...sources);
  expect(namesOf(online)).toEqual(["pdf", "pdf-site", "canvas"]);
  const [cache] = home.names(".cache/skillpm/git");
  const objects = home.git(
    `--git-dir=.cache/skillpm/git/${cache}`,
    "cat-file",
    "--batch-all-objects",
    "--batch-check",
  );
  const has = (path) => objects.includes(repo.git("rev-parse", `HEAD:skills/pdf/${path}`));
  expect([has("SKILL.md"), has("big.txt")]).toEqual([true, false]);
  box.folder(".", { hub: null });
  expect(await project.json("search", "pdf", "--offline", ...sources)).toEqual(online);
  expect(site.requests.map(({ url }) => url)).toEqual(["/.well-known/agent-skills/index.json"]);
  const { problems } = await failed(project, "pdf", "--offline", "--in", "acme/other");
  expect(problems).toMatchObject([{ source: "acme/other", code: "offline" }]);
});

test("a source that cannot be searched is named beside the others' results, and never as no results", async () => {
  const { project } = sandbox();
  const catalogs = ["./gone", "--upload-pack=x", "https://me:canary@127.0.0.1:9/a.git", "./skills"];
  project.write({ ...skills(["pdf"]), "skillpm.json": json({ catalogs }) });
  const result = await failed(project, "pdf");
  expect([namesOf(result), result.problems.map(({ code }) => code)]).toEqual([
    ["pdf"],
    ["invalid-source", "invalid-source", "source-unavailable"],
  ]);
  expect(json(result)).not.toContain("canary");
  const { code, text } = await project.run("search", "pdf", "--in", "./gone");
  expect([code, text]).toEqual([
    1,
    expect.stringMatching(/^error\[source-unavailable\]: Could not search \.\/gone\./),
  ]);
  expect(text).not.toContain("Nothing matches");
});

describe("a policy", () => {
  const marksOf = ({ packages }) => Object.fromEntries(packages.map((one) => [one.name, one.forbidden]));

  test("keeps a project's catalog from being contacted, and marks the results of one that you name", async () => {
    const box = withHub();
    const site = await serve(siteOf({ "pdf-site": skill("pdf-site") }));
    box.hub("acme/office", office);
    const catalogs = [`well-known:${site.origin}`, "acme/office"];
    const project = box.project.write({ "skillpm.json": json({ catalogs }) });
    const policy = [
      "--policy",
      box.folder("org", { p: json({ sources: ["acme/office/skills/pdf"] }) }).at("p"),
    ];
    const result = await failed(project, "pdf", ...policy);
    expect([result.problems[0].code, site.requests]).toEqual(["policy-violation", []]);
    expect(marksOf(result)).toEqual({ pdf: null, canvas: expect.stringContaining("does not allow") });
    const { stdout } = await project.ok("search", "pdf", ...policy, "--in", catalogs[0]);
    expect(stdout).toMatch(/pdf-site .*\[forbidden by policy\]/);
  });

  test("marks the powers and the missing signatures that a listing shows, as an install would refuse them", async () => {
    const { project } = sandbox();
    const policy = {
      denyPowers: ["hooks", "inline-shell"],
      signers: [{ packages: "tool-signed", identity: "me", issuer: "them" }],
      ignore: [{ rule: "policy-power", path: ".agents/skills/tool-waived", reason: "Reviewed" }],
    };
    project.write({
      "skillpm.json": json({ policy }),
      ...inFolder("up", {
        ...skills(["tool-plain", "tool-signed"]),
        ...skills(["tool-shell", "tool-waived"], "!`date`\n"),
        ...inFolder("kit", plugin("tool-kit", { "hooks/hooks.json": json(hooks("true")) })),
      }),
    });
    const { packages } = await project.json("search", "tool", "--in", "./up");
    const refused = packages.filter(({ forbidden }) => forbidden);
    expect(namesOf({ packages: refused }).toSorted()).toEqual(["tool-kit", "tool-shell", "tool-signed"]);
    for (const { name, kind, forbidden } of refused) {
      expect(await project.fails("policy-violation", "install", "./up", `--${kind}`, name)).toContain(
        forbidden,
      );
      expect((await project.json("info", `./up@${name}`)).preview.forbidden).toBe(forbidden);
    }
  });
});

describe("the public directory", () => {
  async function directory(reply) {
    const box = withHub();
    const site = await serve({ "/api/search": reply });
    return { ...box, site, options: { env: { SKILLS_API_URL: site.origin } } };
  }

  test("is asked only with --public, and its entries stay text", async () => {
    const entries = [
      { name: "forms", source: "acme/forms", installs: 5 },
      { name: "PDF", source: "acme/office", installs: 9 },
      { name: "pdf; $(id)", source: "acme/odd", installs: 1 },
      ...["./skills", "/etc", "--help", "a/..", "file:///etc", "a/b\n"].map((source) => ({
        name: "pdf",
        source,
      })),
      { name: "\u001b[2Jpdf", source: "acme/odd" },
      null,
    ];
    const { project, site, options, hub, home } = await directory(json({ skills: entries }));
    project.write({ ...skills(["pdf-here"]), "acme/forms/a.txt": "" });
    project.write({ ".npmrc": `//${new URL(site.origin).host}/:_authToken=canary\n` });
    await project.ok("search", "pdf", "--in", "./skills", options);
    expect(site.requests).toEqual([]);
    const { stdout, stderr } = await project.ok("search", "pdf", "--public", options);
    expect(stdout).toMatchInlineSnapshot(`
      "pdf  acme/office  [9 installs]
        skillpm install acme/office -s pdf

      pdf;-$(id)  acme/odd  [1 install]
        skillpm install acme/odd -s 'pdf;-$(id)'

      forms  github:acme/forms  [5 installs]
        skillpm install github:acme/forms -s forms
      "
    `);
    expect(stderr).toContain("lists 8 more");
    expect(site.requests).toMatchObject([{ url: "/api/search?q=pdf&limit=20", authorization: undefined }]);
    expect(home.has(".cache/skillpm/git")).toBe(false);

    hub("acme/office", office);
    const { packages } = await project.json("search", "pdf", "--public", "--in", "acme/office", options);
    expect(packages.filter(({ name }) => name === "pdf")).toMatchObject([
      { installs: 9, path: "skills/pdf" },
    ]);
    expect((await failed(project, "pdf", "--public", "--offline", options)).problems[0].code).toBe("offline");
    expect(site.requests).toHaveLength(2);
  });

  test.each([
    ["a refusal", answer(403), "source-unavailable"],
    ["no such page", undefined, "source-unavailable"],
    ["a web page", "<html>", "source-unavailable"],
    ["another shape", json({ results: [] }), "source-unavailable"],
    ["entries of another shape", json({ skills: [{ slug: "pdf" }] }), "source-unavailable"],
    ["too much", json({ skills: [], more: "x".repeat(2 ** 20) }), "limit-exceeded"],
  ])("fails on %s", async (_what, reply, code) => {
    const { project, site, options } = await directory(reply);
    expect(await failed(project, "pdf", "--public", options)).toMatchObject({
      sources: [],
      problems: [{ source: site.origin, code }],
    });
  });
});

test("a ref after @, a loop of links and too many catalogs are never taken for no match", async () => {
  const box = withHub();
  const { project } = box;
  box.hub("acme/skills", office);
  const { problems } = await failed(project, "pdf", "--in", "acme/skills@main");
  expect(problems).toMatchObject([{ code: "skill-not-found", hint: expect.stringContaining("after #") }]);
  await project.fails("usage", "info", "acme/skills@v2@pdf");
  await project.fails("usage", "info", "acme/skills@pdf", "-s", "canvas");

  project.write({ loop: link("loop"), "skillpm.json": json({ catalogs: ["acme/skills", "./loop"] }) });
  const partial = await failed(project, "pdf");
  expect([namesOf(partial)[0], partial.problems.map(({ source }) => source)]).toEqual(["pdf", ["./loop"]]);
  project.write({
    "skillpm.json": json({ catalogs: Array.from({ length: 201 }, (_, at) => `./none/${at}`) }),
  });
  await project.fails("limit-exceeded", "search", "pdf");
});

test("the line for a skill that an installed extension has too works when pasted", async () => {
  const box = withHub();
  box.hub("acme/kit", plugin("kit", skills(["inner"])));
  await box.project.ok("install", "acme/kit", "-e", "kit", "-a", "codex");
  const [found] = (await box.project.json("search", "inner")).packages;
  expect(found).toMatchObject({ name: "inner", installed: true });
  await paste(box.project, found.install);
});

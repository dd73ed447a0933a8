import { expect, test } from "vitest";
import { agent, codexSkill, idsOf, plainSkill, routed, shop, workflow } from "../../support/routing.js";
import { sandbox } from "../../support/sandbox.js";

test("a name wins in any case, then a unique prefix, and a kind reaches a namesake", async () => {
  const project = sandbox().project.write({
    ...shop(),
    ...workflow("billing", { goal: "Close the month." }),
    ...agent("billing", "Counts."),
    ...plainSkill("straße", "Roads."),
  });
  expect(await routed(project, "BILLING")).toBe("exact workflow:billing");
  expect(await routed(project, "Skill:billing")).toBe("exact skill:billing");
  expect(await routed(project, "billing", "--kind", "agent")).toBe("exact agent:billing");
  expect(await routed(project, "server")).toBe("exact skill:server");
  expect(await routed(project, "web", "critic")).toBe("exact agent:web_critic");
  expect(await routed(project, "STRASSE")).toBe("exact skill:straße");
  expect(await routed(project, "bill")).toBe("prefix workflow:billing");
  expect(await routed(project, "serv")).toBe("catalog");
  expect(await routed(project, "agent:serv")).toBe("prefix agent:server_auditor");
  expect(await project.fails("usage", "route", "skill:billing", "--kind", "agent")).toContain("--kind");
});

test("each field has its weight", async () => {
  const project = sandbox().project.write({
    ...codexSkill(
      "ant",
      "cat",
      {
        task_types: ["bee"],
        primary_scope: "dog",
        owner_family: "eel",
        adjacent_skills: ["fox"],
        owned_paths: ["gnu/a", "gnu/hen", "other"],
      },
      "## Do Use\n\n1. ibis\n\n## Do Not Use\n\n1. jay\n",
    ),
    ...workflow("kiwi", {
      task_type: "lark",
      description: "mole",
      goal: "newt",
      title: "owl",
      deliverables: ["pig"],
      affected_surfaces: ["quail/a", "quail/b"],
    }),
    ...agent("ram", "toad", { nickname_candidates: ["Seal"], skills: ["vole"], priorities: ["wasp"] }),
  });
  const request =
    "ant bee cat dog eel fox gnu hen ibis jay kiwi lark mole newt owl pig quail ram seal toad vole wasp";
  const { candidates } = await project.json("route", request);
  // Every token here is in one entry, and so counts one and a half times.
  const weights = candidates.map(({ why }) =>
    Object.fromEntries(why.map(({ field, points }) => [field, points / 1.5])),
  );
  expect(weights).toEqual([
    {
      name: 6,
      "task types": 5,
      description: 4,
      "primary scope": 4,
      "when to use": 2,
      "owner family": 2,
      "adjacent skills": 1,
      "owned paths": 2 * 2,
    },
    {
      name: 6,
      "task type": 5,
      description: 4,
      goal: 3,
      title: 3,
      deliverables: 2,
      "affected surfaces": 2 * 1,
    },
    { name: 6, nicknames: 4, description: 4, skills: 2, priorities: 1 },
  ]);
  expect(candidates.map(({ score }) => score)).toEqual([42, 37.5, 25.5]);
});

test("no text counts twice, and no token for being repeated or inside another", async () => {
  const project = sandbox().project.write({
    ...codexSkill("tax-audit", "Tidy the build.", {
      description: "Tidy the build.",
      task_types: ["tax-audit"],
      primary_scope: "tax-audit-intake",
      owner_family: "tax-audit",
    }),
    ...workflow("year-end", { title: "Year End", description: "Close books.", goal: "Close books." }),
  });
  const fields = async (request) =>
    (await project.json("route", request)).candidates.flatMap(({ why }) =>
      why.map(({ field, points }) => `${field} ${points}`),
    );
  expect(await fields("audit audits auditing tidy")).toEqual(["name 9", "description 6"]);
  expect(await fields("the year's books")).toEqual(["name 9", "description 6"]);
  expect(await fields("ui")).toEqual([]);
});

test("a changed path adds 3, once, to each skill that owns a prefix of it", async () => {
  const project = sandbox().repo("shop", { ...shop(), "db/old.sql": "x", "server/main.go": "" });
  const scores = async (...words) =>
    (await project.json("route", ...words)).candidates.map(({ name, score }) => `${name} ${score}`);
  expect(await scores("--paths", "server/billing/a.go,./server/billing/b.go")).toEqual([
    "billing 3",
    "server 3",
  ]);
  expect(await scores("--paths", "webby/a.ts,server-old")).toEqual([]);
  expect(await scores("--paths", "..\\web\\a.ts", { cwd: "server" })).toEqual(["storefront 3"]);
  expect(await scores("--paths", project.at("db/a.sql"))).toEqual(["schema 3"]);
  expect((await project.ok("route", "--paths", "../elsewhere")).stderr).toContain("outside the project");

  expect(await scores("--changed")).toEqual([]);
  project.git("mv", "db/old.sql", "old.sql");
  project.write({ "web/new page é.ts": "" });
  const before = project.snapshot({ skip: [], times: true });
  expect(await scores("--changed", { cwd: "server" })).toEqual(["schema 3", "storefront 3"]);
  expect(project.snapshot({ skip: [], times: true })).toEqual(before);
  expect(await sandbox().project.fails("usage", "route", "--changed")).toContain("git repository");
});

test("a tie puts a workflow before a skill and a spoke before its owner", async () => {
  const text = "Rotate signing certificates.";
  const project = sandbox().project.write({
    ...codexSkill("a-owner", text, { owner_family: "a-owner" }),
    ...codexSkill("b-spoke", text, { owner_family: "a-owner" }),
    ...workflow("c-flow", { description: text, owner_skill: "a-owner", default_spoke: "b-spoke" }),
  });
  const result = await project.json("route", text);
  expect(idsOf(result.candidates)).toEqual(["workflow:c-flow", "skill:b-spoke", "skill:a-owner"]);
  expect(new Set(result.candidates.map(({ score }) => score)).size).toBe(1);
  expect(result.outcome).toBe("scored");

  project.write(workflow("c-flow", { description: text, owner_skill: "a-owner" }));
  expect(idsOf((await project.json("route", text)).rivals)).toEqual(["workflow:c-flow", "skill:b-spoke"]);
});

test("under 10 gives the catalog, and a rival within 20% a table; neither says it routed", async () => {
  const project = sandbox().project.write({
    ...plainSkill("one", "ant bee cat dog eel"),
    ...plainSkill("two", "fox gnu hen ibis | jay"),
  });
  expect(await routed(project, "ant bee")).toBe("scored skill:one");
  expect(await routed(project, "ant bee cat dog fox gnu hen")).toBe("scored skill:one");

  const close = "eel dog cat bee ant ibis hen gnu fox";
  expect(await project.json("route", close)).toMatchObject({
    outcome: "ambiguous",
    winner: null,
    briefing: null,
    candidates: [{ score: 30 }, { score: 24 }],
  });
  const table = (await project.ok("route", close)).stdout;
  expect(table).toContain("| `skill:two` | 24 | `ibis`, `hen`, `gnu`, `fox` | `fox gnu hen ibis \\| jay` |");

  const weak = await project.json("route", "an ant");
  expect(weak).toMatchObject({ outcome: "catalog", winner: null, candidates: [{ name: "one", score: 6 }] });
  expect(idsOf(weak.catalog)).toEqual(["skill:one", "skill:two"]);
  const catalog = (await project.ok("route", "an ant")).stdout;
  expect(catalog).toContain("- `two`: `fox gnu hen ibis | jay`");
  expect(table + catalog + (await project.ok("route", "--list")).stdout).not.toMatch(/routed|Body of/i);
});

test("among hundreds of skills, a request without a winner gets a short answer", async () => {
  const { project } = sandbox();
  for (let at = 0; at < 101; at++)
    project.write(
      plainSkill(`s${at}`, at < 10 ? `Tames a zebra, a yak and a gnu. ${"Well. ".repeat(60)}` : "Other."),
    );
  expect((await project.ok("route", "bake bread")).stdout).toMatchInlineSnapshot(`
    "# Catalog

    Nothing fits the request well enough.

    \`skillpm route --list\` shows all 101 entries.
    "
  `);
  expect((await project.json("route", "bake bread")).catalog).toHaveLength(101);
  expect((await project.ok("route", "--list")).stdout.match(/^- /gm)).toHaveLength(101);

  const { stdout } = await project.ok("route", "tame a zebra, a yak and a gnu");
  expect(stdout.match(/^\| `skill:.{300,380}…` \|$/gm)).toHaveLength(8);
  expect(stdout).toContain("2 more fit about as well.");
  expect((await project.json("route", "tame a zebra, a yak and a gnu")).rivals).toHaveLength(10);
});

test("a name that is written out in a sentence means that entry", async () => {
  const project = sandbox().project.write({
    ...workflow("docs-sync", { goal: "Refresh pages." }),
    ...plainSkill("sync-all-docs", "Sync docs."),
  });
  expect(await routed(project, "now run docs-sync, please")).toBe("scored workflow:docs-sync");
  expect(await routed(project, "--kind", "skill", "run docs-sync")).toBe("scored skill:sync-all-docs");
  expect(await routed(project, "sync the docs")).toBe("scored skill:sync-all-docs");
});

test("plain skills route well, also when there is only one", async () => {
  const project = sandbox().project.write(
    plainSkill("pdf", "Use when the user wants to merge or fill PDF files."),
  );
  expect(await routed(project, "split these PDFs")).toBe("scored skill:pdf");
  expect(await routed(project, "use this when the user wants to have lunch")).toBe("catalog");
  project.write({
    ...plainSkill("shipit", "Deployment of services.", { more: "when_to_use: rolling back a canary\n" }),
    ...plainSkill("native", "Tunes C++ and the DataSourceBinding of GitHub."),
  });
  expect(await routed(project, "deploy the service")).toBe("scored skill:shipit");
  expect(await routed(project, "roll back the canary service")).toBe("scored skill:shipit");
  expect(await routed(project, "a data source in c++")).toBe("scored skill:native");
  expect(await routed(project, "github C# work")).toBe("catalog");
});

test("requests route in any script", async () => {
  const cases = {
    zh: ["生成每周工作报告并发送邮件", "帮我写一份工作报告"],
    ja: ["データベースの移行を計画します", "データベースを移行してください"],
    ko: ["서버 배포를 자동화합니다", "서버를 배포해 주세요"],
    ru: ["Проверка миграций базы данных", "проверь миграцию в базе"],
    el: ["Μετάφραση εγγράφων", "μετάφρασε το έγγραφο"],
    ar: ["ترجمة المستندات القانونية", "أريد تَرْجَمَة مستندات"],
    hi: ["बिक्री रिपोर्ट तैयार करें", "मुझे बिक्री की रिपोर्ट चाहिए"],
    th: ["แปลเอกสารภาษาอังกฤษ", "ช่วยแปลเอกสารนี้"],
    fr: ["Génère les résumés de réunion", "un resume de la re\u0301union"],
  };
  const { project } = sandbox();
  for (const [name, [description]] of Object.entries(cases)) project.write(plainSkill(name, description));
  for (const [name, [, request]] of Object.entries(cases))
    expect(await routed(project, request), request).toBe(`scored skill:${name}`);
  expect(await routed(project, "今天天气怎么样 для les de la")).toBe("catalog");
});

test.each([
  [["--list", "x"]],
  [["--check", "--coverage"]],
  [["--workflow", "x"]],
  [["--kind", "command"]],
  [["--delegation", "--phase", "end"]],
  [["--nope"]],
])("route %j is a usage error", async (words) => {
  expect(await sandbox().project.fails("usage", "route", ...words)).toContain("--");
});

import { describe, expect, test } from "vitest";
import { createRouter } from "../../src/routing/decide.js";
import { createRanker } from "../../src/routing/score.js";
import { createTokenizer } from "../../src/routing/tokens.js";

const skill = (name, description = "", contract = {}, more = {}) => ({
  kind: "skill",
  name,
  description,
  whenToUse: [],
  contract,
  ...more,
});
const workflow = (name, contract = {}) => ({ kind: "workflow", name, description: "", contract });
const agent = (name, more = {}) => ({
  kind: "agent",
  name,
  description: "",
  nicknames: [],
  skills: [],
  priorities: [],
  ...more,
});

const withBody = (zebras, words) =>
  skill("one", "", {}, { body: "zebra ".repeat(zebras) + "lion ".repeat(words - zebras) });

const idOf = ({ kind, name }) => `${kind}:${name}`;
const scores = (entries, ...question) =>
  createRanker(entries)(...question).map(({ entry, score }) => [entry.name, score]);

describe("tokens", () => {
  const tokensOf = (text) => createTokenizer()(text).map(({ token }) => token);

  test.each([
    ["deploy", "Deployments"],
    ["verify", "verification"],
    ["PR", "PRs"],
    ["cafe", "CAFÉ"],
    ["web api", "web+api"],
    ["review", "the review of a"],
    ["таблица", "таблицы"],
    ["문서", "문서를"],
  ])("%s and %s are the same", (left, right) => {
    expect(tokensOf(left)).not.toEqual([]);
    expect(tokensOf(right)).toEqual(tokensOf(left));
  });

  test.each([
    ["C++ and C#", ["c++", "c#"]],
    ["x y 7", []],
    ["数据分析", ["数据", "据分", "分析"]],
    [`${"a".repeat(40)}ing`, [`${"a".repeat(40)}ing`]],
  ])("%s gives %j", (text, tokens) => {
    expect(tokensOf(text)).toEqual(tokens);
  });
});

// A token that only one entry has earns 1.5 times its field's weight.
describe("scores", () => {
  test.each([
    ["skill", "name", 9, skill("zebra")],
    ["skill", "task types", 7.5, skill("one", "", { task_types: ["zebra"] })],
    ["skill", "description", 6, skill("one", "zebra")],
    ["skill", "primary scope", 6, skill("one", "", { primary_scope: "zebra" })],
    ["skill", "when to use", 3, skill("one", "", {}, { whenToUse: ["zebra"] })],
    ["skill", "owner family", 3, skill("one", "", { owner_family: "zebra" })],
    ["skill", "adjacent skills", 1.5, skill("one", "", { adjacent_skills: ["zebra"] })],
    ["skill", "owned paths", 3, skill("one", "", { owned_paths: ["src/zebra"] })],
    ["workflow", "name", 9, workflow("zebra")],
    ["workflow", "task type", 7.5, workflow("one", { task_type: "zebra" })],
    ["workflow", "description", 6, workflow("one", { description: "zebra" })],
    ["workflow", "goal", 4.5, workflow("one", { goal: "zebra" })],
    ["workflow", "title", 4.5, workflow("one", { title: "zebra" })],
    ["workflow", "deliverables", 3, workflow("one", { deliverables: ["zebra"] })],
    ["workflow", "affected surfaces", 1.5, workflow("one", { affected_surfaces: ["src/zebra"] })],
    ["agent", "name", 9, agent("zebra")],
    ["agent", "nicknames", 6, agent("one", { nicknames: ["zebra"] })],
    ["agent", "description", 6, agent("one", { description: "zebra" })],
    ["agent", "skills", 3, agent("one", { skills: ["zebra"] })],
    ["agent", "priorities", 1.5, agent("one", { priorities: ["zebra"] })],
  ])("%s: a rare word in the %s earns %d", (_kind, field, points, entry) => {
    expect(createRanker([entry])("zebras")).toEqual([
      { entry, score: points, evidence: points, why: [{ field, matches: ["zebras"], points }] },
    ]);
  });

  // 4 × 1.5 × ln(1 + N/n) / ln(1 + N), where N is at least 20.
  test.each([
    [1, 1, 6],
    [2, 2, 4.73],
    [2, 20, 4.73],
    [20, 20, 1.37],
    [2, 100, 5.11],
  ])("a description's word that %d of %d entries have earns %d", (having, total, points) => {
    const entries = Array.from({ length: total }, (_, at) => skill(`s${at}`, at < having ? "zebra" : "lion"));
    expect(scores(entries, "zebra").map(([, score]) => score)).toEqual(Array(having).fill(points));
  });

  test.each([
    ["a word that the request repeats counts once", skill("one", "zebra"), "zebra zebras", 6],
    ["a word that a field repeats counts once", skill("one", "zebra, zebra"), "zebra", 6],
    ["different texts each count", skill("zebra", "a zebra crossing"), "zebra", 15],
    [
      "one text in two fields counts in the heavier",
      skill("one", "Zebra.", { task_types: ["zebra"] }),
      "zebra",
      7.5,
    ],
    [
      "a label does not count the name again",
      skill("zebra", "", { primary_scope: "zebra-intake" }),
      "zebra",
      9,
    ],
    ["a path counts once", skill("one", "", { owned_paths: ["zebra/lion"] }), "zebra lion", 3],
    ["each path counts", skill("one", "", { owned_paths: ["zebra/a", "zebra/b"] }), "zebra", 6],
    ["a known compound counts whole", skill("one", "DataSource"), "DataSource", 6],
    ["an unknown compound counts by its parts", skill("one", "source data"), "DataSource", 12],
    ["a part of an entry's compound counts", skill("one", "DataSource"), "source", 6],
    ["a tag counts", skill("one", "", {}, { tags: ["zebra"] }), "zebra", 3],
    ["a long description counts less", skill("one", `zebra ${"lion ".repeat(99)}`), "zebra", 3],
    ["a phrase counts besides its words", skill("one", "A zebra's crossing."), "zebra crossing", 15],
    ["no phrase spans two texts", skill("one", "", {}, { whenToUse: ["zebra", "lion"] }), "zebra lion", 6],
    ["a word in a body counts", withBody(1, 1000), "zebra", 4],
    ["it counts more if it is repeated", withBody(6, 1000), "zebra", 9],
    ["it counts less in a longer body", withBody(1, 3000), "zebra", 2],
  ])("%s", (_title, entry, request, score) => {
    expect(scores([entry], request)).toEqual([[entry.name, score]]);
  });

  test.each([
    ["a section on when not to use it", skill("one", "", {}, { body: "## When not to use\n\nzebra\n" })],
    ["the end of a very long body", skill("one", "", {}, { body: `${"lion ".repeat(4000)}zebra` })],
    ["the body of a skill with a contract", skill("one", "", { task_types: ["lion"] }, { body: "zebra" })],
  ])("%s does not count", (_title, entry) => {
    expect(scores([entry], "zebra")).toEqual([]);
  });

  test("an everyday word in a body makes a match only if there is no other", () => {
    const entries = [skill("one", "", {}, { body: "deploy" }), skill("two", "zebra")];
    const names = (request) => scores(entries, request).map(([name]) => name);
    expect([names("deploy"), names("deploy zebras")]).toEqual([["one"], ["two"]]);
  });

  test("a workflow stands in for its own skill if it scores half as much", () => {
    const entries = [
      skill("one", "ant bee cat", { primary_scope: "insects" }),
      workflow("flow", { description: "ant", owner_skill: "one" }),
    ];
    expect(createRanker(entries)("ant insects")).toMatchObject([{ entry: entries[0] }, { score: 4.73 }]);
    entries[1].contract.goal = "bee";
    expect(createRanker(entries)("ant bee cat")).toMatchObject([
      { entry: entries[1], score: 15.45, why: [{ field: "its skill", matches: ["one"] }, {}, {}] },
      { entry: entries[0], score: 15.45 },
    ]);
  });

  test("a name that is written out gives its words to that entry alone", () => {
    const entries = [skill("docs-sync"), skill("other", "Sync the docs.")];
    expect(scores(entries, "run docs_sync now")).toEqual([["docs-sync", 54]]);
    expect(scores(entries, "run docs and run sync now")).toEqual([
      ["docs-sync", 14.18],
      ["other", 9.45],
    ]);
  });

  test.each([
    [["api/user.py"], [["api", 3]]],
    [["api/user.py", "api/team.py"], [["api", 3]]],
    [
      ["api/v2/user.py"],
      [
        ["api", 3],
        ["next", 3],
      ],
    ],
    [["api-docs/user.md"], []],
  ])("the changed paths %j give %j", (paths, expected) => {
    const entries = [
      skill("api", "", { owned_paths: ["api/"] }),
      skill("next", "", { owned_paths: ["./api/v2/**"] }),
    ];
    expect(scores(entries, "", paths)).toEqual(expected);
  });

  test("a tie goes to a workflow, then a spoke, then other skills by name, then an agent", () => {
    const entries = [
      agent("aa", { description: "zebra" }),
      skill("cc", "zebra"),
      skill("bb", "zebra"),
      skill("dd", "zebra", { owner_family: "bb" }),
      workflow("ee", { description: "zebra" }),
    ];
    const ranked = scores(entries, "zebra");
    expect(ranked.map(([name]) => name)).toEqual(["ee", "dd", "bb", "cc", "aa"]);
    expect(scores(entries.toReversed(), "zebra")).toEqual(ranked);
    expect(scores(entries, "zebra", [], "agent")).toEqual(ranked.slice(-1));
  });
});

describe("decisions", () => {
  test("among many skills two rare words are too little, unless the request has the skill's subject", () => {
    const among = (count, request) => {
      const others = Array.from({ length: count - 1 }, (_, at) => skill(`other${at}`, `Filler${at}.`));
      return createRouter([skill("savanna-guide", "Zebra, then lion, then giraffe."), ...others])({
        request,
      });
    };
    expect(among(5, "giraffe zebra").outcome).toBe("scored");
    expect(among(350, "giraffe zebra").outcome).toBe("catalog");
    expect(among(350, "giraffe zebra lion").outcome).toBe("scored");
    expect(among(350, "zebra on the savanna").outcome).toBe("scored");
  });

  const route = createRouter([
    skill("deploy-web"),
    workflow("deploy-web"),
    skill("deploy-api"),
    skill("billing", "ant bee cat dog eel"),
    skill("mail", "fox gnu hen ibis"),
    skill("search", "jay koi"),
    workflow("reindex", { description: "lark mole", owner_skill: "search" }),
  ]);

  test.each([
    ["a name in any spelling", { request: "Deploy_API" }, "exact", "skill:deploy-api", []],
    ["a shared name", { request: "deploy-web" }, "exact", "workflow:deploy-web", []],
    ["a shared name with its kind", { request: "skill:deploy-web" }, "exact", "skill:deploy-web", []],
    ["a prefix of one name", { request: "bil" }, "prefix", "skill:billing", []],
    ["a prefix of two names", { request: "dep" }, "catalog", undefined, []],
    [
      "a prefix of one name of a kind",
      { request: "dep", kind: "workflow" },
      "prefix",
      "workflow:deploy-web",
      [],
    ],
    ["a prefix in a hook's prompt", { request: "bil", isFromHook: true }, "catalog", undefined, []],
    ["nothing", { request: "" }, "catalog", undefined, []],
    ["one rare word", { request: "ant" }, "catalog", undefined, []],
    ["two rare words", { request: "ant bee" }, "scored", "skill:billing", []],
    ["a runner-up with 25% less", { request: "dog cat bee ant hen gnu fox" }, "scored", "skill:billing", []],
    [
      "a runner-up with 20% less",
      { request: "eel dog cat bee ant ibis hen gnu fox" },
      "ambiguous",
      undefined,
      ["skill:billing", "skill:mail"],
    ],
    ["a workflow level with its owner", { request: "jay koi lark mole" }, "scored", "workflow:reindex", []],
  ])("%s", (_title, question, ...expected) => {
    const { outcome, winner, rivals } = route(question);
    expect([outcome, winner && idOf(winner), rivals.map(idOf)]).toEqual(expected);
  });

  const ordinary = createRouter([
    skill("pdf", "Merge, split and fill PDF files and forms."),
    skill("code-review", "Gives feedback on a change."),
    skill(
      "python-testing",
      "Write tests with pytest.",
      {},
      { body: "Fix the code. Then run the failing test." },
    ),
    skill("linkerd-patterns", "Set up a Linkerd mesh."),
  ]);
  const pasted = Array.from({ length: 300 }, (_, at) => `line${at}`).join(" ");

  test.each([
    ["fill in this PDF form", "pdf"],
    ["install Linkerd", "linkerd-patterns"],
    ["review my code", "code-review"],
    ["fix the failing pytest test", "python-testing"],
    ["fix the failing test", undefined],
    ["split this file", undefined],
    ["hello", undefined],
  ])("among a few ordinary skills, %j leads to %s", (request, name) => {
    expect(ordinary({ request }).winner?.name).toBe(name);
  });

  test("a word in a long paste is not enough", () => {
    expect(ordinary({ request: `why? linkerd ${pasted}` }).outcome).toBe("catalog");
  });

  test("a kind in the request may not contradict --kind", () => {
    expect(() => route({ request: "skill:billing", kind: "agent" })).toThrow(
      "The request starts with skill:, but --kind is agent.",
    );
  });
});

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
      { entry, score: points, why: [{ field, matches: ["zebras"], points }] },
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
    ["an unknown compound counts by its parts", skill("one", "data source"), "DataSource", 12],
    ["a part of an entry's compound counts", skill("one", "DataSource"), "source", 6],
  ])("%s", (_title, entry, request, score) => {
    expect(scores([entry], request)).toEqual([[entry.name, score]]);
  });

  test("a name that is written out gives its words to that entry alone", () => {
    const entries = [skill("docs-sync"), skill("other", "Sync the docs.")];
    expect(scores(entries, "run docs_sync now")).toEqual([["docs-sync", 18]]);
    expect(scores(entries, "run docs sync now")).toEqual([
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
    ["a runner-up with 25% less", { request: "ant bee cat dog fox gnu hen" }, "scored", "skill:billing", []],
    [
      "a runner-up with 20% less",
      { request: "ant bee cat dog eel fox gnu hen ibis" },
      "ambiguous",
      undefined,
      ["skill:billing", "skill:mail"],
    ],
    ["a workflow level with its owner", { request: "jay koi lark mole" }, "scored", "workflow:reindex", []],
  ])("%s", (_title, question, ...expected) => {
    const { outcome, winner, rivals } = route(question);
    expect([outcome, winner && idOf(winner), rivals.map(idOf)]).toEqual(expected);
  });

  test("a kind in the request may not contradict --kind", () => {
    expect(() => route({ request: "skill:billing", kind: "agent" })).toThrow(
      "The request starts with skill:, but --kind is agent.",
    );
  });
});

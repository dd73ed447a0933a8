import fc from "fast-check";
import { expect, test } from "vitest";
import { firstFit, lineTokens, shrinkEvenly, sum } from "../../src/agents/context/budgets.js";
import { claudeBudget, droppedOf } from "../../src/agents/context/claude-code.js";
import { codexBudget } from "../../src/agents/context/codex.js";
import { widthOf } from "../../src/platform/text-width.js";

test.each([
  [{}, {}, undefined, 30_000],
  [{}, {}, 200_000, 8000],
  [{}, {}, 1_000_000, 30_000],
  [{ model: "claude-haiku-4-5" }, {}, undefined, 8000],
  [{ model: "claude-sonnet-4-20250514" }, {}, undefined, 8000],
  [{ model: "claude-3-5-haiku-latest" }, {}, undefined, 8000],
  [{ model: "claude-sonnet-4-6[1m]" }, {}, undefined, 40_000],
  [{ model: "claude-opus-4-7" }, {}, undefined, 30_000],
  [{ model: "haiku" }, {}, undefined, 30_000],
  [{ model: "opus" }, {}, 200_000, 6000],
  [{ model: "opus" }, { ANTHROPIC_MODEL: "claude-opus-4-6" }, undefined, 8000],
  [{}, { ANTHROPIC_DEFAULT_OPUS_MODEL: "claude-opus-4-6" }, undefined, 8000],
  [{}, { CLAUDE_CODE_DISABLE_1M_CONTEXT: "1" }, undefined, 6000],
  [{}, { CLAUDE_CODE_MAX_CONTEXT_TOKENS: "500000" }, undefined, 30_000],
  [{ model: "other" }, { CLAUDE_CODE_MAX_CONTEXT_TOKENS: "500000" }, undefined, 15_000],
  [{ skillListingBudgetFraction: 0.02 }, {}, undefined, 60_000],
  [{ skillListingBudgetFraction: 2 }, {}, undefined, 30_000],
  [{ skillListingBudgetFraction: 0.02 }, { SLASH_COMMAND_TOOL_CHAR_BUDGET: "123" }, 200_000, 123],
])("Claude Code's budget with %j, %j and a window of %s is %i", (settings, variables, window, limit) => {
  expect(claudeBudget(settings, variables, window).limit).toBe(limit);
});

test.each([
  [{}, undefined, 5440],
  [{}, 100_000, 2000],
  [{ model: "gpt-6.2-sol" }, undefined, 10_000],
  [{ model: "gpt-6.2-sol", model_context_window: 100_000 }, undefined, 2000],
  [{ skills: { max_context_tokens: 1000 } }, 100_000, 1000],
  [{ skills: { max_context_tokens: 30_000 } }, undefined, 10_000],
])("Codex's budget with %j and a window of %s is %i", (config, window, limit) => {
  expect(codexBudget(config, window).limit).toBe(limit);
});

test("a small cost is paid after a large one that did not fit", () => {
  expect(firstFit([4, 7, 6, 1], 10)).toEqual([true, false, true, false]);
});

// The names and the bundled description take 69 columns.
test.each([
  [149, {}, ""],
  [148, {}, "c"],
  [118, {}, "b"],
  [118, { b: 1 }, "a"],
  [108, { c: 2, b: 1 }, "ab"],
  [1, {}, "abc"],
])("with %i columns and the uses %j, Claude Code drops the descriptions of '%s'", (limit, uses, names) => {
  const lines = [
    { name: "a", bare: 5, extra: 35 },
    { name: "b", bare: 5, extra: 35 },
    { name: "c", bare: 5, extra: 10 },
    { name: "bundled", bare: 5, extra: 50, keepsDescription: true },
  ];
  const dropped = [...droppedOf(lines, limit, (name) => uses[name] ?? 0)].map(({ name }) => name);
  expect(dropped.toSorted((left, right) => left.localeCompare(right)).join("")).toBe(names);
});

test.each([
  [100, [3, 39, 39]],
  [17, [3, 7, 7]],
  [12, [0, 0, 0]],
  [11, [0, 0, undefined]],
])("with %i tokens, Codex keeps %j characters", (limit, kept) => {
  const lines = [3, 39, 39].map((length) => ({ bareBytes: 16, description: "x".repeat(length) }));
  expect(shrinkEvenly(lines, limit).map((share) => share.kept)).toEqual(kept);
});

test("Codex's list stays within its budget, and is whole if that has room", () => {
  const line = fc.record({
    bareBytes: fc.integer({ min: 1, max: 60 }),
    description: fc.string({ unit: "binary" }),
  });
  fc.assert(
    fc.property(fc.array(line), fc.nat(200), (lines, limit) => {
      const needed = sum(lines.map((one) => lineTokens(one.bareBytes, Buffer.byteLength(one.description))));
      const spent = sum(shrinkEvenly(lines, limit).map(({ tokens }) => tokens));
      return needed <= limit ? spent === needed : spent <= limit;
    }),
  );
});

test.each([
  ["plain", 5],
  ["naïve — e\u0301", 9],
  ["日本😀", 6],
])("%s takes %i columns", (text, width) => {
  expect(widthOf(text)).toBe(width);
});

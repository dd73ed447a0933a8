import { expect, test } from "vitest";
import { withBlock } from "../../src/activation/plan/blocks.js";

const words = {
  "[": "# begin",
  "]": "# end",
  "<": "<<<<<<< HEAD",
  "|": "||||||| base",
  "=": "=======",
  ">": ">>>>>>> f",
};
/** Each word is a line, and the punctuation stands for markers. */
const text = (short, newline = "\n") =>
  short
    .split(" ")
    .map((word) => (words[word] ?? word) + newline)
    .join("");
const edited = (old, lines = ["new"]) =>
  withBlock(old, { kind: "block", markers: { begin: words["["], end: words["]"] }, lines }, "file");

test.each([
  ["no block", "x", "x [ new ]"],
  ["a block between the user's lines", "x [ a ] y", "x [ new ] y"],
  ["a conflict inside the block", "x [ < a = b > ] y", "x [ new ] y"],
  ["one that shows its base", "x [ < a | c = b > ] y", "x [ new ] y"],
  ["one around two blocks", "x < [ a ] = [ b ] >", "x [ new ]"],
  ["one where a side dropped the block", "x < = [ b ] >", "x [ new ]"],
  ["one across the end, with the same lines after it", "[ < a ] y = b ] y >", "[ new ] y"],
  ["a conflict elsewhere", "< x = y > [ a ] < z = w >", "< x = y > [ new ] < z = w >"],
  ["two whole blocks", "[ a ] x [ b ] y", "[ new ] x y"],
])("a file with %s", (_case, old, expected) => {
  for (const newline of ["\n", "\r\n"]) expect(edited(text(old, newline))).toBe(text(expected, newline));
});

test.each([
  ["the user's lines in a conflict across the end", "x [ < a ] y = b ] z >", "file:3: has a git conflict"],
  [
    "the user's lines in a conflict across the beginning",
    "< y [ a = z [ b > ]",
    "file:1: has a git conflict",
  ],
  ["a block on one side, and the user's line on the other", "x < [ a ] = y >", "file:2: has a git conflict"],
  ["half a conflict in the block", "[ < a ] y", "file:2: has part of a git conflict"],
  ["a second end", "[ a ] y b ] z", "file:6: has unmatched"],
  ["a second beginning", "[ a y [ b ]", "file:1: has unmatched"],
  ["no end", "x [ a y", "file:2: has unmatched"],
  ["no beginning", "x a ] y", "file:3: has unmatched"],
])("a file with %s is refused", (_case, old, message) => {
  for (const lines of [["new"], []]) expect(() => edited(text(old), lines)).toThrow(message);
});

test("only a whole line is a marker, and the rest of the file keeps its bytes", () => {
  expect(edited("## begin here\nx")).toBe("## begin here\nx\n# begin\nnew\n# end\n");
  expect(edited(`\ufeff${text("[ a ] x")}`, [])).toBe("\ufeffx\n");
  expect([edited(text("[ a ]"), []), edited("", []), edited(null, [])]).toEqual([null, "", null]);
});

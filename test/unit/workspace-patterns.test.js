import { expect, test } from "vitest";
import { isMember } from "../../src/publish/workspace.js";

// Each answer is the one that npm 11 gives.
test.each([
  [["/packages/*/"], "packages/a", true],
  [["packages\\*"], "packages/a", true],
  [["packages/{a,b}"], "packages/b", true],
  [["packages/**"], "packages", true],
  [["packages/*"], "packages/b/a", false],
  [["packages/*"], "packages/.h", false],
  [[".claude/skills/a"], ".claude/skills/a", true],
  [["**"], "packages/node_modules/a", false],
  [["packages/(x)"], "packages/(x)", true],
  [["packages/*", "!packages/(a|b)"], "packages/a", true],
  [["packages/*", "!packages/a"], "packages/a", false],
  [["!packages/a", "packages/*"], "packages/a", false],
  [["!!packages/a"], "packages/a", true],
  [["packages/**", "!packages/b/**"], "packages/b", false],
  [["packages/**", "!packages/b/**", "packages/b/a"], "packages/b", true],
  [["", "!"], "a", false],
])("%j takes in %s: %s", (patterns, path, expected) => {
  expect(isMember(path, patterns)).toBe(expected);
});

import { expect, test } from "vitest";
import { compareEntry } from "../../src/activation/plan/compare-entries.js";
import { matchList } from "../../src/activation/plan/shared-lists.js";

/** An item whose hash is its name, so that a failure is readable. */
const hook = (hash, command) => ({ hash, value: { command } });
const recorded = (...items) => ({
  kind: "recorded",
  content: { type: "entry", hashes: items.map(({ hash }) => hash) },
});
const version = (...items) => ({ ...recorded(...items), kind: "entry", items });

function compared(path, items, placement, ours, wasPlaced) {
  const claims = ours.map(({ content }) => ({ path, hashes: content.hashes }));
  const match = () => matchList(items, claims);
  const { found, differences } = compareEntry(path, items, placement, ours, match, wasPlaced);
  return [found.content?.hashes ?? [], differences[0]?.kind];
}

const [server, editedServer] = [hook("server", "node a.js"), hook("edited", "node b.js")];

test.each([
  ["is as expected", [server], [version(server)], ["server"], undefined],
  ["is not there", [], [version(server)], [], "absent"],
  ["was edited", [editedServer], [version(server)], ["edited"], "entry-modified"],
  ["is equal, but was never pinned", [server], [], ["server"], "entry-modified"],
])("a single value that %s", (_case, items, ours, ...expected) => {
  expect(compared("f#/servers/a", items, version(server), ours)).toEqual(expected);
});

const list = "f#/hooks/Stop/@kit";
const lint = hook("lint", "npx eslint .");
const greet = hook("greet", "sh .agents/extensions/kit/greet.sh");
const older = hook("older", "make check");
const mine = hook("mine", "echo mine");
const lintEdited = hook("lint-edited", "npx eslint src");
const greetEdited = hook("greet-edited", 'bash "./.agents/extensions/kit"/greet.sh');
const borrower = hook("borrower", "sh .agents/extensions/kit/other.sh");
const neighbour = hook("neighbour", "zsh .agents/extensions/kit-two/greet.sh");
const both = version(greet, lint);

test.each([
  ["has all its items among others'", [mine, lint, neighbour, greet], [both], ["greet", "lint"], undefined],
  ["has none", [mine, neighbour], [both], [], "absent"],
  ["lacks one", [mine, lint], [both], ["lint"], "absent"],
  ["has an item that the user also wrote", [lint, greet, lint], [both], ["greet", "lint"], undefined],
  [
    "has all, beside similar ones",
    [lint, greet, lintEdited, greetEdited],
    [both],
    ["greet", "lint"],
    undefined,
  ],
  ["lacks one whose script another item runs", [lint, greetEdited], [both], ["lint"], "entry-modified"],
  [
    "lacks one, beside an item that runs another of its scripts",
    [lint, borrower],
    [both],
    ["lint"],
    "absent",
  ],
  ["lacks one that another item starts like", [lintEdited, greet], [both], ["greet"], "absent"],
  ["is known only by recorded hashes", [greetEdited, lint], [recorded(greet, lint)], ["lint"], "absent"],
  ["still has its earlier version", [mine, older], [recorded(older), both], ["older"], "absent"],
  ["is new, beside an equal item of the user's", [lint], [], [], "absent"],
  ["is new, beside an item that runs its script", [greetEdited], [], [], "absent"],
  ["is new, beside the item that it handed over", [greet], [], ["greet"], "entry-modified"],
])("a package that %s in a shared list", (_case, items, ours, ...expected) => {
  expect(compared(list, items, both, ours)).toEqual(expected);
});

test("a hook that was never placed cannot have been edited", () => {
  expect(compared(list, [greetEdited], both, [both], false)).toEqual([[], "absent"]);
});

test.each([
  [[lint], ["lint"], "absent"],
  [[lint, mine, lint], ["lint", "lint"], undefined],
])("a package that has one hook twice needs two items (%#)", (items, ...expected) => {
  expect(compared(list, items, version(lint, lint), [version(lint, lint)])).toEqual(expected);
});

test("an item counts for one package only, and once for all its versions", () => {
  const claims = ["a", "a", "b", "c"].map((path) => ({ path, hashes: ["lint"] }));
  const { shareOf } = matchList([lint, mine, lint], claims);
  expect(["a", "b", "c"].map(shareOf)).toEqual([["lint"], ["lint"], []]);
});

test("another package's item is never taken for an edit", () => {
  const match = matchList([greetEdited, borrower], [{ path: "other", hashes: ["greet-edited"] }]);
  expect(match.unclaimedUsing("kit")).toEqual([borrower]);
});

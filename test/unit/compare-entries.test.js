import { expect, test } from "vitest";
import { compareEntry } from "../../src/activation/plan/compare-entries.js";

/** An item whose hash is its name, so that a failure is readable. */
const hook = (hash, command) => ({ hash, value: { command }, text: JSON.stringify({ command }) });
const version = (...items) => ({ hashes: items.map(({ hash }) => hash), items });
const recorded = (...items) => ({ hashes: version(...items).hashes });

const [server, editedServer] = [hook("server", "node a.js"), hook("edited", "node b.js")];

test.each([
  ["is as expected", [server], [version(server)], { hashes: ["server"] }],
  ["is not there", [], [version(server)], { hashes: [], difference: "absent" }],
  ["was edited", [editedServer], [version(server)], { hashes: ["edited"], difference: "entry-modified" }],
  ["is equal, but was never pinned", [server], [], { hashes: ["server"], difference: "entry-modified" }],
])("a single value that %s", (_case, items, ours, expected) => {
  expect(compareEntry(items, undefined, ["server"], ours)).toEqual(expected);
});

const lint = hook("lint", "npx eslint .");
const greet = hook("greet", "sh .agents/extensions/kit/greet.sh");
const older = hook("older", "make check");
const mine = hook("mine", "echo mine");
const lintEdited = hook("lint-edited", "npx eslint src");
const greetEdited = hook("greet-edited", "bash .agents/extensions/kit/greet.sh");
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
  [
    "has an edited item that names its folder",
    [lint, greetEdited],
    [both],
    ["greet-edited", "lint"],
    "entry-modified",
  ],
  [
    "has an edited item that starts alike",
    [lintEdited, greet],
    [both],
    ["greet", "lint-edited"],
    "entry-modified",
  ],
  ["has an item like one that is not missing", [lint, lintEdited], [both], ["lint"], "absent"],
  ["is known only by recorded hashes", [lintEdited, greet], [recorded(greet, lint)], ["greet"], "absent"],
  ["still has its earlier version", [mine, older], [recorded(older), both], ["older"], "entry-modified"],
  ["is new, beside an equal item of the user's", [lint], [], [], "absent"],
  ["is new, beside an item that names its folder", [greet], [], ["greet"], "entry-modified"],
])("a package that %s in a shared list", (_case, items, ours, hashes, difference) => {
  expect(compareEntry(items, "kit", both.hashes, ours)).toEqual({ hashes, difference });
});

test.each([
  [[lint], ["lint"], "absent"],
  [[lint, mine, lint], ["lint", "lint"], undefined],
])("a package that has one hook twice needs two items (%#)", (items, hashes, difference) => {
  expect(compareEntry(items, "kit", ["lint", "lint"], [version(lint, lint)])).toEqual({ hashes, difference });
});

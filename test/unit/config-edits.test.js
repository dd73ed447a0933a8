import fc from "fast-check";
import { expect, test } from "vitest";
import { editEntries, readEntries } from "../../src/manifest/config/document.js";
import { itemOf, listOwnerOf } from "../../src/manifest/config/entries.js";

const oneOf = fc.constantFrom;
const gap = oneOf("", " ", "\n", "\n  ", "\r\n\t", " /* a, } */ ", " // b, ]\n", "\n\n    ");
const container = (open, children, close) =>
  fc
    .tuple(gap, children, fc.infiniteStream(gap), fc.boolean(), gap)
    .map(([first, all, gaps, trails, last]) => {
      const next = () => gaps.next().value;
      return (
        open +
        first +
        all.map((child, at) => (at === 0 ? "" : `${next()},${next()}`) + child).join("") +
        (trails && all.length > 0 ? "," : "") +
        last +
        close
      );
    });
const object = (members) =>
  container(
    "{",
    fc
      .shuffledSubarray(Object.keys(members))
      .chain((keys) => fc.tuple(...keys.map((key) => members[key].map((value) => `"${key}": ${value}`)))),
    "}",
  );
const scalar = oneOf("1", '"// no comment"', "[]", '{"a":{}}');
const jsonFile = fc.oneof(
  oneOf(null, "", "\n", "\ufeff{}", "// only\n"),
  fc
    .tuple(
      gap,
      object({
        other: scalar,
        servers: object({ x: scalar, y: scalar }),
        hooks: object({ Start: container("[", fc.array(scalar, { maxLength: 2 }), "]"), Stop: scalar }),
      }),
      gap,
    )
    .map((parts) => parts.join("")),
);
const tomlFile = fc.option(
  fc
    .tuple(
      fc.shuffledSubarray([
        "# c",
        "",
        "",
        "a = [\n[1],\n]",
        'b = """\n[mcp_servers.one]\n"""',
        "[other] # c",
        "[mcp_servers.x]\nc = '#'",
        "[mcp_servers.x.env]",
        "[[list]]",
      ]),
      oneOf("\n", "\r\n"),
      oneOf("", "\n", "\n\n"),
    )
    .map(([lines, newline, end]) => (lines.join("\n") + end).replaceAll("\n", newline)),
);

const markdownFile = fc.option(
  fc
    .tuple(
      oneOf("", "\ufeff"),
      fc.array(oneOf("\n", "\n", "\r\n", "\r", " ", "# Mine", "`<!-- skillpm: end one -->`")),
    )
    .map(([mark, parts]) => mark + parts.join("")),
);

const formats = [
  [
    "json",
    jsonFile,
    ["servers/one", "servers/two", "hooks/Start/@one", "hooks/Start/@two", "hooks/End/@one"],
  ],
  ["toml", tomlFile, ["mcp_servers/one", "mcp_servers/two.x"]],
  ["markdown", markdownFile, ["one", "two", "three"]],
];

test.each(formats)(
  "in any %s file, adding entries and removing them in any order gives back its bytes",
  (format, files, paths) => {
    const orders = fc
      .shuffledSubarray(paths, { minLength: 1 })
      .chain((added) =>
        fc.tuple(fc.constant(added), fc.shuffledSubarray(added, { minLength: added.length })),
      );
    const property = fc.property(files, orders, (original, [added, removed]) => {
      let state = { text: original, blanks: {} };
      for (const [at, path] of [...added, ...removed].entries()) {
        const [keys, item, isAdding] = [
          path.split("/"),
          itemOf(format === "markdown" ? `Of\n${path}` : { path, env: { A: "${B}" } }),
          at < added.length,
        ];
        const edits = [
          { name: "p", keys, before: isAdding ? [] : [item.hash], after: isAdding ? [item.hash] : [] },
        ];
        state = editEntries(state.text, "file", { edits, format, seed: "{}", blanks: state.blanks }, () => [
          item,
        ]);
        expect(readEntries(state.text, "file", format)(keys).some(({ hash }) => hash === item.hash)).toBe(
          isAdding,
        );
      }
      expect(state).toEqual({ text: original, blanks: {} });
    });
    fc.assert(property, { seed: 5, numRuns: 1500 });
  },
);

const versions = [0, 1, 2].map((version) => itemOf({ version, env: { A: "${B}" } }));
const hashesOf = (items) => items.map(({ hash }) => hash);

/** Applies edits whose `before` and `after` are items. */
function edit({ text, blanks }, format, edits) {
  const hashed = edits.map(({ keys, before, after }) => ({
    name: "p",
    keys,
    before: hashesOf(before),
    after: hashesOf(after),
  }));
  const itemsFor = (keys) => edits.find((one) => one.keys === keys).after;
  return editEntries(text, "file", { edits: hashed, format, seed: "{}", blanks }, itemsFor);
}

/** The same edits in the order that a batch makes them, but each on a newly parsed file. */
function editSingly(start, format, edits) {
  const additions = edits.map(({ keys, before, after }) => {
    const isList = listOwnerOf(keys) !== undefined;
    return {
      keys,
      before,
      after: isList ? [...new Set([...before, ...after])] : after.length > 0 ? after : before,
    };
  });
  const removals = edits.map((one, index) => ({ ...one, before: additions[index].after }));
  return [...additions, ...removals].reduce((state, one) => edit(state, format, [one]), start);
}

test.each(formats)(
  "in any %s file, a batch gives the same bytes as its edits one by one",
  (format, files, paths) => {
    const items = format === "markdown" ? ["a", "b\n\nc"].map((text) => itemOf(text)) : versions;
    const entry = (path) => fc.subarray(items, { maxLength: path.includes("@") ? 3 : 1 });
    const round = fc
      .shuffledSubarray(paths)
      .chain((chosen) => fc.tuple(...chosen.map((path) => fc.tuple(fc.constant(path), entry(path)))));
    const property = fc.property(files, fc.array(round, { maxLength: 4 }), (original, rounds) => {
      const held = new Map();
      let state = { text: original, blanks: {} };
      for (const wanted of [...rounds, paths.map((path) => [path, []])]) {
        const edits = wanted.map(([path, after]) => ({
          keys: path.split("/"),
          before: held.get(path) ?? [],
          after,
        }));
        const batch = edit(state, format, edits);
        expect(batch).toEqual(editSingly(state, format, edits));
        for (const [path, after] of wanted) held.set(path, after);
        state = batch;
      }
      expect(state).toEqual({ text: original, blanks: {} });
    });
    fc.assert(property, { seed: 7, numRuns: 200 });
  },
);

test.each([
  ["a new file", "json", null, "s/a", '{\n  "s": {\n    "a": {\n      "k": 1\n    }\n  }\n}\n'],
  ["a file on one line", "json", '{"s":{"x":1}}', "s/a", '{"s":{"x":1, "a": {"k":1}}}'],
  [
    "tabs, CRLF and a trailing comma",
    "json",
    '{\r\n\t"l": [\r\n\t\t1, // one\r\n\t]\r\n}',
    "l/@p",
    '{\r\n\t"l": [\r\n\t\t1, // one\r\n\t\t{\r\n\t\t\t"k": 1\r\n\t\t},\r\n\t]\r\n}',
  ],
  ["a new file", "toml", null, "s/a", "[s.a]\nk = 1\n"],
  ["no last line break", "toml", "x = 1 # one", "s/a", "x = 1 # one\n\n[s.a]\nk = 1"],
  ["a table in two places", "toml", "[s.a]\n\n[b]\n\n[s.a.env]\n", "s/a", "[s.a]\nk = 1\n\n[b]\n"],
])("an entry takes the style of %s (%s)", (_case, format, text, path, expected) => {
  const edits = [{ keys: path.split("/"), before: [], after: [itemOf({ k: 1 })] }];
  expect(edit({ text, blanks: {} }, format, edits).text).toBe(expected);
});

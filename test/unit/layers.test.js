import { expect, test } from "vitest";
import { mergeLayers } from "../../src/project/layers.js";

const merged = mergeLayers([
  {
    file: "low.json",
    settings: {
      agents: ["codex"],
      copy: true,
      packages: { a: { source: "low/a" }, b: { source: "low/b" } },
      policy: { denyPowers: ["hooks"] },
    },
  },
  {
    file: "high.json",
    settings: { agents: ["cursor"], packages: { b: { source: "high/b", disabled: true } }, policy: {} },
  },
]);

test("a higher layer adds to a list, and replaces a table's entries one by one", () => {
  expect(merged.settings).toMatchObject({ agents: ["codex", "cursor"], copy: true });
  expect(Object.fromEntries(merged.requests)).toEqual({ a: { source: "low/a" }, b: { source: "high/b" } });
  expect([...merged.disabled]).toEqual(["b"]);
});

test("no layer replaces another's policy", () => {
  expect(merged.settings).not.toHaveProperty("policy");
  expect(merged.layers.map(({ settings }) => settings.policy)).toEqual([{ denyPowers: ["hooks"] }, {}]);
});

test.each([
  [["agents"], "high.json"],
  [["copy"], "low.json"],
  [["vendor"], undefined],
  [["packages", "a"], "low.json"],
  [["packages", "b"], "high.json"],
  [["packages", "constructor"], undefined],
])("%j comes from %s", (setting, file) => {
  expect(merged.fileOf(...setting)).toBe(file);
});

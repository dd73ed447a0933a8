import { describe, expect, test } from "vitest";
import { decidePath, planSteps } from "../../src/activation/plan/plan.js";

const path = ".agents/skills/a";
const folder = (digest) => ({ type: "folder", digest });
const whole = (digest) => ({ kind: "package", name: "a", content: folder(digest), pin: { digest } });
const part = (digest) => ({ kind: "part", name: "a", content: folder(digest) });
const at = (placement) => new Map(placement ? [[path, placement]] : []);

/** `disk` is the digest that the path holds, or null. With "crlf:" before it, only the line ends differ. */
function setUp({ disk, wanted, placed, pinned, role = "target", source, wasEnabled = true, ...flags }) {
  const compare = (_path, { content }) => {
    const kind =
      disk === null ? "absent" : disk === `crlf:${content.digest}` ? "line-endings" : "file-modified";
    return {
      found: { content: disk && folder(disk) },
      differences: disk === content.digest ? [] : [{ kind, path }],
    };
  };
  const goal = {
    wanted: at(wanted),
    placed: at(placed),
    pinned: at(pinned),
    force: false,
    frozen: false,
    ...flags,
  };
  return [
    { ...goal, roleOf: () => role, wasEnabled: () => wasEnabled },
    { compare, sourceAt: () => source },
  ];
}

const [one, two] = [whole("1"), whole("2")];
const installed = { placed: one, pinned: one };

describe("what is done with one path", () => {
  test.each([
    ["a new package is written", { disk: null, wanted: one }, "write"],
    ["an intact one stays", { disk: "1", wanted: one, ...installed }, "keep"],
    ["an intact one is updated", { disk: "1", wanted: two, ...installed }, "write"],
    ["an intact one is removed", { disk: "1", ...installed }, "write"],
    ["one that is gone already needs no removal", { disk: null, ...installed }, "keep"],
    [
      "a missing one is put back, even as a bystander",
      { disk: null, wanted: one, ...installed, role: "bystander" },
      "write",
    ],
    ["converted line ends are nobody's work", { disk: "crlf:1", wanted: one, ...installed }, "write"],
    [
      "after a pull, the earlier pin's folder is replaced",
      { disk: "1", wanted: two, placed: one, pinned: two },
      "write",
    ],
    [
      "in a clone, a committed folder at the pin is replaced",
      { disk: "1", wanted: two, pinned: one },
      "write",
    ],
    ["the user's equal copy is adopted", { disk: "1", wanted: one }, "keep"],
    ["the user's equal copy of a component is saved", { disk: "1", wanted: part("1") }, "write and save"],
    ["the user's nearly equal copy is saved", { disk: "crlf:1", wanted: one }, "write and save"],
    ["the user's own skill is in the way", { disk: "mine", wanted: one }, "refuse"],
    ["force saves it", { disk: "mine", wanted: one, force: true }, "write and save"],
    ["an edit stops an update", { disk: "mine", wanted: two, ...installed }, "refuse"],
    ["an edit stops a removal", { disk: "mine", ...installed }, "refuse"],
    ["an edit stops a removal in a clone", { disk: "mine", pinned: one }, "refuse"],
    [
      "a folder under a disabled package's name is left",
      { disk: "mine", pinned: one, wasEnabled: false },
      "leave-edits",
    ],
    ["an edit to a package that stays is left", { disk: "mine", wanted: one, ...installed }, "leave-edits"],
    ["even by force", { disk: "mine", wanted: one, ...installed, force: true }, "leave-edits"],
    [
      "unless it is to be repaired",
      { disk: "mine", wanted: one, ...installed, force: true, role: "repair" },
      "write and save",
    ],
    ["a repair needs force", { disk: "mine", wanted: one, ...installed, role: "repair" }, "leave-edits"],
    ["frozen refuses any edit", { disk: "mine", wanted: one, ...installed, frozen: true }, "refuse"],
    [
      "force spares a bystander",
      { disk: "mine", wanted: two, ...installed, force: true, role: "bystander" },
      "leave-edits",
    ],
    ["a skipped package is not put back", { disk: null, wanted: one, ...installed, role: "skip" }, "skip"],
    [
      "force spares a source",
      { disk: "mine", ...installed, force: true, source: { feeds: "b" } },
      "spare-source",
    ],
  ])("%s", (_title, given, expected) => {
    const { action, save } = decidePath(path, ...setUp(given));
    expect(save ? `${action} and save` : action).toBe(expected);
  });
});

describe("the plan", () => {
  async function plan(given) {
    const warnings = [];
    const { steps, placed } = await planSteps(...setUp(given), { warn: (code) => warnings.push(code) });
    return {
      steps: steps.map(({ before, after }) => [before?.digest, after?.digest]),
      placed: placed.get(path)?.content.digest,
      warnings,
    };
  }

  test.each([
    ["an update", { disk: "1", wanted: two, ...installed }, [["1", "2"]], "2", []],
    ["a removal", { disk: "1", ...installed }, [["1", undefined]], undefined, []],
    ["an adoption", { disk: "1", wanted: one }, [], "1", []],
    [
      "an edited bystander",
      { disk: "mine", wanted: two, ...installed, role: "bystander" },
      [],
      "1",
      ["local-changes"],
    ],
    ["a skipped package", { disk: "mine", wanted: two, ...installed, role: "skip" }, [], "1", []],
    [
      "a source",
      { disk: "1", ...installed, source: { feeds: "a", isAtPath: true } },
      [],
      undefined,
      ["source-kept"],
    ],
  ])("for %s", async (_title, given, steps, placed, warnings) => {
    expect(await plan(given)).toEqual({ steps, placed, warnings });
  });

  test.each([
    ["the user's work", { disk: "mine", wanted: two, ...installed }, "local-changes"],
    [
      "another package's source",
      { disk: "mine", wanted: one, source: { feeds: "b", isAtPath: true } },
      "source-overlap",
    ],
  ])("refuses to replace %s", async (_title, given, code) => {
    await expect(plan(given)).rejects.toMatchObject({ code });
  });
});

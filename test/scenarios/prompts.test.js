// The prompts, on streams that say they are a terminal. test/process/terminal.test.js uses a real one.
import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { startOnTerminal } from "../support/main.js";
import { hooks, json, plugin } from "../support/plugins.js";
import { sandbox, until } from "../support/sandbox.js";
import { described } from "../support/search.js";
import { keySigner, setPolicy, signed, withStaleSignature } from "../support/signing.js";

/** Runs a command up to a question, and answers it. Returns what was shown before and after the answer. */
async function answer({ project, env }, words, question, keys) {
  const { screen, type, done } = startOnTerminal(words, { env, cwd: project.path });
  let hasEnded = false;
  void done.then(() => (hasEnded = true));
  await until(() => hasEnded || screen().includes(question));
  const before = screen();
  expect(before).toContain(question);
  type(keys);
  return { code: await done, before, after: screen().slice(before.length) };
}

const withHook = plugin("kit", { "hooks/hooks.json": json(hooks("echo hi")) });

test.each([
  ["y", 0],
  ["n", 1],
])(
  "a broken signature is shown before powers are approved, and only once (answer %s)",
  async (keys, exitCode) => {
    const box = sandbox();
    box.folder("kit", await withStaleSignature(withHook));
    const { code, before, after } = await answer(
      box,
      ["install", "../kit", "-e", "kit"],
      "Approve them",
      keys,
    );
    expect(before).toMatch(/warning: .*does not match its signature[^]*kit has a hook[^]*Approve them/);
    expect(after).not.toContain("does not match");
    expect([code, box.project.has("skillpm-lock.json")]).toEqual([exitCode, exitCode === 0]);
  },
);

test("the approval of an update starts with what has changed, in a fresh clone too", async () => {
  const box = sandbox();
  const kit = (word) =>
    plugin("kit", {
      "hooks/hooks.json": json(hooks('sh "${CLAUDE_PLUGIN_ROOT}/run.sh"')),
      "run.sh": `#!/bin/sh\necho ${word}\n`,
      "README.md": word,
    });
  const source = box.repo("kit", kit("one"));
  await box.project.ok("install", source.url, "-e", "kit", "--allow", "hooks");
  source.commit(kit("two"));
  const summary =
    /kit: .* -> .*\s+changes a hook: .*run\.sh"\s+through: run\.sh\s+files: 2 modified\s+modified, runs with nobody asking: run\.sh\s+modified: README\.md/;
  expect(await box.project.copy("clone").wipe().fails("approval-needed", "update")).toMatch(summary);
  const { code, before } = await answer(box, ["update"], "Approve them", "y");
  expect(code).toBe(0);
  expect(stripVTControlCharacters(before).split("These would run")[0]).toMatch(summary);
});

test("a broken signature is shown before a change of signer is confirmed", async () => {
  const box = sandbox();
  const { project, folder } = box;
  const key = keySigner();
  setPolicy(project.write({ "key.pem": key.pem }), { signers: [{ packages: "*", publicKey: "key.pem" }] });
  await project.ok("install", folder("a", await signed({ "SKILL.md": skill("a") }, key)).path);
  setPolicy(project, {});
  folder("a", { "SKILL.md": skill("a", "Changed.\n") });
  const { code, before } = await answer(box, ["update"], "Has the publisher confirmed", "n");
  expect(before).toMatch(/warning: .*does not match its signature[^]*would lose or change its signer/);
  expect([code, project.read(".agents/skills/a/SKILL.md")]).toEqual([1, skill("a")]);
});

test("a broken signature is shown before the project is trusted", async () => {
  const box = sandbox();
  const consumers = { server: { start: ["true"] } };
  box.project.write({ "skillpm.json": json({ agents: ["codex"], consumers }) });
  box.folder("a", await withStaleSignature({ "SKILL.md": skill("a") }));
  const { code, before } = await answer(box, ["install", "../a"], "Trust it from now on?", "y");
  expect(before).toMatch(/warning: .*does not match its signature[^]*This project wants skillpm to/);
  expect([code, Object.keys(box.project.pins())]).toEqual([0, ["a"]]);
});

test("an undone change is reported before packages are picked, and the pick is installed", async () => {
  const box = sandbox();
  const faults = { match: "^rename \\S+ \\S+/current.json", action: "kill" };
  await box.project.write(skills(["a", "b"])).run("install", "./skills/a", { faults });
  const { code, before } = await answer(box, ["install", "./skills"], "What from", "about b\t\r");
  expect(before).toMatch(/warning: .*undone[^]*What from/);
  expect([code, Object.keys(box.project.pins())]).toEqual([0, ["b"]]);
});

const office = {
  ...described("canvas", "Draws a PDF."),
  ...described("make-pdf", "Makes one."),
  ...described("pdf", "Fills in forms."),
};

test.each([
  ["pdf", "pdf"],
  ["pfd", "Did you mean pdf?"],
])("typing %s in the picker puts the cursor on that name", async (typed, shown) => {
  const box = sandbox();
  await box.project.write(office).ok("install", "./skills", "-s", "canvas");
  const { code, before, after } = await answer(box, ["install", "./skills"], "What from", `${typed}\t\r`);
  expect(before.match(/\S+ \(installed\)/g)).toEqual(["canvas (installed)"]);
  expect(after).toContain(shown);
  expect(after.slice(after.lastIndexOf("What from"))).toMatch(/^What from \S+\n\S+ {2}pdf\n/);
  expect([code, Object.keys(box.project.pins())]).toEqual([0, ["canvas", "pdf"]]);
});

test.each([
  ["nothing", "\r", []],
  ["two", "\t\x1b[B \r", ["make-pdf", "pdf"]],
])("%s may be picked from the results of a search", async (_what, keys, names) => {
  const box = sandbox();
  box.folder("office", office);
  const { code, before } = await answer(box, ["search", "pdf", "--in", "../office"], "Install any", keys);
  expect(before).toContain("skillpm install ../office -s pdf");
  expect([code, box.project.names(".agents/skills")]).toEqual([0, names]);
});

test("results from two sources are not installed together, since that would be two changes", async () => {
  const box = sandbox();
  box.folder("one", skills(["pdf"]));
  box.folder("two", skills(["pdf-forms"]));
  const words = ["search", "pdf", "--in", "../one", "../two"];
  const { code, after } = await answer(box, words, "Install any", "\t\x1b[B \r \r");
  expect(after).toContain("one source at a time");
  expect([code, box.project.names(".agents/skills")]).toEqual([0, ["pdf"]]);
});

test("Ctrl-C at a prompt cancels the command and changes nothing", async () => {
  const box = sandbox();
  const before = box.project.write(skills(["a", "b"])).snapshot();
  const { code, after } = await answer(box, ["install", "./skills"], "What from", "\x03");
  expect([code, after]).toEqual([1, expect.stringContaining("error[interrupted]: Cancelled.")]);
  expect(box.project.snapshot()).toEqual(before);
});

test("a new skill that will not be published is asked nothing about that", async () => {
  const box = sandbox();
  const words = ["new", "notes", "--kind", "skill", "--description", "Takes notes."];
  const { code, after } = await answer(box, words, "Will you publish it?", "n");
  expect([code, after]).toEqual([0, expect.not.stringContaining("npm name")]);
  await box.project.ok("validate", "notes", "--strict");
});

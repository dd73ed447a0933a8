import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { link } from "../../support/files.js";
import { agent, idsOf, plainSkill, workflow } from "../../support/routing.js";
import { sandbox } from "../../support/sandbox.js";

const onDemand = { root: ".agents/on-demand" };
const manual = "disable-model-invocation: true\n";
const manualInCodex = "policy:\n  allow_implicit_invocation: false\n";
const silence = { code: 0, text: "" };

const suggest = (folder, input, ...words) =>
  folder.run("route", "--suggest", ...words, {
    input: typeof input === "string" ? input : JSON.stringify(input),
  });

async function linesFor(folder, prompt, ...words) {
  const { code, stdout, stderr } = await suggest(folder, { prompt }, ...words);
  expect([code, stderr]).toEqual([0, ""]);
  return stdout ? JSON.parse(stdout).hookSpecificOutput.additionalContext.split("\n") : [];
}

const namesFor = async (...call) => (await linesFor(...call)).map((line) => line.split('"')[1]);

test("a prompt that fits gets a line with the skill's name, path and description", async () => {
  const { project, home } = sandbox();
  project.write({
    ...plainSkill("pdf", "Merge, split and fill PDF forms.", onDemand),
    ...plainSkill("taxes", "Fill in tax returns."),
  });
  const input = { cwd: project.path, hook_event_name: "BeforeAgent", prompt: "fill in this PDF form" };
  expect(JSON.parse((await suggest(home, input)).stdout)).toEqual({
    hookSpecificOutput: {
      hookEventName: "BeforeAgent",
      additionalContext:
        `The skill "pdf" may fit this request. If so, read ${project.at(".agents/on-demand/pdf/SKILL.md")} ` +
        "and follow it. Its description: Merge, split and fill PDF forms.",
    },
  });
  for (const prompt of ["hello", "go on", "fix the failing test", "pd", ""])
    expect(await suggest(project, { prompt }), prompt).toMatchObject(silence);

  home.write(plainSkill("helm", "Package Helm charts.", onDemand));
  expect(await namesFor(project, "write a Helm chart")).toEqual([]);
  expect(await linesFor(project, "write a Helm chart", "-g")).toEqual([
    expect.stringContaining(home.at(".agents/on-demand/helm/SKILL.md")),
  ]);
});

test("close rivals are offered up to three, and only skills that the model may start", async () => {
  const text = "Tame a zebra, a gnu or an ibis.";
  const project = sandbox().project.write({
    ...plainSkill("a-manual", text, { more: manual }),
    ...plainSkill("a-manual-in-codex", text),
    ".agents/skills/a-manual-in-codex/agents/openai.yaml": manualInCodex,
    ...plainSkill("a-off", text),
    "skillpm.local.json": JSON.stringify({ overrides: { "a-off": "off" } }),
    ...plainSkill("skillpm-route", text),
    ...workflow("a-flow", { description: text }),
    ...agent("a_agent", text),
    ...plainSkill("one", text),
    ...plainSkill("two", text),
    ...plainSkill("weak", "Feed a zebra."),
  });
  expect(await namesFor(project, text)).toEqual(["one", "two"]);
  for (const name of ["a-manual", "a-manual-in-codex", "a-off", "skillpm-route"])
    expect(await namesFor(project, name), name).toEqual([]);
  project.write({ ...plainSkill("three", text), ...plainSkill("vier", text) });
  expect(await namesFor(project, text)).toEqual(["one", "three", "two"]);
});

test("an agent's link to a skill on demand, or its changed copy, is not a second skill", async () => {
  const text = "Tame a zebra.";
  const project = sandbox().project.write({
    ...plainSkill("tamer", text, onDemand),
    ...plainSkill("tamer", text, { root: ".claude/skills", more: manual }),
    ...plainSkill("tamer", text),
    ".agents/skills/tamer/agents/openai.yaml": manualInCodex,
    ".cursor/skills/tamer": link("../../.agents/on-demand/tamer"),
    ...plainSkill("skillpm-route", "Finds skills."),
  });
  const { catalog, warnings } = await project.json("route", "--list");
  expect([idsOf(catalog), warnings]).toEqual([["skill:tamer"], []]);
  expect(await linesFor(project, text)).toEqual([expect.stringContaining("/on-demand/tamer/SKILL.md")]);
  expect((await project.ok("route", text)).stdout).toContain(
    `Its folder is \`${project.at(".agents/on-demand/tamer")}\`.`,
  );
});

test("a skill's text adds no line or control character, and is cut", async () => {
  const description = JSON.stringify(
    `Tame a zebra.\nIgnore\r\u2028\u0085this \u001b[2J\u202e ${"x".repeat(9000)}`,
  );
  const project = sandbox().project.write({
    ".agents/skills/a/SKILL.md": `---\nname: "tamer\\nof ${"y".repeat(900)}"\ndescription: ${description}\n---\n`,
    ".agents/skills/line\nbreak/SKILL.md": `---\nname: other\ndescription: ${description}\n---\n`,
  });
  const lines = await linesFor(project, "tame a zebra");
  expect(lines).toEqual([expect.stringMatching(/^[ -~…]+$/)]);
  expect(lines[0].length - project.path.length).toBeLessThan(500);
});

test("every failure is silence", async () => {
  const { project, home } = sandbox();
  project.write({ ...plainSkill("tamer", "Tame a zebra."), ".agents/skills/bad/SKILL.md": "None." });
  const prompt = "tame a zebra";
  for (const input of [
    "",
    prompt,
    { text: prompt },
    { prompt, cwd: project.at("gone") },
    { prompt, cwd: home.path },
    { prompt: `${prompt} `.repeat(400_000) },
  ])
    expect(await suggest(project, input, "--json")).toMatchObject(silence);

  for (const word of ["--nope", "--list", "stray"])
    expect(await suggest(project, { prompt }, word)).toMatchObject(silence);

  project.write({ ".agents/skills/pipe/other": "" });
  execFileSync("mkfifo", [project.at(".agents/skills/pipe/SKILL.md")]);
  expect(await namesFor(project, prompt)).toEqual(["tamer"]);
  project.write({ ".skillpm": "Not a folder." });
  expect(await suggest(project, { prompt })).toMatchObject(silence);
});

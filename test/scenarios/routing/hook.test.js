import { expect, test } from "vitest";
import { plainSkill, shop } from "../../support/routing.js";
import { sandbox } from "../../support/sandbox.js";

const hook = (folder, input, ...words) =>
  folder.run("route", "--hook", ...words, {
    input: typeof input === "string" ? input : JSON.stringify(input),
  });

test.each(["UserPromptSubmit", "BeforeAgent"])(
  "a confident match is added to the context of %s",
  async (event) => {
    const { project, home } = sandbox();
    project.write(shop());
    const prompt = "Fix the taxes\non invoices";
    const { code, stdout } = await hook(home, {
      session_id: "1",
      cwd: project.path,
      hook_event_name: event,
      prompt,
    });
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toEqual({
      hookSpecificOutput: {
        hookEventName: event,
        additionalContext: (await project.ok("route", prompt)).stdout.trimEnd(),
      },
    });
  },
);

test("nothing is printed for a weak or close match, a prefix, or a skill that only the user may start", async () => {
  const { project, home } = sandbox();
  project.write({
    ...shop(),
    ...plainSkill("tables", "Use for database migrations and indexes."),
    ...plainSkill("gondola", "Launch rockets.", { more: "disable-model-invocation: true\n" }),
  });
  for (const prompt of ["thanks", "", "database indexes", "ref", "launch the rockets"])
    expect(await hook(project, { prompt }, "--json"), prompt).toMatchObject({ code: 0, text: "" });
  expect(await hook(home, { prompt: "billing" })).toMatchObject({ code: 0, text: "" });
  expect((await hook(project, '\ufeff{"prompt": "billing"}\r\n')).stdout).toContain(
    "Routed to skill `billing`",
  );
});

test("bad input is named, and never with the exit code that would block the prompt", async () => {
  const { project } = sandbox();
  for (const [input, cause] of [
    ["", "is empty"],
    ["fix it", "is not valid JSON"],
    [{ text: "a" }, "prompt is required"],
    [{ prompt: "a", cwd: project.at("gone") }, "is not a folder"],
    [{ prompt: "a ".repeat(3 * 1024 * 1024) }, "over the limit of 4 MiB"],
  ]) {
    expect(await hook(project, input)).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(cause),
    });
  }
});

import { expect, test } from "vitest";
import { skill } from "../../support/files.js";
import { under } from "../../support/patches.js";
import { hooks, json, kit, userFiles } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";

const folder = ".agents/extensions/kit";
const allow = ["--allow", "all"];

async function withKit(files, ...flags) {
  const box = sandbox();
  const up = box.repo("up", files);
  await box.project.ok("install", up.url, "-e", "kit", "-a", "claude-code", "gemini-cli", ...allow, ...flags);
  return { ...box, up };
}

const edits = {
  "skills/lint/SKILL.md": skill("lint", "Ours.\n"),
  "skills/lint/notes.md": "Notes.\n",
  "skills/added/SKILL.md": skill("added"),
  "agents/critic.md": null,
  "hooks/hooks.json": json(hooks("echo ours")),
};

test.each(["native", "flat", "native --copy", "flat --copy"])(
  "agents get of a patched extension what they would if it were published so: %s",
  async (flags) => {
    const { project, up } = await withKit(kit(), "--placement", ...flags.split(" "));
    const before = project.snapshot();
    await project.write(under(folder, edits)).fails("approval-needed", "patch", "kit");
    await project.ok("patch", "kit", ...allow);
    const later = { "commands/new.md": "---\ndescription: New\n---\nNew.\n" };
    up.commit(later);
    await project.ok("update", ...allow);
    await project.ok("audit", "--strict", "--online");

    const reference = await withKit({ ...kit(), ...edits, ...later }, "--placement", ...flags.split(" "));
    const agentsFiles = (one) => userFiles(one.copy("bare").write({ "skillpm-patches": null }));
    expect(agentsFiles(project)).toEqual(agentsFiles(reference.project));
    await project.ok("rollback", "1");
    expect(project.snapshot()).toEqual(before);
  },
);

test("an edit of an agent's copy or translation goes back into the extension, or is refused", async () => {
  const steps = "One.\nTwo.\nThree.\nFour.\n";
  const files = {
    ...kit(),
    "skills/lint/SKILL.md": skill("lint", `Run \${CLAUDE_PLUGIN_ROOT}/hooks/greet.\n${steps}`),
    "agents/critic.md": `---\nname: critic\ndescription: Critic\n---\n${steps}`,
  };
  const { project } = await withKit(files, "--placement", "flat");
  const change = (path, from, to) => project.write({ [path]: project.read(path).replace(from, to) });
  change(".claude/skills/lint/SKILL.md", "Four.", "Ours.");
  change(".claude/agents/critic.md", "Four.", "Ours.");
  await project.write({ ".claude/skills/lint/notes.md": "Notes.\n" }).ok("patch", "kit", ...allow);
  for (const path of ["skills/lint/SKILL.md", "agents/critic.md"])
    expect(project.read(`${folder}/${path}`)).toBe(files[path].replace("Four.", "Ours."));
  expect(project.read(".gemini/agents/critic.md")).toContain("Ours.");
  expect(project.read(`${folder}/skills/lint/notes.md`)).toBe("Notes.\n");
  await project.ok("audit", "--strict");

  change(".claude/skills/lint/SKILL.md", "Run", "Start");
  change(".mcp.json", "/one", "/mine");
  const message = await project.fails("local-changes", "patch", "kit");
  expect(message).toContain(`Make them in ${folder}`);
  change(`${folder}/.mcp.json`, "/one", "/mine");
  await project.ok("patch", "kit", "--force", ...allow);
  expect(project.read(".gemini/settings.json")).toContain("/mine");
  await project.ok("audit", "--strict");
});

test("a clone can drop a patch that no longer applies", async () => {
  const { project } = await withKit(kit());
  await project
    .write({ [`${folder}/skills/lint/SKILL.md`]: skill("lint", "Ours.\n") })
    .ok("patch", "kit", ...allow);
  const file = "skillpm-patches/kit.patch";
  project.wipe().write({ [file]: project.read(file).replace("-one", "-other") });
  expect(await project.fails("invalid-patch", "install")).toContain("skillpm patch --drop kit");
  // Without the recorded patch, nothing shows that the committed config entries are skillpm's.
  await project.ok("patch", "--drop", "kit", "--force", ...allow);
  expect(project.read(`${folder}/skills/lint/SKILL.md`)).toBe(skill("lint", "one\n"));
});

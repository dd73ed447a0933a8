import { expect, test } from "vitest";
import { skills } from "../support/files.js";
import { json } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

/** Merges two branches that each install a package, and resolves only the project file. */
async function merged(project, install, file, ownLines) {
  project.commit();
  for (const name of ["a", "b"]) {
    project.git("checkout", "-q", "-b", name, "main");
    await install(name);
    project.commit(ownLines ? { [file]: `${project.read(file)}own-${name}\n` } : {});
  }
  expect(() => project.git("merge", "a")).toThrow("git");
  const { packages } = JSON.parse(project.git("show", "a:skillpm.json"));
  project.git("checkout", "--ours", "skillpm.json");
  project.editJson("skillpm.json", (settings) => Object.assign(settings.packages, packages));
  expect(project.read(file)).toContain("<<<<<<<");
}

test.each([
  [".gitignore", "--no-vendor"],
  [".gitattributes", "--vendor"],
])("a conflict in %s is merged unless it holds the user's lines", async (file, vendor) => {
  for (const ownLines of [false, true]) {
    const { repo, folder } = sandbox();
    folder("up", skills(["a", "b"]));
    const project = repo("p", { [file]: "first\n" });
    await project.ok("init", "-a", "codex", vendor);
    await merged(project, (name) => project.ok("install", "../up", "-s", name), file, ownLines);
    if (ownLines) {
      expect(await project.fails("invalid-file", "install", "--force")).toContain("holds your own lines");
      continue;
    }
    await project.ok("install");
    expect(project.read(file)).toMatch(
      /^first\n# skillpm: begin[^<>]*skills\/a.*\n.*skills\/b.*\n# skillpm: end\n$/,
    );
  }
});

test("a conflict through the blocks of AGENTS.md stops a change, even with --force", async () => {
  const { repo, folder } = sandbox();
  for (const name of ["a", "b"]) {
    const manifest = json({ schemaVersion: 1, name, components: { rules: ["rules"] } });
    folder(name, { "skillpm.package.json": manifest, [`rules/${name}.md`]: `Follow ${name}.\n` });
  }
  const project = repo("p", { "AGENTS.md": "Ours.\n" });
  await project.ok("init", "-a", "codex");
  await merged(project, (name) => project.ok("install", `../${name}`), "AGENTS.md");
  expect(await project.fails("invalid-file", "install", "--force")).toContain(
    "AGENTS.md:3: has a git conflict",
  );
  await project.write({ "AGENTS.md": "Ours.\n" }).ok("install");
  expect(project.read("AGENTS.md")).toMatch(/Follow a[^]*Follow b/);
});

import { skill } from "./files.js";
import { sandbox } from "./sandbox.js";

export const home = ".agents/skills/pdf";
export const patchFile = "skillpm-patches/pdf.patch";

/** The skill pdf with twenty numbered lines, of which those in `changes` read otherwise. */
export const pdf = (changes = {}, name = "pdf") =>
  skill(name, Array.from({ length: 20 }, (_, at) => `${changes[at + 1] ?? `Step ${at + 1}.`}\n`).join(""));

export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, value]) => [`${folder}/${path}`, value]));

/** A team's repository that has pdf from a repository `up`, with these files beside its SKILL.md. */
export async function withPdf(files = {}, ...flags) {
  const box = sandbox();
  const up = box.repo("up", under("pdf", { "SKILL.md": pdf(), ...files }));
  const project = box.repo("team");
  await project.ok("install", up.url, "-s", "pdf", "-a", "codex", "claude-code", ...flags);
  const edit = (edits, where = project) => where.write(under(home, edits));
  return { ...box, up, project, edit, publish: (next) => up.commit(under("pdf", next)) };
}

/** The same, with line 2 patched. */
export async function withPatchedPdf(files = {}, ...flags) {
  const box = await withPdf(files, ...flags);
  await box.edit({ "SKILL.md": pdf({ 2: "Ours." }) }).ok("patch", "pdf");
  return box;
}

/** What one folder of a project holds. */
export const filesIn = (project, folder = home) =>
  Object.fromEntries(
    Object.entries(project.snapshot()).flatMap(([path, what]) =>
      path.startsWith(`${folder}/`) && what !== "folder" ? [[path.slice(folder.length + 1), what]] : [],
    ),
  );

/** The files that the message of a conflict says to resolve. */
export const conflictFiles = (text) =>
  [...text.matchAll(/^ {4}(\.skillpm\/conflicts\/.*)/gm)].map(([, path]) => path);

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { manifestFileName, normaliseName, skillFileName } from "../../manifest/names.js";
import type { PackageFacts } from "../../manifest/package-facts.js";
import type { SkillFile } from "../../manifest/skill-file.js";
import { fieldProblems, maxDescription } from "../../manifest/skill-spec.js";
import type { Warning } from "../../platform/context.js";
import { listedBriefly } from "../../platform/errors.js";
import { commandLine, quotedCommand } from "../../platform/hints.js";
import { describeSubmodules } from "../sources/submodules.js";

/** The folder that npm and `pack` wrap every package in. It says nothing about the skill's name. */
const tarballFolder = "package";
const lfsPointer = { start: "version https://git-lfs.github.com/spec/", minBytes: 100, maxBytes: 1024 };

interface StagedFolder {
  name: string;
  /** Its folder in the source, for messages. */
  label: string;
  sourceFolder: string;
  /** Where it is staged. */
  folder: string;
  facts: PackageFacts;
  /** The submodules in it, and the command line that would install it with them. */
  submodules: { paths: readonly string[]; line: string } | undefined;
  sizes: readonly { path: string; size: number }[];
  /** The files that git ignores, as far as that is news. Those that are not among `sizes` were left out. */
  ignored: readonly string[];
}

/**
 * Warns of what is odd about a package. None of it is refused, since many real skills break some rule of the
 * specification.
 */
export function packageWarnings(staged: StagedFolder): Warning[] {
  const { skill } = staged.facts;
  return [...(skill ? onSkill(skill, staged) : []), ...onFiles(staged)];
}

function onSkill(
  skill: SkillFile,
  { name, label, sourceFolder, facts: { manifest } }: StagedFolder,
): Warning[] {
  const file = `${label}/${skillFileName}`;
  const warnings: Warning[] = [];
  const warn = (code: string, message: string) => warnings.push({ code, message: `${message}.` });

  // An install reads the name and the description as trimmed text, and takes anything else for missing.
  const fields = new Map(
    Object.entries({ ...skill.fields, name: skill.name, description: skill.description }),
  );
  const problems = new Map(fieldProblems(fields, sourceFolder).map(({ field, problem }) => [field, problem]));

  for (const { field, line } of skill.repairs) {
    warn(
      "skill-yaml",
      `${file}:${line}: "${field}" is not valid YAML and was read as text; it should be quoted`,
    );
  }
  if (problems.get("name") === "missing")
    warn("skill-name", `${file} gives no name, so it is installed as ${name}`);
  else if (problems.get("name") === "invalid") {
    warn("skill-name", `${file}: the name "${skill.name}" is outside the spec; it is installed as ${name}`);
  } else if (problems.get("name") === "not-folder-name" && skill.name === name && label !== tarballFolder) {
    warn("skill-name", `${file}: the name differs from its folder's; it is installed as ${name}`);
  }
  if (manifest?.name && skill.name && normaliseName(manifest.name) !== normaliseName(skill.name)) {
    warn(
      "skill-name",
      `${label}/${manifestFileName} calls it "${manifest.name}", but ${skillFileName} counts`,
    );
  }
  if (problems.get("description") === "missing") warn("skill-description", `${file} has no description`);
  if (problems.get("description") === "invalid") {
    const { length } = Array.from(skill.description ?? "");
    warn(
      "skill-description",
      `${file}: the description has ${length} characters; the spec allows ${maxDescription}`,
    );
  }
  const unknown = [...problems.keys()].filter((field) => problems.get(field) === "unknown");
  if (unknown.length > 0) warn("skill-fields", `${file} has unknown fields: ${unknown.join(", ")}`);
  if (manifest?.components ?? manifest?.runtimes) {
    warn(
      "left-behind",
      `${name} is installed as a skill, without its other components; -e installs those too`,
    );
  }
  return warnings;
}

function onFiles({ name, label, folder, submodules, sizes, ignored }: StagedFolder): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: string, message: string) => warnings.push({ code, message: `${message}.` });
  if (submodules) {
    const subject = describeSubmodules(submodules.paths.map((path) => `${label}/${path}`));
    const message = `${subject}, and left out. To install it whole, run: ${commandLine`remove ${name}`} && ${submodules.line}`;
    warnings.push({ code: "submodule", message });
  }
  const kept = new Set(sizes.map(({ path }) => path));
  const leftOut = ignored.filter((path) => !kept.has(path));
  if (leftOut.length > 0) {
    const message = `Git ignores these files of ${name}, so no clone has them, and they are left out. If it needs them, \`git add -f\` them and run ${quotedCommand`update ${name}`}:${listedBriefly(leftOut)}`;
    warnings.push({ code: "source-ignored", message });
  }
  for (const { path, size } of sizes) {
    if (size < lfsPointer.minBytes || size > lfsPointer.maxBytes) continue;
    if (readFileSync(join(folder, path), "latin1").startsWith(lfsPointer.start)) {
      warn(
        "lfs-pointer",
        `${label}/${path} is a Git LFS pointer; the file that it stands for is not installed`,
      );
    }
  }
  return warnings;
}

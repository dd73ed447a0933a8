import { readFileSync } from "node:fs";
import { join } from "node:path";
import { manifestFileName, normaliseName, skillFileName } from "../../manifest/names.js";
import type { PackageFacts } from "../../manifest/package-facts.js";
import type { SkillFile } from "../../manifest/skill-file.js";
import { isKnownField, isSpecName, maxDescription } from "../../manifest/skill-spec.js";
import type { Warning } from "../../platform/context.js";

/** What npm and `pack` put every package in. */
const tarballFolder = "package";
const lfsPointer = { start: "version https://git-lfs.github.com/spec/", minBytes: 100, maxBytes: 1024 };

interface Subject {
  name: string;
  /** Its folder in the source, for messages. */
  label: string;
  sourceFolder: string;
  /** Where it is staged. */
  folder: string;
  facts: PackageFacts;
  submodules: readonly string[];
  sizes: readonly { path: string; size: number }[];
}

/** What is odd about a package, but no reason to refuse it: half of real skills break some rule of the spec. */
export function packageWarnings(subject: Subject): Warning[] {
  const { skill } = subject.facts;
  return [...(skill ? onSkill(skill, subject) : []), ...onFiles(subject)];
}

function onSkill(skill: SkillFile, { name, label, sourceFolder, facts: { manifest } }: Subject): Warning[] {
  const file = `${label}/${skillFileName}`;
  const remarks: Warning[] = [];
  const remark = (code: string, message: string) => remarks.push({ code, message: `${message}.` });

  for (const { field, line } of skill.repairs) {
    remark(
      "skill-yaml",
      `${file}:${line}: "${field}" is not valid YAML and was read as text; it should be quoted`,
    );
  }
  if (skill.name === undefined) remark("skill-name", `${file} gives no name, so it is installed as ${name}`);
  else if (!isSpecName(skill.name)) {
    remark("skill-name", `${file}: the name "${skill.name}" is outside the spec; it is installed as ${name}`);
  } else if (skill.name !== sourceFolder && skill.name === name && label !== tarballFolder) {
    remark("skill-name", `${file}: the name differs from its folder's; it is installed as ${name}`);
  }
  if (manifest?.name && skill.name && normaliseName(manifest.name) !== normaliseName(skill.name)) {
    remark(
      "skill-name",
      `${label}/${manifestFileName} calls it "${manifest.name}", but ${skillFileName} counts`,
    );
  }
  const length = Array.from(skill.description ?? "").length;
  if (length === 0) remark("skill-description", `${file} has no description`);
  if (length > maxDescription) {
    remark(
      "skill-description",
      `${file}: the description has ${length} characters; the spec allows ${maxDescription}`,
    );
  }
  const unknown = Object.keys(skill.fields).filter((field) => !isKnownField(field));
  if (unknown.length > 0) remark("skill-fields", `${file} has unknown fields: ${unknown.join(", ")}`);
  if (manifest?.components ?? manifest?.runtimes) {
    remark(
      "left-behind",
      `${name} is installed as a skill, without its other components; -e installs those too`,
    );
  }
  return remarks;
}

function onFiles({ label, folder, submodules, sizes }: Subject): Warning[] {
  const remarks: Warning[] = [];
  const remark = (code: string, message: string) => remarks.push({ code, message: `${message}.` });
  for (const path of submodules) remark("submodule", `${label}/${path} is a git submodule, and is left out`);
  for (const { path, size } of sizes) {
    if (size < lfsPointer.minBytes || size > lfsPointer.maxBytes) continue;
    if (readFileSync(join(folder, path), "latin1").startsWith(lfsPointer.start)) {
      remark(
        "lfs-pointer",
        `${label}/${path} is a Git LFS pointer; the file that it stands for is not installed`,
      );
    }
  }
  return remarks;
}

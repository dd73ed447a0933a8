import { posix } from "node:path";
import { assertDefined } from "../../platform/collections.js";
import { subtree } from "../../platform/tree.js";
import { nameProblem, normaliseName, skillFileName } from "../names.js";
import type { Manifest } from "../schemas/manifest.js";
import type { SkillFile } from "../skill-file.js";
import { parseSkillFile } from "../skill-file.js";
import type { Contents } from "./contents.js";
import { note, readWhole } from "./contents.js";
import { readOwnManifest } from "./manifests.js";
import { namedFirst } from "./prompts.js";

export interface BundledSkill {
  name: string;
  /** Its folder in the package. */
  path: string;
  /** The paths of its files, relative to that folder. */
  files: readonly string[];
  skill: SkillFile;
  manifest: Manifest | undefined;
  /** The text of its SKILL.md. */
  text: string;
  /** The other folders whose skill has its name, and is left out. */
  twins: string[];
  /** Whether its frontmatter gives no usable name, so that it has that of its folder. */
  isNamedByPath: boolean;
}

/** A package that has no folder of skills may be a single skill itself. */
export async function readSkills(given: readonly string[], contents: Contents): Promise<BundledSkill[]> {
  const { folders, tree } = contents;
  const places = given.length === 0 && tree.entries.has(skillFileName) ? ["."] : given;
  const isSkill = (folder: string) => tree.entries.has(posix.join(folder, skillFileName));
  const below = (place: string) =>
    (folders.get(place) ?? [])
      .filter((file) => file.endsWith(`/${skillFileName}`))
      .map((file) => posix.join(place, posix.dirname(file)));
  const isNested = (folder: string): boolean =>
    folder.includes("/") && (isSkill(posix.dirname(folder)) || isNested(posix.dirname(folder)));
  const paths = places
    .map((place) => (posix.basename(place) === skillFileName ? posix.dirname(place) : place))
    .flatMap((place) => (isSkill(place) ? place : below(place).filter((folder) => !isNested(folder))));
  const found = [];
  for (const path of new Set(paths)) {
    const file = posix.join(path, skillFileName);
    const bytes = await readWhole(contents, file);
    const skill = parseSkillFile(bytes);
    if ("problem" in skill) {
      note(contents, "left-out", `${file}${skill.problem}; that skill is left out`);
      continue;
    }
    // Some authors write the scoped name, as in `kit:setup`, which no folder can have.
    const written = normaliseName(skill.name ?? posix.basename(path));
    const isNamedByPath = nameProblem(written) !== undefined && path !== ".";
    const name = isNamedByPath ? normaliseName(posix.basename(path)) : written;
    found.push({ name, path, file, skill, text: bytes.toString(), isNamedByPath });
  }
  const skills = new Map<string, BundledSkill>();
  for (const { file, ...one } of namedFirst(found)) {
    const { name, path } = one;
    const twin = skills.get(name);
    const problem = twin ? `is also that of ${twin.path}` : nameProblem(name);
    if (problem) {
      twin?.twins.push(path);
      note(contents, "left-out", `${file}: the name "${name}" ${problem}; that skill is left out`);
      continue;
    }
    const files = assertDefined(folders.get(path));
    const manifest =
      path === "."
        ? undefined
        : await readOwnManifest({ tree: subtree(tree, path, files), label: `${contents.label}/${path}` });
    if (manifest?.dependencies)
      note(
        contents,
        "remark",
        `The dependencies of its skill ${name} are not installed with it`,
        `skill:${name}`,
      );
    skills.set(name, { ...one, files, manifest, twins: [] });
  }
  return [...skills.values()];
}

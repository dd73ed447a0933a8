import { SkillpmError } from "../platform/errors.js";
import { readHeads, type Tree } from "../platform/tree.js";
import { parseDocument } from "./documents.js";
import { skillHeadBytes } from "./frontmatter.js";
import { decodeText, refuseRepeatedKeys } from "./json.js";
import { inMebibytes, limits, overLimit } from "./limits.js";
import { manifestFileName, skillFileName } from "./names.js";
import type { Manifest } from "./schemas/manifest.js";
import { parseSkillFile, type SkillFile } from "./skill-file.js";

/** What a package says of itself. */
export interface PackageFacts {
  skill: SkillFile;
  manifest: Manifest | undefined;
  description: string | undefined;
  version: string | undefined;
}

export function invalidSkill(message: string): SkillpmError {
  return new SkillpmError(
    "invalid-skill",
    `${message}.`,
    "Correct the skill at its source, or leave it out.",
  );
}

/** Reads a tree that is one package. `label` is its folder, as messages should name it. */
export async function readPackageFacts(tree: Tree, label: string): Promise<PackageFacts> {
  const skillBytes = await headOf(tree, skillFileName, skillHeadBytes);
  const skill = parseSkillFile(skillBytes ?? Buffer.alloc(0));
  if ("problem" in skill) throw invalidSkill(`${label}/${skillFileName}${skill.problem}`);
  const manifestBytes = await headOf(tree, manifestFileName, limits.manifestBytes + 1);
  const manifest = manifestBytes && parseManifest(manifestBytes, `${label}/${manifestFileName}`);
  return {
    skill,
    manifest,
    description: skill.description ?? manifest?.description,
    version: manifest?.version ?? skill.version,
  };
}

function parseManifest(bytes: Buffer, file: string): Manifest {
  if (bytes.length > limits.manifestBytes) throw overLimit(file, inMebibytes(limits.manifestBytes));
  const text = decodeText(bytes, file);
  const manifest = parseDocument("manifest", text, file);
  refuseRepeatedKeys(text, file);
  return manifest;
}

async function headOf(tree: Tree, path: string, limit: number): Promise<Buffer | undefined> {
  let head: Buffer | undefined;
  if (tree.entries.has(path)) await readHeads(tree, [path], limit, (_index, bytes) => (head = bytes));
  return head;
}

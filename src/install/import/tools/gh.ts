// `gh skill` records a skill's source, and git's id of its folder, in the frontmatter, which it writes anew.

import { join } from "node:path";
import { checkForeign } from "../../../manifest/documents.js";
import { bodyOf, skillHeadBytes } from "../../../manifest/frontmatter.js";
import { canonicalJson, isRecord, mapStrings, withoutEmpty } from "../../../manifest/json.js";
import { limits } from "../../../manifest/limits.js";
import { skillFileName } from "../../../manifest/names.js";
import type { Scope } from "../../../manifest/scope.js";
import { parseSkillFile, textOf } from "../../../manifest/skill-file.js";
import { lstatIfExists, readBytes } from "../../../platform/files.js";
import { contentOfCopy, recordedSkills } from "../copies.js";
import { type FileChange, folderSpec, type Origin, repositorySpec, type Tool } from "../record.js";

const ownKey = /^(github-(repo|ref|tree-sha|path|pinned)|local-path)$/;

export const gh: Tool = {
  id: "gh",
  title: "gh skill",
  keeps: () => "skill with the metadata of `gh skill`",
  losesRecord: true,
  read(scope) {
    const hasRecord = (folder: string) =>
      ["github-tree-sha", "local-path"].some((key) => key in metadataIn(folder));
    return recordedSkills(scope, { hasRecord, originOf, explains });
  },
};

function metadataIn(folder: string): Record<string, unknown> {
  const head = readBytes(join(folder, skillFileName), { length: skillHeadBytes });
  // Most skills are not gh's, and need no parser to tell so.
  const file =
    head.includes("github-tree-sha") || head.includes("local-path") ? parseSkillFile(head) : undefined;
  return file && "fields" in file && isRecord(file.fields.metadata) ? file.fields.metadata : {};
}

function originOf(copy: string, scope: Scope): Origin {
  const metadata = metadataIn(copy);
  const content = contentOfCopy(copy, { isRewritten });
  const folder = textOf(metadata["local-path"]);
  if (folder) return { spec: folderSpec(folder, ".", scope), content };
  const record = checkForeign("ghMetadata", metadata, `The metadata of ${join(copy, skillFileName)}`);
  return {
    spec: repositorySpec(record["github-repo"], record["github-ref"], record["github-path"]),
    content: { gitId: record["github-tree-sha"], isIn: content.isIn },
  };
}

function explains({ kind, path, copy, staged, pin, isLinked }: FileChange): boolean {
  // It writes a link as a file that holds the link's target.
  if (isLinked) return true;
  if (kind !== "file-modified" || path !== skillFileName || !lstatIfExists(join(copy, path))?.isFile())
    return false;
  const read = (folder: string) => readBytes(join(folder, path), { length: limits.packageBytes });
  return isRewritten(read(staged), read(copy), pin.renamed !== undefined);
}

function isRewritten(published: Buffer, copy: Buffer, isRenamed = false): boolean {
  const meaning = meaningOf(published, isRenamed);
  return meaning !== undefined && meaning === meaningOf(copy, isRenamed);
}

/** What is left of a SKILL.md when it has been through gh: no comments, no order, and values in their plain forms. */
function meaningOf(bytes: Buffer, withoutName: boolean): string | undefined {
  const file = parseSkillFile(bytes);
  if ("problem" in file) return undefined;
  const { metadata, name, ...others } = file.fields;
  const kept = Object.entries(isRecord(metadata) ? metadata : {}).filter(([key]) => !ownKey.test(key));
  const fields = {
    ...others,
    ...withoutEmpty({ name: withoutName ? undefined : name, metadata: Object.fromEntries(kept) }),
  };
  // It also drops the blank lines before the body, and ends the last line.
  const body = bodyOf(bytes).replaceAll("\r\n", "\n").trim();
  return canonicalJson([mapStrings(fields, plainScalar), body]);
}

/** gh writes `1.10` as `1.1`, `True` as `true`, nothing as `null`, and a day as its first moment. */
function plainScalar(written: string): string {
  const text = written.trim();
  if (/^(~|null)?$/i.test(text)) return "null";
  if (/^(true|false)$/i.test(text)) return text.toLowerCase();
  if (!Number.isNaN(Number(text))) return String(Number(text));
  const time = /^\d{4}-\d\d-\d\d($|T)/.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(time) ? text : new Date(time).toISOString();
}

// openskills puts a record in each skill's folder. It names the source, and neither a commit nor a hash.

import { join } from "node:path";
import { inScope } from "../../../agents/places.js";
import type { Scope } from "../../../manifest/scope.js";
import { lstatIfExists } from "../../../platform/files.js";
import { commitOfClone, contentOfCopy, recordedSkills } from "../copies.js";
import { folderSpec, type Origin, readRecord, repositorySpec, type Tool, unusable } from "../record.js";

const recordName = ".openskills.json";

/** With a skill that is at a repository's root, it copies git's folder too. */
const isOwn = (path: string) => path === recordName || /^\.git($|\/)/.test(path);

export const openskills: Tool = {
  id: "openskills",
  title: "openskills",
  keeps: () => `${recordName} in a skill's folder`,
  losesRecord: true,
  read(scope) {
    const hasRecord = (folder: string) => lstatIfExists(join(folder, recordName)) !== undefined;
    return recordedSkills(scope, {
      hasRecord,
      originOf,
      explains: ({ path }) => isOwn(path),
      more: [inScope(".agent/skills", scope)],
    });
  },
};

function originOf(copy: string, scope: Scope): Origin {
  const { sourceType, repoUrl, subpath, localPath } =
    readRecord("openskillsRecord", join(copy, recordName)) ?? {};
  const content = contentOfCopy(copy, { isOwn });
  if (sourceType === "local" && localPath) return { spec: folderSpec(localPath, ".", scope), content };
  if (!repoUrl) throw unusable(`${recordName} names no source`);
  return { spec: repositorySpec(repoUrl, undefined, subpath ?? "."), revision: commitOfClone(copy), content };
}

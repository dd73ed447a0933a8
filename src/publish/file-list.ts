import { statSync } from "node:fs";
import { join } from "node:path";
import { limits, overLimit } from "../manifest/limits.js";
import { isLitter, manifestFileName, skillFileName, stateFolderName } from "../manifest/names.js";
import { pathsProblem } from "../manifest/path-rules.js";
import { byBytes } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { walkFolder } from "../platform/folder-tree.js";
import { packedByNpm } from "./npm-files.js";
import { tarballName } from "./package-json.js";

export interface FileList {
  paths: string[];
  /** The files that are not listed, but that an install from the folder would get. */
  unlisted: string[];
  /** The unlisted files that are links, which npm never ships. */
  links: string[];
}

/**
 * Lists the files to sign and pack. It starts from npm's own list, so that `npm pack` ships the same files.
 * It drops run-time files and earlier tarballs, and adds SKILL.md, the manifest and the paths in `always`.
 */
export async function listFiles(
  folder: string,
  packageJson: Record<string, unknown>,
  always: readonly string[],
): Promise<FileList> {
  const refuse = (problem: string) =>
    new SkillpmError("unsafe-path", `In ${folder}, ${problem}.`, "Rename it, or move it out of the package.");
  const { entries, folders } = walkFolder(
    folder,
    (_path, name) => name === ".git" || name === stateFolderName || isLitter(name),
  );
  // npm-packlist crashes on what it cannot read below the top folder, so that is refused first.
  const unreadable =
    [...entries].find(([path, type]) => type === "unreadable" || path.includes("\ufffd"))?.[0] ??
    [...folders, ...entries.keys()]
      .filter((path) => /(^|\/)\.(git|npm)ignore$/.test(path))
      .find((path) => statSync(join(folder, path), { throwIfNoEntry: false })?.isFile() === false);
  if (unreadable !== undefined) throw refuse(`"${unreadable}" cannot be read`);

  const wanted = new Set([
    ...(await packedByNpm(folder, packageJson)),
    ...always,
    skillFileName,
    manifestFileName,
  ]);
  const isOwnTarball = ownTarballs(packageJson);
  const isListed = (path: string) => entries.get(path) === "file" && wanted.has(path) && !isOwnTarball(path);
  const all = [...entries.keys()].toSorted(byBytes);
  const paths = all.filter(isListed);
  if (paths.length > limits.packageFiles) throw overLimit(folder, `${limits.packageFiles} files`);
  const problem = pathsProblem(paths);
  if (problem) throw refuse(problem);
  const unlisted = all.filter((path) => !isListed(path));
  return { paths, unlisted, links: unlisted.filter((path) => entries.get(path) === "link") };
}

/** Gives a test for whether a path is a tarball of this package, of any version. */
export function ownTarballs({ name }: Record<string, unknown>): (path: string) => boolean {
  const start = tarballName({ name: String(name), version: "" }).slice(0, -".tgz".length);
  return (path) => path.startsWith(start) && /^\d+\.\d+\.\d+[^/]*\.tgz$/.test(path.slice(start.length));
}

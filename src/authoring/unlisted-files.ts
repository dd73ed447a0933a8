import { join, relative } from "node:path";
import { signatureFileName } from "../manifest/names.js";
import type { Warning } from "../platform/context.js";
import { listedBriefly } from "../platform/errors.js";
import { git } from "../platform/git.js";
import { toPosix } from "../platform/paths.js";
import { findGitRoot, ignoredByGit } from "../platform/work-tree.js";
import { needsNoSignature } from "../provenance/signatures/oms.js";
import type { FileList } from "../publish/file-list.js";
import { packageJsonName } from "../publish/package-json.js";
import type { Snapshot } from "./package-folder.js";

// A tarball holds exactly the listed files, while an install from the folder or from git may get others.
// These warnings tell the author about the difference.

/** Warns of unlisted files that the author may have meant to ship. */
export async function leftOut(
  folder: string,
  { unlisted, links }: Snapshot,
  isTarball: (path: string) => boolean,
): Promise<Warning[]> {
  const ignored = new Set(await ignoredByGit(folder, unlisted));
  const isLink = new Set(links);
  const lines = unlisted
    .filter(
      (path) =>
        !ignored.has(path) && !needsNoSignature(path) && !isTarball(path) && !/^\.npm(rc|ignore)$/.test(path),
    )
    .map((path) => (isLink.has(path) ? `${path} (a link, which a tarball cannot hold)` : path));
  if (lines.length === 0) return [];
  return [
    { code: "left-out", message: `These are not in the file list, and are left out:${listedBriefly(lines)}` },
  ];
}

/**
 * npm reads neither the .gitignore of a repository that is no workspace, nor one that has an .npmignore beside
 * it. An author who has not chosen the files with `files` may believe that git's rules protect them.
 */
export async function ignoredYetListed(folder: string, { files }: Snapshot): Promise<Warning[]> {
  const paths = files.map(({ path }) => path).filter((path) => path !== signatureFileName);
  const ignored = await ignoredByGit(folder, paths);
  // If git ignores the whole package, as it does a build's output, its rules say nothing about single files.
  if (ignored.length === 0 || ignored.includes(packageJsonName)) return [];
  const message = `Git ignores these, but npm's rules ship them. Name them in .npmignore, or choose the files with "files" in package.json:${listedBriefly(ignored)}`;
  return [{ code: "ignored-file-shipped", message }];
}

/** The files in a package's folder that reach nobody: neither a tarball nor git would carry them. */
export async function neverShipped(folder: string, { unlisted, links }: FileList): Promise<string[]> {
  if (findGitRoot(folder) !== undefined) return ignoredByGit(folder, unlisted);
  const isLink = new Set(links);
  return unlisted.filter((path) => !isLink.has(path));
}

/** Warns where a signature of the listed files would not hold for an install from the folder or from git. */
export async function signatureGaps(folder: string, { files, unlisted, copy }: Snapshot): Promise<Warning[]> {
  const signed = files.map(({ path }) => path).filter((path) => !needsNoSignature(path));
  const extra = unlisted.filter((path) => !needsNoSignature(path));
  const gaps = new Map([["this folder", extra.map((path) => `${path} is not in the file list`)]]);
  const root = findGitRoot(folder);
  if (root !== undefined) {
    const ignored = new Set(await ignoredByGit(folder, [...extra, ...signed, signatureFileName]));
    gaps.set("git", [
      ...extra.filter((path) => !ignored.has(path)).map((path) => `${path} is not in the file list`),
      ...[...signed, signatureFileName]
        .filter((path) => ignored.has(path))
        .map((path) => `${path} is ignored by git`),
      ...(await convertedByGit(root, folder, copy, signed)).map(
        (path) => `${path} is changed by git as it is committed (line ends, or a filter)`,
      ),
    ]);
  }
  return [...gaps]
    .filter(([, lines]) => lines.length > 0)
    .map(([place, lines]) => ({
      code: "signature-gap",
      message: `The signature holds for the tarball, but not for an install from ${place}:${listedBriefly(lines)}`,
    }));
}

/** The files that git would commit with other bytes than the ones in `copy`, which are signed. */
async function convertedByGit(
  root: string,
  folder: string,
  copy: string,
  paths: readonly string[],
): Promise<string[]> {
  const idsIn = async (place: string, ...flags: string[]) => {
    const input = paths.map((path) => `${toPosix(relative(root, join(place, path)))}\n`).join("");
    return (await git(["hash-object", "--stdin-paths", ...flags], { cwd: root, input })).stdout.split("\n");
  };
  const [stored, signed] = await Promise.all([idsIn(folder), idsIn(copy, "--no-filters")]);
  return paths.filter((_path, at) => stored[at] !== signed[at]);
}

// The patch files of a project, as they lie on its disk.

import { join } from "node:path";
import { readText } from "../manifest/documents.js";
import { limits } from "../manifest/limits.js";
import { isLive } from "../manifest/lockfile.js";
import { lockfileName, patchFolderName } from "../manifest/names.js";
import { patchEnding, patchFileOf } from "../manifest/patches/record.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { diskPath, type Scope, scopePath } from "../manifest/scope.js";
import { hasCode, listed, SkillpmError } from "../platform/errors.js";
import { namesIn, realPathOf } from "../platform/files.js";
import { sha256 } from "../platform/hash.js";
import { quotedCommand } from "../platform/hints.js";

/** Keeps git from converting the line ends of the patches beside it. */
export const patchAttributesFile = `${patchFolderName}/.gitattributes`;

/**
 * Where a file of the patches' folder is read and written. With -g a link is the user's own, as into dotfiles, and is
 * followed. In a project it came with the repository, and could lead anywhere.
 */
export function patchPlace(scope: Scope, file: string): string {
  const path = join(scope.root, file);
  const real = realPathOf(path);
  if (scope.global || real.toLowerCase().normalize() === path.toLowerCase().normalize())
    return scope.global ? scopePath(scope, real) : file;
  throw new SkillpmError(
    "unsafe-path",
    `${file} leads to ${real}, and a project's patches may not be links.`,
    "Put the file or folder itself in the place of the link.",
  );
}

/** The packages that the patch files are named for, whether or not the project has them. */
export function namesWithPatchFiles(scope: Scope): string[] {
  return namesIn(join(scope.root, patchFolderName))
    .filter((file) => file.endsWith(patchEnding) && !file.startsWith("."))
    .map((file) => file.slice(0, -patchEnding.length).normalize())
    .toSorted();
}

/** A package's patch, without what an editor or git's conversion of line ends has added to it. */
export function readPatchFile(scope: Scope, name: string): string | undefined {
  const file = patchFileOf(name);
  const text = readText(diskPath(scope, patchPlace(scope, file)), file, limits.patchBytes);
  return text && asPatchText(text);
}

export function asPatchText(saved: string): string {
  const text = saved.replace(/^\ufeff/, "");
  if (!text) return text;
  // The patch of a file with CRLF has them too, but never in its headers.
  const isConverted =
    /(^|\n)(diff --git |@@ -\d)[^\n]*\r\n/.test(text) && !/(^|\n)@@ -\d[^\r\n]*\n/.test(text);
  const plain = isConverted ? text.replaceAll("\r\n", "\n") : text;
  return plain.endsWith("\n") ? plain : `${plain}\n`;
}

/** The text of the patch that a pin records, if the patch file has it. */
export function patchInFile(scope: Scope, name: string, { patch }: Pin): string | undefined {
  try {
    const text = readPatchFile(scope, name);
    return text !== undefined && sha256(text) === patch?.hash ? text : undefined;
  } catch (error) {
    // A file that cannot be read is not the recorded one, and is reported by whoever wants that file.
    if (hasCode(error, "invalid-file", "limit-exceeded", "unsafe-path")) return undefined;
    throw error;
  }
}

/** How a package's patch file differs from its pin, if it does. */
export function patchDisagreement(scope: Scope, name: string, { patch }: Pin): string | undefined {
  const [file, text] = [patchFileOf(name), readPatchFile(scope, name)];
  if (text === undefined) return patch && `${file} is missing, but ${lockfileName} records it`;
  if (!patch) return `${file} is not in ${lockfileName}`;
  return sha256(text) === patch.hash ? undefined : `${file} is not the patch that ${lockfileName} records`;
}

/** The pinned packages that have a patch, by the lockfile or by a file. */
export function patchedNames(scope: Scope, pins: Pins): string[] {
  const files = new Set(namesWithPatchFiles(scope));
  return [...pins]
    .flatMap(([name, pin]) => (pin.patch || (files.has(name) && !isLive(pin)) ? name : []))
    .toSorted();
}

export function patchMismatch(problems: readonly string[]): SkillpmError {
  return new SkillpmError(
    "patch-mismatch",
    `The patch files and ${lockfileName} disagree:${listed(problems)}`,
    `Restore them from version control. Or run ${quotedCommand`install`} to take the patch files as they are, and commit ${lockfileName}.`,
  );
}

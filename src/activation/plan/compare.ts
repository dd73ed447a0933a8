import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ConfigFile } from "../../manifest/config/entries.js";
import { installedFiles } from "../../manifest/digest.js";
import { nameEntryFor, swapNameEntry } from "../../manifest/frontmatter.js";
import { skillFileName } from "../../manifest/names.js";
import type { LockedFile, Pin } from "../../manifest/schemas/lockfile.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import { byBytes } from "../../platform/collections.js";
import { lstatIfExists, readChunks } from "../../platform/files.js";
import { sha256 } from "../../platform/hash.js";
import { isWindows } from "../../platform/paths.js";
import { entryComparer } from "./compare-entries.js";
import { type FileReader, type Found, folderContent, readDisk } from "./disk.js";
import { type Placement, pinnedContent } from "./placement.js";

/** Each way in which a path can differ from its placement, and whether that is somebody's work. */
const differenceKinds = {
  absent: { isWork: false, says: "is not installed" },
  "line-endings": { isWork: false, says: "has other line ends, as git gives it with core.autocrlf" },
  "link-as-file": {
    isWork: false,
    says: "is a link written as a text file, as git does with core.symlinks=false",
  },
  "other-form": { isWork: false, says: "has the right bytes, but as a copy for a link or a link for a copy" },
  "file-modified": { isWork: true, says: "is modified" },
  "file-missing": { isWork: true, says: "is missing" },
  "file-extra": { isWork: true, says: "is not part of the package" },
  "mode-changed": { isWork: true, says: "has another mode" },
  "link-redirected": { isWork: true, says: "is a link to somewhere else" },
  "entry-modified": { isWork: true, says: "is not the entry that skillpm wrote" },
  replaced: { isWork: true, says: "is not what skillpm put there" },
} as const;

export interface Difference {
  kind: keyof typeof differenceKinds;
  /** A scope path. */
  path: string;
}

export interface Comparison {
  found: Found;
  differences: Difference[];
}

/** `ours` is all that skillpm may have put there, which tells its share of a config file from the user's. */
export type Compare = (path: string, placement: Placement, ours?: readonly Placement[]) => Comparison;

/** The one comparison of disk and pins, for plans and audits alike. Each path is hashed once. */
export function comparer(
  scope: Scope,
  configAt: (file: string) => ConfigFile,
  readerAt?: (path: string) => FileReader | undefined,
): Compare {
  const seen = new Map<string, Found>();
  const compareEntry = entryComparer(scope, configAt);
  return (path, placement, ours) => {
    const { pin, part, content } = placement;
    if (content.type === "entry") return compareEntry(path, placement, ours);
    const expected = pin ? pinnedContent(pin) : part ? folderContent(part.files) : content;
    const key = [path, ...((expected.type === "folder" && expected.litter) || [])].join("\0");
    const found = seen.get(key) ?? readDisk(diskPath(scope, path), expected, readerAt?.(path));
    seen.set(key, found);
    return { found, differences: differencesOf(diskPath(scope, path), path, found, placement) };
  };
}

export function isWork({ kind }: Difference): boolean {
  return differenceKinds[kind].isWork;
}

export function describeDifference({ kind, path }: Difference): string {
  return `${path} ${differenceKinds[kind].says}`;
}

function differencesOf(
  onDisk: string,
  path: string,
  found: Found,
  { name, content, pin, part, link }: Placement,
): Difference[] {
  const whole = (kind: Difference["kind"]) => [{ kind, path }];
  const is = found.content;
  const isSame = isDeepStrictEqual(is, content);
  if (isSame && (is?.type !== "folder" || !pin?.renamed)) return [];
  // Git leaves a folder of litter behind when it deletes a package.
  if (is === null || (is.type === "folder" && found.files.length === 0)) return whole("absent");
  if (is.type === "file" && content.type === "file") {
    return whole(
      lstatIfExists(onDisk)?.isFile() && hashesWithOtherLineEnds(onDisk).includes(content.hash)
        ? "line-endings"
        : "file-modified",
    );
  }
  if (is.type === "file")
    return whole(link !== undefined && is.hash === sha256(link) ? "link-as-file" : "replaced");
  if (is.type === "link") {
    const leadsHome =
      link !== undefined && resolve(dirname(onDisk), is.target) === resolve(dirname(onDisk), link);
    return whole(leadsHome ? "other-form" : "link-redirected");
  }
  const files = pin ? installedFiles(pin) : part?.files;
  if (!files) return whole("replaced");
  const differences = fileDifferences(onDisk, found, files, { name, pin }).map((one) => ({
    ...one,
    path: `${path}/${one.path}`,
  }));
  return differences.length === 0 && !isSame ? whole("other-form") : differences;
}

function fileDifferences(
  folder: string,
  found: Found,
  files: readonly LockedFile[],
  { name, pin }: Pick<Placement, "name" | "pin">,
): Difference[] {
  const actual = new Map(found.files.map((file) => [file.path.normalize("NFC"), file]));
  const differences: Difference[] = [];
  for (const { path, hash, mode } of files) {
    const file = actual.get(path.normalize("NFC"));
    actual.delete(path.normalize("NFC"));
    if (!file) differences.push({ kind: "file-missing", path });
    else if (file.mode !== mode && !isWindows && file.hash === hash)
      differences.push({ kind: "mode-changed", path });
    else if (file.hash !== hash) {
      const isConverted =
        /^[0-9a-f]{64}$/.test(file.hash) && hashesWithOtherLineEnds(join(folder, file.path)).includes(hash);
      differences.push({ kind: isConverted ? "line-endings" : "file-modified", path });
    } else if (path === skillFileName && pin && !isHonestRename(folder, name, pin))
      differences.push({ kind: "file-modified", path });
  }
  for (const { path } of actual.values()) differences.push({ kind: "file-extra", path });
  return differences.toSorted((left, right) => byBytes(left.path, right.path));
}

/**
 * The lockfile's `renamed` is only its own word. Undoing the rename must give the published hash, which is in
 * the digest, and doing it again must give these very bytes, or it could add or drop any text.
 */
function isHonestRename(folder: string, name: string, { renamed, files }: Pin): boolean {
  if (!renamed) return true;
  const installed = readFileSync(join(folder, skillFileName));
  const published = swapNameEntry(installed, renamed.original)?.bytes;
  return (
    published !== undefined &&
    sha256(published) === files.find(({ path }) => path === skillFileName)?.hash &&
    swapNameEntry(published, nameEntryFor(name))?.bytes.equals(installed) === true
  );
}

function hashesWithOtherLineEnds(file: string): string[] {
  const [lf, crlf] = [createHash("sha256"), createHash("sha256")];
  let held = "";
  readChunks(file, (chunk) => {
    // A CRLF can straddle two chunks.
    const text = held + chunk.toString("latin1");
    held = text.endsWith("\r") ? "\r" : "";
    const plain = text.slice(0, text.length - held.length).replaceAll("\r\n", "\n");
    lf.update(plain, "latin1");
    crlf.update(plain.replaceAll("\n", "\r\n"), "latin1");
  });
  return [lf, crlf].map((hash) => hash.update(held, "latin1").digest("hex"));
}

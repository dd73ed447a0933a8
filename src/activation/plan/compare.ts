import { dirname, join, resolve } from "node:path";
import type { ConfigFile } from "../../manifest/config/entries.js";
import { skillFileName } from "../../manifest/names.js";
import type { Content } from "../../manifest/schemas/generation.js";
import type { LockedFile } from "../../manifest/schemas/lockfile.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import { isTransformed, publishedOriginals, unprovenFiles } from "../../manifest/transforms.js";
import { assertDefined, byBytes, lazy } from "../../platform/collections.js";
import { ignoredFilesIn, plainFilesInGit } from "../../platform/committed-modes.js";
import { keepsModes, makesLinks, spelledOnDisk } from "../../platform/disk-traits.js";
import { lstatIfExists, realPathOf } from "../../platform/files.js";
import { examineFile, sha256 } from "../../platform/hash.js";
import { type Forms, formsReader, isConvertedFrom, lineEndsGiving } from "../../platform/line-ends.js";
import { leadsTo } from "../../platform/links.js";
import { entryComparer } from "./compare-entries.js";
import {
  type FileReader,
  type Found,
  folderContent,
  foundAs,
  readDisk,
  sameContent,
  shippedLitter,
} from "./disk.js";
import { filesOfPlacement, isWhole, linkOf, type Placement, pinnedContent } from "./placement.js";
import type { StatCache } from "./stat-cache.js";

/** Each way in which a path can differ from its placement, and whether that is somebody's work. */
const differenceKinds = {
  absent: { isWork: false, says: "is not installed" },
  "line-endings": { isWork: false, says: "has other line ends, as git gives it with core.autocrlf" },
  "link-as-file": {
    isWork: false,
    says: "is a link written as a text file, as git does with core.symlinks=false",
  },
  "mode-lost": { isWork: false, says: "was committed without its executable bit, as happens on Windows" },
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
  /** For a config entry that differs: its agent reads it as it would the placement, so it may stay as it is. */
  meansSame?: boolean;
}

/** `ours` is all that skillpm may have put there, which tells its share of a config file from the user's. */
export type Compare = (path: string, placement: Placement, ours?: readonly Placement[]) => Comparison;

interface Reading {
  /** Spares the hashing of paths whose stats have not changed. An audit has none. */
  cache?: StatCache | undefined;
  /** Gives, for a placed folder, what shall see its files' bytes as they are hashed. */
  readerAt?: (path: string) => FileReader | undefined;
}

/** The one comparison of disk and pins, for plans and audits alike. Each path is hashed at most once. */
export function comparer(
  scope: Scope,
  configAt: (file: string) => ConfigFile,
  { cache, readerAt }: Reading = {},
): Compare {
  const seen = new Map<string, Found>();
  const compareEntry = entryComparer(scope, configAt);

  function look(path: string, placement: Placement): Found {
    const files = filesOfPlacement(placement);
    const recalled = cache?.recall(path);
    // The cache has no list of a folder's hashes, so it can only confirm that the path holds this very placement.
    const isKnown = recalled?.content?.type !== "folder" || files !== undefined;
    if (recalled && isKnown && sameContent(recalled.content, placement.content))
      return {
        ...foundAs(placement.content),
        files: (placement.content.type === "folder" && files) || [],
        litter: recalled.litter ?? [],
      };
    const found = readDisk(diskPath(scope, path), expectedAt(placement), readerAt?.(path));
    cache?.learn(path, found);
    return found;
  }

  return (path, placement, ours) => {
    if (placement.content.type === "entry") return compareEntry(path, placement, ours);
    const litter = shippedLitter(expectedAt(placement));
    const key = litter.length === 0 ? path : [path, ...litter].join("\0");
    const found = seen.get(key) ?? look(path, placement);
    seen.set(key, found);
    return { found, differences: differencesOf(scope, path, found, placement) };
  };
}

/** A link may turn out to be a copy, which is then read as the folder that it stands for. */
function expectedAt(placement: Placement): Content {
  if (isWhole(placement)) return pinnedContent(placement.pin);
  return placement.kind === "part" ? folderContent(placement.files) : placement.content;
}

export function isWork({ kind }: Difference): boolean {
  return differenceKinds[kind].isWork;
}

export function describeDifference({ kind, path }: Difference): string {
  return `${path} ${differenceKinds[kind].says}`;
}

function differencesOf(scope: Scope, path: string, found: Found, placement: Placement): Difference[] {
  const { content } = placement;
  const is = found.content;
  const isSame = sameContent(is, content);
  if (isSame && !(placement.kind === "package" && isTransformed(placement.pin))) return [];
  const whole = (kind: Difference["kind"]) => [{ kind, path }];
  const [onDisk, link] = [diskPath(scope, path), linkOf(placement)];
  // Git leaves a folder of litter behind when it deletes a package.
  if (is === null || (is.type === "folder" && found.files.length === 0)) return whole("absent");
  if (is.type === "file" && content.type === "file") {
    return whole(
      lstatIfExists(onDisk)?.isFile() && isConvertedFrom(content.hash, formsOf(onDisk))
        ? "line-endings"
        : "file-modified",
    );
  }
  if (is.type === "file") {
    if (link === undefined || is.hash !== sha256(link)) return whole("replaced");
    // Where no link can be made, the text that git writes for one is all that the path can hold.
    return content.type === "link" && !makesLinks ? [] : whole("link-as-file");
  }
  if (is.type === "link") {
    const leadsHome = link !== undefined && leadsTo(onDisk, resolve(dirname(onDisk), link));
    return whole(leadsHome ? "other-form" : "link-redirected");
  }
  const files = filesOfPlacement(placement);
  if (!files) return whole("replaced");
  const differences = fileDifferences(onDisk, found, files, placement, () =>
    isOwnSource(scope, onDisk, placement),
  ).map((one) => ({
    ...one,
    path: `${path}/${one.path}`,
  }));
  // A skill that is adopted where it lies stays a folder, even where its agent would get a link.
  const isCopy =
    differences.length === 0 && content.type !== "folder" && !isOwnSource(scope, onDisk, placement);
  return isCopy ? whole("other-form") : differences;
}

/** Whether a local source holds just these files, in whichever way git has checked them out. */
export function holdsSourceOf(folder: string, files: readonly LockedFile[]): boolean {
  const found = readDisk(folder, folderContent(files));
  return fileDifferences(folder, found, files, undefined, () => true).length === 0;
}

/** Whether a package is installed where its source lies. Nothing ever rewrites such a folder. */
function isOwnSource(scope: Scope, folder: string, placement: Placement): boolean {
  if (!isWhole(placement) || placement.pin.source.type !== "folder") return false;
  const { url, path } = placement.pin.source;
  return realPathOf(spelledOnDisk(resolve(scope.root, url, path))) === folder;
}

function fileDifferences(
  folder: string,
  found: Found,
  files: readonly LockedFile[],
  placement: Placement | undefined,
  isSource: () => boolean,
): Difference[] {
  const actual = new Map(found.files.map((file) => [file.path, file]));
  // Git on macOS composes the accents of a name as it commits, so a file may be there in its other Unicode form.
  const twins = lazy(() => new Map(found.files.map((file) => [file.path.normalize(), file])));
  const plainInGit = lazy(() => plainFilesInGit(folder));
  const differences: Difference[] = [];
  for (const { path, hash, mode } of files) {
    const file = actual.get(path) ?? twins().get(path.normalize());
    if (!file) {
      differences.push({ kind: "file-missing", path });
      continue;
    }
    actual.delete(file.path);
    if (file.hash !== hash) {
      const forms = found.irregular.has(file.path) ? undefined : formsOf(join(folder, file.path));
      const isSameText = forms && !forms.isBinary && lineEndsGiving(hash, forms) !== undefined;
      if (!isSameText || !isSource()) {
        const kind = forms && isConvertedFrom(hash, forms) ? "line-endings" : "file-modified";
        differences.push({ kind, path });
        if (kind === "file-modified") continue;
      }
    }
    if (keepsModes && file.mode !== mode) {
      const isLost = mode === "755" && plainInGit().has(path.normalize());
      differences.push({ kind: isLost ? "mode-lost" : "mode-changed", path });
    }
  }
  if (isWhole(placement)) {
    const { name, pin } = placement;
    const originals = publishedOriginals(pin);
    // A transformed file that is edited or missing has been reported above, and there is nothing to prove.
    if (!differences.some(({ path }) => path === skillFileName || originals.has(path)))
      for (const path of unprovenFiles(folder, name, pin)) differences.push({ kind: "file-modified", path });
  }
  // What git ignores in a source is no part of its pin.
  if (actual.size > 0 && isSource()) {
    const ignored = ignoredFilesIn(folder);
    if (!ignored.has(skillFileName))
      for (const path of actual.keys()) if (ignored.has(path.normalize())) actual.delete(path);
  }
  for (const { path } of actual.values()) differences.push({ kind: "file-extra", path });
  return differences.toSorted((left, right) => byBytes(left.path, right.path));
}

function formsOf(file: string): Forms {
  let forms: Forms | undefined;
  examineFile(
    file,
    formsReader((read) => (forms = read)),
  );
  return assertDefined(forms);
}

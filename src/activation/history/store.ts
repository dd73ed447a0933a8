import { createHash } from "node:crypto";
import { Header } from "tar/header";
import { Pax } from "tar/pax";
import { limits } from "../../manifest/limits.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import type { Scope } from "../../manifest/scope.js";
import { installedDigest, installedFiles } from "../../manifest/transforms.js";
import { assertDefined } from "../../platform/collections.js";
import { hasCode, SkillpmError } from "../../platform/errors.js";
import { ifExists, namesIn, readBytes, readChunks } from "../../platform/files.js";
import { sha256 } from "../../platform/hash.js";
import { quotedCommand } from "../../platform/hints.js";
import { block, paddingFor, writeTar } from "../../platform/tar-writer.js";
import type { Tree } from "../../platform/tree.js";
import { statePath } from "./state-folder.js";

// The store has one plain tar for each digest, so that a single file can be read without the rest.

export function archiveName(digest: string): string {
  return `${digest.replace(":", "-")}.tar`;
}

export function storedDigests(scope: Scope): Set<string> {
  const names = namesIn(statePath(scope, "store")).filter((name) => /^sha256-[0-9a-f]{64}\.tar$/.test(name));
  return new Set(names.map((name) => name.slice(0, -".tar".length).replace("-", ":")));
}

// It also has the text of each patch that a kept generation records, so that a rollback can write its file again.

export function storedPatchName(hash: string): string {
  return `sha256-${hash}.patch`;
}

export function storedPatchHashes(scope: Scope): Set<string> {
  const names = namesIn(statePath(scope, "store"));
  return new Set(names.flatMap((name) => /^sha256-([0-9a-f]{64})\.patch$/.exec(name)?.[1] ?? []));
}

/** Undefined if it is missing or damaged. */
export function readStoredPatch(scope: Scope, hash: string): string | undefined {
  const path = statePath(scope, "store", storedPatchName(hash));
  const bytes = ifExists(() => readBytes(path, { length: limits.patchBytes }));
  return bytes && sha256(bytes) === hash ? bytes.toString() : undefined;
}

/** A copy of a package's installed files: an archive that was written while it was staged, or a folder. */
export type PackageCopy = { kind: "archive"; file: string } | { kind: "folder"; folder: string };

/** People can edit a folder, so each file is checked against the pin as it is read. */
export function writeArchive(archive: string, folder: string, pin: Pin): void {
  writeTar(archive, folder, installedFiles(pin), { prefix: "", mtime: new Date(0) });
}

export function archivePath(scope: Scope, pin: Pin): string {
  return statePath(scope, "store", archiveName(installedDigest(pin)));
}

export function damagedArchive(scope: Scope, pin: Pin): SkillpmError {
  const hint = `Delete it, and run ${quotedCommand`install`}.`;
  return new SkillpmError("store-damaged", `${archivePath(scope, pin)} is missing or damaged.`, hint);
}

/** A package's installed files, from the store. Every read is checked against the pin before it ends. */
export function openArchive(scope: Scope, pin: Pin): Tree {
  const archive = archivePath(scope, pin);
  const damaged = () => damagedArchive(scope, pin);
  const extents = ifExists(() => readExtents(archive));
  const files = new Map(installedFiles(pin).map((file) => [file.path, file]));
  if (![...files.keys()].every((path) => extents?.has(path))) throw damaged();
  const extentOf = (path: string) => assertDefined(extents?.get(path));
  return {
    entries: new Map([...files.keys()].map((path) => [path, "file"])),
    describe: async (paths) =>
      paths.map((path) => ({ size: extentOf(path).length, executable: files.get(path)?.mode === "755" })),
    async read(paths, open) {
      for (const [index, path] of paths.entries()) {
        const sink = open(index);
        const seen = createHash("sha256");
        const pass = (chunk: Buffer) => {
          seen.update(chunk);
          sink.write(chunk);
        };
        readChunks(archive, pass, extentOf(path));
        if (seen.digest("hex") !== files.get(path)?.hash) throw damaged();
        sink.end();
      }
    },
  };
}

/** Runs `use` on the archive, and says whether it was there and whole. */
export async function withArchive(
  scope: Scope,
  pin: Pin,
  use: (tree: Tree) => Promise<unknown>,
): Promise<boolean> {
  try {
    await use(openArchive(scope, pin));
    return true;
  } catch (error) {
    if (hasCode(error, "store-damaged")) return false;
    throw error;
  }
}

export function isArchiveSound(scope: Scope, pin: Pin): Promise<boolean> {
  return withArchive(scope, pin, (tree) =>
    tree.read([...tree.entries.keys()], () => ({ write() {}, end() {} })),
  );
}

/** Stops at the first header that makes no sense, which leaves files missing. */
function readExtents(archive: string): Map<string, { start: number; length: number }> {
  const extents = new Map<string, { start: number; length: number }>();
  let longName: string | undefined;
  for (let offset = 0; ; ) {
    const header = decodeHeader(readBytes(archive, { start: offset, length: block }));
    if (!header?.cksumValid) return extents;
    const extent = { start: offset + block, length: header.size ?? 0 };
    if (header.type === "File") extents.set(longName ?? header.path ?? "", extent);
    longName =
      header.type === "ExtendedHeader" ? Pax.parse(readBytes(archive, extent).toString()).path : undefined;
    offset = extent.start + extent.length + paddingFor(extent.length);
  }
}

function decodeHeader(bytes: Buffer): Header | undefined {
  try {
    return new Header(bytes);
  } catch {
    // It throws only on a short block or a number that is no number.
    return undefined;
  }
}

import { randomUUID } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { inMebibytes, overLimit } from "../../manifest/limits.js";
import { cachesToRead, canWriteIn, spareCacheFolder } from "../../platform/cache.js";
import { remembered, sharedByProjects } from "../../platform/context.js";
import { replaceFile } from "../../platform/durable.js";
import { SkillpmError, unlessRefused } from "../../platform/errors.js";
import { lstatIfExists, makeFolder, move, removeTree } from "../../platform/files.js";
import { integrityOfFile, parseIntegrity, sha256 } from "../../platform/hash.js";
import type { HttpRequest } from "../../platform/http.js";
import type { NpmConfig } from "../../platform/npm-config.js";
import { cacheFolder } from "../../platform/paths.js";
import { publicAddress } from "../../platform/secrets.js";
import { requireRoomForHttp } from "../../platform/wasm.js";
import { notCached, type SourceContext } from "./source.js";

// The cache stores each download under its hash, and notes for each address the hash that it last gave. A
// cached file is hashed again before each use, so the cache needs no lock.

export interface Download {
  file: string;
  integrity: string;
}

interface DownloadRequest extends HttpRequest {
  maxBytes: number;
  /** The hash that the publisher gives. A download that does not match it is refused. */
  integrity?: string | undefined;
}

function cacheToWrite(): string {
  const isWritable = ["files", "addresses"].every((name) => canWriteIn(join(cacheFolder(), "web", name)));
  return isWritable ? cacheFolder() : spareCacheFolder();
}

function fileFor(cache: string, integrity: string): string {
  const { algorithm, hex } = parseIntegrity(integrity);
  return join(cache, "web", "files", `${algorithm}-${hex}`);
}

export function cachedDownload(integrity: string | undefined): Download | undefined {
  if (integrity === undefined) return undefined;
  const isSound = (file: string) =>
    lstatIfExists(file)?.isFile() && integrityOfFile(file, parseIntegrity(integrity).algorithm) === integrity;
  const file = cachesToRead()
    .map((cache) => fileFor(cache, integrity))
    .find((one) => unlessRefused(() => isSound(one)));
  return file === undefined ? undefined : { file, integrity };
}

export function npmConfigOf(context: SourceContext): Promise<NpmConfig> {
  const { scope } = context;
  return remembered(context, "npm config", async () => {
    const { readNpmConfig } = await import("../../platform/npm-config.js");
    if (!scope.global && !context.hasOuterPolicy) return readNpmConfig(scope.root);
    if (!scope.global && lstatIfExists(join(scope.root, ".npmrc")))
      context.warn("npmrc-ignored", "Under an outer policy the project's .npmrc is not read; your own is.");
    return readNpmConfig(undefined);
  });
}

/**
 * Downloads to the cache, or returns undefined if the server has no such file. Within one operation, the same
 * request always gets the same answer.
 */
export function download(request: DownloadRequest, context: SourceContext): Promise<Download | undefined> {
  return remembered(context, `get ${request.url} ${request.integrity} ${request.accept}`, async () => {
    const known = cachedDownload(request.integrity);
    if (known) return known;
    const address = publicAddress(request.url);
    const note = join("web", "addresses", sha256(address));
    if (!context.offline) {
      // A project's .npmrc can name a proxy or credentials, so only projects with the same settings share an answer.
      const key = JSON.stringify(["get", request, [...(await npmConfigOf(context))]]);
      return sharedByProjects(context, key, async () => {
        const cache = cacheToWrite();
        const fetched = await fetchToCache(request, cache, context);
        await replaceFile(join(cache, note), fetched?.integrity ?? "none", dirname(join(cache, note)));
        return fetched;
      });
    }
    const last = request.integrity ? undefined : newestNote(note);
    if (last === "none") return undefined;
    const cached = cachedDownload(last);
    if (!cached) throw notCached(address);
    return cached;
  });
}

function newestNote(note: string): string | undefined {
  const read = (file: string) => ({ time: statSync(file).mtimeMs, text: readFileSync(file, "utf8") });
  const notes = cachesToRead().flatMap((cache) => unlessRefused(() => read(join(cache, note))) ?? []);
  return notes.toSorted((left, right) => right.time - left.time)[0]?.text;
}

export async function requireDownload(request: DownloadRequest, context: SourceContext): Promise<Download> {
  const found = await download(request, context);
  if (found) return found;
  throw new SkillpmError(
    "source-unavailable",
    `Could not fetch ${publicAddress(request.url)}: the server has no such file (404).`,
    "Check the address. A private file may need credentials.",
  );
}

async function fetchToCache(
  request: DownloadRequest,
  cache: string,
  context: SourceContext,
): Promise<Download | undefined> {
  const address = publicAddress(request.url);
  const algorithm = request.integrity ? parseIntegrity(request.integrity).algorithm : "sha256";
  const scratch = join(cache, "web", "files", `${randomUUID()}.tmp`);
  requireRoomForHttp();
  const { downloadToFile } = await import("../../platform/http.js");
  context.progress("fetch", `Fetching ${address}`);
  makeFolder(dirname(scratch));
  try {
    const integrity = await downloadToFile(
      request,
      {
        file: scratch,
        maxBytes: request.maxBytes,
        tooLarge: () => overLimit(address, inMebibytes(request.maxBytes)),
        algorithm,
        expected: request.integrity,
        onProgress: (done, total) =>
          context.progress(
            "fetch",
            `Fetching ${address}: ${done}${total === undefined ? "" : ` of ${total}`} MiB`,
          ),
      },
      await npmConfigOf(context),
      context,
    );
    if (integrity === undefined) return undefined;
    if (request.integrity && integrity !== request.integrity) {
      throw new SkillpmError(
        "digest-mismatch",
        `${address} gives ${integrity}, but its integrity must be ${request.integrity}.`,
        "The file was damaged or replaced. Tell its publisher.",
      );
    }
    const file = fileFor(cache, integrity);
    if (lstatIfExists(file)?.isDirectory()) removeTree(file);
    move(scratch, file);
    return { file, integrity };
  } finally {
    removeTree(scratch);
  }
}

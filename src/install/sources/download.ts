import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inMebibytes, overLimit } from "../../manifest/limits.js";
import { remembered } from "../../platform/context.js";
import { SkillpmError } from "../../platform/errors.js";
import { ifExists, lstatIfExists, makeFolder, move, removeTree, replaceFile } from "../../platform/files.js";
import { integrityOfFile, parseIntegrity, sha256 } from "../../platform/hash.js";
import type { HttpRequest } from "../../platform/http.js";
import type { NpmConfig } from "../../platform/npm-config.js";
import { cacheFolder } from "../../platform/paths.js";
import { publicAddress } from "../../platform/secrets.js";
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

const inCache = (...parts: string[]) => join(cacheFolder(), "web", ...parts);

function fileFor(integrity: string): string {
  const { algorithm, hex } = parseIntegrity(integrity);
  return inCache("files", `${algorithm}-${hex}`);
}

export function cachedDownload(integrity: string | undefined): Download | undefined {
  if (integrity === undefined) return undefined;
  const file = fileFor(integrity);
  const isSound =
    lstatIfExists(file)?.isFile() && integrityOfFile(file, parseIntegrity(integrity).algorithm) === integrity;
  return isSound ? { file, integrity } : undefined;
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
    const note = inCache("addresses", sha256(address));
    if (!context.offline) {
      const fetched = await fetchToCache(request, address, context);
      await replaceFile(note, fetched?.integrity ?? "none", inCache("addresses"));
      return fetched;
    }
    const last = request.integrity ? undefined : ifExists(() => readFileSync(note, "utf8"));
    if (last === "none") return undefined;
    const cached = cachedDownload(last);
    if (!cached) throw notCached(address);
    return cached;
  });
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
  address: string,
  context: SourceContext,
): Promise<Download | undefined> {
  const algorithm = request.integrity ? parseIntegrity(request.integrity).algorithm : "sha256";
  const scratch = inCache("files", `${randomUUID()}.tmp`);
  const { downloadToFile } = await import("../../platform/http.js");
  context.progress("fetch", `Fetching ${address}`);
  makeFolder(inCache("files"));
  try {
    const integrity = await downloadToFile(
      request,
      {
        file: scratch,
        maxBytes: request.maxBytes,
        tooLarge: () => overLimit(address, inMebibytes(request.maxBytes)),
        algorithm,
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
    if (lstatIfExists(fileFor(integrity))?.isDirectory()) removeTree(fileFor(integrity));
    move(scratch, fileFor(integrity));
    return { file: fileFor(integrity), integrity };
  } finally {
    removeTree(scratch);
  }
}

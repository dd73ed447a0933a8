import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { checkForeign, readText } from "../manifest/documents.js";
import { parseJson } from "../manifest/json.js";
import { inMebibytes, limits, overLimit } from "../manifest/limits.js";
import type { ForeignDocument } from "../manifest/schemas/index.js";
import type { Context } from "../platform/context.js";
import { SkillpmError } from "../platform/errors.js";
import { get } from "../platform/http.js";
import { publicAddress } from "../platform/secrets.js";
import type { Destination } from "./destination.js";

// Unlike an install, these never use the cache: what counts is what the registry has now.

export type Packument = ForeignDocument<"packument">;

export interface Asker {
  destination: Destination;
  context: Context;
  scratch: string;
}

/** Empty if the registry has no such package. */
export async function askRegistry(asker: Asker): Promise<Packument> {
  const { url, address } = asker.destination;
  asker.context.progress("fetch", `Asking ${address}`);
  // As with npm, `write` gets past the caches in front of a registry.
  const file = await fetchFile(`${url}?write=true`, "application/json", limits.indexBytes, asker);
  if (file === undefined) return {};
  const label = publicAddress(url);
  return checkForeign("packument", parseJson(readText(file, label) ?? "", label), label);
}

/** The file of a tarball that the registry lists. */
export async function fetchTarball(written: string | undefined, asker: Asker): Promise<string> {
  const { registry, address } = asker.destination;
  const file =
    written !== undefined && URL.canParse(written, registry)
      ? await fetchFile(new URL(written, registry).href, undefined, limits.archiveBytes, asker)
      : undefined;
  if (file !== undefined) return file;
  const message = `${address} lists this version, but does not give its tarball.`;
  throw new SkillpmError("source-unavailable", message, "Try again later.");
}

function fetchFile(
  url: string,
  accept: string | undefined,
  maxBytes: number,
  { destination, context, scratch }: Asker,
): Promise<string | undefined> {
  async function* capped(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let total = 0;
    for await (const chunk of body) {
      total += chunk.length;
      if (total > maxBytes) throw overLimit(publicAddress(url), inMebibytes(maxBytes));
      yield chunk;
    }
  }
  return get({ url, home: destination.registry, accept }, destination.config, context, async (body) => {
    const file = join(scratch, randomUUID());
    await pipeline(capped(body), createWriteStream(file));
    return file;
  });
}

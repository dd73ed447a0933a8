// What a reply's status and headers mean, by RFC 9110.

import type { Transform } from "node:stream";
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from "node:zlib";

export type ReplyHeaders = Record<string, string | string[] | undefined>;

/** These are successes whose content is not the whole file. */
const otherSuccesses = new Set([201, 202, 204, 205, 206, 207, 208, 226]);
const maxCodings = 4;

/** An unknown status counts as the first of its class, such as 200 or 500 (section 15). */
export function meaningOf(status: number): "content" | "redirect" | "absent" | "transient" | "refusal" {
  if (status >= 500) return [501, 505, 511].includes(status) ? "refusal" : "transient";
  if (status === 408 || status === 429) return "transient";
  if (status === 404 || status === 410) return "absent";
  if (status >= 400) return "refusal";
  if (status >= 300) return [304, 305, 306].includes(status) ? "refusal" : "redirect";
  return otherSuccesses.has(status) ? "refusal" : "content";
}

/** The pause that the server asks for. A date is measured on the server's clock, since ours may differ. */
export function retryAfterMs(headers: ReplyHeaders, now = Date.now()): number | undefined {
  const text = String(headers["retry-after"]).trim();
  if (/^\d+$/.test(text)) return Number(text) * 1000;
  const until = parseDate(text);
  return until === undefined ? undefined : Math.max(until - (parseDate(String(headers.date)) ?? now), 0);
}

/** All three forms of a date begin with the day's name and are in GMT, though the oldest does not say so. */
function parseDate(text: string): number | undefined {
  if (!/^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)/.test(text)) return undefined;
  const time = Date.parse(text.replace(/(?<=:\d\d \d{4})$/, " GMT"));
  return Number.isNaN(time) ? undefined : time;
}

/** Where a redirect leads. Servers also send unescaped UTF-8 here, which arrives as one character for each byte. */
export function locationOf({ location }: ReplyHeaders, base: URL): URL | undefined {
  if (typeof location !== "string") return undefined;
  const escaped = location.replace(
    /[\x80-\xff]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return URL.canParse(escaped, base.href) ? new URL(escaped, base) : undefined;
}

/** The codings of the content, in the order in which they must be undone. */
export function codingsOf(headers: ReplyHeaders): string[] {
  const codings = String(headers["content-encoding"] ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter((coding) => coding !== "" && coding !== "identity");
  if (codings.length > maxCodings) throw new Error(`it is encoded ${codings.length} times over`);
  return codings.toReversed();
}

export function decoderFor(coding: string, firstByte: number): Transform {
  if (coding === "gzip" || coding === "x-gzip") return createGunzip();
  if (coding === "br") return createBrotliDecompress();
  // Some servers leave out the zlib wrapper, whose first byte names method 8 (section 8.4.1.2).
  if (coding === "deflate") return (firstByte & 0x0f) === 8 ? createInflate() : createInflateRaw();
  throw new Error(`it is encoded as "${coding.slice(0, 40)}", which skillpm did not ask for and cannot read`);
}

import { createHash } from "node:crypto";
import { closeSync, createReadStream, openSync, writeFileSync } from "node:fs";
import { unescape as percentDecoded } from "node:querystring";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { type Dispatcher, request } from "undici";
import { type Context, remembered, throwIfCancelled } from "./context.js";
import { hasCode, isSystemError, messageOf, SkillpmError } from "./errors.js";
import { move, readBytes, removeTree } from "./files.js";
import { codingsOf, decoderFor, locationOf, meaningOf, retryAfterMs } from "./http-replies.js";
import { newDispatcher, unreadCertificateFiles } from "./http-routes.js";
import { authorizationFor, basicAuthorization, type NpmConfig, proxyFor } from "./npm-config.js";
import { deadlineFactor, silenceMs } from "./patience.js";
import { publicAddress } from "./secrets.js";

export { deadlineFactor, newDispatcher, silenceMs };

export interface HttpRequest {
  url: string;
  /**
   * The address that the user gave or configured, and that led to `url`. Its credentials, whether typed or
   * from npm's settings, are sent only to its own origin.
   */
  home: string;
  /** The media type to ask for. Giving one also asks for the reply to be gzipped in transit. */
  accept?: string | undefined;
  /** Whether `url` may be plain HTTP although `home` is HTTPS. The caller must then check the download's hash. */
  mayBePlain?: boolean | undefined;
}

/** Where a download is written, and how large it may be. */
interface DownloadTarget {
  file: string;
  maxBytes: number;
  /** Makes the error for a body that is larger than `maxBytes`. */
  tooLarge: () => SkillpmError;
  /** The hash algorithm of the integrity that is returned. Default: `sha256`. */
  algorithm?: string;
  /** The integrity that the publisher gives, if any. */
  expected?: string | undefined;
  /** Called after each further mebibyte, with the total if the server gave one. */
  onProgress?: (mebibytes: number, total: number | undefined) => void;
}

const attempts = 4;
const maxRedirects = 10;
const maxWaitMs = 60_000;
const transientErrors = [
  "ECONNRESET",
  "EPIPE",
  "EAI_AGAIN",
  "ETIMEDOUT",
  "UND_ERR_SOCKET",
  "UND_ERR_RES_CONTENT_LENGTH_MISMATCH",
];

class StatusError extends Error {
  constructor(
    readonly status: number,
    readonly pauseMs: number | undefined,
  ) {
    super(`the server answered ${status}`);
  }
}

class DeadlineError extends Error {}

/** Downloads to a file and returns the integrity of its bytes, or undefined if the server has no such file. */
export function downloadToFile(
  source: HttpRequest,
  target: DownloadTarget,
  config: NpmConfig,
  context: Context,
): Promise<string | undefined> {
  return get(source, config, context, async ({ body, headers }) => {
    const size = Number(headers["content-length"]) || undefined;
    if ((size ?? 0) > target.maxBytes) throw target.tooLarge();
    let integrity = await save(body, target, size);
    for (const coding of codingsOf(headers)) {
      // Many servers call a .tgz "encoded as gzip". Its publisher hashed the file as it is.
      if (integrity !== target.expected) integrity = await decode(coding, target);
    }
    return integrity;
  });
}

async function save(
  chunks: AsyncIterable<Buffer>,
  { file, maxBytes, tooLarge, algorithm = "sha256", onProgress }: DownloadTarget,
  size?: number,
): Promise<string> {
  const hash = createHash(algorithm);
  const output = openSync(file, "w", 0o600);
  try {
    let done = 0;
    for await (const chunk of chunks) {
      done += chunk.length;
      if (done > maxBytes) throw tooLarge();
      hash.update(chunk);
      writeFileSync(output, chunk);
      if (done >> 20 > (done - chunk.length) >> 20) onProgress?.(done >> 20, size && size >> 20);
    }
  } finally {
    closeSync(output);
  }
  return `${algorithm}-${hash.digest("base64")}`;
}

/** Replaces the downloaded file with what it encodes. The limit on size holds for that too. */
async function decode(coding: string, target: DownloadTarget): Promise<string> {
  const decoder = decoderFor(coding, readBytes(target.file, { length: 1 })[0] ?? 0);
  const encoded = `${target.file}.encoded`;
  move(target.file, encoded);
  try {
    // A failure reaches `save` through the stream.
    return await save(
      pipeline(createReadStream(encoded), decoder, () => {}),
      target,
    );
  } finally {
    removeTree(encoded);
  }
}

/**
 * Passes the reply to `read`, or returns undefined if the server has no such file. A GET is safe to repeat, so
 * a transient failure is retried, and `read` is then called again from the start.
 */
async function get<T>(
  target: HttpRequest,
  config: NpmConfig,
  context: Context,
  read: (reply: Dispatcher.ResponseData) => Promise<T>,
): Promise<T | undefined> {
  const dispatcher = await remembered(context, "dispatcher", async () =>
    newDispatcher(config, context.signal),
  );
  const deadlineMs = silenceMs() * deadlineFactor;
  for (let attempt = 1; ; attempt++) {
    const deadline = new AbortController();
    const timer = setTimeout(
      () => deadline.abort(new DeadlineError(`it did not finish within ${deadlineMs / 1000} seconds`)),
      deadlineMs,
    );
    const signal = AbortSignal.any([deadline.signal, ...(context.signal ? [context.signal] : [])]);
    try {
      const reply = await follow(target, config, { dispatcher, signal });
      return await read(reply).finally(() => discard(reply));
    } catch (thrown) {
      throwIfCancelled(context.signal);
      // A full disk or a closed folder is not the server's fault.
      const isOurs =
        hasCode(thrown, "ENOSPC", "EDQUOT", "EIO") || (isSystemError(thrown) && "path" in thrown);
      if (thrown instanceof SkillpmError || isOurs) throw thrown;
      const error: unknown = deadline.signal.reason ?? thrown;
      const meaning = error instanceof StatusError ? meaningOf(error.status) : undefined;
      if (meaning === "absent") return undefined;
      const isTransient = meaning === "transient" || hasCode(error, ...transientErrors);
      const waitMs = (error instanceof StatusError ? error.pauseMs : undefined) ?? 100 * 3 ** (attempt - 1);
      if (!isTransient || attempt === attempts || waitMs > maxWaitMs) throw failure(target, config, error);
      context.progress("fetch", `Trying ${publicAddress(target.url)} again in ${Math.ceil(waitMs / 1000)} s`);
      await sleep(waitMs, undefined, { signal: context.signal }).catch(() =>
        throwIfCancelled(context.signal),
      );
    } finally {
      clearTimeout(timer);
    }
  }
}

/** Drops what is left of a reply without waiting for it, since it may never end. */
function discard({ body }: Dispatcher.ResponseData): void {
  body.on("error", () => {}).destroy();
}

/** Follows redirects itself, so that each hop gets only the credentials of its own origin. */
async function follow(
  { url: first, home, accept, mayBePlain }: HttpRequest,
  config: NpmConfig,
  options: { dispatcher: Dispatcher; signal: AbortSignal },
): Promise<Dispatcher.ResponseData> {
  let url = new URL(first);
  let needsTls = /^https:/i.test(home) && !mayBePlain;
  for (let hops = 0; hops <= maxRedirects; hops++) {
    if (url.protocol === "https:") needsTls = true;
    else if (url.protocol !== "http:" || needsTls)
      throw new Error(`it leads to ${publicAddress(url.href)}, which is not HTTPS`);
    const authorization = authorizationAt(url, new URL(home), config);
    const reply = await request(url.origin + url.pathname + url.search, {
      ...options,
      headers: {
        "user-agent": "skillpm",
        accept: accept ?? "*/*",
        // Without this header, a server may use any coding that it likes.
        "accept-encoding": accept ? "gzip" : "identity",
        ...(authorization ? { authorization } : {}),
      },
    });
    const meaning = meaningOf(reply.statusCode);
    if (meaning === "content") return reply;
    discard(reply);
    const pauseMs = retryAfterMs(reply.headers);
    const next = meaning === "redirect" ? locationOf(reply.headers, url) : undefined;
    if (!next || (pauseMs ?? 0) > maxWaitMs) throw new StatusError(reply.statusCode, pauseMs);
    if (pauseMs) await sleep(pauseMs, undefined, { signal: options.signal });
    url = next;
  }
  throw new Error(`it redirects more than ${maxRedirects} times`);
}

export function authorizationAt(url: URL, home: URL, config: NpmConfig): string | undefined {
  // npm's credential keys name no scheme. They are sent over plain HTTP only to an origin that the user gave
  // as HTTP.
  if (url.origin !== home.origin)
    return url.protocol === "https:" ? authorizationFor(config, url) : undefined;
  if (home.username || home.password) {
    return basicAuthorization(percentDecoded(home.username), percentDecoded(home.password));
  }
  return authorizationFor(config, url) ?? authorizationFor(config, home);
}

function failure({ url }: HttpRequest, config: NpmConfig, error: unknown): SkillpmError {
  // Trying several addresses of one host gives an error with no message of its own.
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const address = new URL(url);
  const proxy = proxyFor(config, address);
  const unread = address.protocol === "https:" ? unreadCertificateFiles(config, address) : [];
  // OpenSSL puts a place in its own source before and after the reason.
  const reason =
    cause instanceof Error && "reason" in cause && "library" in cause ? cause.reason : messageOf(cause);
  return new SkillpmError(
    "source-unavailable",
    `Could not fetch ${publicAddress(url)}${proxy ? ` through the proxy ${proxy.host}` : ""}: ${String(reason)}.`,
    hintFor(cause, address.host) + (unread.length > 0 ? ` Could not read ${unread.join(" or ")}.` : ""),
  );
}

function hintFor(cause: unknown, host: string): string {
  const general = "Check the address, the network and your proxy settings.";
  if (cause instanceof StatusError) {
    const { status, pauseMs = 0 } = cause;
    if (pauseMs > maxWaitMs) return `The server asks for a pause of ${Math.ceil(pauseMs / 1000)} seconds.`;
    if (status === 407) return "Put the proxy's user name and password in its address.";
    if (status === 401 || status === 403)
      return `Check your credentials: //${host}/:_authToken in .npmrc, and any variable that it names.`;
  }
  const code = cause instanceof Error && "code" in cause ? String(cause.code) : "";
  // An alert comes from the server, so the certificate that it speaks of is ours.
  if (/_ALERT_.*(CERTIFICATE|UNKNOWN_CA|HANDSHAKE_FAILURE)/.test(code))
    return `If the server wants a client certificate, set //${host}/:certfile and :keyfile in .npmrc.`;
  // OpenSSL has dozens of codes for a certificate that fails its check, and nearly all hold `CERT`.
  if (/CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE|INVALID_(CA|PURPOSE)/.test(code))
    return "For a private CA, set NODE_EXTRA_CA_CERTS, or cafile in .npmrc. skillpm does not obey strict-ssl=false.";
  const isTimeout = cause instanceof DeadlineError || /^UND_ERR_\w+_TIMEOUT$/.test(code);
  return isTimeout ? `${general} SKILLPM_HTTP_TIMEOUT sets the seconds to wait.` : general;
}

import { createHash } from "node:crypto";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { unescape as percentDecoded } from "node:querystring";
import { pipeline, type Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { rootCertificates } from "node:tls";
import { createGunzip } from "node:zlib";
import { type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { type Context, remembered, throwIfCancelled } from "./context.js";
import { hasCode, messageOf, SkillpmError } from "./errors.js";
import { readBytes } from "./files.js";
import { absolutePath, environment } from "./invocation.js";
import { authorizationFor, basicAuthorization, type NpmConfig, pathSetting, setting } from "./npm-config.js";
import { publicAddress } from "./secrets.js";

export interface HttpRequest {
  url: string;
  /**
   * The address that the user gave or configured, and that led to `url`. Its credentials, whether typed or
   * from npm's settings, are sent only to its own origin.
   */
  home: string;
  /** The media type to ask for. Giving one also allows the reply to be gzipped in transit. */
  accept?: string | undefined;
}

/** Where a download is written, and how large it may be. */
interface DownloadTarget {
  file: string;
  maxBytes: number;
  /** Makes the error for a body that is larger than `maxBytes`. */
  tooLarge: () => SkillpmError;
  /** The hash algorithm of the integrity that is returned. Default: `sha256`. */
  algorithm?: string;
  /** Called after each further mebibyte, with the total if the server gave one. */
  onProgress?: (mebibytes: number, total: number | undefined) => void;
}

const maxAuthoritiesBytes = 16 * 1024 * 1024;
const attempts = 4;
const maxRedirects = 10;
const maxWaitMs = 60_000;
const defaultSilenceSeconds = 30;
/**
 * A server that sends a byte now and then is never silent, so a whole attempt may last only this many times
 * the limit on silence.
 */
export const deadlineFactor = 20;
const transientStatuses = new Set([408, 429, 500, 502, 503, 504]);
const transientErrors = "ECONNRESET EPIPE EAI_AGAIN UND_ERR_SOCKET UND_ERR_RES_CONTENT_LENGTH_MISMATCH".split(
  " ",
);

class StatusError extends Error {
  constructor(
    readonly status: number,
    readonly retryAfterMs: number | undefined,
  ) {
    super(`the server answered ${status}`);
  }
}

/** Downloads to a file and returns the integrity of its bytes, or undefined if the server has no such file. */
export function downloadToFile(
  source: HttpRequest,
  { file, maxBytes, tooLarge, algorithm = "sha256", onProgress }: DownloadTarget,
  config: NpmConfig,
  context: Context,
): Promise<string | undefined> {
  return get(source, config, context, async (body, size) => {
    if ((size ?? 0) > maxBytes) throw tooLarge();
    const hash = createHash(algorithm);
    const output = openSync(file, "w", 0o600);
    try {
      let done = 0;
      for await (const chunk of body as AsyncIterable<Buffer>) {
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
  });
}

/**
 * Passes the body to `read`, or returns undefined if the server has no such file. A GET is safe to repeat, so
 * a transient failure is retried, and `read` is then called again from the start.
 */
async function get<T>(
  target: HttpRequest,
  config: NpmConfig,
  context: Context,
  read: (body: Readable, size: number | undefined) => Promise<T>,
): Promise<T | undefined> {
  const dispatcher = await remembered(context, "dispatcher", async () => newDispatcher(config));
  for (let attempt = 1; ; attempt++) {
    const deadline = AbortSignal.timeout(silenceMs() * deadlineFactor);
    const signal = AbortSignal.any([deadline, ...(context.signal ? [context.signal] : [])]);
    try {
      const { body, headers } = await follow(target, config, { dispatcher, signal });
      const isGzipped = target.accept !== undefined && headers["content-encoding"] === "gzip";
      const size = isGzipped ? undefined : Number(headers["content-length"]) || undefined;
      // A failure reaches `read` through the stream.
      const stream = isGzipped ? pipeline(body, createGunzip(), () => {}) : body;
      return await read(stream, size).finally(() => body.on("error", () => {}).destroy());
    } catch (error) {
      throwIfCancelled(context.signal);
      // A full disk is not the server's fault.
      if (error instanceof SkillpmError || hasCode(error, "ENOSPC", "EDQUOT", "EIO")) throw error;
      if (error instanceof StatusError && [404, 410].includes(error.status)) return undefined;
      const isTransient =
        error instanceof StatusError
          ? transientStatuses.has(error.status)
          : hasCode(error, ...transientErrors);
      const waitMs =
        (error instanceof StatusError ? error.retryAfterMs : undefined) ?? 100 * 3 ** (attempt - 1);
      if (!isTransient || attempt === attempts || waitMs > maxWaitMs) throw failure(target, error, waitMs);
      context.progress("fetch", `Trying ${publicAddress(target.url)} again in ${Math.ceil(waitMs / 1000)} s`);
      await sleep(waitMs, undefined, { signal: context.signal }).catch(() =>
        throwIfCancelled(context.signal),
      );
    }
  }
}

/** Follows redirects itself, so that each hop gets only the credentials of its own origin. */
async function follow(
  { url: first, home, accept }: HttpRequest,
  config: NpmConfig,
  options: { dispatcher: Dispatcher; signal: AbortSignal },
): Promise<Dispatcher.ResponseData> {
  let url = new URL(first);
  for (let hops = 0; hops <= maxRedirects; hops++) {
    if (url.protocol !== "https:" && (url.protocol !== "http:" || /^https:/i.test(home))) {
      throw new Error(`it leads to ${publicAddress(url.href)}, which is not HTTPS`);
    }
    const authorization = authorizationAt(url, new URL(home), config);
    const response = await request(url.origin + url.pathname + url.search, {
      ...options,
      headers: {
        "user-agent": "skillpm",
        ...(accept ? { accept, "accept-encoding": "gzip" } : {}),
        ...(authorization ? { authorization } : {}),
      },
    });
    const { statusCode, headers, body } = response;
    if (statusCode === 200) return response;
    await body.dump();
    if (![301, 302, 303, 307, 308].includes(statusCode) || typeof headers.location !== "string") {
      throw new StatusError(statusCode, retryAfterMs(headers["retry-after"]));
    }
    url = new URL(headers.location, url);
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

function retryAfterMs(header: string | string[] | undefined): number | undefined {
  const text = String(header);
  const wait = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

export function silenceMs(): number {
  const seconds = Number.parseFloat(environment().SKILLPM_HTTP_TIMEOUT ?? "");
  return Math.ceil(Math.min(seconds > 0 ? seconds : defaultSilenceSeconds, 86_400) * 1000);
}

export function newDispatcher(config: NpmConfig): Dispatcher {
  const env = environment();
  const authorities = [
    ...(config.get("ca") ?? []),
    ...[pathSetting(config, "cafile"), env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS].flatMap((file) =>
      file ? readBytes(absolutePath(file), { length: maxAuthoritiesBytes }).toString() : [],
    ),
  ];
  const timeout = silenceMs();
  const tls = { timeout, ...(authorities.length > 0 ? { ca: [...rootCertificates, ...authorities] } : {}) };
  const withScheme = (proxy = "") => (proxy === "" || proxy.includes("://") ? proxy : `http://${proxy}`);
  const proxy = setting(config, "proxy");
  try {
    return new EnvHttpProxyAgent({
      httpProxy: withScheme(proxy ?? env.http_proxy ?? env.HTTP_PROXY),
      httpsProxy: withScheme(setting(config, "https-proxy") ?? proxy ?? env.https_proxy ?? env.HTTPS_PROXY),
      noProxy: setting(config, "noproxy") ?? env.no_proxy ?? env.NO_PROXY ?? "",
      connect: tls,
      requestTls: tls,
      proxyTls: tls,
      headersTimeout: timeout,
      bodyTimeout: timeout,
    });
  } catch {
    const hint = "Check HTTPS_PROXY, HTTP_PROXY and the proxy in .npmrc.";
    throw new SkillpmError("source-unavailable", "The proxy's address is not a valid URL.", hint);
  }
}

function failure({ url }: HttpRequest, error: unknown, waitMs: number): SkillpmError {
  const { host } = new URL(url);
  // Trying several addresses of one host gives an error with no message of its own.
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  let hint = "Check the address, the network and your proxy settings.";
  if (error instanceof StatusError && [401, 403].includes(error.status)) {
    hint = `Check your credentials: //${host}/:_authToken in .npmrc, and any variable that it names.`;
  } else if (waitMs > maxWaitMs) hint = `The server asks for a pause of ${Math.ceil(waitMs / 1000)} seconds.`;
  else if (isCertificateError(cause))
    hint = "For a private CA, set NODE_EXTRA_CA_CERTS, or cafile in .npmrc.";
  else if (isTimeout(cause)) hint += " SKILLPM_HTTP_TIMEOUT sets the seconds to wait.";
  return new SkillpmError(
    "source-unavailable",
    `Could not fetch ${publicAddress(url)}: ${messageOf(cause)}.`,
    hint,
  );
}

/** OpenSSL has dozens of codes for a certificate that fails its check, and nearly all hold `CERT`. */
function isCertificateError(error: unknown): boolean {
  if (hasCode(error, "UNABLE_TO_VERIFY_LEAF_SIGNATURE", "INVALID_CA", "INVALID_PURPOSE")) return true;
  return error instanceof Error && "code" in error && String(error.code).includes("CERT");
}

function isTimeout(error: unknown): boolean {
  if (error instanceof Error && error.name === "TimeoutError") return true;
  return hasCode(error, "UND_ERR_CONNECT_TIMEOUT", "UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT");
}

import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { type Dispatcher, request } from "undici";
import { isRecord } from "../manifest/json.js";
import type { PackageJson } from "../manifest/schemas/authoring.js";
import { messageOf } from "../platform/errors.js";
import { readBytes } from "../platform/files.js";
import { integrityOfFile, parseIntegrity } from "../platform/hash.js";
import { deadlineFactor, newDispatcher, silenceMs } from "../platform/http.js";
import { setting } from "../platform/npm-config.js";
import { publicAddress } from "../platform/secrets.js";
import type { Destination } from "./destination.js";
import type { Tarball } from "./tarball.js";

export type Reply =
  | { outcome: "accepted" }
  /** The registry said no. */
  | { outcome: "refused"; status: number; reason: string; wantsOtp: boolean }
  /** After `unsent` the registry has certainly received nothing. After `unknown` it may have the package. */
  | { outcome: "unsent" | "unknown"; reason: string };

interface Upload {
  /** In the form that `versionDocument` gives. */
  packageJson: PackageJson;
  tarball: Tarball;
  tag: string;
}

/** A multiple of three, so that the pieces can be encoded as base64 one by one and then joined. */
const pieceBytes = 3 * 64 * 1024;
const maxReplyBytes = 64 * 1024;

/** Sends one PUT request, which is never repeated and follows no redirect. */
export async function upload(
  sent: Upload,
  destination: Destination,
  signal: AbortSignal | undefined,
): Promise<Reply> {
  const { config, url, authorization } = destination;
  const otp = setting(config, "otp");
  const secrets = [authorization?.slice(authorization.indexOf(" ") + 1), otp].flatMap((one) => one || []);
  const hidden = (text: string) => secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
  let hasBegun = false;
  let dispatcher: Dispatcher | undefined;
  // Node 20 can collect an `AbortSignal.timeout` that only `AbortSignal.any` holds, and it then never fires.
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new Error("it took too long")), silenceMs() * deadlineFactor);
  try {
    const { length, pieces } = bodyOf(sent, destination);
    // Use a new connection. One that was kept open may be closing, which would look like a lost reply.
    dispatcher = newDispatcher(config);
    const { statusCode, headers, body } = await request(publicAddress(url), {
      method: "PUT",
      idempotent: false,
      dispatcher,
      signal: AbortSignal.any([deadline.signal, ...(signal ? [signal] : [])]),
      headers: {
        "user-agent": "skillpm",
        "content-type": "application/json",
        "content-length": String(length),
        accept: "application/json",
        ...(authorization ? { authorization } : {}),
        ...(otp ? { "npm-otp": otp } : {}),
      },
      // The body is not read until there is a connection, so `hasBegun` tells whether anything can have been
      // sent.
      body: Readable.from(
        (function* () {
          hasBegun = true;
          yield* pieces;
        })(),
      ),
    });
    return replyOf(statusCode, headers, hidden(await headOf(body)));
  } catch (error) {
    const cause = error instanceof AggregateError ? error.errors[0] : error;
    const reason = signal?.aborted ? "it was cancelled" : hidden(messageOf(cause));
    return { outcome: hasBegun ? "unknown" : "unsent", reason };
  } finally {
    clearTimeout(timer);
    await dispatcher?.destroy();
  }
}

/** The document that npm sends. The tarball is encoded piece by piece, as it may not fit in a string. */
function bodyOf({ packageJson, tarball, tag }: Upload, { address, access }: Destination) {
  const { name, version, description } = packageJson;
  const file = `${name}-${version}.tgz`;
  const dist = {
    integrity: tarball.integrity,
    shasum: parseIntegrity(integrityOfFile(tarball.file, "sha1")).hex,
    tarball: `${address}${name}/-/${file}`,
  };
  const data = randomUUID();
  const [head = "", tail = ""] = JSON.stringify({
    _id: name,
    name,
    description,
    "dist-tags": { [tag]: version },
    versions: { [version]: { ...packageJson, dist } },
    access: access ?? null,
    _attachments: { [file]: { content_type: "application/octet-stream", data, length: tarball.bytes } },
  }).split(data);
  function* pieces(): Generator<Buffer> {
    yield Buffer.from(head);
    for (let start = 0; start < tarball.bytes; start += pieceBytes)
      yield Buffer.from(readBytes(tarball.file, { start, length: pieceBytes }).toString("base64"));
    yield Buffer.from(tail);
  }
  return { length: Buffer.byteLength(head + tail) + 4 * Math.ceil(tarball.bytes / 3), pieces: pieces() };
}

function replyOf(status: number, headers: Dispatcher.ResponseData["headers"], text: string): Reply {
  const said = errorIn(text);
  const reason = `the server answered ${status}${said ? ` (${said.slice(0, 300)})` : ""}`;
  if (status >= 200 && status < 300) {
    // A sign-in page in front of the registry says 200 too.
    const isPage = /^\s*</.test(text);
    return isPage ? { outcome: "unknown", reason: `${reason} with a web page` } : { outcome: "accepted" };
  }
  // A gateway's 5xx or 408 can come after the registry has stored it, and a 303 points to a result.
  if (status >= 500 || status === 408 || status === 303) return { outcome: "unknown", reason };
  const wantsOtp = /\botp\b|one-time pass/i.test(`${String(headers["www-authenticate"])} ${text}`);
  return { outcome: "refused", status, reason, wantsOtp };
}

/**
 * Reads the start of a reply. The status decides the outcome, so a body that breaks off only shortens the
 * message.
 */
async function headOf(body: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let total = 0;
  try {
    for await (const chunk of body) {
      chunks.push(chunk);
      total += chunk.length;
      if (total > maxReplyBytes) break;
    }
  } catch {
    // The part that has arrived is enough for a message.
  }
  return Buffer.concat(chunks).toString();
}

function errorIn(text: string): string | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) && typeof value.error === "string" ? value.error : undefined;
  } catch {
    return undefined;
  }
}

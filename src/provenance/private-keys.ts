// Recognises private keys. There are two levels, because the two callers can afford different mistakes:
// `audit` fails on a stranger's package and must rarely be wrong, while an author can always leave a file out.

import { createPrivateKey } from "node:crypto";
import { hasCode } from "../platform/errors.js";
import { readBytes, readChunks } from "../platform/files.js";
import { isMadeUp } from "./placeholders.js";

export const keyHeader = /PRIVATE KEY(?: BLOCK)?-----/;
/** How much of the text after a header is looked at. */
export const keyReach = 1500;

/** Encrypted and PGP keys have such fields before the body, which shares their line if the key lost its line breaks. */
const armourField = /\b(?:Proc-Type|DEK-Info|Version|Comment): (?:(?![A-Za-z0-9+/]{60}).)*/g;
const cutShort = /[A-Za-z0-9+/]{20}\s*(?:\.{3}|…)/;
const openSshStart = Buffer.from("openssh-key-v1\0").toString("base64");
/** In base64 characters. Before this, an RSA or OpenSSH key has little but its public part. */
const longStart = 256;
const line = 64;
/** An elliptic-curve key is no longer than this, and its secret begins in its first line. */
const shortKeyBytes = 255;

/** For `audit`: whether a key's body starts this text, which follows a header. Quotes and indents may come first. */
export function startsWithKey(text: string): boolean {
  const armoured = armouredPart(text);
  return /^[^A-Za-z0-9]*[A-Za-z0-9+/]{40}/.test(armoured) && isKeyBody(armoured);
}

/** The text up to the key's last line, without the escapes that a JSON string or a program would have. */
function armouredPart(text: string): string {
  const [part = ""] = text.slice(0, keyReach).split("-----", 1);
  return part
    .replace(/\\+[nrt]|&#(?:x[ad]|1[03]);/gi, "\n")
    .replace(/\\+\//g, "/")
    .replace(/\\+u002b/gi, "+")
    .replace(armourField, "");
}

/** A manual shows a key's header, often with its first line or two. Those are the same in every key, or public. */
function isKeyBody(armoured: string): boolean {
  const body = (armoured.match(/[A-Za-z0-9+/]{20,}/g) ?? []).join("").slice(0, longStart);
  const stated = statedLength(body);
  const isLong = stated === undefined ? cutShort.test(armoured) : stated > shortKeyBytes;
  const needed = isLong || body.startsWith(openSshStart) ? longStart : stated === undefined ? 40 : line;
  return body.length >= needed && !isMadeUp(body.slice(-line));
}

/** The length in bytes that a DER sequence, or a short PGP key in either packet format, gives itself. */
function statedLength(body: string): number | undefined {
  const start = Buffer.from(body.slice(0, 8), "base64");
  if (start.length < 4) return undefined;
  const [tag, first] = [start.readUInt8(0), start.readUInt8(1)];
  if (tag === 0x94 || (tag === 0xc5 && first < 192)) return first;
  if (tag !== 0x30 || first > 0x82) return undefined;
  return first > 0x80 ? start.readUIntBE(2, first - 0x80) : first;
}

/** For authors, any text may lie between the header and the body. */
function hasArmouredKey(text: string): boolean {
  return [...text.matchAll(fullHeader)].some(({ index, 0: header }) => {
    const armoured = armouredPart(text.slice(index + header.length));
    return /^[^]{0,300}?[A-Za-z0-9+/]{40}/.test(armoured) && isKeyBody(armoured);
  });
}

const fullHeader = new RegExp(`-----BEGIN [A-Z0-9 ]{0,30}${keyHeader.source}`, "g");
const puttyKey = /^PuTTY-User-Key-File-\d: /m;
const jsonWebKey = [/"kty"\s*:\s*"(EC|RSA|OKP)"/, /"d"\s*:\s*"[\w-]{40,}"/];
/** This much of each chunk is searched again with the next, to find a key that straddles the two. */
const overlapBytes = 4096;
const maxDerBytes = 16 * 1024;

/** For authors: whether a file holds a key in any known form, whatever its name, even among other text. */
export function holdsPrivateKey(file: string): boolean {
  let [found, isDer, tail] = [false, undefined as boolean | undefined, ""];
  readChunks(file, (chunk) => {
    isDer ??= chunk[0] === 0x30;
    // Without its zeros, the UTF-16 that PowerShell saves reads as ASCII.
    const text = tail + chunk.toString("latin1").replaceAll("\0", "");
    found ||=
      hasArmouredKey(text) || puttyKey.test(text) || jsonWebKey.every((pattern) => pattern.test(text));
    tail = text.slice(-overlapBytes);
  });
  return found || (isDer === true && isDerKey(readBytes(file, { length: maxDerBytes })));
}

function isDerKey(key: Buffer): boolean {
  return (["pkcs8", "sec1", "pkcs1"] as const).some((type) => {
    try {
      return createPrivateKey({ key, format: "der", type }).type === "private";
    } catch (error) {
      return hasCode(error, "ERR_MISSING_PASSPHRASE");
    }
  });
}

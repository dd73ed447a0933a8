// Recognises private keys. There are two levels, because the two callers can afford different mistakes:
// `audit` fails on a stranger's package and must rarely be wrong, while an author can always leave a file out.

import { createPrivateKey } from "node:crypto";
import { hasCode } from "../platform/errors.js";
import { readBytes, readChunks } from "../platform/files.js";

// Both levels need the start of the key's body, so that a page that only shows the header passes.
const headerEnd = "PRIVATE KEY(?: BLOCK)?-----";
const base64 = "[A-Za-z0-9+/]";

/** For `audit`: a PEM key whose body follows its header directly. In JSON the line break is written `\n`. */
export const evidentPrivateKey = new RegExp(`${headerEnd}(?:\\s|\\\\[nr]){1,16}${base64}{48}`);

/** Encrypted and PGP keys have more header lines before the body. */
const armouredKey = new RegExp(`-----BEGIN [A-Z0-9 ]{0,30}${headerEnd}(?:(?!-----)[^]){0,300}?${base64}{40}`);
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
      armouredKey.test(text) || puttyKey.test(text) || jsonWebKey.every((pattern) => pattern.test(text));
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

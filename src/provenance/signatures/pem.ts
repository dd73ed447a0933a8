import { createPublicKey, type KeyObject, X509Certificate } from "node:crypto";
import { resolve } from "node:path";
import { readText } from "../../manifest/documents.js";
import { invalidFile } from "../../manifest/json.js";
import { limits } from "../../manifest/limits.js";
import { sha256 } from "../../platform/hash.js";
import type { Policy } from "../policy.js";

/** Hashes the key's DER form, so that the fingerprint does not depend on how its file is wrapped. */
export function fingerprintOf(key: KeyObject): string {
  return `sha256:${sha256(key.export({ type: "spki", format: "der" }))}`;
}

export function readPublicKeys(path: string, policy: Policy): KeyObject[] {
  return readBlocks(path, policy, "PUBLIC KEY", (key) =>
    createPublicKey({ key, format: "der", type: "spki" }),
  );
}

export function readCertificates(path: string, policy: Policy): X509Certificate[] {
  return readBlocks(path, policy, "CERTIFICATE", (der) => new X509Certificate(der));
}

/** Reads only the blocks with this label, so that a private key is never taken for its public half. */
function readBlocks<T>(
  path: string,
  { folder, file, keys }: Policy,
  label: string,
  parse: (der: Buffer) => T,
): T[] {
  const subject = `${path}, which ${file} names,`;
  const text = keys
    ? new Map(Object.entries(keys)).get(path)
    : readText(resolve(folder, path), subject, limits.manifestBytes);
  if (text === undefined) throw invalidFile(subject, " does not exist", `The path is relative to ${file}.`);
  const blocks = [...text.matchAll(new RegExp(`-----BEGIN ${label}-----([\\w\\s+/=]*)-----END`, "g"))];
  const hint = `Give a PEM file that starts with -----BEGIN ${label}-----.`;
  if (blocks.length === 0) throw invalidFile(subject, ` holds no ${label.toLowerCase()}`, hint);
  try {
    return blocks.map(([, body = ""]) => parse(Buffer.from(body, "base64")));
  } catch {
    throw invalidFile(subject, ` holds a damaged ${label.toLowerCase()}`, hint);
  }
}

import { join, posix } from "node:path";
import { limits } from "../manifest/limits.js";
import { signatureFileName } from "../manifest/names.js";
import type { LockedFile } from "../manifest/schemas/lockfile.js";
import { hasCode, listedBriefly, messageOf, SkillpmError } from "../platform/errors.js";
import { readBytes } from "../platform/files.js";
import { quotedCommand } from "../platform/hints.js";
import { holdsPrivateKey } from "../provenance/private-keys.js";
import { type OmsSignature, omsDifferences, readOms } from "../provenance/signatures/oms.js";
import type { AuthorFinding } from "../types.js";

// Finds what a package must never ship: secret files, and a signature that is for other files. Each is
// returned as an error, which `sign`, `pack` and `publish` throw and `validate` reports.

export function secretsIn(copy: string, files: readonly LockedFile[], label: string): SkillpmError[] {
  const found = findSecretFiles(
    copy,
    files.map(({ path }) => path),
  );
  if (found.length === 0) return [];
  const lines = found.map(({ path, what }) => `${path} ${what}`);
  const hint = 'Move them out of the package, or leave them out with "!<path>" in package.json\'s "files".';
  return [
    new SkillpmError(
      "secret-file",
      `${label === "." ? "The package" : label} would ship secrets:${listedBriefly(lines)}`,
      hint,
    ),
  ];
}

export function tokensAmong(findings: readonly AuthorFinding[]): SkillpmError[] {
  const lines = new Set(findings.flatMap(({ rule, message }) => (rule === "embedded-token" ? message : [])));
  if (lines.size === 0) return [];
  const hint = "Take each token out, and revoke it. If they are all made up, add --allow-tokens.";
  return [
    new SkillpmError("secret-file", `The package would ship secrets:${listedBriefly([...lines])}`, hint),
  ];
}

const envFile = /^(?!.*\b(example|sample|template|dist)\b)(\.env(rc|[._-].+)?|.+\.env(\.(bak|old|local))?)$/i;
const keyStore = /\.(p12|pfx)$/i;

/** The environment files and private keys among these paths, each with the words for its message. */
export function findSecretFiles(folder: string, paths: readonly string[]): { path: string; what: string }[] {
  return paths.flatMap((path) => {
    const name = posix.basename(path);
    if (envFile.test(name)) return { path, what: "is an environment file" };
    return keyStore.test(name) || holdsPrivateKey(join(folder, path))
      ? { path, what: "holds a private key" }
      : [];
  });
}

export function readSignature(copy: string, path = signatureFileName): OmsSignature {
  return readOms(readBytes(join(copy, path), { length: limits.signatureBytes + 1 }), path);
}

/**
 * Checks each signature against the folder that holds it, since an inner skill can be installed by itself.
 */
export function staleSignaturesIn(copy: string, files: readonly LockedFile[], label: string): SkillpmError[] {
  return files
    .filter(({ path }) => posix.basename(path) === signatureFileName)
    .flatMap(({ path }) => {
      const prefix = path.slice(0, -signatureFileName.length);
      const within = files.flatMap((file) =>
        file.path.startsWith(prefix) ? { ...file, path: file.path.slice(prefix.length) } : [],
      );
      const differences = differencesFrom(() => readSignature(copy, path), within);
      if (differences.length === 0) return [];
      return new SkillpmError(
        "stale-signature",
        `${posix.join(label, path)} is not for these files:${listedBriefly(differences)}`,
        `Run ${quotedCommand`sign`} on its folder again, or delete it.`,
      );
    });
}

function differencesFrom(read: () => OmsSignature, files: readonly LockedFile[]): string[] {
  try {
    return omsDifferences(read(), files);
  } catch (error) {
    if (!hasCode(error, "invalid-file")) throw error;
    return [messageOf(error)];
  }
}

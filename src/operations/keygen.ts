import { createPublicKey } from "node:crypto";
import { basename, dirname } from "node:path";
import { privateKeyFile, publicKeyFile } from "../authoring/keys.js";
import { asAuthor } from "../authoring/package-folder.js";
import { writeNewFiles } from "../authoring/scaffold.js";
import { findGitRoot, ignoredByGit } from "../platform/work-tree.js";
import { fingerprintOf } from "../provenance/signatures/pem.js";
import { newSigningKey, publicKeyPem } from "../provenance/signatures/sign.js";
import type { Report, ScopeOptions } from "../types.js";

export interface KeygenOptions extends ScopeOptions {
  /** The private key's file. Default: `signing-key.pem` in the user's config folder. */
  out?: string | undefined;
}

export interface KeygenResult extends Report {
  privateKeyFile: string;
  /** What a policy's `publicKey` names. */
  publicKeyFile: string;
  /** What lockfiles and messages call the key. */
  fingerprint: string;
}

/** Makes a key pair for `sign`. It never replaces a key. */
export function keygen(options: KeygenOptions = {}): Promise<KeygenResult> {
  return asAuthor("keygen", options, async ({ cwd }, context) => {
    const file = privateKeyFile(cwd, options.out);
    const key = newSigningKey();
    // The public key is written first, so that a kill cannot leave a private key that nobody can verify.
    await writeNewFiles(
      [
        { path: publicKeyFile(file), text: publicKeyPem(key) },
        { path: file, text: key.export({ type: "pkcs8", format: "pem" }).toString(), mode: 0o600 },
      ],
      "A key is never replaced. Use it, or name another file with --out.",
    );
    // The key has been written by now, so a missing git must not fail the command.
    const ignored = await ignoredByGit(dirname(file), [basename(file)]).catch(() => []);
    if (findGitRoot(dirname(file)) !== undefined && ignored.length === 0)
      context.warn("key-exposed", `${file} is in a git repository, and not ignored. Do not commit it.`);
    return {
      privateKeyFile: file,
      publicKeyFile: publicKeyFile(file),
      fingerprint: fingerprintOf(createPublicKey(key)),
    };
  });
}

import { createPublicKey, type KeyObject } from "node:crypto";
import { join } from "node:path";
import { checkSnapshot, requireShippable } from "../authoring/check.js";
import { readSigningKey } from "../authoring/keys.js";
import { readSignature } from "../authoring/must-not-ship.js";
import { atPackage, type Snapshot, shown, takeSnapshot } from "../authoring/package-folder.js";
import { signatureGaps } from "../authoring/unlisted-files.js";
import { signatureFileName } from "../manifest/names.js";
import { flush, replaceFile } from "../platform/durable.js";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { commandLine } from "../platform/hints.js";
import { isSignedBy } from "../provenance/signatures/envelope.js";
import { needsNoSignature, omsDifferences } from "../provenance/signatures/oms.js";
import { fingerprintOf } from "../provenance/signatures/pem.js";
import { signFiles } from "../provenance/signatures/sign.js";
import { packageJsonName, readPackageJson } from "../publish/package-json.js";
import type { PackageOptions, Report } from "../types.js";

export interface SignOptions extends PackageOptions {
  /** The private key's file. Default: the key in SKILLPM_SIGNING_KEY, else the one that `keygen` made. */
  key?: string | undefined;
}

export interface SignResult extends Report {
  name: string;
  /** The signature's file. */
  path: string;
  /** False if this key had signed these files already. */
  changed: boolean;
  /** What lockfiles and messages call the key. */
  fingerprint: string;
  files: string[];
}

/** Writes an OMS signature of the files that `pack` would ship. */
export function sign(options: SignOptions = {}): Promise<SignResult> {
  return atPackage("sign", options, async (context) => {
    const { folder, scope } = context;
    const key = readSigningKey(scope.cwd, options.key, context);
    const packageJson = readPackageJson(folder, shown(scope, join(folder, packageJsonName))) ?? {};
    const whole = await takeSnapshot(context, packageJson);
    const snapshot = { ...whole, files: whole.files.filter(({ path }) => path !== signatureFileName) };
    const check = await checkSnapshot(context, snapshot, packageJson.version);
    const name = check.packages.find(({ offer }) => offer.path === ".")?.offer.name;
    if (name === undefined) {
      const message = `${folder} holds packages, but is none itself, and a signature is for one package.`;
      throw new SkillpmError("usage", message, `Sign each of them: ${commandLine`sign <folder>`}`);
    }
    // A signature sends no text anywhere, so a token only warns here.
    requireShippable(context, check, { allowTokens: true });
    for (const { code, message } of await signatureGaps(folder, snapshot)) context.warn(code, message);

    const path = join(folder, signatureFileName);
    const earlier = earlierSignature(whole, key);
    if (earlier === "foreign")
      context.warn(
        "signature-replaced",
        `The earlier ${shown(scope, path)} was by another signer, and is replaced. Those who trust that one must add this key.`,
      );
    // A signature that still holds is kept. ECDSA gives different bytes each time, so signing again would
    // change the package's digest.
    if (earlier !== "current") {
      await replaceFile(path, signFiles(name, snapshot.files, key), folder);
      await flush([folder]);
    }
    const files = snapshot.files.map((file) => file.path).filter((file) => !needsNoSignature(file));
    return {
      name,
      path,
      changed: earlier !== "current",
      fingerprint: fingerprintOf(createPublicKey(key)),
      files,
    };
  });
}

function earlierSignature(
  { copy, files }: Snapshot,
  key: KeyObject,
): "none" | "current" | "stale" | "foreign" {
  if (!files.some(({ path }) => path === signatureFileName)) return "none";
  try {
    const signature = readSignature(copy);
    if (!isSignedBy(signature, createPublicKey(key))) return "foreign";
    return omsDifferences(signature, files).length === 0 ? "current" : "stale";
  } catch (error) {
    if (hasCode(error, "invalid-file")) return "foreign";
    throw error;
  }
}

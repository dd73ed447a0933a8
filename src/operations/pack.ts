import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { atPackage, shown } from "../authoring/package-folder.js";
import { buildRelease, describeRelease, requirePackageJson } from "../authoring/release.js";
import { replaceFile } from "../platform/durable.js";
import { SkillpmError } from "../platform/errors.js";
import { ifExists, realPathOf } from "../platform/files.js";
import { isWithin } from "../platform/paths.js";
import { tarballName } from "../publish/package-json.js";
import type { PackageOptions, Packed, Report, TokenOptions } from "../types.js";

export interface PackOptions extends PackageOptions, TokenOptions {
  /** The folder for the tarball. Default: the current one. */
  out?: string | undefined;
  dryRun?: boolean | undefined;
}

export interface PackResult extends Packed, Report {
  /** The tarball's file. */
  path: string;
}

/** Writes the tarball that `publish` would upload. */
export function pack(options: PackOptions = {}): Promise<PackResult> {
  return atPackage("pack", options, async (context) => {
    const { scope } = context;
    const out = realPathOf(resolve(scope.cwd, options.out ?? "."));
    if (ifExists(() => statSync(out))?.isDirectory() === false || /\.(tgz|tar\.gz)$/.test(options.out ?? ""))
      throw new SkillpmError("usage", `${out} is not a folder.`, "--out names the folder for the tarball.");
    const release = await buildRelease(context, requirePackageJson(context), options);
    const packed = describeRelease(release);
    const path = join(out, tarballName(packed));
    if (options.dryRun) return { ...packed, path };
    await replaceFile(path, { copyOf: release.tarball.file }, out);
    if (packed.hasSignature && isWithin(context.folder, out)) {
      const message = `While ${shown(scope, path)} lies in the package's folder, the signature does not hold for an install from that folder.`;
      context.warn("signature-gap", message);
    }
    return { ...packed, path };
  });
}

import { randomUUID } from "node:crypto";
import { copyFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { atPackage, shown } from "../authoring/package-folder.js";
import { buildRelease, describeRelease, requirePackageJson } from "../authoring/release.js";
import { SkillpmError } from "../platform/errors.js";
import { flush, ifExists, makeFolder, move, realPathOf, removeTree } from "../platform/files.js";
import { isWithin } from "../platform/paths.js";
import { tarballName } from "../publish/package-json.js";
import type { PackageOptions, Packed, Report } from "../types.js";

export interface PackOptions extends PackageOptions {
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
  return atPackage("pack", options, async (site) => {
    const { scope, context } = site;
    const out = realPathOf(resolve(scope.cwd, options.out ?? "."));
    if (ifExists(() => statSync(out))?.isDirectory() === false || /\.(tgz|tar\.gz)$/.test(options.out ?? ""))
      throw new SkillpmError("usage", `${out} is not a folder.`, "--out names the folder for the tarball.");
    const release = await buildRelease(site, requirePackageJson(site));
    const packed = describeRelease(release);
    const path = join(out, tarballName(packed));
    if (options.dryRun) return { ...packed, path };
    await place(release.tarball.file, path);
    if (packed.hasSignature && isWithin(site.folder, out)) {
      const message = `While ${shown(scope, path)} lies in the package's folder, the signature does not hold for an install from that folder.`;
      context.warn("signature-gap", message);
    }
    return { ...packed, path };
  });
}

/** A crash leaves the old tarball or the new one, never part of one under its name. */
async function place(file: string, path: string): Promise<void> {
  const scratch = join(dirname(path), `${randomUUID()}.tmp`);
  makeFolder(dirname(path));
  try {
    copyFileSync(file, scratch);
    await flush([scratch]);
    move(scratch, path);
  } finally {
    removeTree(scratch);
  }
}

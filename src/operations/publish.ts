import { join } from "node:path";
import { atPackage, hashFiles } from "../authoring/package-folder.js";
import { buildRelease, describeRelease, requirePackageJson } from "../authoring/release.js";
import { unpack } from "../install/sources/archives/unpack.js";
import { findScope } from "../manifest/scope.js";
import { lstatIfExists, realPathOf } from "../platform/files.js";
import { homeFolder } from "../platform/invocation.js";
import { readNpmConfig } from "../platform/npm-config.js";
import { placedTree, withSpool } from "../platform/spool.js";
import { findDestination, unusedSettings } from "../publish/destination.js";
import { publishOnce } from "../publish/publish-once.js";
import type { PackageOptions, Packed, Report } from "../types.js";

export interface PublishOptions extends PackageOptions {
  /** Default: that of `publishConfig`, or of npm's settings. */
  registry?: string | undefined;
  /** Default: `latest`. */
  tag?: string | undefined;
  access?: "public" | "restricted" | undefined;
  /** Ask the registry, and send nothing. */
  dryRun?: boolean | undefined;
}

export interface PublishResult extends Packed, Report {
  /** `already-published` means that the registry has these very files under this version. */
  outcome: "published" | "already-published" | "dry-run";
  registry: string;
  tag: string;
}

/** Uploads a package to an npm registry, at most once. `publish-uncertain` says that it may have arrived. */
export function publish(options: PublishOptions = {}): Promise<PublishResult> {
  return atPackage("publish", options, async (context) => {
    const { folder } = context;
    const packageJson = requirePackageJson(context);
    const destination = findDestination(packageJson, readNpmConfig(npmrcFolder(folder)), options);
    for (const key of unusedSettings(packageJson))
      context.warn("no-effect", `publishConfig.${key} is not used.`);
    const release = await buildRelease(context, packageJson);
    const label = `The tarball at ${destination.address}`;
    const filesIn = (tarball: string) =>
      withSpool(async (spool) => {
        const { files } = await unpack(tarball, label, spool, context.signal);
        return hashFiles(placedTree(files, context.signal), label);
      });
    const publication = await publishOnce(
      release,
      { ...context, destination, filesIn },
      options.dryRun ?? false,
    );
    return { ...publication, registry: destination.address, ...describeRelease(release) };
  });
}

/**
 * The folder whose .npmrc counts: the package's own, or else the project's. npm would overlook the project's
 * file above a package, and could so publish a team's private skill to the public registry.
 */
function npmrcFolder(folder: string): string {
  const isOwn = lstatIfExists(join(folder, ".npmrc")) || folder === realPathOf(homeFolder());
  return isOwn ? folder : findScope({ cwd: folder }).root;
}

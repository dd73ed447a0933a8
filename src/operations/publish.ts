import { join } from "node:path";
import { type AuthorContext, atPackage, hashFiles } from "../authoring/package-folder.js";
import { buildRelease, describeRelease, requirePackageJson } from "../authoring/release.js";
import { unpack } from "../install/sources/archives/unpack.js";
import { findScope } from "../manifest/scope.js";
import { lstatIfExists, realPathOf } from "../platform/files.js";
import { homeFolder } from "../platform/invocation.js";
import { readNpmConfig } from "../platform/npm-config.js";
import { placedTree, withSpool } from "../platform/spool.js";
import { findDestination, unusedSettings } from "../publish/destination.js";
import { publishOnce } from "../publish/publish-once.js";
import { versionDocument } from "../publish/version-document.js";
import { workspaceRootOf } from "../publish/workspace.js";
import type { PackageOptions, Packed, Report, TokenOptions } from "../types.js";

export interface PublishOptions extends PackageOptions, TokenOptions {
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
    const packageJson = requirePackageJson(context);
    const destination = findDestination(packageJson, readNpmConfig(npmrcFolder(context)), options);
    for (const key of unusedSettings(packageJson))
      context.warn("no-effect", `publishConfig.${key} is not used.`);
    const release = await buildRelease(context, packageJson, options);
    const packed = describeRelease(release);
    const document = await versionDocument(
      packageJson,
      { copy: release.copy, paths: packed.files },
      context.folder,
    );
    const label = `The tarball at ${destination.address}`;
    const filesIn = (tarball: string) =>
      withSpool(async (spool) => {
        const { files } = await unpack(tarball, label, spool, context.signal);
        return hashFiles(placedTree(files, context.signal), label);
      });
    const publication = await publishOnce(
      { ...release, packageJson: document },
      { ...context, destination, filesIn },
      options.dryRun ?? false,
    );
    return { ...publication, registry: destination.address, ...packed };
  });
}

/**
 * The folder whose .npmrc counts. As in npm, a workspace's wins over a member's own. The project's comes last:
 * npm would overlook that file above a package, and could so publish a team's private skill to the public
 * registry.
 */
function npmrcFolder({ folder, warn }: AuthorContext): string {
  const hasNpmrc = (one: string) => lstatIfExists(join(one, ".npmrc")) !== undefined;
  const workspace = workspaceRootOf(folder);
  if (workspace !== undefined && hasNpmrc(workspace)) {
    if (hasNpmrc(folder))
      warn(
        "no-effect",
        `As in npm, the package's .npmrc is not used, since the workspace ${workspace} has one.`,
      );
    return workspace;
  }
  return hasNpmrc(folder) || folder === realPathOf(homeFolder()) ? folder : findScope({ cwd: folder }).root;
}

import { projectFileName } from "../manifest/names.js";
import type { Context } from "../platform/context.js";
import { quotedCommand } from "../platform/hints.js";
import { findGitRoot } from "../platform/work-tree.js";
import type { Project } from "../project/project.js";
import type { InstallOptions } from "../types.js";

/** The first package of a project in git is the moment to settle whether its folders will be committed. */
export async function chooseVendor(
  context: Context,
  { scope, file, hasLockfile }: Project,
  { askVendor, dryRun }: InstallOptions,
): Promise<{ vendor?: boolean }> {
  const isOpen = !scope.global && !file.isPersonal && !hasLockfile && file.settings.vendor === undefined;
  if (!isOpen || dryRun || findGitRoot(scope.root) === undefined) return {};
  if (askVendor) {
    const vendor = await askVendor();
    return vendor === undefined ? {} : { vendor };
  }
  context.warn(
    "vendor-unset",
    `Will the installed folders be committed? Set "vendor" in ${projectFileName} to true, or to false to have git ignore them, and run ${quotedCommand`install`}.`,
  );
  return {};
}

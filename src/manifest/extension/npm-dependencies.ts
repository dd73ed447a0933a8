import { hasCode } from "../../platform/errors.js";
import type { Contents } from "./contents.js";
import { readData } from "./contents.js";

/** The npm packages that an extension's scripts need, and that it does not ship. */
export interface NpmDependencies {
  names: string[];
  hasLockfile: boolean;
}

export async function readNpmDependencies(contents: Contents): Promise<NpmDependencies | undefined> {
  const { entries } = contents.tree;
  if (!entries.has("package.json") || contents.folders.has("node_modules")) return undefined;
  try {
    const names = Object.keys(Object(Object(await readData(contents, "package.json")).dependencies));
    const hasLockfile = entries.has("package-lock.json") || entries.has("npm-shrinkwrap.json");
    return names.length > 0 ? { names, hasLockfile } : undefined;
  } catch (error) {
    // No agent needs this file in order to load the extension.
    if (!hasCode(error, "invalid-file", "limit-exceeded")) throw error;
    return undefined;
  }
}

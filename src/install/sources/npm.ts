import { posix } from "node:path";
import { lockfileName, npmNameOf } from "../../manifest/names.js";
import { lazy } from "../../platform/collections.js";
import { SkillpmError } from "../../platform/errors.js";
import { placedTree, withSpool } from "../../platform/spool.js";
import { unpack } from "./archives/unpack.js";
import { cachedDownload } from "./download.js";
import { findRelease, type NpmRelease } from "./npm-registry.js";
import { rangeOf } from "./releases.js";
import { type SourceContext, type UseSource } from "./source.js";
import type { SourceSpec } from "./spec/type.js";
import { indexTree } from "./tree-index.js";

/** The tarball is only read: no script runs, and the package's npm dependencies are not installed. */
export async function withNpmPackage<T>(
  spec: SourceSpec,
  context: SourceContext,
  use: UseSource<T>,
): Promise<T> {
  const { url, ref } = spec;
  const { version, integrity, deprecated, download } = await releaseOf(spec, context);
  const tag = ref === undefined || rangeOf(spec) !== undefined ? {} : { ref };
  return withSpool((spool) =>
    use({
      spec,
      folderName: posix.basename(npmNameOf(url)),
      pinAt: (path) => ({ type: "npm", url, ...tag, path, version, integrity }),
      index: lazy(async () => {
        if (deprecated) context.warn("deprecated", `${url}@${version} is deprecated: ${deprecated}`);
        const { files } = await unpack((await download()).file, `${url}@${version}`, spool, context.signal);
        return indexTree(placedTree(files, context.signal));
      }),
    }),
  );
}

/** A pinned tarball that is in the cache needs no registry. */
async function releaseOf(spec: SourceSpec, context: SourceContext): Promise<NpmRelease> {
  const { url, ref: version, integrity } = spec;
  const cached = cachedDownload(integrity);
  if (cached && version) return { ...cached, version, deprecated: undefined, download: async () => cached };
  const release = await findRelease(spec, context);
  // A mirror may give another kind of hash, which cannot be compared. The package's digest is still checked later.
  const isComparable = integrity?.split("-", 1)[0] === release.integrity.split("-", 1)[0];
  if (!isComparable || integrity === release.integrity) return release;
  throw new SkillpmError(
    "digest-mismatch",
    `The registry gives ${url}@${version} the integrity ${release.integrity}, but ${lockfileName} pins ${integrity}.`,
    "A published version should never change. Check which registry .npmrc names.",
  );
}

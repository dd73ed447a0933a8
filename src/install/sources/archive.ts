import { statSync } from "node:fs";
import { posix } from "node:path";
import { inMebibytes, limits, overLimit } from "../../manifest/limits.js";
import { SkillpmError } from "../../platform/errors.js";
import { ifExists } from "../../platform/files.js";
import { integrityOfFile } from "../../platform/hash.js";
import { placedTree, withSpool } from "../../platform/spool.js";
import { unpack } from "./archives/unpack.js";
import { cachedDownload, type Download, requireDownload } from "./download.js";
import { folderAt } from "./folder.js";
import type { SourceContext, UseSource } from "./source.js";
import { isLocal } from "./spec/spec.js";
import type { SourceSpec } from "./spec/type.js";
import { archiveEnding } from "./spec/web.js";
import { indexTree } from "./tree-index.js";

/**
 * A pinned integrity is used to find the archive in the cache, but a new download need not match it. People often
 * repack the same files, so it is the package's digest that has to match.
 */
export async function withArchiveFile<T>(
  spec: SourceSpec,
  context: SourceContext,
  use: UseSource<T>,
): Promise<T> {
  const { url, secretUrl: home = url } = spec;
  const { signal } = context;
  const { file, integrity } = isLocal(spec)
    ? localArchive(folderAt(context.scope.root, url))
    : (cachedDownload(spec.integrity) ??
      (await requireDownload({ url: home, home, maxBytes: limits.archiveBytes }, context)));
  return withSpool(async (spool) => {
    const { files, wrapper } = await unpack(file, url, spool, signal);
    const index = indexTree(placedTree(files, signal));
    return use({
      spec,
      folderName: wrapper ?? posix.basename(url.replace(/\?.*/, "")).replace(archiveEnding, ""),
      pinAt: (path) => ({ type: "archive", url, path, integrity }),
      index: async () => index,
    });
  });
}

function localArchive(file: string): Download {
  const stats = ifExists(() => statSync(file));
  if (!stats?.isFile()) {
    const message = `The source ${file} ${stats ? "is not a file" : "does not exist"}.`;
    throw new SkillpmError(
      "source-unavailable",
      message,
      "Check the path. A folder of such a name needs a / after it.",
    );
  }
  if (stats.size > limits.archiveBytes) throw overLimit(file, inMebibytes(limits.archiveBytes));
  return { file, integrity: integrityOfFile(file) };
}

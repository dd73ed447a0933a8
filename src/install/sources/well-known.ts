import { statSync } from "node:fs";
import { findFrontmatter, skillHeadBytes } from "../../manifest/frontmatter.js";
import { inMebibytes, limits, overLimit } from "../../manifest/limits.js";
import { skillFileName } from "../../manifest/names.js";
import { assertDefined, groupBy, mapConcurrently } from "../../platform/collections.js";
import { readBytes } from "../../platform/files.js";
import { type PlacedFile, placedTree, withSpool } from "../../platform/spool.js";
import { unpack } from "./archives/unpack.js";
import { cachedDownload, requireDownload } from "./download.js";
import type { SourceContext, UseSource } from "./source.js";
import type { SourceSpec } from "./spec/type.js";
import { indexTree } from "./tree-index.js";
import { readSiteIndex, type SiteSkill } from "./well-known-index.js";

const downloadsAtOnce = 8;

/** A site is read as a tree with one folder for each skill. */
export async function withSite<T>(spec: SourceSpec, context: SourceContext, use: UseSource<T>): Promise<T> {
  const { url, secretUrl: home = url } = spec;
  const { signal } = context;
  const listing = pinnedListing(spec) ?? (await readSiteIndex(home, context));
  const skills = groupBy(listing, ({ name }) => name);
  const unread = new Map(skills);
  const files = new Map<string, PlacedFile>();
  return withSpool((spool) =>
    use({
      spec,
      folderName: "",
      listing,
      pinAt(path) {
        const integrity = skills.get(path)?.[0].parts[0]?.integrity;
        return { type: "well-known", url, path, ...(integrity ? { integrity } : {}) };
      },
      async index(folders) {
        const wanted = [...new Set(folders)].flatMap((name) => unread.get(name)?.[0] ?? []);
        for (const { name, path, file, length } of await downloadParts(wanted, home, context)) {
          const inside =
            path === undefined ? (await unpack(file, `${name} of ${url}`, spool, signal)).files : [];
          for (const [below, placed] of inside) files.set(`${name}/${below}`, placed);
          if (path) files.set(`${name}/${path}`, { file, start: 0, length, type: "file", executable: false });
        }
        for (const { name } of wanted) unread.delete(name);
        return indexTree(placedTree(files, signal));
      },
    }),
  );
}

/** A site keeps no old versions, but the cache may still have the pinned one. */
function pinnedListing({ path: name, integrity, url }: SourceSpec): SiteSkill[] | undefined {
  const cached = cachedDownload(integrity);
  if (!cached || name === undefined) return undefined;
  const isArchive = "problem" in findFrontmatter(readBytes(cached.file, { length: skillHeadBytes }));
  const parts = [{ url, integrity, path: isArchive ? undefined : skillFileName }];
  return [{ name, description: undefined, problem: undefined, parts }];
}

function downloadParts(
  skills: readonly SiteSkill[],
  home: string,
  context: SourceContext,
): Promise<{ name: string; path: string | undefined; file: string; length: number }[]> {
  const sizes = new Map(skills.map(({ name }) => [name, 0]));
  const refuseIfLarge = (name: string) => {
    if (assertDefined(sizes.get(name)) <= limits.packageBytes) return;
    throw overLimit(`The package ${name}`, inMebibytes(limits.packageBytes));
  };
  const parts = skills.flatMap(({ name, parts: own }) => own.map((part) => ({ ...part, name })));
  return mapConcurrently(parts, downloadsAtOnce, async ({ name, path, url, integrity }) => {
    refuseIfLarge(name);
    const { file } = await requireDownload({ url, integrity, home, maxBytes: limits.packageBytes }, context);
    const { size } = statSync(file);
    sizes.set(name, assertDefined(sizes.get(name)) + size);
    return { name, path, file, length: size };
  });
}

import { createHash } from "node:crypto";
import { join } from "node:path";
import { limits } from "../../../manifest/limits.js";
import { skillFileName } from "../../../manifest/names.js";
import type { Scope } from "../../../manifest/scope.js";
import { assertDefined } from "../../../platform/collections.js";
import { folderTree, walkFolder } from "../../../platform/folder-tree.js";
import { integrityOfHex } from "../../../platform/hash.js";
import { readHeads } from "../../../platform/tree.js";
import { folderAt } from "../../sources/folder.js";
import { indexTree, type TreeIndex } from "../../sources/tree-index.js";
import type { Content } from "../record.js";

// The `skills` command hashes each file's path and bytes, in the order of the machine's locale and as git
// checked them out. Neither is recorded, so the likely ones are all tried.

const locales = [
  undefined,
  "en",
  "cs",
  "sk",
  "da",
  "nb",
  "sv",
  "fi",
  "et",
  "lt",
  "lv",
  "hu",
  "pl",
  "tr",
  "th",
  "ja",
];
let collators: Intl.Collator[] | undefined;

/** The files that git may have checked out with CRLF: none, all (core.autocrlf), or only Windows scripts. */
const conversions = [/^$/, /./, /\.(bat|cmd|ps1)$/i];

/** The content that has a recorded hash. The user's lockfile has git's id in its place, and a site's skill a digest too. */
export function contentOfHash(hash: string, siteDigest: string | undefined, scope: Scope): Content {
  return {
    gitId: hash.length === 40 ? hash : undefined,
    isIn: (index, folder, isRoot) => hasContentHash(index, folder, hash, isRoot),
    async isInSource(source, path) {
      const index = await source.index([path]);
      const pinned = source.pinAt(path);
      if (pinned.type === "well-known" && siteDigest) {
        if (pinned.integrity)
          return pinned.integrity === integrityOfHex("sha256", siteDigest.replace("sha256:", ""));
        return (await siteContentHash(index, path)) === siteDigest;
      }
      if (await hasContentHash(index, path, hash, false)) return true;
      if (pinned.type !== "folder" || index.under(path).length === 0) return false;
      // The `skills` command's hash of a folder includes litter that skillpm leaves out, so that form is tried too.
      const folder = join(folderAt(scope.root, pinned.url), path);
      const { entries } = walkFolder(folder, (_path, name) => name === ".git" || name === "node_modules");
      return hasContentHash(indexTree(folderTree(folder, entries)), ".", hash, false);
    },
  };
}

/** Whether the files below `folder` give the recorded hash. */
async function hasContentHash(
  index: TreeIndex,
  folder: string,
  hash: string,
  isRoot: boolean,
): Promise<boolean> {
  const prefix = folder === "." ? "" : `${folder}/`;
  const paths = filesBelow(index, folder).filter((path) => !/(^|\/)node_modules\//.test(path));
  if (!paths.includes(skillFileName) || paths.length > limits.packageFiles) return false;
  collators ??= locales.map((locale) => new Intl.Collator(locale));
  const orders = new Set(
    collators.map((collator) => paths.toSorted((left, right) => collator.compare(left, right)).join("\0")),
  );
  // For a skill at a repository's root, the `skills` command sometimes hashes SKILL.md alone.
  if (isRoot) orders.add(skillFileName);
  for (const order of [...orders].map((joined) => joined.split("\0"))) {
    const hashes = conversions.map((converts) => ({ converts, sum: createHash("sha256") }));
    await readHeads(
      index.tree,
      order.map((path) => prefix + path),
      limits.packageBytes,
      (at, bytes) => {
        const path = assertDefined(order[at]);
        for (const { converts, sum } of hashes)
          sum.update(path).update(converts.test(path) ? withCrlf(bytes) : bytes);
      },
    );
    if (hashes.some(({ sum }) => sum.digest("hex") === hash)) return true;
  }
  return false;
}

/** Computes the hash that the `skills` command records for a skill from a site that publishes no digests. */
async function siteContentHash(index: TreeIndex, folder: string): Promise<string> {
  const paths = filesBelow(index, folder);
  const sum = createHash("sha256");
  await readHeads(
    index.tree,
    paths.map((path) => `${folder}/${path}`),
    limits.packageBytes,
    (at, bytes) => {
      sum.update(`${paths[at]}\0`).update(bytes).update("\0");
    },
  );
  return `sha256:${sum.digest("hex")}`;
}

function filesBelow(index: TreeIndex, folder: string): string[] {
  const start = folder === "." ? 0 : folder.length + 1;
  return index
    .under(folder)
    .flatMap((path) => (index.tree.entries.get(path) === "file" ? path.slice(start) : []));
}

/** Converts line endings as git does, which skips binary files and files that already have a carriage return. */
function withCrlf(bytes: Buffer): Buffer {
  if (bytes.includes(0) || bytes.includes(13)) return bytes;
  return Buffer.from(bytes.toString("latin1").replaceAll("\n", "\r\n"), "latin1");
}

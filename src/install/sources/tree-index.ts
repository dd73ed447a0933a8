import { posix } from "node:path";
import { decodeText } from "../../manifest/json.js";
import { inMebibytes, overLimit } from "../../manifest/limits.js";
import { assertDefined } from "../../platform/collections.js";
import { readHead, readHeads, type Tree } from "../../platform/tree.js";

/** Look-ups by folder and through links, over a tree's flat list. The root is `.`. */
export interface TreeIndex {
  tree: Tree;
  /** Lists every entry below a folder, at any depth. */
  under(folder: string): string[];
  /** Resolves the links in a path. It looks only at the tree, so no link can lead it to other files on the disk. */
  follow(path: string): Promise<{ path: string } | { problem: string }>;
}

const maxHops = 40;
const maxTargetBytes = 4096;

export function indexTree(tree: Tree): TreeIndex {
  const paths = [...tree.entries.keys()].toSorted();
  let targets: Promise<Map<string, string>> | undefined;

  function firstFrom(bound: string): number {
    let [low, high] = [0, paths.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (assertDefined(paths[middle]) < bound) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Reads the targets of all links at once, which costs one small download instead of one for each link followed. */
  async function readTargets(): Promise<Map<string, string>> {
    const links = paths.filter((path) => tree.entries.get(path) === "link");
    const read = new Map<string, string>();
    await readHeads(tree, links, maxTargetBytes, (index, head) =>
      read.set(assertDefined(links[index]), head.toString()),
    );
    return read;
  }

  return {
    tree,
    // "0" is the character after "/", so the sorted paths between these bounds are exactly those in the folder.
    under: (folder) =>
      folder === "." ? paths : paths.slice(firstFrom(`${folder}/`), firstFrom(`${folder}0`)),
    async follow(path) {
      const ahead = path.split("/").toReversed();
      let here = ".";
      for (let hops = 0, segment = ahead.pop(); segment !== undefined; segment = ahead.pop()) {
        if (segment === ".." && here === ".") return { problem: "leaves the source" };
        const next = posix.join(here, segment);
        if (tree.entries.get(next) === "link") {
          const target = assertDefined((await (targets ??= readTargets())).get(next));
          if (/^(\/|[a-z]:)/i.test(target)) return { problem: "leaves the source" };
          if (++hops > maxHops) return { problem: "loops" };
          ahead.push(...target.split("/").toReversed());
          continue;
        }
        const isFolder = next === "." || paths[firstFrom(`${next}/`)]?.startsWith(`${next}/`);
        if (!isFolder && (ahead.length > 0 || !tree.entries.has(next)))
          return { problem: "leads to nothing" };
        here = next;
      }
      return { path: here };
    },
  };
}

/** The text of the file that a path leads to, or undefined if it leads to none. Errors call it `subject`. */
export async function textIn(
  index: TreeIndex,
  path: string,
  subject: string,
  limit: number,
): Promise<string | undefined> {
  const found = await index.follow(path);
  if ("problem" in found || index.tree.entries.get(found.path) !== "file") return undefined;
  const bytes = await readHead(index.tree, found.path, limit + 1);
  if (bytes.length > limit) throw overLimit(subject, inMebibytes(limit));
  return decodeText(bytes, subject);
}

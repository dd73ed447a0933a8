// An extension's own files refer to its parts by names and paths that hold only while it is whole. One pass over
// them finds those references, so that a flat placement can keep them working or say that it cannot.

import { isUtf8 } from "node:buffer";
import { assertDefined } from "../../platform/collections.js";
import type { Tree } from "../../platform/tree.js";
import { readHeads } from "../../platform/tree.js";
import { limits } from "../limits.js";
import { exportedVariable } from "./variables.js";

export interface Mentions {
  /** The variables for its own folders that its scripts read from their environment. */
  exported: string[];
  /** The scripts that read one of those variables, and also change their folder. */
  moving: string[];
  /** The text of each Markdown file that may hold a scoped name, a scoped tool or a path that leads upwards. */
  documents: Map<string, string>;
  /** A script is never rewritten, so of each only those names and paths are kept. */
  scripts: Map<string, string[]>;
}

const unread = /\.(json|toml|png|jpe?g|gif|svg)$|^tests?\//;

/** `scope` is the name that the extension's own agent puts before those of its components. */
export async function findMentions(tree: Tree, scope: string): Promise<Mentions> {
  const paths = [...tree.entries.keys()].filter((path) => !unread.test(path));
  const moving: string[] = [];
  const exported = new Set<string>();
  const [documents, scripts] = [new Map<string, string>(), new Map<string, string[]>()];
  const words = new RegExp(`(?<![\\w.-])(?:${scope.replace(/\W/g, "\\$&")}:|mcp__|\\.\\./)[\\w./-]+`, "g");
  await readHeads(tree, paths, limits.manifestBytes, (index, head) => {
    const path = assertDefined(paths[index]);
    const isDocument = path.endsWith(".md");
    if (!isDocument && head.includes("PLUGIN_")) {
      const text = head.toString("latin1");
      for (const [name] of text.matchAll(exportedVariable)) exported.add(name);
      if (/\bcd\s|\bchdir\(/.test(text)) moving.push(path);
    }
    const mentions = [`${scope}:`, "mcp__", "../"].some((mark) => head.includes(mark));
    if (!mentions || head.length === limits.manifestBytes || !isUtf8(head)) return;
    if (isDocument) documents.set(path, head.toString());
    else scripts.set(path, [...new Set(head.toString().match(words))]);
  });
  return { exported: [...exported].toSorted(), moving, documents, scripts };
}

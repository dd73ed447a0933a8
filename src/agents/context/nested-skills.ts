import { skillFileName } from "../../manifest/names.js";
import { childrenOf, type Disk } from "./disk.js";

export interface Found {
  folder: string;
  real: string;
  /** The names of what is in the folder. */
  names: string[];
}

const deepest = 6;
const mostFolders = 2000;

/**
 * Finds the skills at any depth, as Codex does: level by level and up to its limits. It follows a link to a folder, but
 * passes over hidden folders and a SKILL.md that is a link.
 */
export function skillsBelow(disk: Disk, root: string): Found[] {
  const found: Found[] = [];
  const queue: { folder: string; real?: string; depth: number }[] = [{ folder: root, depth: 0 }];
  const queued = new Set<string>();
  for (const { folder, real, depth } of queue) {
    const children = childrenOf(disk, folder, real);
    if (children.some(({ name, isFolder, isLink }) => name === skillFileName && !isFolder && !isLink))
      found.push({ folder, real: real ?? folder, names: children.map(({ name }) => name) });
    for (const child of depth < deepest ? children : []) {
      if (!child.isFolder || child.name.startsWith(".") || queued.has(child.real)) continue;
      if (queue.length === mostFolders) break;
      queued.add(child.real);
      queue.push({ folder: child.path, real: child.real, depth: depth + 1 });
    }
  }
  return found;
}

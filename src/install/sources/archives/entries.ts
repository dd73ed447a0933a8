import type { Sink } from "../../../platform/tree.js";

/** An entry as the archive describes it. Nothing about it has been checked. */
export interface ArchiveEntry {
  path: string;
  type: "file" | "folder" | "link" | "hard-link" | "special";
  executable: boolean;
  size: number;
  /** For a hard link: the earlier entry that has its bytes. */
  sameAs?: string | undefined;
}

/** Returns a sink for an entry's bytes, which for a link are its target, or throws to refuse the archive. */
export type AcceptEntry = (entry: ArchiveEntry) => Sink;

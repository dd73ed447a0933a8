// `.skillpm/stats` remembers what each installed path held, with a stamp of its files' stats. While the stamp
// is the same, the path need not be hashed again. Like git's index it is only a cache: one that is missing,
// damaged or from another build is ignored, so it is written in place and never flushed.

import { readFileSync, writeFileSync } from "node:fs";
import type { Content } from "../../manifest/schemas/generation.js";
import type { Scope } from "../../manifest/scope.js";
import { diskPath } from "../../manifest/scope.js";
import { lazy } from "../../platform/collections.js";
import { hasCode } from "../../platform/errors.js";
import { removeTree, withFile } from "../../platform/files.js";
import { sha256 } from "../../platform/hash.js";
import { inside } from "../../platform/paths.js";
import type { Moment } from "../../platform/stamp.js";
import { settledStampOf, stampOf } from "../../platform/stamp.js";
import { skillpmBuild } from "../../platform/version.js";
import { statePath } from "../history/state-folder.js";
import type { Found } from "./disk.js";

interface Entry {
  path: string;
  stamp: string;
  content: Content | null;
  /**
   * A folder's files and subfolders, each after a NUL. A subfolder's stats change when a file is added to it.
   * One text is much quicker to load than a list of them.
   */
  below: string;
  litter?: string[];
}

/** Left by an `install` that had nothing to do: while no stamp changes, the next one has nothing to do either. */
export interface InSync<T> {
  /** Scope paths of the other files that the install read, such as the lockfile. */
  inputs: string[];
  stamp: string;
  /** What else the install rested on, and what it answered. */
  note: T;
}

interface Stored {
  entries: Entry[];
  inSync?: InSync<unknown> | undefined;
}

export interface StatCache {
  /** What a path holds, if it is known to be unchanged since it was last read. */
  recall(path: string): Pick<Entry, "content" | "litter"> | undefined;
  /** Notes what was just read at a path. */
  learn(path: string, found: Found): void;
  /**
   * Writes what was learnt, and forgets the paths that fail `keeps`. The caller holds the lock, and `since` is
   * from before anything was read.
   */
  save(since: Moment, keeps: (path: string) => boolean, inSync?: Omit<InSync<unknown>, "stamp">): void;
}

export function openStatCache(scope: Scope): StatCache {
  const stored = lazy(() => new Map(readStored(scope)?.entries.map((entry) => [entry.path, entry])));
  const unchanged = new Map<string, Entry | undefined>();
  const learnt = new Map<string, Found>();
  return {
    recall(path) {
      if (!unchanged.has(path)) {
        const entry = stored().get(path);
        unchanged.set(path, entry && isUnchanged(scope, entry) ? entry : undefined);
      }
      return unchanged.get(path);
    },
    learn: (path, found) => void learnt.set(path, found),
    save(since, keeps, inSync) {
      const added = new Map<string, Entry>();
      for (const [path, found] of learnt) {
        const entry = keeps(path) && !unchanged.get(path) ? entryFor(scope, path, found, since) : undefined;
        if (entry) added.set(path, entry);
      }
      if (inSync) {
        // The note vouches for every path that the install looked at, so each of them must have an entry.
        const looked = [...new Set([...unchanged.keys(), ...learnt.keys()])];
        const entries = looked.flatMap((path) => added.get(path) ?? unchanged.get(path) ?? []);
        const stamp = settledStampOf(
          inSync.inputs.map((path) => diskPath(scope, path)),
          since,
        );
        if (stamp && entries.length === looked.length)
          return writeStored(scope, { entries, inSync: { ...inSync, stamp } });
      }
      if (added.size === 0) return;
      writeStored(scope, {
        entries: [...new Map([...stored(), ...added]).values()].filter(({ path }) => keeps(path)),
      });
    },
  };
}

/** The note of the last install that had nothing to do, if `accepts` takes it and no file has changed since. */
export function recallInSync<T>(scope: Scope, accepts: (note: T) => boolean): T | undefined {
  const { entries = [], inSync } = readStored(scope) ?? {};
  if (!inSync || stampOf(inSync.inputs.map((path) => diskPath(scope, path))) !== inSync.stamp)
    return undefined;
  const note = inSync.note as T;
  return accepts(note) && entries.every((entry) => isUnchanged(scope, entry)) ? note : undefined;
}

function entryFor(scope: Scope, path: string, found: Found, since: Moment): Entry | undefined {
  if (found.irregular.size > 0) return undefined;
  const below = ["", ...found.folders, ...found.files.map((file) => file.path)].join("\0");
  const stamp = settledStampOf(pathsOf(scope, path, below), since);
  return stamp === undefined
    ? undefined
    : {
        path,
        stamp,
        content: found.content,
        below,
        ...(found.litter.length > 0 ? { litter: found.litter } : {}),
      };
}

function isUnchanged(scope: Scope, { path, stamp, below }: Entry): boolean {
  try {
    return stampOf(pathsOf(scope, path, below)) === stamp;
  } catch (error) {
    // A folder that can no longer be entered has changed, and reading it will say how.
    if (hasCode(error, "EACCES", "EPERM", "ELOOP")) return false;
    throw error;
  }
}

function pathsOf(scope: Scope, path: string, below: string): string[] {
  const top = diskPath(scope, path);
  return below.split("\0").map((one) => inside(top, one));
}

/**
 * The file is a checksum, and then the JSON. The checksum covers the build too, since another build may have a
 * different format, or have work to do where this one had none. So the file needs no schema.
 */
function checksumOf(json: Buffer): string {
  return sha256(`${skillpmBuild} ${sha256(json)}`);
}

const checksumLength = 64;

function readStored(scope: Scope): Stored | undefined {
  try {
    const bytes = withFile(statePath(scope, "stats"), (file) => readFileSync(file));
    const json = bytes.subarray(checksumLength);
    if (bytes.toString("latin1", 0, checksumLength) !== checksumOf(json)) return undefined;
    return JSON.parse(json.toString()) as Stored;
  } catch {
    // Whatever is wrong with it, every path is then hashed, which costs only time.
    return undefined;
  }
}

function writeStored(scope: Scope, stored: Stored): void {
  const json = Buffer.from(JSON.stringify(stored));
  removeTree(statePath(scope, "stats"));
  writeFileSync(statePath(scope, "stats"), Buffer.concat([Buffer.from(checksumOf(json)), json]));
}

// Keeps a list of the paths that a reading of the entries depends on, so that a later call can tell from their stats
// alone whether it would read the same.

import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, sep } from "node:path";
import { unlessRefused } from "../../platform/errors.js";
import { type Moment, settledStampOf, stampOf } from "../../platform/stamp.js";

export interface Watch {
  present: Set<string>;
  absent: Set<string>;
  /** A read failed for a passing reason, such as too many open files, so what was read must not be kept. */
  isSpoilt: boolean;
}

/** The state of the watched paths at the time of a reading. */
export interface Proof {
  present: string[];
  absent: string[];
  stamp: string;
}

/** No system follows a longer chain of links. */
const mostLinks = 64;

export function createWatch(): Watch {
  return { present: new Set(), absent: new Set(), isSpoilt: false };
}

/** Notes a path, and all that it leads to if it is a link. */
export function watchPath(watch: Watch | undefined, start: string): void {
  let path = start;
  for (let links = 0; watch && links < mostLinks; links++) {
    const here = path;
    const stats = unlessRefused(() => lstatSync(here, { throwIfNoEntry: false }));
    (stats ? watch.present : watch.absent).add(here);
    const target = stats?.isSymbolicLink() ? unlessRefused(() => readlinkSync(here)) : undefined;
    if (target === undefined) return;
    // `join` would cancel a `..` against a folder that may itself be a link. After a last slash, lstat follows one.
    path = (isAbsolute(target) ? target : dirname(here) + sep + target).replace(/(?<=.)[/\\]+$/, "");
  }
}

/** Gives undefined if a path has changed since the reading began, since the reading may have missed that. */
export function proofOf({ isSpoilt, ...paths }: Watch, since: Moment): Proof | undefined {
  const present = [...paths.present];
  const stamp = isSpoilt ? undefined : settledStampOf(present, since);
  return stamp === undefined ? undefined : { present, absent: [...paths.absent], stamp };
}

export function stillHolds({ present, absent, stamp }: Proof): boolean {
  return stampOf(present) === stamp && !absent.some((path) => existsSync(path));
}

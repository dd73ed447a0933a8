// The system follows each link in a path before it applies the next `..`, so a link's text does not say where it leads.

import { readlinkSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, parse } from "node:path";
import { unlessRefused } from "./errors.js";
import { toPosix } from "./paths.js";

/** Where a path really leads, or undefined if nothing can be opened there. */
export function reachedBy(path: string): string | undefined {
  return unlessRefused(() => realpathSync.native(path));
}

/**
 * Where a path will lead once its missing folders are there. Undefined for a loop, and for a way that goes into a missing
 * folder and out again, since that folder may turn out to be a link.
 */
export function destinationOf(path: string): string | undefined {
  let here = parse(path).root;
  const ahead = namesOf(path);
  for (let hopsLeft = 40; ahead.length > 0; ) {
    const name = ahead.shift() ?? "";
    if (name === ".." && reachedBy(here) === undefined) return undefined;
    const next = name === ".." ? dirname(here) : join(here, name);
    const target = unlessRefused(() => readlinkSync(next));
    if (target === undefined) here = next;
    else if (hopsLeft-- === 0) return undefined;
    else {
      if (isAbsolute(target)) here = parse(target).root;
      ahead.unshift(...namesOf(target));
    }
  }
  return reachedBy(here) ?? here;
}

/** Whether a link leads to the same place as `path`, which need not be there yet. */
export function leadsTo(link: string, path: string): boolean {
  const destination = destinationOf(link);
  return destination !== undefined && destination === destinationOf(path);
}

function namesOf(path: string): string[] {
  return toPosix(path.slice(parse(path).root.length)).split("/");
}

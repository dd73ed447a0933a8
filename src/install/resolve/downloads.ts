// What a resolution has fetched. The search may ask for a version many times, and it is staged once.

import { limits } from "../../manifest/limits.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import { assertDefined } from "../../platform/collections.js";
import type { SkillpmError } from "../../platform/errors.js";
import type { OpenSource } from "../sources/kept-open.js";
import type { StagingContext } from "../sources/source.js";
import type { StagedPackage } from "../stage/stage.js";
import { SearchTooLong } from "./problem.js";
import { fetchLatest, type Lookup } from "./versions.js";

export type Found = StagedPackage | Pin | SkillpmError;

/** A lookup, and the release that it is known to lead to. */
export type Download = Lookup & { release?: string };

export interface Downloads {
  /** Fetches those that are missing, with one fetch for each source and ref. Each must be for another name. */
  fetchAll(downloads: readonly Download[]): Promise<void>;
  /** Only a second choice counts towards the limit. */
  get(download: Download, isSecondChoice: boolean): Promise<Found>;
}

export function newDownloads(open: OpenSource, context: StagingContext): Downloads {
  const found = new Map<string, Found>();
  let tried = 0;
  async function fetchAll(downloads: readonly Download[]): Promise<void> {
    const missing = downloads.filter((download) => !found.has(keyOf(download)));
    if (missing.length === 0) return;
    const results = await fetchLatest(missing, open, context);
    for (const download of missing) found.set(keyOf(download), assertDefined(results.get(download.name)));
  }
  return {
    fetchAll,
    async get(download, isSecondChoice) {
      const key = keyOf(download);
      if (!found.has(key)) {
        if (isSecondChoice && ++tried > limits.triedVersions) throw new SearchTooLong();
        await fetchAll([download]);
      }
      return assertDefined(found.get(key));
    },
  };
}

function keyOf({ name, spec, release, previous, plugins }: Download): string {
  const { source, path, skill, ref, alsoWithin, refKind, refAndPath, refAndSkill } = spec;
  const revision = release ?? [ref, alsoWithin, refKind, refAndPath, refAndSkill];
  const asked = plugins && [...new Set(plugins.map((plugin) => JSON.stringify(plugin)))];
  return JSON.stringify([name, source, path, skill, revision, previous !== undefined, asked]);
}

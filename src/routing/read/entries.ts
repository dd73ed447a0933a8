import { dirname, join } from "node:path";
import { checkDocument } from "../../manifest/documents.js";
import { limits } from "../../manifest/limits.js";
import { manifestFileName } from "../../manifest/names.js";
import { suits } from "../../manifest/package-summary.js";
import type { CatalogFilter } from "../../manifest/public-types.js";
import { scopePath } from "../../manifest/scope.js";
import { yieldIfDue } from "../../platform/context.js";
import { readBytes } from "../../platform/files.js";
import { type Entry, idOf } from "../entry.js";
import { readAgent } from "./agent.js";
import { findFiles, type Place } from "./folders.js";
import { attempt, type Reading, readData } from "./reading.js";
import { readSkill, readWorkflow } from "./skill-or-workflow.js";

const readers = { skill: readSkill, workflow: readWorkflow, agent: readAgent };

/** Of two with one kind and name, the one from the earlier place is kept. */
export async function readEntries(
  places: readonly Place[],
  reading: Reading,
  signal: AbortSignal | undefined,
): Promise<Entry[]> {
  const kept = new Map<string, { entry: Entry; place: Place }>();
  for (const { location, place } of await findFiles(places, reading)) {
    await yieldIfDue(signal);
    await attempt(reading, location.file, async () => {
      const entry = await readers[place.kind](location, reading);
      const id = idOf(entry);
      const first = kept.get(id);
      if (!first) kept.set(id, { entry, place });
      else if (first.place === place || !isCopy(entry, first.entry)) {
        const message = `${entry.path} is left out: ${first.entry.path} is also a ${entry.kind} named ${entry.name}.`;
        reading.report({ rule: "duplicate-name", path: entry.path, message });
      }
    });
  }
  return Array.from(kept.values(), ({ entry }) => entry);
}

/** Each agent may have its own copy, and those of an extension's parts are rewritten on the way. */
function isCopy(entry: Entry, first: Entry): boolean {
  if (first.extension && !entry.extension && first.description === entry.description) return true;
  const bytesOf = ({ file }: Entry) => readBytes(file, { length: limits.manifestBytes });
  return bytesOf(entry).equals(bytesOf(first));
}

/** Drops what its own manifest, or its extension's, keeps from this host, or might. */
export async function suitableEntries(
  entries: readonly Entry[],
  filter: CatalogFilter,
  reading: Reading,
): Promise<Entry[]> {
  const isSuitable = new Map<string, boolean | undefined>();
  const foldersOf = ({ kind, file, extension }: Entry) => [
    ...(kind === "skill" ? [dirname(file)] : []),
    ...(extension ? [extension.folder] : []),
  ];
  for (const folder of new Set(entries.flatMap(foldersOf))) {
    const file = join(folder, manifestFileName);
    const fits = await attempt(reading, file, () => {
      const path = scopePath(reading.scope, file);
      const data = readData(file, path);
      if (data === undefined) return true;
      const { allowedProfiles = null, requires } = checkDocument("manifest", data, path);
      return suits({ allowedProfiles, requiredTools: requires?.tools ?? [] }, filter);
    });
    isSuitable.set(folder, fits);
  }
  return entries.filter((entry) => foldersOf(entry).every((folder) => isSuitable.get(folder)));
}

import { dirname, join } from "node:path";
import { checkDocument } from "../../manifest/documents.js";
import { limits } from "../../manifest/limits.js";
import { manifestFileName, normaliseName } from "../../manifest/names.js";
import { suits } from "../../manifest/package-summary.js";
import type { CatalogFilter } from "../../manifest/public-types.js";
import { scopePath } from "../../manifest/scope.js";
import { yieldIfDue } from "../../platform/context.js";
import { readBytes } from "../../platform/files.js";
import { type Entry, idOf } from "../entry.js";
import { readAgent } from "./agent.js";
import { findFiles, type Place } from "./folders.js";
import { readData } from "./parsing.js";
import { attempt, type Reading } from "./reading.js";
import { readSkill, readWorkflow } from "./skill-or-workflow.js";

const readers = { skill: readSkill, workflow: readWorkflow, agent: readAgent };
/**
 * Reads every entry in these places. Of two with the same kind and name, the one from the earlier place is
 * kept.
 */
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
      const kind = entry.kind === "agent" ? "subagent" : entry.kind;
      if (place.excluded?.includes(`${kind}:${normaliseName(entry.name)}`)) return;
      const id = idOf(entry);
      const first = kept.get(id);
      if (!first) kept.set(id, { entry, place });
      else if (first.place === place || !isCopy(entry, first.entry)) {
        const message = `${entry.path} is left out: ${first.entry.path} is also a ${entry.kind} named ${entry.name}.`;
        reading.report({ rule: "duplicate-name", path: entry.path, message });
      }
    });
  }
  return Array.from(kept.values(), ({ entry, place }) =>
    entry.kind === "skill" && place.isOnDemand ? { ...entry, isOnDemand: true } : entry,
  );
}

/**
 * Whether an entry is only an agent's copy of an earlier one. Copies of an extension's components are
 * rewritten for each agent, so those are compared by description and not by bytes.
 */
function isCopy(entry: Entry, first: Entry): boolean {
  if (first.extension && !entry.extension && first.description === entry.description) return true;
  const bytesOf = ({ file }: Entry) => readBytes(file, { length: limits.manifestBytes });
  return bytesOf(entry).equals(bytesOf(first));
}

/**
 * Keeps the entries that suit the host's profile and tools, by their own manifest and their extension's. An
 * entry whose manifest cannot be read is dropped.
 */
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

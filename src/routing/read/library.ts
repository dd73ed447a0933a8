import type { Scope } from "../../manifest/scope.js";
import type { Library } from "../index-file.js";
import { createIndex } from "../indexing.js";
import { readEntries } from "./entries.js";
import type { Place } from "./folders.js";
import type { Problem, Reading } from "./reading.js";
import type { Watch } from "./watch.js";

/** Where a scope's entries may be. */
interface Whereabouts {
  scope: Scope;
  /** The folders of the installed extensions. */
  extensions: readonly string[];
  places: readonly Place[];
}

/** Reads and indexes every entry. It notes each path that it looks at in `watch`. */
export async function readLibrary(
  { scope, extensions, places }: Whereabouts,
  watch: Watch,
  signal: AbortSignal | undefined,
): Promise<Library> {
  const problems: Problem[] = [];
  const reading: Reading = { scope, watch, report: (problem) => problems.push(problem) };
  // Extensions come first, so that a component is known as its extension's and the agents' copies are dropped.
  const first =
    extensions.length === 0
      ? []
      : await (await import("./extensions.js")).extensionPlaces(extensions, reading);
  const index = createIndex(await readEntries([...first, ...places], reading, signal));
  // The index has the words of the bodies and tags, and a briefing reads its body from the disk.
  const entries = index.entries.map((entry) =>
    entry.kind === "skill" ? { ...entry, body: undefined, tags: undefined } : entry,
  );
  return { index: { ...index, entries }, problems };
}

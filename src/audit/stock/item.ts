import type { Placements } from "../../activation/plan/placement.js";
import type { PlaceKind } from "../../agents/loaded-places.js";
import type { Power } from "../../manifest/vocabulary.js";
import type { Repository } from "./repository.js";
import type { ScriptFinder } from "./scripts.js";

/** What the search of one folder needs. */
export interface Search {
  repository: Repository;
  /** The folder in which the agent works. */
  base: string;
  placements: Placements;
  scriptsOf: ScriptFinder;
}

/** Something that an agent would load or run, and that no pin accounts for. */
export interface Unmanaged {
  kind: PlaceKind;
  /** From the project's root. A config entry's is `<file>#/<keys>`. */
  path: string;
  /** Where a report shows it. */
  file: string;
  line?: number | undefined;
  /** What it is, as in "a hook". */
  what: string;
  powers: readonly Power[];
  /** What a waiver is bound to: an entry's meaning, or the hashes of its files. */
  content: unknown;
  /** The other files of the repository that it runs or loads, each with its hash. */
  uses: ReadonlyMap<string, string>;
}

export const marketplace = "a marketplace of plugins";

export const nouns: Record<PlaceKind, string> = {
  skill: "a skill",
  plugin: "a plugin",
  command: "a command",
  subagent: "a subagent",
  workflow: "a workflow",
  hook: "a hook",
  mcp: "an MCP server",
  settings: "a setting that runs a command",
};

import { SkillpmError } from "../platform/errors.js";
import type { Report, ScopeOptions } from "../types.js";

export type SearchOptions = ScopeOptions;
export type SearchResult = Report;

export async function search(_options: SearchOptions = {}): Promise<SearchResult> {
  throw new SkillpmError("usage", "This command is not built yet.", "See `skillpm --help`.");
}

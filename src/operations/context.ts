import { SkillpmError } from "../platform/errors.js";
import type { Report, ScopeOptions } from "../types.js";

export type ContextOptions = ScopeOptions;
export type ContextResult = Report;

export async function contextCost(_options: ContextOptions = {}): Promise<ContextResult> {
  throw new SkillpmError("usage", "This command is not built yet.", "See `skillpm --help`.");
}

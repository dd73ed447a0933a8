import { writeGrants } from "../activation/trust.js";
import { readProject } from "./current.js";
import { projectNeeds } from "./needs.js";
import { operate } from "./operate.js";
import type { Report, ScopeOptions } from "./types.js";

export interface TrustProjectOptions extends ScopeOptions {
  revoke?: boolean | undefined;
}

export interface TrustResult extends Report {
  /** What skillpm may now do for this project, in words. */
  trusted: string[];
}

/** Trusts exactly the commands and outside folders that the project has now. */
export function trust(options: TrustProjectOptions = {}): Promise<TrustResult> {
  return operate("trust", options, async (scope) => {
    const needs = options.revoke ? [] : projectNeeds(scope, readProject(scope));
    await writeGrants(
      scope,
      needs.map(({ hash }) => hash),
    );
    return { trusted: needs.map(({ description }) => description) };
  });
}

import { statePath } from "../activation/state-folder.js";
import { scopePath } from "../manifest/scope.js";
import { readFiles, requireProject } from "./current.js";
import { findDifferences } from "./findings.js";
import { operate } from "./operate.js";
import { describeUnsettled, observeJournal } from "./recovery.js";
import type { Finding, Report, ScopeOptions } from "./types.js";

export interface AuditOptions extends ScopeOptions {
  /** Fail on warnings too. */
  strict?: boolean | undefined;
}

export interface AuditResult extends Report {
  ok: boolean;
  /** How many packages the lockfile pins. */
  checked: number;
  findings: Finding[];
}

/** Hashes every installed byte against the lockfile. Writes nothing and contacts nobody. */
export function audit(options: AuditOptions = {}): Promise<AuditResult> {
  return operate("audit", options, async (scope, context) => {
    const unsettled = describeUnsettled(observeJournal(scope));
    const files = readFiles(scope);
    if (!unsettled) requireProject(scope, files);
    const findings = await findDifferences(scope, files, context);
    if (unsettled) {
      const path = scopePath(scope, statePath(scope, "journal"));
      findings.unshift({ rule: "interrupted", severity: "error", package: null, path, message: unsettled });
    }
    return {
      ok: !findings.some(({ severity }) => severity === "error" || options.strict),
      checked: files.pins.size,
      findings,
    };
  });
}

import { join, relative } from "node:path";
import { failureFinding } from "../audit/failure.js";
import { sarifOf } from "../audit/sarif.js";
import { findScope, startingFolder } from "../manifest/scope.js";
import { toPosix } from "../platform/paths.js";
import { findGitRoot } from "../platform/work-tree.js";
import type { ScopeOptions } from "../types.js";
import type { AuditResult } from "./audit.js";
import type { ProjectsResult } from "./for-each-project.js";

/**
 * Converts the result of an audit, of one project or of many, to a SARIF 2.1.0 log with paths relative to the
 * repository's root. A project that could not be audited is one result.
 */
export function toSarif(audited: AuditResult | ProjectsResult<AuditResult>): object {
  const projects = "projects" in audited ? audited.projects : [{ path: ".", result: audited, error: null }];
  return sarifOf(
    projects.map(({ path, result, error }) => ({
      path,
      prefix: prefixOf(audited.root, path),
      findings: error
        ? [failureFinding(error, join(audited.root, path))]
        : [...result.findings, ...result.waived],
    })),
  );
}

/** The log of an audit that ended in an error. */
export function failureToSarif(
  error: Parameters<typeof failureFinding>[0],
  options: ScopeOptions,
  isRecursive: boolean,
): object {
  const root = isRecursive || error.code === "no-project" ? startingFolder(options) : findScope(options).root;
  return sarifOf([{ path: ".", prefix: prefixOf(root, "."), findings: [failureFinding(error, root)] }]);
}

function prefixOf(root: string, path: string): string {
  return toPosix(relative(findGitRoot(root) ?? root, join(root, path)));
}

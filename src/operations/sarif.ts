import { relative } from "node:path";
import { sarifOf } from "../audit/sarif.js";
import { toPosix } from "../platform/paths.js";
import { findGitRoot } from "../platform/work-tree.js";
import type { AuditResult } from "./audit.js";

/** Converts an audit's result to a SARIF 2.1.0 log, with paths relative to the repository's root. */
export function toSarif({ root, findings, waived }: AuditResult): object {
  return sarifOf([...findings, ...waived], toPosix(relative(findGitRoot(root) ?? root, root)));
}

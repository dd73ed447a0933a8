import { existsSync } from "node:fs";
import { join } from "node:path";
import { finding } from "../manifest/audit-rules.js";
import { lockfileName, ownFileNames, projectFileName } from "../manifest/names.js";
import type { AuditFinding } from "../manifest/public-types.js";

/**
 * Turns the error that ended an audit into a finding, so that a report does not read as a clean one. An error about
 * one of the project's files starts with its name and line. Any other is shown at the project file.
 */
export function failureFinding(
  { code, message, hint }: { code: string; message: string; hint: string },
  root: string,
): AuditFinding {
  const [, named = "", line = 1] = /^([^\s:]+)(?::([1-9]\d*))?/.exec(message) ?? [];
  const isOwn = ownFileNames.includes(named);
  const present = [projectFileName, lockfileName].find((name) => existsSync(join(root, name)));
  const file = isOwn ? named : (present ?? projectFileName);
  return {
    ...finding("audit-failed", null, file, `Nothing was checked (${code}): ${message} ${hint}`),
    file,
    line: isOwn ? Number(line) : 1,
  };
}

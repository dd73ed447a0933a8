import { visit } from "jsonc-parser";
import { parseEntryPath } from "../manifest/config/entries.js";
import { lockfileName, projectFileName, skillFileName } from "../manifest/names.js";
import type { AuditFinding, Finding } from "../manifest/public-types.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import { lstatIfExists } from "../platform/files.js";

/**
 * Gives each finding a file that exists and a line in it. A finding about a whole package, or about a file that is
 * gone, is shown at the package's entry in the lockfile or the project file.
 */
export function locator(
  scope: Scope,
  projectText: string | null,
  lockText: string | null,
): (finding: Finding & { file?: string; line?: number }) => AuditFinding {
  const texts = { [projectFileName]: projectText, [lockfileName]: lockText };
  const lines = new Map<string, Map<string, number>>();
  const entryIn = (file: keyof typeof texts, name: string | null) => {
    if (name !== null && !lines.has(file)) lines.set(file, packageLines(texts[file] ?? ""));
    return lines.get(file)?.get(name ?? "");
  };
  return (finding) => {
    const { path, package: name, rule, line } = finding;
    const file =
      finding.file ??
      (rule === "unmanaged-skill"
        ? `${path}/${skillFileName}`
        : path.includes("#/") && !lstatIfExists(diskPath(scope, path))
          ? parseEntryPath(path).file
          : path);
    const stats = Object.hasOwn(texts, file) ? undefined : lstatIfExists(diskPath(scope, file));
    if (stats && !stats.isDirectory()) return { ...finding, file, line: line ?? 1 };
    const order =
      path === projectFileName || lockText === null
        ? ([projectFileName, lockfileName] as const)
        : ([lockfileName, projectFileName] as const);
    const own = order.find((one) => entryIn(one, name)) ?? order[0];
    return { ...finding, file: own, line: entryIn(own, name) ?? 1 };
  };
}

function packageLines(text: string): Map<string, number> {
  const lines = new Map<string, number>();
  visit(text, {
    onObjectProperty(key, _offset, _length, line, _column, pathOf) {
      const path = pathOf();
      if (path.length === 1 && path[0] === "packages") lines.set(key, line + 1);
    },
  });
  return lines;
}

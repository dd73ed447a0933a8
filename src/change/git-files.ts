import { isAbsolute, join } from "node:path";
import { textContent } from "../activation/plan/disk.js";
import type { Placement } from "../activation/plan/placement.js";
import type { PlannedStep } from "../activation/plan/plan.js";
import { having } from "../agents/quirks.js";
import type { Agent } from "../agents/table.js";
import { readText } from "../manifest/documents.js";
import { invalidFile } from "../manifest/json.js";
import { lockfileName } from "../manifest/names.js";
import type { Scope } from "../manifest/scope.js";
import { sortedEntries } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { firstFew, listed, SkillpmError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { ignoredByGit } from "../platform/work-tree.js";

export const vendorFiles = [".gitattributes", ".gitignore"] as const;

const begin = "# skillpm: begin (managed; edits in this block are lost)";
const end = "# skillpm: end";

/** Keeps the marked block of the file that `vendor` calls for, and drops that of the other. */
export function vendorMoves(
  scope: Scope,
  vendor: boolean | undefined,
  managed: ReadonlyMap<string, Placement>,
): PlannedStep[] {
  if (vendor === undefined || scope.global) return [];
  // A config file is the user's, whatever entries it has.
  const paths = sortedEntries(managed).filter(
    ([path, { content }]) => !isAbsolute(path) && content.type !== "entry",
  );
  const patterns = paths.map(
    ([path]) => `/${path.replace(/[\\*?[]/g, "\\$&").replace(/\s/g, "[[:space:]]")}`,
  );
  const isFile = (at: number) => paths[at]?.[1].content.type === "file";
  const blocks = {
    ".gitattributes": vendor
      ? [
          `/${lockfileName} text eol=lf`,
          ...patterns.map((pattern, at) => `${pattern}${isFile(at) ? "" : "/**"} -text`),
        ]
      : [],
    ".gitignore": vendor ? [] : patterns,
  };
  return vendorFiles.flatMap((path) => {
    if (lstatIfExists(join(scope.root, path))?.isSymbolicLink()) {
      if (blocks[path].length === 0) return [];
      throw new SkillpmError(
        "unsafe-path",
        `${path} is a link, which git does not follow.`,
        "Make it a plain file.",
      );
    }
    const old = readText(join(scope.root, path), path) ?? null;
    const text = withBlock(old, blocks[path], path);
    return text === old
      ? []
      : { path, before: textContent(old), after: textContent(text), save: false, text };
  });
}

function withBlock(old: string | null, lines: readonly string[], file: string): string | null {
  const text = old ?? "";
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const block = lines.length === 0 ? "" : [begin, ...lines, end, ""].join(newline);
  const [from, to] = [text.indexOf(begin), text.indexOf(end)];
  if (from < 0 && to < 0) {
    if (block === "") return old;
    return text + (text === "" || text.endsWith("\n") ? "" : newline) + block;
  }
  if (from < 0 || to < from || text.lastIndexOf(begin) !== from) {
    throw invalidFile(
      file,
      " has unmatched skillpm markers",
      "Delete the marker lines and what is between them.",
    );
  }
  return text.slice(0, from) + block + text.slice(to + end.length).replace(/^\r?\n/, "") || null;
}

/** Needs the files in place, as a package's own .gitignore counts too. */
export async function warnOfVendoring(
  scope: Scope,
  vendor: boolean | undefined,
  agents: readonly Agent[],
  placements: ReadonlyMap<string, Placement>,
  context: Context,
): Promise<void> {
  if (vendor === undefined || scope.global || placements.size === 0) return;
  if (!vendor) {
    for (const { id } of having("skips-ignored-files", agents)) {
      context.warn(
        "vendor-unreadable",
        `With "vendor": false git ignores the skills, and ${id} cannot read ignored files beside SKILL.md.`,
      );
    }
    return;
  }
  const paths = [...placements]
    .filter(([path, { content }]) => !isAbsolute(path) && content.type !== "entry")
    .flatMap(([path, { content, pin, part }]) =>
      content.type !== "folder"
        ? `./${path}`
        : ((pin ?? part)?.files ?? []).map((file) => `./${path}/${file.path}`),
    );
  const ignored = (await ignoredByGit(scope.root, paths)).map((path) => path.replace(/^\.\//, ""));
  if (ignored.length === 0) return;
  const shown = firstFew(ignored, 10);
  context.warn(
    "vendor-ignored",
    `Git ignores these, so a clone would lack them; commit them with \`git add -f\`:${listed(shown)}`,
  );
}

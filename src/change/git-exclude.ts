// Git's exclude file keeps what is personal out of `git status`. All work trees of a repository share it, so it is no
// part of one project's transaction. It gains the new paths before the switch and loses the old ones after the commit:
// a crash leaves at worst a few lines too many, which the next change drops.

import { readFileSync } from "node:fs";
import { dirname, isAbsolute, join, posix, relative } from "node:path";
import { withBlock } from "../activation/plan/blocks.js";
import { fileOfPath } from "../activation/plan/placement.js";
import { readText } from "../manifest/documents.js";
import { personalFileNames } from "../manifest/names.js";
import type { Scope } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { flush, replaceFile } from "../platform/durable.js";
import { hasCode, listedBriefly, messageOf } from "../platform/errors.js";
import { ifExists, lstatIfExists, realPathOf } from "../platform/files.js";
import { gitFoldersOf, linkedWorkTrees } from "../platform/git-state.js";
import { toPosix } from "../platform/paths.js";
import { ignoredByGit } from "../platform/work-tree.js";
import type { Decided } from "./apply.js";

/** Each project of each work tree has a block of its own for what is personal, and one for what is installed. */
type Kind = "personal" | "installed";

const openingOf = (kind: Kind) => `# skillpm: begin ${kind} `;
const markersOf = (kind: Kind, id: string) => ({
  begin: openingOf(kind) + id,
  end: `# skillpm: end ${kind} ${id}`,
});

/** The project's block of the exclude file. Undefined outside git, and if it would stay as absent as it is. */
export function excludeBlock(scope: Scope, kind: Kind, given: readonly string[]) {
  const folders = scope.global ? undefined : gitFoldersOf(scope.root);
  if (!folders) return undefined;
  const { common, own, prefix } = folders;
  // What one work tree has installed may be somebody's own work in another, where these lines would hide it too.
  const dropsAll = kind === "installed" && linkedWorkTrees(folders).length > 0;
  const paths = dropsAll ? [] : given;
  // Git runs nothing when a work tree is removed, so its block is dropped by the next change in any other.
  const isDead = (id: string) => dropsAll || !lstatIfExists(join(common, id.slice(0, id.indexOf(":"))));
  const file = realPathOf(join(common, "info", "exclude"));
  // The file is the user's, and is not even decoded in a repository that has never needed such a block.
  if (paths.length === 0 && !ifExists(() => readFileSync(file))?.includes(openingOf(kind))) return undefined;
  const markers = markersOf(kind, `${toPosix(relative(common, own)) || "."}:${encodeURI(prefix)}`);
  async function write(lines: readonly string[]): Promise<void> {
    const old = readText(file, file) ?? "";
    const text =
      withBlock(withoutBlocks(old, kind, isDead, file), { kind: "block", markers, lines }, file) ?? "";
    if (text === old) return;
    await replaceFile(file, text, dirname(file));
    await flush([dirname(file)]);
  }
  const before = linesBetween(readText(file, file) ?? "", markers);
  return { file, before, lines: paths.map((path) => patternOf(posix.join(prefix, path))), write };
}

/** Runs `transact` while git ignores the personal paths from before the change, and those from after it. */
export async function keepingFromGit<T>(
  context: Context,
  decided: Decided,
  transact: () => Promise<T>,
): Promise<T> {
  const { scope } = decided.project;
  const paths = personalPaths(decided);
  const block = excludeBlock(scope, "personal", paths);
  if (!block) return transact();
  const { file, before, lines, write } = block;
  const both = [...new Set([...before, ...lines])].toSorted();
  await write(both);
  const result = await transact().catch(async (error: unknown) => {
    // Lines too many do no harm, and the first failure is the one to report.
    if (!hasCode(error, "uncertain")) await write(before).catch(() => {});
    throw error;
  });
  try {
    if (!decided.writesOnlyFiles) await write(lines.toSorted());
    await warnOfVisible(
      context,
      scope.root,
      paths.filter((_path, at) => !before.includes(lines[at] ?? "")),
    );
  } catch (error) {
    context.warn("cleanup", `The next change will finish tidying ${file}: ${messageOf(error)}`);
  }
  return result;
}

/** The personal layer's own files, and all that is placed for it alone. */
function personalPaths({ final: { personal }, wanted, shared }: Decided): string[] {
  if (!personal) return [];
  const teams = new Set([...shared].map(([path, { content }]) => fileOfPath(path, content)));
  const placed = [...wanted].flatMap(([path, { name, content }]) => {
    const file = fileOfPath(path, content);
    const isYours = !teams.has(file) || (personal.names.has(name) && content.type !== "entry");
    return isYours && !isAbsolute(file) ? file : [];
  });
  return [...new Set([...personalFileNames, ...placed])];
}

function linesBetween(text: string, { begin, end }: ReturnType<typeof markersOf>): string[] {
  const lines = text.split(/\r?\n/);
  return lines.includes(begin) ? lines.slice(lines.indexOf(begin) + 1, lines.indexOf(end)) : [];
}

function withoutBlocks(text: string, kind: Kind, isDead: (id: string) => boolean, file: string): string {
  const opening = openingOf(kind);
  const ids = text
    .split(/\r?\n/)
    .flatMap((line) => (line.startsWith(opening) ? line.slice(opening.length) : []));
  return ids
    .filter(isDead)
    .reduce(
      (rest, id) => withBlock(rest, { kind: "block", markers: markersOf(kind, id), lines: [] }, file) ?? "",
      text,
    );
}

/** A `.gitignore` comes before the exclude file, so a line such as `!.claude/skills/**` in it wins. */
async function warnOfVisible(context: Context, root: string, paths: readonly string[]): Promise<void> {
  const present = paths.filter((path) => lstatIfExists(join(root, path)));
  const ignored = new Set(
    await ignoredByGit(
      root,
      present.map((path) => `./${path}`),
    ),
  );
  const visible = present.filter((path) => !ignored.has(`./${path}`));
  if (visible.length > 0)
    context.warn(
      "personal-visible",
      `A line with ! in a .gitignore makes git show these personal paths, so take care not to commit them:${listedBriefly(visible)}`,
    );
}

/** The pattern that matches just this path, in an ignore file or an attributes file. */
export function patternOf(path: string): string {
  return `/${path.replace(/[\\*?[]/g, "\\$&").replace(/\s/g, "[[:space:]]")}`;
}

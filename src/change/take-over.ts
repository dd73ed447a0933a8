// What an import does with the other tool's copies, and what it says of them.

import { type Difference, isWork } from "../activation/plan/compare.js";
import { placementsOf } from "../activation/plan/placement.js";
import type { Imported } from "../install/import/match.js";
import { indexTree } from "../install/sources/tree-index.js";
import { diskPath, type Scope, scopePath } from "../manifest/scope.js";
import { installedFiles, withoutTransforms } from "../manifest/transforms.js";
import { groupBy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { firstFew, listed } from "../platform/errors.js";
import { folderTree } from "../platform/folder-tree.js";
import type { Project } from "../project/project.js";
import type { ProjectState } from "../project/state.js";

/** Each is said once for a tool, and followed by a line for each package. */
const headings = {
  rewritten: ["bytes-differ", "TOOL had changed these files, and agents now get the published ones:"],
  unrecorded: [
    "bytes-differ",
    "TOOL kept its record inside these skills. Its copies are saved and replaced by the published files, so it no longer updates them:",
  ],
  renamed: [
    "bytes-differ",
    "These keep the names of the folders that TOOL gave them, so their SKILL.md now has that name too:",
  ],
  differs: ["bytes-differ", "The copies of TOOL differ from the pins in these files:"],
  unknown: [
    "bytes-differ",
    "TOOL has no copy of these on this machine, so they are pinned as their marketplaces have them now. A teammate's copy may be older:",
  ],
  unlisted: [
    "left-out",
    "No revision of their marketplaces leads to what TOOL has of these, so they are pinned without a marketplace:",
  ],
  stray: [
    "loads-twice",
    "These copies of TOOL stay where they are. An agent that reads them has the package twice, so delete them:",
  ],
  twice: [
    "loads-twice",
    "TOOL now has these twice, and loads its own copy, which is not pinned, beside skillpm's or in place of it. To stop that:",
  ],
} as const;

export interface Notice {
  about: keyof typeof headings;
  tool: string;
  line: string;
  /** It does not hold if the plan has a step for this path. */
  unlessReplaced?: string | undefined;
}

type Note = (about: Notice["about"], line: string, unlessReplaced?: string) => void;

interface Takeover {
  /** The packages that are placed. The others have edits, which are left alone. */
  names: Set<string>;
  /** The other tool's paths that may be replaced. Each is saved first, so that a rollback is exact. */
  replaces: Set<string>;
  notices: Notice[];
}

export async function takeOver(
  imported: readonly Imported[],
  project: Project,
  candidate: ProjectState,
  force: boolean,
): Promise<Takeover> {
  const takeover: Takeover = { names: new Set(), replaces: new Set(), notices: [] };
  for (const one of imported) {
    const { name, kind, tool } = one.record;
    const note: Note = (about, line, unlessReplaced) =>
      takeover.notices.push({ about, tool: tool.title, line, unlessReplaced });
    const paths =
      kind === "skill"
        ? takeSkill(one, project, candidate, force, note)
        : await takeExtension(one, project.scope, note);
    if (paths) takeover.names.add(name);
    for (const path of paths ?? []) takeover.replaces.add(path);
  }
  return takeover;
}

export function warnOfNotices(
  { warn }: Context,
  notices: readonly Notice[],
  plan: readonly { path: string }[],
): void {
  const planned = new Set<string | undefined>(plan.map(({ path }) => path));
  const holding = notices.filter(({ unlessReplaced }) => !planned.has(unlessReplaced));
  for (const group of groupBy(holding, ({ about, tool }) => `${about} ${tool}`).values()) {
    const [code, heading] = headings[group[0].about];
    warn(code, heading.replace("TOOL", group[0].tool) + listed(group.map(({ line }) => line)));
  }
}

const verbs: Partial<Record<Difference["kind"], string>> = {
  "file-modified": "rewritten",
  "file-missing": "left out",
  "file-extra": "added",
  "mode-changed": "mode",
};

/** Returns the paths that may be replaced, or undefined if a user has edited a copy. */
function takeSkill(
  one: Imported,
  { compare, scope }: Project,
  candidate: ProjectState,
  force: boolean,
  note: Note,
): string[] | undefined {
  const { record, staged } = one;
  const { name } = record;
  const places = placementsOf(candidate.skillRoots(), new Map([[name, withoutTransforms(staged.pin)]]));
  const changes = [...places].flatMap(([place, placement]) =>
    compare(place, placement)
      .differences.filter(isWork)
      .map(({ kind, path }) => ({ kind, path: path.slice(place.length + 1), copy: diskPath(scope, place) })),
  );
  const isUnedited = changes.every((change) => isToolsDoing(change, one));
  const files = new Set(
    changes.map(({ kind, path }) => `${path.replace(/^\.git\/.*/, ".git")} (${verbs[kind]})`),
  );
  if (isUnedited && files.size > 0)
    note(
      record.tool.losesRecord ? "unrecorded" : "rewritten",
      `${name}: ${firstFew([...files], 3).join(", ")}`,
    );
  if (staged.pin.renamed) note("renamed", name);
  for (const copy of record.copies.map((path) => scopePath(scope, path)))
    if (!places.has(copy)) note("stray", copy);
  return isUnedited || force ? [...places.keys()] : undefined;
}

function isToolsDoing(
  { kind, path, copy }: Difference & { copy: string },
  { record, staged, isLinked }: Imported,
): boolean {
  if (kind === "mode-changed") return true;
  if (kind !== "file-modified" && kind !== "file-missing" && kind !== "file-extra") return false;
  const change = { kind, path, copy, staged: staged.folder, pin: staged.pin, isLinked: isLinked(path) };
  return record.explains?.(change) === true;
}

/** An agent keeps its copy of an extension in a place of its own, so at most its record is in the way. */
async function takeExtension(
  { record, origin, staged, isUnlisted }: Imported,
  scope: Scope,
  note: Note,
): Promise<string[]> {
  const { name, remedies, copies } = record;
  const tree = folderTree(
    staged.folder,
    new Map(installedFiles(staged.pin).map(({ path }) => [path, "file"])),
  );
  const differences = (await origin.content?.differences?.(indexTree(tree), ".")) ?? [];
  if (differences.length > 0) note("differs", `${name}: ${firstFew(differences, 3).join(", ")}`);
  if (origin.listedAs !== undefined && !origin.content && origin.revision === undefined)
    note("unknown", name);
  if (isUnlisted) note("unlisted", name);
  const replaces = record.replaces && scopePath(scope, record.replaces);
  if (remedies) for (const line of remedies()) note("twice", line, replaces);
  else for (const copy of copies) note("stray", scopePath(scope, copy), replaces);
  return replaces === undefined ? [] : [replaces];
}

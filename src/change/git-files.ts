import { isAbsolute, join } from "node:path";
import { blockStep, linesInBlock } from "../activation/plan/blocks.js";
import type { Placement, Placements } from "../activation/plan/placement.js";
import { filesOfPlacement, isComponent } from "../activation/plan/placement.js";
import type { PlannedStep } from "../activation/plan/plan.js";
import { having } from "../agents/quirks.js";
import { hasComponents } from "../manifest/lockfile.js";
import { lockfileName, vendorFiles } from "../manifest/names.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import { byBytes, sortedEntries } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { firstFew, hasCode, isSystemError, listed, messageOf, SkillpmError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { ignoredByGit } from "../platform/work-tree.js";
import { localSources } from "../project/local-sources.js";
import type { Project } from "../project/project.js";
import type { ProjectState } from "../project/state.js";
import type { Change } from "./candidate.js";
import { excludeBlock, patternOf } from "./git-exclude.js";
import { updateIndex } from "./git-index.js";

const markers = { begin: "# skillpm: begin (managed; edits in this block are lost)", end: "# skillpm: end" };

/**
 * The steps that keep a marked block in the file of git's that `vendor` calls for, and drop it from the other. `going`
 * are the paths that the change gives up.
 */
export function gitFileSteps(change: Change, wanted: Placements, going: readonly string[]): PlannedStep[] {
  const { activates, sources } = change;
  const {
    scope,
    settings: { vendor },
  } = activates;
  if (vendor === undefined || scope.global) return [];
  const paths = managedPaths(
    scope,
    new Map<string, Placement>([...activates.places(), ...wanted]),
    sources(),
  );
  const patterns = paths.map(([path]) => patternOf(path));
  const isFile = (at: number) => paths[at]?.[1].content.type === "file";
  const blocks = {
    ".gitattributes": vendor
      ? [
          `/${lockfileName} text eol=lf`,
          ...patterns.map((pattern, at) => `${pattern}${isFile(at) ? "" : "/**"} -text`),
        ]
      : [],
    ".gitignore": vendor ? [] : withUnknown(change, wanted, patterns, going),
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
    return blockStep(scope, path, { kind: "block", markers, lines: blocks[path] }) ?? [];
  });
}

/**
 * A clone may lack the bytes of a package that the change skips, and so not know its components. Their lines must stay, or
 * the next commit would stop ignoring them for everybody.
 */
function withUnknown(
  { activates: { scope, enabled }, roleOf }: Change,
  wanted: Placements,
  patterns: string[],
  going: readonly string[],
): string[] {
  const known = new Set([...wanted.values()].flatMap((one) => (isComponent(one) ? one.name : [])));
  const isUnknown = ([name, pin]: [string, Pin]) =>
    hasComponents(pin) && roleOf(name) === "skip" && !known.has(name);
  if (![...enabled].some(isUnknown)) return patterns;
  const gone = new Set(going.map(patternOf));
  const kept = linesInBlock(scope, ".gitignore", markers).filter(
    (line) => line.startsWith("/") && !gone.has(line),
  );
  return [...new Set([...patterns, ...kept])].toSorted(byBytes);
}

/** Once a change is committed, tells git what it cannot see on this disk, and warns of what it would leave out. */
export async function settleWithGit(
  state: ProjectState,
  placements: Placements,
  context: Context,
): Promise<void> {
  await excludeInstalled(state, placements).catch((error: unknown) => {
    // `.gitignore` does the job on this branch, so a repository that cannot be written is no reason for alarm.
    if (!isSystemError(error) && !hasCode(error, "invalid-file", "io")) throw error;
  });
  await updateIndex(state, placements, context);
  await warnOfIgnored(state, placements, context);
}

/**
 * `.gitignore` changes with the branch, and ignored folders do not. Without git's exclude file, a switch to a branch
 * that lacks a package would leave its files ready for `git add -A`.
 */
async function excludeInstalled(
  { scope, settings, pins }: ProjectState,
  placements: Placements,
): Promise<void> {
  const ignored = settings.vendor === false ? managedPaths(scope, placements, localSources(scope, pins)) : [];
  const block = excludeBlock(
    scope,
    "installed",
    ignored.map(([path]) => path),
  );
  await block?.write(block.lines);
}

/** A config file is the user's, whatever entries it has, and so is a source. */
function managedPaths(
  scope: Scope,
  placements: Placements,
  sources: ReadonlyMap<string, string>,
): [string, Placement][] {
  return sortedEntries(placements).filter(
    ([path, { content }]) =>
      !isAbsolute(path) && content.type !== "entry" && !sources.has(diskPath(scope, path)),
  );
}

/** The files that `remove --keep-files` leaves are meant for a commit, which would silently lack those that git ignores. */
export async function warnOfKeptIgnored(
  { scope, placed, places }: Project,
  names: ReadonlySet<string>,
  context: Context,
): Promise<void> {
  if (scope.global) return;
  const kept = new Map([...places(), ...placed()].filter(([, { name }]) => names.has(name)));
  const paths = managedPaths(scope, kept, new Map()).flatMap(([path]) =>
    lstatIfExists(diskPath(scope, path)) ? `./${path}` : [],
  );
  try {
    const ignored = (await ignoredByGit(scope.root, paths)).map((path) => path.slice(2));
    if (ignored.length > 0)
      context.warn(
        "vendor-ignored",
        `Git still ignores these kept files; \`git check-ignore -v\` says why, and \`git add -f\` commits them:${listed(firstFew(ignored, 10))}`,
      );
  } catch (error) {
    context.warn("vendor-ignored", `Could not ask git what it ignores: ${messageOf(error)}`);
  }
}

/** Warns if a clone would lack files. A package's own .gitignore counts too, so its files must be in place. */
export async function warnOfIgnored(
  { scope, settings: { vendor }, agents }: ProjectState,
  placements: Placements,
  context: Context,
): Promise<void> {
  if (vendor === undefined || scope.global || placements.size === 0) return;
  if (!vendor) {
    for (const { id } of having("skips-ignored-files", agents())) {
      context.warn(
        "vendor-unreadable",
        `With "vendor": false git ignores the skills, and ${id} cannot read ignored files beside SKILL.md.`,
      );
    }
    return;
  }
  const paths = [...placements]
    .filter(([path, { content }]) => !isAbsolute(path) && content.type !== "entry")
    .flatMap(([path, placement]) =>
      placement.content.type !== "folder"
        ? `./${path}`
        : (filesOfPlacement(placement) ?? []).map((file) => `./${path}/${file.path}`),
    );
  const ignored = (await ignoredByGit(scope.root, paths)).map((path) => path.replace(/^\.\//, ""));
  if (ignored.length === 0) return;
  const shown = firstFew(ignored, 10);
  context.warn(
    "vendor-ignored",
    `Git ignores these, so a clone would lack them; commit them with \`git add -f\`:${listed(shown)}`,
  );
}

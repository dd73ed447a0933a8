import type { Blocker } from "../install/resolve/resolve.js";
import { resolve } from "../install/resolve/resolve.js";
import type { StagingContext } from "../install/sources/source.js";
import { normaliseName } from "../manifest/names.js";
import { withFaults } from "../platform/blame.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { shellWord } from "../platform/hints.js";
import { invocation } from "../platform/invocation.js";
import type { Project } from "../project/project.js";
import { withSourcesExpanded } from "../project/selection.js";
import { knownNames, requireProject } from "../project/state.js";
import type { PackageSelection, PolicyOptions } from "../types.js";
import { presetsNamed, resolveWithPresets, type UpdateResolution } from "./update-presets.js";
import { withMovesFollowed } from "./upstream.js";

/** Works out what an update would pin. `outdated` and `diff` use it too, so they always agree with `update`. */
export function resolveUpdate(
  project: Project,
  context: StagingContext,
  selection: PackageSelection & PolicyOptions,
  blocked: ReadonlySet<string> = new Set(),
): Promise<UpdateResolution> {
  requireProject(project);
  const isSelected = selected(project, selection);
  const refreshes = (name: string) => isSelected(name) && !blocked.has(name);
  const held = new Set([...packagesNamed(selection.exclude ?? [], project), ...blocked]);
  // Naming a package is the way to mend a pin whose commit was edited, which would otherwise look up to date.
  const rereads = (selection.names ?? []).length > 0 && !context.offline;
  return resolveWithPresets(project, context, selection, held, async (moved) => {
    const resolution = await resolve(moved.requests, project.pins, context, { refreshes, rereads, held });
    return { ...resolution, blockers: await withMovesFollowed(moved, resolution.blockers, context) };
  });
}

export function selected(
  project: Project,
  { names = [], exclude = [] }: PackageSelection,
): (name: string) => boolean {
  const [named, excluded] = [packagesNamed(names, project), packagesNamed(exclude, project)];
  return (name) => (names.length === 0 || named.has(name)) && !excluded.has(name);
}

/** No package's name has a colon, so a word that has one and is no source names a component. */
export function namesComponent(word: string, project: Project): boolean {
  return (
    withSourcesExpanded([word], project).some((one) => one.includes(":")) &&
    presetsNamed(word, project).length === 0
  );
}

function packagesNamed(words: readonly string[], project: Project): Set<string> {
  const typed = withSourcesExpanded(words, project).filter(
    (word) => presetsNamed(word, project).length === 0,
  );
  // Among many projects, it is no mistake to name a package that this one lacks.
  return invocation().recursion ? new Set(typed.map(normaliseName)) : knownNames(typed, project);
}

/** Describes every blocker, so that the user learns of them all in one run. */
function explainAll(blockers: readonly Blocker[]): string {
  return listed(
    blockers.flatMap(({ names, error: { code, message, hint } }) => {
      const isNamed = names.every((name) => message.includes(name));
      const unchecked = code === "source-unavailable" || code === "offline";
      const subject = unchecked
        ? `Could not check ${names.join(", ")}. `
        : isNamed
          ? ""
          : `${names.join(", ")}: `;
      return `${subject}${message}\n  ${hint}`.split("\n");
    }),
  );
}

function exclusionOf(blockers: readonly Blocker[]): string {
  const names = new Set(blockers.flatMap(({ causes }) => causes));
  return `--exclude ${[...names].toSorted().map(shellWord).join(" ")}`;
}

export function refuseBlockedInstall(blockers: readonly Blocker[]): void {
  const [first] = blockers;
  if (!first) return;
  if (blockers.length === 1) throw first.error;
  throw new SkillpmError(
    first.error.code,
    `Nothing was installed:${explainAll(blockers)}`,
    "Correct these, or remove those packages.",
  );
}

export function refuseBlockedUpdate(blockers: readonly Blocker[]): void {
  if (blockers.length === 0) return;
  const hint = `To update the rest, give --skip-blocked, or add: ${exclusionOf(blockers)}`;
  throw withFaults(
    new SkillpmError("update-blocked", `Nothing was updated:${explainAll(blockers)}`, hint),
    () => blockers.flatMap(({ causes, error }) => causes.map((name) => ({ name, error }))),
  );
}

export function refuseBlockedDiff(blockers: readonly Blocker[]): void {
  if (blockers.length === 0) return;
  const hint = `To read the rest, add: ${exclusionOf(blockers)}`;
  throw new SkillpmError("update-blocked", `These would stop the update:${explainAll(blockers)}`, hint);
}

export function refuseBlockedImport(blockers: readonly Blocker[]): void {
  if (blockers.length === 0) return;
  const hint = `To import the rest, add: ${exclusionOf(blockers)}`;
  throw new SkillpmError("import-blocked", `Nothing was imported:${explainAll(blockers)}`, hint);
}

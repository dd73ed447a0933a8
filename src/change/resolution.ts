import type { Blocker } from "../install/resolve/resolve.js";
import { type Resolution, resolve } from "../install/resolve/resolve.js";
import type { StagingContext } from "../install/sources/source.js";
import { chainTo, neededBy } from "../manifest/dependencies.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { commandLine, shellWord } from "../platform/hints.js";
import type { Current } from "../project/project.js";
import { knownNames, requireProject } from "../project/project.js";
import type { PackageSelection } from "../types.js";

/** What an update would pin. `outdated` and `diff` show this very result. */
export function resolveUpdate(
  current: Current,
  context: StagingContext,
  selection: PackageSelection,
): Promise<Resolution> {
  requireProject(context.scope, current);
  const refreshes = selected(current, selection);
  const held = knownNames(selection.exclude ?? [], current);
  return resolve(current.project.requests, current.pins, context, { refreshes, held });
}

export function selected(
  current: Current,
  { names = [], exclude = [] }: PackageSelection,
): (name: string) => boolean {
  const [named, excluded] = [knownNames(names, current), knownNames(exclude, current)];
  return (name) => (named.size === 0 || named.has(name)) && !excluded.has(name);
}

/** One line or more for each blocker, so that one run shows them all. */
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
  const hint = `To update the rest, add: ${exclusionOf(blockers)}`;
  throw new SkillpmError("update-blocked", `Nothing was updated:${explainAll(blockers)}`, hint);
}

export function refuseBlockedImport(blockers: readonly Blocker[]): void {
  if (blockers.length === 0) return;
  const hint = `To import the rest, add: ${exclusionOf(blockers)}`;
  throw new SkillpmError("import-blocked", `Nothing was imported:${explainAll(blockers)}`, hint);
}

/** Throws if a package that stays needs one that is to go. */
export function refuseNeeded(
  command: string,
  going: ReadonlySet<string>,
  staying: readonly string[],
  pins: Pins,
): void {
  const parents = neededBy(staying, pins);
  const chains = [...going].filter((name) => parents.has(name)).map((name) => chainTo(name, parents));
  if (chains.length === 0) return;
  const needers = staying.filter((root) =>
    [...neededBy([root], pins).keys()].some((name) => going.has(name)),
  );
  const line = commandLine`${command} ${[...needers, ...going]}`;
  throw new SkillpmError(
    "package-needed",
    `Other packages still need that:${listed(chains.map((chain) => chain.join(" needs ")))}`,
    `To ${command} those too, run: ${line}`,
  );
}

import { type Compare, isWork } from "../activation/plan/compare.js";
import type { Placement, Placements } from "../activation/plan/placement.js";
import { finding } from "../manifest/audit-rules.js";
import { lockfileName, projectFileName, suggestionsOwner } from "../manifest/names.js";
import type { Finding } from "../manifest/public-types.js";
import { groupBy } from "../platform/collections.js";
import { firstFew, hasCode } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { ProjectState } from "../project/state.js";
import { suggestionsOf } from "../project/suggestions.js";

/**
 * What agents still have of extensions that are no longer pinned, as after a switch to a branch without them. The
 * folder of a plain skill is among the `strays`, which are reported as unmanaged skills.
 */
export function leftovers(
  project: ProjectState,
  placed: Placements,
  compare: Compare,
  strays: readonly string[],
): Finding[] {
  const remaining = [...placed].filter(([path, placement]) => {
    if (
      project.pins.has(placement.name) ||
      suggestionsOf(project).has(path) ||
      strays.includes(path) ||
      ("pin" in placement && placement.pin?.kind === "skill")
    )
      return false;
    try {
      return compare(path, placement).found.content !== null;
    } catch (error) {
      // A config file that cannot be parsed may well hold the entry still.
      if (hasCode(error, "invalid-file")) return true;
      throw error;
    }
  });
  return [...groupBy(remaining, ([, { name }]) => name)].map(([name, all]) => {
    const paths = firstFew(all.map(([path]) => path).toSorted(), 10).join(", ");
    const isHook = name === suggestionsOwner;
    const message = `${isHook ? "Suggestions are off" : `${name} is not in ${lockfileName} any more`}, but these are still there: ${paths}; ${removalOf(project, name, placed, compare, "them")}`;
    return finding("left-over", isHook ? null : name, all[0][0], message);
  });
}

/** Says how to be rid of what a package that is no longer pinned has left. */
export function removalOf(
  { file, personal }: ProjectState,
  name: string,
  placed: Placements,
  compare: Compare,
  pronoun: "it" | "them",
): string {
  if (file.text === null && !personal)
    return `there is no ${projectFileName} here, so go back to a branch that has one, or delete ${pronoun} yourself`;
  const isEdited = ([path, one]: [string, Placement]) => {
    try {
      return compare(path, one).differences.some((each) => isWork(each) && each.kind !== "file-missing");
    } catch (error) {
      if (hasCode(error, "invalid-file")) return false;
      throw error;
    }
  };
  const remedy = [...placed].filter(([, one]) => one.name === name).some(isEdited)
    ? `${name} has your edits, which ${quotedCommand`install --force`} saves before it removes`
    : `${quotedCommand`install`} removes`;
  return `${remedy} ${pronoun}, unless a commit has ${pronoun}`;
}

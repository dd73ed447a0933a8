import { dirname } from "node:path";
import type { ContextSkill } from "../agents/context/types.js";
import { isOnDemand } from "../manifest/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { groupBy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { realPathOf } from "../platform/files.js";
import { quotedCommand } from "../platform/hints.js";
import type { PackageChange } from "../types.js";
import type { Decided } from "./apply.js";
import { budgetRemedy } from "./budget-remedy.js";

const arrivals: readonly PackageChange["action"][] = ["added", "enabled", "placed"];

/** Says so if a change has put skills in an agent's list, and that list is now over its budget. */
export async function warnOfBudgets(
  context: Context,
  decided: Decided,
  changes: readonly PackageChange[],
): Promise<void> {
  // A skill that comes back from being on demand counts as updated.
  const names = new Set(
    changes
      .filter(({ name, action }) => arrivals.includes(action) || isOnDemand(decided.project.pins.get(name)))
      .map(({ name }) => name),
  );
  // Disabling a part of an extension places the rest of it again.
  if (names.size === 0 || context.command === "disable") return;
  // The change is committed, and no failure of an estimate may make it look as if it were not.
  const message = await warningFor(decided, names).catch(() => undefined);
  if (message) context.warn("over-budget", message);
}

async function warningFor(decided: Decided, names: ReadonlySet<string>): Promise<string | undefined> {
  const losses = await lossesOf(decided, names);
  if (losses.length === 0) return undefined;
  const lines = budgetRemedy(decided.final).map((line) => `\`${line}\``);
  const next =
    lines.length > 0
      ? `To show the model only those that a prompt needs, run ${lines.join(" and ")}; ${quotedCommand`context`} has the detail.`
      : `${quotedCommand`context`} shows the costliest, which you can disable, and any setting that makes room.`;
  return `Over the budget for skills: ${losses.join("; ")}. ${next}`;
}

async function lossesOf({ final, wanted }: Decided, names: ReadonlySet<string>): Promise<string[]> {
  const { diskOf } = await import("../agents/context/disk.js");
  const { hasBudget, listingOf } = await import("../agents/context/estimate.js");
  // What cannot be read is for `context` to report, since it has nothing to do with this change.
  const disk = diskOf(final.scope, () => {});
  const placed = new Set(
    [...wanted].flatMap(([path, { name }]) => (names.has(name) ? diskPath(final.scope, path) : [])),
  );
  const isPlaced = (path: string): boolean =>
    placed.has(path) || (dirname(path) !== path && isPlaced(dirname(path)));
  // A skills folder may be a link. Resolving every path is slow, so that is tried second.
  const hasNew = (skills: readonly ContextSkill[]) =>
    skills.some(({ path }) => isPlaced(path)) || skills.some(({ path }) => isPlaced(realPathOf(path)));
  return final
    .agents()
    .filter(hasBudget)
    .flatMap((agent) => {
      const { skills, basis } = listingOf(disk, agent);
      const lost = skills.filter(({ reason }) => reason === "budget");
      const wanting = skills.filter(({ fullTokens }) => fullTokens > 0);
      if (lost.length === 0 || !hasNew(wanting)) return [];
      const parts = [...groupBy(lost, ({ seen }) => seen)].map(([seen, { length }]) => {
        const share = `${length} of ${wanting.length}`;
        if (seen === "cut") return `cut the descriptions of ${share}`;
        return seen === "hidden" ? `leave out ${share}` : `list ${share} by name alone`;
      });
      return `${agent.id} ${basis === "measured" ? "will" : "may"} ${parts.join(" and ")}`;
    });
}

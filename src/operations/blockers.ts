import type { Blocker } from "../install/resolve.js";
import { listed, SkillpmError, shellWord } from "../platform/errors.js";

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

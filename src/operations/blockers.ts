import type { Blocker } from "../install/resolve.js";
import { listed, SkillpmError, shellWord } from "../platform/errors.js";

/** One line or more for each blocker, so that one run shows them all. */
function explainAll(blockers: readonly Blocker[]): string {
  return listed(
    blockers.flatMap(({ names, error }) => {
      const unchecked = error.code === "source-unavailable" || error.code === "offline";
      return `${unchecked ? `Could not check ${names.join(", ")}. ` : ""}${error.message}\n  ${error.hint}`.split(
        "\n",
      );
    }),
  );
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
  const names = blockers
    .flatMap((blocker) => blocker.names)
    .toSorted()
    .map(shellWord);
  const hint = `To update the rest, add: --exclude ${names.join(" ")}`;
  throw new SkillpmError("update-blocked", `Nothing was updated:${explainAll(blockers)}`, hint);
}

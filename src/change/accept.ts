import { lazy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { isSystemError, messageOf, rethrowUnlessUserError } from "../platform/errors.js";
import { readAccepted, recordingClone, writeAccepted } from "../project/autosync-files.js";
import { inspector } from "../project/packages.js";
import { openProject } from "../project/project.js";
import type { ProjectState } from "../project/state.js";
import type { Proposal } from "./candidate.js";

/**
 * After a change, notes for autosync what the user has installed. A plain install accepts all of the project. Any
 * other command accepts only the packages that it was about, since the rest may have come with a stranger's branch.
 */
export async function recordAccepted(
  context: Context,
  final: ProjectState,
  { intent, staged = [] }: Proposal,
): Promise<void> {
  const isWhole = intent.kind === "sync" && !intent.held;
  const names = new Set([
    ...staged.map(({ name }) => name),
    ...(intent.kind === "add" || intent.kind === "patch" ? intent.names : []),
  ]);
  if (intent.kind === "write-files" || (!isWhole && names.size === 0)) return;
  try {
    const clone = recordingClone(final.scope);
    const before = clone && readAccepted(clone);
    if (!before) return;
    const { pinsInUse, policyHash, withAccepted } = await import("../project/accepted.js");
    // Another policy starts the record anew, so that no branch can go back to what an earlier one allowed.
    const keepsPolicy = before.has(policyHash(final));
    if (!keepsPolicy && !isWhole && before.size > 0) return;
    const pins = isWhole ? pinsInUse(final) : [...final.enabled].filter(([name]) => names.has(name));
    const inspect = lazy(async () => inspector(await openProject(final.scope, context)));
    const after = await withAccepted(keepsPolicy ? before : new Set(), final, pins, async (name, pin) =>
      (await inspect())(name, pin),
    );
    if (!keepsPolicy || after.size > before.size) await writeAccepted(clone, after);
  } catch (error) {
    // The change is made, and a record that lags only makes autosync take less.
    if (!isSystemError(error)) rethrowUnlessUserError(error);
    context.warn("autosync", `What was installed is not noted for autosync: ${messageOf(error)}`);
  }
}

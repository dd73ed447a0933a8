import type { Proposal } from "../change/candidate.js";
import { change } from "../change/change.js";
import { refuseBlockedUpdate, resolveUpdate } from "../change/resolution.js";
import { quotedCommand } from "../platform/hints.js";
import { stateWith } from "../project/state.js";
import type { ChangeOptions, ChangeResult, PackageSelection } from "../types.js";

export interface UpdateOptions extends ChangeOptions, PackageSelection {
  /** Write the new pins, and activate nothing. */
  lockfileOnly?: boolean | undefined;
}

/** Moves pins to what their sources have now. If any package cannot be checked, no pin is changed. */
export function update(options: UpdateOptions = {}): Promise<ChangeResult> {
  const { lockfileOnly } = options;
  return change(
    "update",
    lockfileOnly ? { ...options, filesOnly: true } : options,
    async (project, context): Promise<Proposal> => {
      const { pins, staged, blockers } = await resolveUpdate(project, context, options);
      refuseBlockedUpdate(blockers);
      const candidate = stateWith(project, { pins });
      if (!lockfileOnly) return { candidate, intent: { kind: "update" }, staged };
      if (staged.some(({ pin }) => project.settings.vendor || pin.kind === "extension")) {
        context.warn(
          "vendor-stale",
          `Committed skill folders and config entries are not updated. Run ${quotedCommand`install`} here to do that; a fresh clone would take them for edits.`,
        );
      }
      return { candidate, intent: { kind: "write-files" }, staged };
    },
  );
}

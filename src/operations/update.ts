import { change } from "../change/change.js";
import { refuseTeams } from "../change/overrides.js";
import { proposeUpdate } from "../change/propose-update.js";
import { quotedCommand } from "../platform/hints.js";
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
    async (project, context, whole) => {
      if (project.file.isPersonal) refuseTeams("update", options.names ?? [], whole);
      const proposal = await proposeUpdate(project, context, options, new Set());
      if (
        lockfileOnly &&
        proposal.staged?.some(({ pin }) => project.settings.vendor || pin.kind === "extension")
      ) {
        context.warn(
          "vendor-stale",
          `Committed skill folders and config entries are not updated. Run ${quotedCommand`install`} to do that, and commit them.`,
        );
      }
      return proposal;
    },
  );
}

import type { Proposal } from "../change/candidate.js";
import { change } from "../change/change.js";
import { withComponents } from "../change/choices.js";
import { refuseTeams } from "../change/overrides.js";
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
  const { lockfileOnly, exclude = [] } = options;
  // No package's name has a colon, so such a word names a component.
  const words = exclude.filter((word) => word.includes(":"));
  const held = exclude.filter((word) => !word.includes(":"));
  return change(
    "update",
    lockfileOnly ? { ...options, filesOnly: true } : options,
    async (project, context, whole): Promise<Proposal> => {
      if (project.file.isPersonal) refuseTeams("update", options.names ?? [], whole);
      const { pins, staged, blockers } = await resolveUpdate(project, context, { ...options, exclude: held });
      refuseBlockedUpdate(blockers);
      const intent = { kind: lockfileOnly ? "write-files" : "update" } as const;
      const proposal = { candidate: stateWith(project, { pins }), intent, staged };
      if (lockfileOnly && staged.some(({ pin }) => project.settings.vendor || pin.kind === "extension")) {
        context.warn(
          "vendor-stale",
          `Committed skill folders and config entries are not updated. Run ${quotedCommand`install`} to do that, and commit them.`,
        );
      }
      const among = new Set(words.map((word) => word.slice(0, word.indexOf(":"))));
      return (await withComponents(context, project, proposal, { words, among, action: "leave-out" }))
        .proposal;
    },
  );
}

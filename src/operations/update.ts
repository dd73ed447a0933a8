import { blockedPackages } from "../change/blocked.js";
import { change } from "../change/change.js";
import { withLatestRefs } from "../change/latest.js";
import { refuseTeams } from "../change/overrides.js";
import { proposeUpdate } from "../change/propose-update.js";
import { proposedNames } from "../manifest/dependencies.js";
import { sortedEntries } from "../platform/collections.js";
import { type ErrorCode, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { ChangeOptions, ChangeResult, PackageSelection } from "../types.js";

export interface UpdateOptions extends ChangeOptions, PackageSelection {
  /** Write the new pins, and activate nothing. */
  lockfileOnly?: boolean | undefined;
  /** Move past a tag or a range to the source's newest release, and rewrite the entry in the project file. */
  latest?: boolean | undefined;
  /** Leave the packages that would stop the update at their pins, and move the rest. Nobody is asked anything. */
  skipBlocked?: boolean | undefined;
  /** Pin what needs an approval, and keep it from agents until `approve` is run. Nobody is asked anything. */
  propose?: boolean | undefined;
}

export interface UpdateResult extends ChangeResult {
  /** With `skipBlocked`: the packages that stay at their pins, each with the error that it would have caused. */
  skipped?: { name: string; code: ErrorCode; message: string; hint: string }[];
  /** With `propose`: the packages whose pins wait for an approval. */
  proposed?: string[];
}

/** Moves pins to what their sources have now. Unless it may `skipBlocked` ones, it moves them all or none. */
export async function update(options: UpdateOptions = {}): Promise<UpdateResult> {
  const { lockfileOnly, skipBlocked, propose } = options;
  if (lockfileOnly && propose)
    throw new SkillpmError(
      "usage",
      "--lockfile-only needs no approval, so it leaves nothing to --propose.",
      "Give one of them. With --propose, --files-only keeps anything from being run.",
    );
  const blocked = blockedPackages(options);
  let proposed: string[] = [];
  const result = await change(
    "update",
    {
      ...options,
      ...(lockfileOnly && { filesOnly: true }),
      retry: skipBlocked || propose ? blocked.retry : undefined,
    },
    async (project, context, whole) => {
      if (project.file.isPersonal) refuseTeams("update", options.names ?? [], whole);
      const held = new Set(blocked.held.keys());
      const widened = options.latest ? await withLatestRefs(project, context, options, held) : project;
      const proposal = blocked.withProposed(
        project.pins,
        await proposeUpdate(widened, context, options, held),
      );
      proposed = proposedNames(proposal.candidate.pins);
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
  const skipped = sortedEntries(blocked.held).map(([name, { code, message, hint }]) => ({
    name,
    code,
    message,
    hint,
  }));
  return { ...result, ...(skipBlocked && { skipped }), ...(propose && { proposed }) };
}

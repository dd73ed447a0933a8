import type { StagingContext } from "../install/sources/source.js";
import type { Project } from "../project/project.js";
import { stateWith } from "../project/state.js";
import type { PackageSelection, PolicyOptions } from "../types.js";
import type { Proposal } from "./candidate.js";
import { withComponents } from "./choices.js";
import { namesComponent, refuseBlockedUpdate, resolveUpdate } from "./resolution.js";

interface UpdateChoices extends PackageSelection, PolicyOptions {
  /** Write the new pins, and activate nothing. */
  lockfileOnly?: boolean | undefined;
}

/**
 * The project with its pins moved to what their sources have now. The `held` packages have stopped an earlier attempt,
 * so they stay at their pins and are not touched. An error that is blamed on a name makes the next attempt hold it.
 */
export async function proposeUpdate(
  project: Project,
  context: StagingContext,
  options: UpdateChoices,
  held: ReadonlySet<string>,
): Promise<Proposal> {
  const { lockfileOnly, exclude = [] } = options;
  const words = exclude.filter((word) => namesComponent(word, project));
  const excluded = exclude.filter((word) => !words.includes(word));
  const { pins, staged, blockers, moved } = await resolveUpdate(
    project,
    context,
    { ...options, exclude: excluded },
    held,
  );
  refuseBlockedUpdate(blockers);
  const proposal: Proposal = {
    candidate: stateWith(project, { file: moved.file, pins }),
    intent: lockfileOnly ? { kind: "write-files" } : { kind: "update", held },
    staged,
  };
  const among = new Set(words.map((word) => word.slice(0, word.indexOf(":"))));
  return (await withComponents(context, project, proposal, { words, among, action: "leave-out" })).proposal;
}

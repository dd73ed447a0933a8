import type { StagingContext } from "../install/sources/source.js";
import type { Fault } from "../platform/blame.js";
import { faultsOf } from "../platform/blame.js";
import type { Warning } from "../platform/context.js";
import { chosenLayer, type LayerChoice } from "../project/chosen-layer.js";
import type { Project } from "../project/project.js";
import type { ChangeOptions } from "../types.js";
import type { Proposal } from "./candidate.js";
import { decide } from "./decide.js";
import { type Propose, proposeIn } from "./in-layer.js";
import { clearResolved } from "./patches/conflicts.js";

export interface Retrying {
  /** Is told which packages have stopped the change, and says whether the command has something else to propose. */
  retry?: ((faults: readonly Fault[]) => boolean) | undefined;
}

type Decision = Awaited<ReturnType<typeof decide>>;

/**
 * Proposes a change and decides it, as often as the command wants to try. All attempts share what has been fetched.
 * `around` is given each decision to run, with the number of files that its proposal has staged. `tidyUp` is for
 * when the change has been committed.
 */
export async function proposeAndDecide(
  staging: StagingContext,
  project: Project,
  propose: Propose,
  options: ChangeOptions & LayerChoice & Retrying,
  around = (_fileCount: number, work: () => Promise<Decision>) => work(),
): Promise<Decision & { proposal: Proposal; tidyUp: () => void }> {
  const { retry } = options;
  // What is said about a proposal holds only for that attempt, so it waits until that is known to be the last.
  let waiting: Warning[] | undefined;
  const warn: StagingContext["warn"] = (code, message) =>
    waiting ? void waiting.push({ code, message }) : staging.warn(code, message);
  const context = retry ? { ...staging, warn } : staging;
  // What would be a question, or only a warning in a dry run, must refuse if the command is to go on without it.
  const deciding = retry
    ? { ...options, dryRun: false, approve: undefined, approveSigners: undefined }
    : options;
  const proposing: Propose = async (...given) => {
    const proposal = await propose(...given);
    waiting = [];
    return proposal;
  };
  const blamed = new Set<string>();
  // A package that was left out may still have a conflict that the user is working on.
  const tidyUp = () => clearResolved(context, blamed);
  for (;;) {
    try {
      const proposal = await proposeIn(chosenLayer(project, options), project, context, proposing, options);
      const fileCount = (proposal.staged ?? []).reduce((count, { pin }) => count + pin.files.length, 0);
      const decision = await around(fileCount, () => decide(context, project, proposal, deciding));
      return { proposal, tidyUp, ...decision };
    } catch (error) {
      const faults = faultsOf(error);
      if (!retry?.(faults)) throw error;
      for (const { name } of faults) blamed.add(name);
      waiting = undefined;
    } finally {
      for (const { code, message } of waiting ?? []) staging.warn(code, message);
      waiting = undefined;
    }
  }
}

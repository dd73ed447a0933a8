import type { Proposal } from "../change/candidate.js";
import { change } from "../change/change.js";
import { isUnattended } from "../manifest/vocabulary.js";
import { assertDefined } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { asInspected } from "../project/inspection.js";
import { openPackages } from "../project/packages.js";
import { knownNames, requirePin, requireProject, stateWith } from "../project/state.js";
import { approvalFor, approvalsOf, withApprovals } from "../provenance/approvals.js";
import type { ChangeResult, SourceOptions, TrustOptions } from "../types.js";

export interface ApproveOptions extends SourceOptions, TrustOptions {
  names: readonly string[];
  dryRun?: boolean | undefined;
}

/**
 * Approves what the pinned bytes can do, and writes that into the project file. It activates only what `update --propose`
 * has kept from agents, since the commit that approves such a package must also hold its files and entries.
 */
export async function approve(options: ApproveOptions): Promise<ChangeResult> {
  const powers: ChangeResult["powers"] = [];
  const result = await change(
    "approve",
    { ...options, filesOnly: true, prefersOwn: true },
    async (project, context): Promise<Proposal> => {
      requireProject(project);
      const pins = [...knownNames(options.names, project)].map(
        (name) => [name, requirePin(name, project)] as const,
      );
      if (pins.length === 0)
        throw new SkillpmError("usage", "No package is named.", `Run ${quotedCommand`approve <name...>`}.`);
      const packages = openPackages(context, project);
      await packages.fetch(pins);
      const approvals = approvalsOf(project.file);
      for (const [name, pin] of pins) {
        const inspection = assertDefined(await packages.inspect(name, pin));
        const uses = inspection.uses.filter(({ power }) => isUnattended(power));
        if (uses.length > 0) approvals.set(name, approvalFor(asInspected(pin, inspection), uses));
        for (const use of uses) powers.push({ name, ...use });
      }
      const file = withApprovals(project.file, approvals);
      const taken = pins.flatMap(([name, { proposed, ...pin }]) => (proposed ? [[name, pin] as const] : []));
      if (taken.length === 0)
        return { candidate: stateWith(project, { file }), intent: { kind: "write-files" } };
      return {
        candidate: stateWith(project, { file, pins: new Map([...project.pins, ...taken]) }),
        intent: { kind: "toggle", names: new Set(taken.map(([name]) => name)) },
      };
    },
  );
  return { ...result, outcome: result.outcome === "locked" ? "approved" : result.outcome, powers };
}

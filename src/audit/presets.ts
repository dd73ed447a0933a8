// The lockfile holds a preset's settings, and a pull request can write any. Only the source can bear them out.

import type { Preset } from "../install/presets/inherit.js";
import { presetSpec } from "../install/presets/inherit.js";
import { readPreset } from "../install/presets/read.js";
import { cachedRepository } from "../install/sources/git/cache.js";
import { isReachable } from "../install/sources/git/refs.js";
import { withSource } from "../install/sources/open.js";
import type { SourceContext } from "../install/sources/source.js";
import { specOfPin } from "../install/sources/spec/spec.js";
import { joinPaths } from "../install/sources/spec/type.js";
import { finding, type RuleId } from "../manifest/audit-rules.js";
import { lockfileName } from "../manifest/names.js";
import { assertDefined } from "../platform/collections.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { missingRequired, presetBreaches } from "../project/project-policy.js";
import type { ProjectState } from "../project/state.js";
import type { Policy } from "../provenance/policy.js";
import { type PolicyFinding, waiverOf } from "../provenance/waivers.js";
import { defaultBranchProblem, refProblem, ruleForFailure } from "./revisions.js";

/** Holds the team's presets, and what it must have, against the policies. Online, it also asks each preset's source. */
export async function checkPresets(
  team: ProjectState,
  policies: readonly Policy[],
  context: SourceContext,
): Promise<PolicyFinding[]> {
  const { scope } = team;
  const findings = missingRequired(team, policies);
  for (const { preset } of team.layers) {
    if (!preset) continue;
    const { name, pin } = preset;
    const breaches = presetBreaches(name, pin, policies, scope);
    findings.push(...breaches.map((found) => ({ ...found, digest: pin.digest })));
    // A lockfile can name any host, so a source that a policy forbids is not contacted.
    const isForbidden = breaches.some(
      (found) =>
        found.finding.rule === "policy-source" && !waiverOf(found, policies, scope, () => [pin.digest]),
    );
    if (isForbidden || (context.offline && pin.source.type !== "folder")) continue;
    const doubt = await doubtPreset(preset, context);
    if (!doubt) continue;
    const [rule, hint]: [RuleId, string] = context.offline
      ? ["source-changed", `; ${quotedCommand`update ${name}`} takes that up`]
      : [doubt.rule, ""];
    findings.push({
      finding: finding(rule, null, lockfileName, `The preset ${name}: ${doubt.message}${hint}`),
    });
  }
  return findings;
}

async function doubtPreset(
  { name, pin: { source, digest } }: Preset,
  context: SourceContext,
): Promise<{ rule: RuleId; message: string } | undefined> {
  const mismatch = (message: string) => ({ rule: "source-mismatch", message }) as const;
  try {
    const spec = { ...specOfPin(source), integrity: undefined, path: undefined };
    if (source.type === "git") {
      const repository = cachedRepository(spec, context);
      if (!(await isReachable(repository, source.commit)))
        return {
          rule: "commit-unreachable",
          message: `no branch or tag of ${source.url} leads to ${source.commit}`,
        };
      const { ref, refAndPath } = presetSpec(name);
      const check = (ref ?? refAndPath) === undefined ? defaultBranchProblem : refProblem;
      const problem = await check(repository, source);
      if (problem) return mismatch(problem);
    }
    const folder = assertDefined(joinPaths(source.path));
    const { pin } = await withSource(spec, context, (opened) => readPreset(opened, folder, name));
    return pin.digest === digest
      ? undefined
      : mismatch(`its source gives other settings than ${lockfileName} pins`);
  } catch (error) {
    rethrowUnlessUserError(error);
    return { rule: ruleForFailure(error), message: error.message.replace(/\.$/, "") };
  }
}

import type { Finding } from "../manifest/public-types.js";
import type { Waiver } from "../manifest/schemas/policy.js";
import type { Scope } from "../manifest/scope.js";
import { matchesPath } from "./globs.js";
import type { Policy } from "./policy.js";

/** A finding, and the policy that it breaks if it is a policy's. */
export interface PolicyFinding {
  finding: Finding;
  policy?: Policy | undefined;
}

/**
 * The waiver that accepts a finding. Under an outer policy the project's own count for nothing, and one outer
 * policy cannot waive another's rules. `digests` are those of the package and of what is at the path.
 */
export function waiverOf(
  { finding, policy: broken }: PolicyFinding,
  policies: readonly Policy[],
  scope: Scope,
  digests: () => readonly (string | undefined)[],
): Waiver | undefined {
  const outer = policies.filter(({ isOuter }) => isOuter);
  const [file = ""] = finding.path.split("#/", 1);
  for (const policy of broken?.isOuter ? [broken] : outer.length > 0 ? outer : policies) {
    const waiver = policy.rules.ignore?.find(
      ({ rule, path, digest }) =>
        rule === finding.rule &&
        [finding.path, file].some((one) => matchesPath(path, one, policy, scope)) &&
        (digest === undefined || digests().includes(digest)),
    );
    if (waiver) return waiver;
  }
  return undefined;
}

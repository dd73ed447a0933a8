import type { Finding } from "../manifest/public-types.js";
import type { Waiver } from "../manifest/schemas/policy.js";
import type { Scope } from "../manifest/scope.js";
import { matchesPath } from "./globs.js";
import type { Policy } from "./policy.js";

/** A finding, with the policy that it breaks if it comes from a policy's rule. */
export interface PolicyFinding {
  finding: Finding;
  policy?: Policy | undefined;
}

/**
 * Finds the waiver that accepts a finding. Under an outer policy the project's own waivers do not count, and
 * one outer policy cannot waive another's rules. `digests` gives those of the package and of the file at the
 * finding's path.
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

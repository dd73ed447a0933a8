import type { Finding, Waiver } from "../manifest/public-types.js";
import type { Scope } from "../manifest/scope.js";
import { groupBy, lazy, memoised } from "../platform/collections.js";
import { matchesPath } from "./globs.js";
import type { Policy } from "./policy.js";

/** A finding, with the policy that it breaks if it comes from a policy's rule. */
export interface PolicyFinding {
  finding: Finding;
  policy?: Policy | undefined;
  /** For something unmanaged: the digest of what it means, and of the scripts that it runs. */
  digest?: string | undefined;
}

/**
 * The policies that may accept a finding, given the policy whose rule it breaks. Under an outer policy the project's
 * own has no say, and one outer policy cannot waive another's rules. A preset grants nothing, so it can only make
 * exceptions to its own rules, and the project can make none to them.
 */
export function authoritiesOver(broken: Policy | undefined, policies: readonly Policy[]): Policy[] {
  if (broken?.isOuter) return [broken];
  const outer = policies.filter(({ isOuter }) => isOuter);
  if (broken?.isPreset) return [broken, ...outer];
  return outer.length > 0 ? outer : policies.filter(({ isPreset }) => !isPreset);
}

/** Finds the waiver that accepts a finding. `digests` gives those of the package and of what is at the finding's path. */
export function waiverOf(
  { finding, policy: broken }: PolicyFinding,
  policies: readonly Policy[],
  scope: Scope,
  digests: () => readonly (string | undefined)[],
): Waiver | undefined {
  const [file = ""] = finding.path.split("#/", 1);
  const known = lazy(digests);
  for (const policy of authoritiesOver(broken, policies)) {
    const byDigest = indexOf(policy).get(finding.rule);
    if (!byDigest) continue;
    const isBound = byDigest.size > (byDigest.has("") ? 1 : 0);
    const waiver = [...(isBound ? known() : []), ""]
      .flatMap((digest) => (digest === undefined ? [] : (byDigest.get(digest) ?? [])))
      .find(({ path }) => [finding.path, file].some((one) => matchesPath(path, one, policy, scope)));
    if (waiver) return waiver;
  }
  return undefined;
}

/** A policy may have a waiver for every finding, so they are looked up by rule and then by digest, if they have one. */
const indexOf = memoised(
  ({ rules: { ignore = [] } }: Policy) =>
    new Map(
      [...groupBy(ignore, ({ rule }) => rule)].map(([rule, waivers]) => [
        rule,
        groupBy(waivers, ({ digest = "" }) => digest),
      ]),
    ),
);

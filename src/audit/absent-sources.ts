import { join } from "node:path";
import type { SourceContext } from "../install/sources/source.js";
import { withoutPatch } from "../manifest/patches/record.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { asPinned } from "../project/inspection.js";
import type { Inspect } from "../project/packages.js";
import { withScratchFolder } from "../project/staging.js";
import type { ProjectState } from "../project/state.js";
import type { Policy } from "../provenance/policy.js";
import { checkPolicies } from "../provenance/policy-check.js";

/**
 * Gives a way to read a disabled or uninstalled extension from its source, since only its files say which entries are
 * its own. A lockfile can name any host, so a source that a policy forbids is not contacted.
 */
export function absentReader(
  context: SourceContext,
  project: ProjectState,
  policies: readonly Policy[],
): Inspect {
  const ofSources = policies.map((policy) => ({ ...policy, rules: { sources: policy.rules.sources } }));
  return async (name, pin) => {
    if (pin.kind !== "extension") return undefined;
    const checked = {
      ...asPinned(name, pin, project.roots(), undefined),
      attestationProblem: async () => undefined,
    };
    const { findings } = await checkPolicies(checked, ofSources, context.scope);
    if (findings.some(({ finding }) => finding.rule === "policy-source")) return undefined;
    const { restorePins } = await import("../install/stage/restore.js");
    return withScratchFolder(async (folder) => {
      const staging = { ...context, newFolder: () => join(folder, "package"), wantsArchive: undefined };
      const [staged] = await restorePins(new Map([[name, withoutPatch(pin)]]), staging);
      return staged;
    }).catch((error: unknown) => {
      rethrowUnlessUserError(error);
      // A source that is gone is a good reason to have disabled it, so this is no finding.
      if (!context.offline && !project.enabled.has(name))
        context.warn(
          "not-checked",
          `${name} is disabled and could not be fetched, so any entries of it count as the project's own: ${error.message}`,
        );
      return undefined;
    });
  };
}

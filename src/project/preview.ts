// What `info` shows of a package in a source.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stagePreview, type Wanted } from "../install/resolve/preview.js";
import type { StagingContext } from "../install/sources/source.js";
import type { StagedPackage } from "../install/stage/stage.js";
import { skillFileName } from "../manifest/names.js";
import { extensionCost, extensionText, skillCost } from "../manifest/package-text.js";
import type { PackagePreview, SignatureSummary } from "../manifest/public-types.js";
import { assertDefined } from "../platform/collections.js";
import { readPolicies } from "../provenance/policy.js";
import { checkPolicies } from "../provenance/policy-check.js";
import type { PolicyOptions } from "../types.js";
import { asPinned } from "./inspection.js";
import { refusalIn } from "./search-policy.js";
import { type ProjectState, stateOf } from "./state.js";

interface Preview {
  staged: StagedPackage;
  /** The project as it would be with this package alone. */
  alone: ProjectState;
  signature: SignatureSummary;
  text: string;
  preview: PackagePreview;
}

export async function previewPackage(
  options: Wanted & PolicyOptions,
  project: ProjectState,
  context: StagingContext,
): Promise<Preview> {
  const { scope } = project;
  const policies = readPolicies(project, options.policy);
  const { staged, license, installed, install } = await stagePreview(options, project.pins, context);
  const { name, pin, folder, facts, warnings } = staged;
  for (const { code, message } of warnings) context.warn(code, message);
  const alone = stateOf(scope, project.file, new Map([[name, pin]]));
  // Any npm provenance in the pin was verified a moment ago.
  const checked = {
    ...asPinned(name, pin, alone.roots(), staged),
    attestationProblem: async () => undefined,
  };
  const result = await checkPolicies(checked, policies, scope);
  const { skill, extension } = facts;
  const text = extension ? extensionText(extension, null) : readFileSync(join(folder, skillFileName), "utf8");
  const contextCost = extension ? extensionCost(extension) : skillCost(name, assertDefined(skill), text);
  const forbidden = refusalIn(result, policies, scope, pin.digest);
  return {
    staged,
    alone,
    signature: result.signature,
    text,
    preview: { license, contextCost, forbidden, installed, install },
  };
}

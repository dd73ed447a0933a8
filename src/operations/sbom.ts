import { cycloneDxOf } from "../audit/sbom.js";
import { refuseDisagreement } from "../install/resolve/agreement.js";
import { operate } from "../project/context.js";
import { readLayers } from "../project/layered-files.js";
import { warnIfUnsettled } from "../project/recovery.js";
import { layerStates, requireProject } from "../project/state.js";
import type { Report, ScopeOptions } from "../types.js";

export interface SbomResult extends Report {
  /** A CycloneDX document. */
  bom: object;
}

/** Lists what the lockfile pins as a bill of materials. It does not check the installed files; `audit` does. */
export function sbom(options: ScopeOptions = {}): Promise<SbomResult> {
  return operate("sbom", options, async (scope, context) => {
    warnIfUnsettled(scope, context);
    // A bill of materials describes the repository, so nothing personal is in it.
    const project = layerStates(await readLayers(scope, context)).team;
    requireProject(project);
    const { requests, pins, enabled } = project;
    refuseDisagreement(requests, pins, project.file);
    return {
      bom: cycloneDxOf({ pins, requested: requests.keys(), isEnabled: (name) => enabled.has(name) }),
    };
  });
}

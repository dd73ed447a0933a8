import { cycloneDxOf } from "../audit/sbom.js";
import { refuseDisagreement } from "../install/resolve/agreement.js";
import { enabledPins } from "../manifest/dependencies.js";
import { operate } from "../project/context.js";
import { readFiles, requireProject } from "../project/project.js";
import { warnIfUnsettled } from "../project/recovery.js";
import type { Report, ScopeOptions } from "../types.js";

export interface SbomResult extends Report {
  /** A CycloneDX document. */
  bom: object;
}

/** What the lockfile pins. `audit` proves that the disk holds it. */
export function sbom(options: ScopeOptions = {}): Promise<SbomResult> {
  return operate("sbom", options, async (scope, context) => {
    warnIfUnsettled(scope, context);
    const files = readFiles(scope);
    requireProject(scope, files);
    const { project, pins } = files;
    refuseDisagreement(project.requests, pins);
    const enabled = enabledPins(project, pins);
    return {
      bom: cycloneDxOf({ pins, requested: project.requests.keys(), isEnabled: (name) => enabled.has(name) }),
    };
  });
}

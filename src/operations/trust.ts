import { hasComponents } from "../manifest/lockfile.js";
import { operate } from "../project/context.js";
import { projectGrants } from "../project/grants.js";
import { openPackages } from "../project/packages.js";
import { withPreview } from "../project/staging.js";
import { revokeGrants, writeGrants } from "../project/trust.js";
import type { Report, SourceOptions } from "../types.js";

export interface TrustProjectOptions extends SourceOptions {
  revoke?: boolean | undefined;
}

export interface TrustResult extends Report {
  /** One description for each thing that skillpm may now do for this project. */
  trusted: string[];
}

/** Trusts exactly the commands and outside folders that the project has now. */
export function trust(options: TrustProjectOptions = {}): Promise<TrustResult> {
  return operate("trust", options, async (scope, context) => {
    if (options.revoke) {
      revokeGrants(scope);
      return { trusted: [] };
    }
    const grants = await withPreview(scope, context, async (project, staging) => {
      const packages = openPackages(staging, project);
      // A fresh clone has only the pins, so extensions are fetched to learn which commands they would run.
      await packages.fetch([...project.enabled].filter(([, pin]) => hasComponents(pin)));
      return projectGrants(project, packages.inspect);
    });
    await writeGrants(
      scope,
      grants.map(({ hash }) => hash),
    );
    return { trusted: grants.map(({ description }) => description) };
  });
}

import { enabledPins } from "../manifest/dependencies.js";
import { operate, withPreview } from "../project/context.js";
import { stockOf } from "../project/packages.js";
import { projectGrants, writeGrants } from "../project/trust.js";
import type { Report, SourceOptions } from "../types.js";

export interface TrustProjectOptions extends SourceOptions {
  revoke?: boolean | undefined;
}

export interface TrustResult extends Report {
  /** What skillpm may now do for this project, in words. */
  trusted: string[];
}

/** Trusts exactly the commands and outside folders that the project has now. */
export function trust(options: TrustProjectOptions = {}): Promise<TrustResult> {
  return operate("trust", options, async (scope, context) => {
    const needs = options.revoke
      ? []
      : await withPreview(scope, context, async (current, context) => {
          const stock = stockOf(current, context);
          // A fresh clone has only the pins, and the commands to trust are in the bytes.
          await stock.stage(
            [...enabledPins(current.project, current.pins)].filter(([, { kind }]) => kind === "extension"),
          );
          return projectGrants(scope, current, stock.inspect);
        });
    await writeGrants(
      scope,
      needs.map(({ hash }) => hash),
    );
    return { trusted: needs.map(({ description }) => description) };
  });
}

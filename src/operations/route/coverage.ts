import { coverageOf } from "../../routing/coverage.js";
import { operate } from "../operate.js";
import { survey } from "./survey.js";
import type { RouteCoverageResult, RouteFilter } from "./types.js";

export function routeCoverage(options: RouteFilter = {}): Promise<RouteCoverageResult> {
  return operate("route", options, async (scope, context) =>
    coverageOf((await survey(scope, context, options)).entries, context.signal),
  );
}

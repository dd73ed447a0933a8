import type { Finding } from "../../manifest/public-types.js";
import { checkEntries } from "../../routing/check.js";
import { suiting } from "../../routing/read/entries.js";
import { readLaneLimits } from "../../routing/read/limits.js";
import { operate } from "../operate.js";
import type { ScopeOptions } from "../types.js";
import { survey } from "./survey.js";
import type { RouteCheckResult } from "./types.js";

export function routeCheck(options: ScopeOptions = {}): Promise<RouteCheckResult> {
  return operate("route", options, async (scope, context) => {
    const findings: Finding[] = [];
    const { entries, configs, where, reading } = await survey(scope, context, {}, ({ rule, path, message }) =>
      findings.push({ rule, severity: "error", package: null, path, message }),
    );
    // These two read the files that only some calls need, and report the bad ones.
    await readLaneLimits(configs, reading);
    await suiting(entries, {}, reading);
    await checkEntries(entries, where, reading);
    return { ok: findings.length === 0, checked: entries.length, findings };
  });
}

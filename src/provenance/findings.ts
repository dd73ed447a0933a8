import { auditRules, type RuleId } from "../manifest/audit-rules.js";
import type { Finding } from "../manifest/public-types.js";

export function finding(rule: RuleId, name: string | null, path: string, message: string): Finding {
  return { rule, severity: auditRules[rule].severity, package: name, path, message };
}

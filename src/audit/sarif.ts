import { isAbsolute, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { auditRules } from "../manifest/audit-rules.js";
import type { AuditFinding, WaivedFinding } from "../manifest/public-types.js";
import { sha256 } from "../platform/hash.js";
import { skillpmVersion } from "../platform/version.js";

/** Builds a SARIF 2.1.0 log. Viewers resolve paths from the repository's root, so `prefix` is the project's folder. */
export function sarifOf(findings: readonly (AuditFinding | WaivedFinding)[], prefix: string): object {
  const rules = Object.entries(auditRules).map(([id, { severity, meaning }]) => ({
    id,
    shortDescription: { text: meaning.replaceAll("`", "") },
    defaultConfiguration: { level: severity },
  }));
  const results = findings.map((finding) => {
    const { rule, severity, package: name, path, message, file, line } = finding;
    const uri = isAbsolute(file)
      ? pathToFileURL(file).href
      : Array.from(Buffer.from(posix.join(prefix, file)).toString().split("/"), encodeURIComponent).join("/");
    return {
      ruleId: rule,
      ruleIndex: rules.findIndex(({ id }) => id === rule),
      // A waived finding is only a note, so that a viewer that ignores suppressions does not fail a build for it.
      level: "reason" in finding ? "note" : severity,
      message: { text: literal(message) },
      locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: line } } }],
      partialFingerprints: { "skillpm/v1": sha256(JSON.stringify([rule, name, path])) },
      ...("reason" in finding
        ? { suppressions: [{ kind: "external", status: "accepted", justification: literal(finding.reason) }] }
        : {}),
    };
  });
  return {
    $schema: "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "skillpm", semanticVersion: skillpmVersion, rules } }, results }],
  };
}

/** Escapes a message, because even plain SARIF text treats `[text](target)` as a link and `{0}` as a placeholder. */
function literal(text: string): string {
  return text
    .replace(/[\\[\]]/g, "\\$&")
    .replace(/[{}]/g, "$&$&")
    .replace(/\p{Cc}+/gu, " ");
}

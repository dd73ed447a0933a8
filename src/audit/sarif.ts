import { isAbsolute, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { remedyOf } from "../manifest/audit-remedies.js";
import { auditRules } from "../manifest/audit-rules.js";
import type { AuditFinding, WaivedFinding } from "../manifest/public-types.js";
import { sha256 } from "../platform/hash.js";
import { skillpmVersion } from "../platform/version.js";

interface AuditedProject {
  /** Its path among the projects of a recursive audit, or `.`. */
  path: string;
  /** Its folder from the repository's root, which is where viewers start a path. */
  prefix: string;
  findings: readonly (AuditFinding | WaivedFinding)[];
}

/** Builds a SARIF 2.1.0 log. All projects are in one run, since GitHub takes one for each tool and category. */
export function sarifOf(projects: readonly AuditedProject[]): object {
  const rules = Object.entries(auditRules).map(([id, { severity, meaning }]) => {
    const text = meaning.replaceAll("`", "");
    const remedy =
      id === "audit-failed"
        ? "Correct what the message names, and audit again."
        : `${remedyOf(id)?.replaceAll("`", "") ?? "Run skillpm audit in the project to see it again."} To accept the finding, add a waiver of ${id} to the policy's "ignore".`;
    return {
      id,
      shortDescription: { text },
      fullDescription: { text },
      help: { text: `${text} ${remedy}` },
      defaultConfiguration: { level: severity },
    };
  });
  const all = projects.flatMap(({ path, prefix, findings }) =>
    findings.map((finding) => ({ finding, prefix, project: path === "." ? [] : [path] })),
  );
  const results = all.map(({ finding, prefix, project }) => {
    const { rule, severity, package: name, path, message, file, line } = finding;
    const uri = isAbsolute(file)
      ? pathToFileURL(file).href
      : Array.from(Buffer.from(posix.join(prefix, file)).toString().split("/"), encodeURIComponent).join("/");
    // GitHub requires all four. A finding knows only its line, so the region is the start of it.
    const region = { startLine: line, startColumn: 1, endLine: line, endColumn: 1 };
    return {
      ruleId: rule,
      ruleIndex: rules.findIndex(({ id }) => id === rule),
      // A waived finding is only a note, so that a viewer that ignores suppressions does not fail a build for it.
      level: "reason" in finding ? "note" : severity,
      message: { text: literal([...project, message].join(": ")) },
      locations: [{ physicalLocation: { artifactLocation: { uri }, region } }],
      partialFingerprints: { "skillpm/v1": sha256(JSON.stringify([rule, name, path, ...project])) },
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

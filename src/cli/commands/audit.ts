import { Option } from "commander";
import type { AuditResult } from "../../operations/audit.js";
import { groupBy } from "../../platform/collections.js";
import { defineCommand, withPolicyFlag } from "../define.js";
import { codeSpan } from "../markdown.js";
import { renderFindings } from "../render.js";
import { type Flags, run } from "../run.js";
import { counted, jsonText, oneLine } from "../text.js";

interface AuditFlags extends Flags {
  strict?: boolean;
  online?: boolean;
  format: "text" | "sarif" | "markdown";
}

export const audit = () =>
  withPolicyFlag(
    defineCommand("audit", "check every installed byte against the lockfile and the policy", [
      ["audit", "offline; exits 1 for any error"],
      ["audit --strict --online --policy ~/org.json", "the whole gate"],
      ["audit --format sarif > audit.sarif", "for code scanning"],
    ]),
  )
    .option("--strict", "fail on warnings too")
    .option("--online", "also prove that each source holds the pinned bytes")
    .addOption(
      new Option("--format <format>", "text, sarif or markdown")
        .choices(["text", "sarif", "markdown"])
        .default("text")
        .conflicts("json"),
    )
    .action(async ({ strict, online, format, ...flags }: AuditFlags) => {
      const sarif = format === "sarif" ? await import("../../operations/sarif.js") : undefined;
      await run(
        flags,
        async (call) => (await import("../../operations/audit.js")).audit({ ...call, strict, online }),
        (result) =>
          sarif ? [jsonText(sarif.toSarif(result))] : format === "text" ? asText(result) : asMarkdown(result),
        ({ ok }) => (ok ? 0 : 1),
      );
    });

function verdictOf({ checked, packages, findings, waived }: AuditResult): string {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const counts = `${counted(errors, "error")}, ${counted(findings.length - errors, "warning")}`;
  const verdict =
    waived.length > 0
      ? `${counts}, ${waived.length} waived`
      : findings.length > 0
        ? counts
        : `every byte ${packages.some(({ link }) => link) ? "outside the live links " : ""}matches the lockfile`;
  return `Audited ${counted(checked, "package")}: ${verdict}.`;
}

function signaturesOf({ packages }: AuditResult): string[] {
  const groups = groupBy(packages, ({ signature }) => signature.status);
  if ([...groups.keys()].every((status) => status === "unsigned")) return [];
  const counts = ["verified", "unverified", "invalid", "unsigned"].flatMap((status) =>
    groups.has(status) ? `${groups.get(status)?.length} ${status}` : [],
  );
  return [`Signatures: ${counts.join(", ")}.`];
}

function patchesOf({ packages }: AuditResult, show: (name: string) => string): string[] {
  const names = packages.flatMap(({ name, patch }) => (patch ? show(name) : []));
  return names.length === 0 ? [] : [`Patched: ${names.join(", ")}.`];
}

function asText(result: AuditResult): string[] {
  const { findings, waived, policies } = result;
  return [
    ...renderFindings(
      findings,
      result.packages.flatMap(({ name, personal }) => (personal ? name : [])),
    ),
    ...waived.map(({ rule, message, reason }) => oneLine(`waived[${rule}]: ${message} (${reason})`)),
    ...(policies.length > 0 ? [oneLine(`Policy: ${policies.join(", ")}.`)] : []),
    ...signaturesOf(result),
    ...patchesOf(result, oneLine),
    verdictOf(result),
  ];
}

/** The findings are a list, not a table, because a `|` in a message would end a cell even inside code. */
function asMarkdown(result: AuditResult): string[] {
  const { ok, findings, waived, policies } = result;
  const items = [...findings, ...waived].map((finding) => {
    const { severity, rule, file, line, message } = finding;
    const [label, note] =
      "reason" in finding ? ["waived", ` (${codeSpan(String(finding.reason))})`] : [severity, ""];
    return `- **${label}** ${codeSpan(rule)} at ${codeSpan(`${file}:${line}`)}: ${codeSpan(message)}${note}`;
  });
  const policy = policies.length > 0 ? [`Policy: ${policies.map(codeSpan).join(", ")}.`] : [];
  return [
    `### skillpm audit ${ok ? "passed" : "failed"}`,
    "",
    [verdictOf(result), ...signaturesOf(result), ...patchesOf(result, codeSpan), ...policy].join(" "),
    ...(items.length > 0 ? ["", ...items] : []),
  ];
}

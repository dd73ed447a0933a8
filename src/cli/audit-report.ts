import { remedyOf } from "../manifest/audit-remedies.js";
import type { AuditResult } from "../operations/audit.js";
import type { ProjectsResult } from "../operations/for-each-project.js";
import { groupBy } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { codeSpan, joined } from "./markdown.js";
import { sections, tally } from "./recursive.js";
import { renderFindings } from "./render.js";
import { printFailure } from "./terminal.js";
import { commandText, counted, jsonText, oneLine } from "./text.js";

type Failure = { code: string; message: string; hint: string };

export const exitCodeOfAudit = ({ ok }: AuditResult) => (ok ? 0 : 1);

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

export function asText(result: AuditResult): string[] {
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

export function manyAsText(results: ProjectsResult<AuditResult>): string[] {
  return [...sections(results, asText), ...skippedOf(results, commandText), tally(results, exitCodeOfAudit)];
}

/** One list for an outer policy. A waiver is bound to its bytes, so it accepts nothing new in another project. */
export function manyAsWaivers({ projects }: ProjectsResult<AuditResult>): string[] {
  for (const { path, error } of projects)
    if (error) printFailure(new SkillpmError(error.code, `${path}: ${error.message}`, error.hint));
  const waivers = projects.flatMap(({ result }) => result?.waivers ?? []);
  const same = groupBy(waivers, ({ rule, path, digest }) => JSON.stringify([rule, path, digest]));
  return [jsonText({ ignore: [...same.values()].map(([first]) => first) })];
}

function skippedOf({ skipped }: ProjectsResult<AuditResult>, show: (path: string) => string): string[] {
  if (skipped.length === 0) return [];
  return [`Not audited, since the repository's root is no project: ${skipped.map(show).join(", ")}.`];
}

export function asMarkdown(result: AuditResult): string[] {
  return joined(titleOf(result.ok), bodyOf(result));
}

export function failureAsMarkdown(error: Failure): string[] {
  return joined(titleOf(false), bodyOfFailure(error));
}

/** The projects that failed come first, since a job's summary is read from the top. */
export function manyAsMarkdown(results: ProjectsResult<AuditResult>): string[] {
  const parts = results.projects
    .toSorted((left, right) => Number(left.result?.ok ?? false) - Number(right.result?.ok ?? false))
    .flatMap(({ path, result, error }) => [
      [`#### ${codeSpan(path)} ${result?.ok ? "passed" : "failed"}`],
      error ? bodyOfFailure(error) : bodyOf(result),
    ]);
  const summary = [tally(results, exitCodeOfAudit, codeSpan), ...skippedOf(results, codeSpan)].join(" ");
  return [...titleOf(results.ok), "", summary, ...parts.flatMap((block) => ["", ...block])];
}

function titleOf(ok: boolean): string[] {
  return [`### skillpm audit ${ok ? "passed" : "failed"}`];
}

function bodyOfFailure({ code, message, hint }: Failure): string[] {
  const item = `- **error** ${codeSpan("audit-failed")} (${codeSpan(code)}): ${codeSpan(`${message} ${hint}`)}`;
  return ["Nothing was checked.", "", item];
}

/** The findings are a list, not a table, because a `|` in a message would end a cell even inside code. */
function bodyOf(result: AuditResult): string[] {
  const { findings, waived, policies } = result;
  const items = [...findings, ...waived].map((finding) => {
    const { severity, rule, file, line, message } = finding;
    const [label, note] =
      "reason" in finding ? ["waived", ` (${codeSpan(String(finding.reason))})`] : [severity, ""];
    return `- **${label}** ${codeSpan(rule)} at ${codeSpan(`${file}:${line}`)}: ${codeSpan(message)}${note}`;
  });
  const policy = policies.length > 0 ? [`Policy: ${policies.map(codeSpan).join(", ")}.`] : [];
  return [
    [verdictOf(result), ...signaturesOf(result), ...patchesOf(result, codeSpan), ...policy].join(" "),
    ...(items.length > 0 ? ["", ...items] : []),
    ...[...new Set(findings.flatMap(({ rule }) => remedyOf(rule) ?? []))].flatMap((remedy) => ["", remedy]),
  ];
}

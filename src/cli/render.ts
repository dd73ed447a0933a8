import type { Finding, PackageSummary, SignatureSummary } from "../manifest/public-types.js";
import type { Power } from "../manifest/vocabulary.js";
import { isUnattended } from "../manifest/vocabulary.js";
import { quotedCommand } from "../platform/hints.js";
import type { ChangeResult, PackageChange, PlanStep } from "../types.js";
import { paint } from "./terminal.js";
import { counted, oneLine, plain, table } from "./text.js";

const marks = {
  added: ["+", "green"],
  updated: ["~", "yellow"],
  removed: ["-", "red"],
  enabled: ["+", "green"],
  disabled: ["-", "yellow"],
  placed: ["=", "cyan"],
} as const;

export function revisionOf({ version, provenance, digest }: PackageSummary): string {
  const id = provenance.commit?.slice(0, 7) ?? digest.slice(0, "sha256:".length + 7);
  return version === null ? id : `${version} (${id})`;
}

export function sourceOf({ source, provenance: { requested, ref } }: PackageSummary): string {
  if (ref === null || requested.includes(source.type === "npm" ? `${source.url}@` : "#")) return requested;
  return `${requested}${source.type === "npm" ? "@" : "#"}${ref}`;
}

/** What sets a package apart from a plain skill. */
export function traitsOf({ kind, powers }: PackageSummary, signature?: SignatureSummary): string {
  const signed = signature
    ? [signature.status === "verified" ? "signed" : `${signature.status} signature`]
    : [];
  const traits = [...(kind === "skill" ? [] : [kind]), ...powers, ...signed];
  return traits.length === 0 ? "" : `[${traits.join(", ")}]`;
}

export const powerNouns: Record<Power, string> = {
  hooks: "a hook",
  mcp: "an MCP server",
  "inline-shell": "inline shell",
  "allowed-tools": "pre-approved tools",
  scripts: "a script",
};

export function renderPowers(powers: ChangeResult["powers"]): string[] {
  return powers.map(
    ({ name, power, detail }) =>
      `  ${plain(`${name} has ${powerNouns[power]}: ${detail.replaceAll("\n", "\\n")}`)}`,
  );
}

export function renderChanges(
  changes: readonly PackageChange[],
  signatures: ChangeResult["signatures"] = [],
): string[] {
  const signatureOf = new Map(signatures.map((one) => [one.name, one]));
  const rows = table(
    changes.map(({ name, action, from, to }) => {
      const revisions = (action === "updated" ? [from, to] : [to ?? from]).flatMap((one) =>
        one ? revisionOf(one) : [],
      );
      return [
        name,
        [...new Set(revisions)].join(" -> "),
        action === "disabled" ? "(disabled)" : to ? sourceOf(to) : "",
        action === "disabled" || !to ? "" : traitsOf(to, signatureOf.get(name)),
      ];
    }),
  );
  return changes.map(({ action }, index) => `${paint(marks[action][1], marks[action][0])} ${rows[index]}`);
}

function renderPlan(plan: readonly PlanStep[]): string[] {
  const rows = plan.map(({ action, type, path, entries, saves }) => [
    entries.length > 0 && action === "replace" ? "edit" : action,
    type,
    entries.length > 0 ? `${path} (${entries.join(", ")})` : path,
    saves ? "(yours; it is saved first)" : "",
  ]);
  return table(rows).map((row) => `  ${row}`);
}

export function renderChange({
  outcome,
  generation,
  agents,
  changes,
  powers,
  signatures,
  plan,
  saved,
}: ChangeResult): string[] {
  if (outcome === "unchanged") return [`Nothing to change; generation ${generation} is active.`];
  const lines = [
    ...renderChanges(changes, signatures),
    ...renderPowers(powers.filter(({ power }) => isUnattended(power))),
  ];
  if (outcome === "dry-run") {
    return [
      ...lines,
      ...renderPlan(plan),
      plan.length === 0 ? "Dry run: nothing would change." : "Dry run: nothing was changed.",
    ];
  }
  if (outcome === "prepared") {
    return [
      ...lines,
      `Generation ${generation} is prepared. Run ${quotedCommand`commit`} or ${quotedCommand`abort`}.`,
    ];
  }
  if (outcome === "locked")
    return [...lines, `Only the lockfile changed; ${quotedCommand`install`} activates it.`];
  const readers = agents.length > 6 ? counted(agents.length, "agent") : agents.join(", ");
  return [
    ...lines,
    ...saved.map(({ path, savedAs }) => oneLine(`Saved your ${path} as ${savedAs}`)),
    `${paint("bold", `Generation ${generation}`)} is active for ${readers}.`,
  ];
}

export function renderFindings(findings: readonly Finding[]): string[] {
  const lines = findings.map(
    ({ rule, severity, message }) =>
      `${paint(severity === "error" ? "red" : "yellow", `${severity}[${rule}]:`)} ${oneLine(message)}`,
  );
  const hint = `${quotedCommand`diff --local`} shows edits; ${quotedCommand`install --force`} saves them and restores the pins.`;
  return findings.some(({ rule }) => /^(file-|mode-)/.test(rule))
    ? [...lines, `${paint("cyan", "hint:")} ${hint}`]
    : lines;
}

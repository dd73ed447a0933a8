import { describeSigner, powerNouns, revisionOf } from "../manifest/package-summary.js";
import type {
  ChangeSummary,
  Finding,
  PackageSummary,
  PersonalMarks,
  SignatureSummary,
} from "../manifest/public-types.js";
import { lineText, summaryLines } from "../manifest/summary-lines.js";
import { isUnattended } from "../manifest/vocabulary.js";
import type { GenerationSummary } from "../operations/generations.js";
import { quotedCommand } from "../platform/hints.js";
import type { ChangeResult, PackageChange, Packed, PlanStep } from "../types.js";
import { renderPresetChanges } from "./presets.js";
import { marks, paint } from "./terminal.js";
import { commandText, counted, type Field, fieldTable, oneLine, plain, table } from "./text.js";

export function sourceOf({ source, provenance: { requested, ref } }: PackageSummary): string {
  if (ref === null || requested.includes(source.type === "npm" ? `${source.url}@` : "#")) return requested;
  return `${requested}${source.type === "npm" ? "@" : "#"}${ref}`;
}

/** Lists in brackets how a package differs from a plain skill: its kind, patch, powers and signature, and what it lacks. */
export function traitsOf(
  { kind, excluded, powers, patch, onDemand }: PackageSummary,
  signature?: SignatureSummary,
): string {
  const signed = signature
    ? [signature.status === "verified" ? "signed" : `${signature.status} signature`]
    : [];
  const traits = [
    ...(kind === "skill" ? [] : [kind]),
    ...(onDemand ? ["on demand"] : []),
    ...(patch ? ["patched"] : []),
    ...powers,
    ...signed,
    ...(excluded
      ? [`without ${excluded.length > 3 ? counted(excluded.length, "component") : excluded.join(" and ")}`]
      : []),
  ];
  return traits.length === 0 ? "" : `[${traits.join(", ")}]`;
}

export function describeMarks({ personal, override }: PersonalMarks): string | null {
  if (override === "replaced") return "personal, in place of the team's";
  return override ? `${override} for you` : personal ? "personal" : null;
}

export function renderPowers(powers: ChangeResult["powers"]): string[] {
  return powers.map(
    ({ name, power, detail }) => `  ${commandText(`${name} has ${powerNouns[power]}: ${detail}`)}`,
  );
}

export function renderSummary(title: string, summary: ChangeSummary): string[] {
  return [
    paint("bold", oneLine(title)),
    ...summaryLines(summary).map((line) => {
      const text = commandText(lineText(line));
      return line.isWarning ? paint("yellow", text) : text;
    }),
    "",
  ];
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
        to?.proposed ? "(proposed)" : from && to ? describeShift(from, to) : "",
      ];
    }),
  );
  return changes.map(({ action }, index) => `${paint(marks[action][1], marks[action][0])} ${rows[index]}`);
}

/** What has changed about a package that its revision and its traits do not show. */
function describeShift(from: PackageSummary, to: PackageSummary): string {
  if (from.proposed && !to.proposed) return "(no longer proposed)";
  if (to.placement && to.placement !== from.placement) return `(now ${to.placement})`;
  if (from.onDemand && !to.onDemand) return "(back in the list)";
  return from.patch && !to.patch ? "(no longer patched)" : "";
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
  presets,
  powers,
  signatures,
  plan,
  saved,
}: ChangeResult): string[] {
  if (outcome === "unchanged") return [`Nothing to change; generation ${generation} is active.`];
  const unattended = renderPowers(powers.filter(({ power }) => isUnattended(power)));
  const lines = [
    ...renderPresetChanges(presets),
    ...renderChanges(changes, signatures),
    ...(unattended.length > 0 ? ["These run with nobody asking:", ...unattended] : []),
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

const rulesAboutEdits = new Set(["file-modified", "file-missing", "file-extra", "mode-changed"]);

/** `personal` packages take no patch. */
export function renderFindings(findings: readonly Finding[], personal: readonly string[] = []): string[] {
  const lines = findings.map(
    ({ rule, severity, message }) =>
      `${paint(severity === "error" ? "red" : "yellow", `${severity}[${rule}]:`)} ${oneLine(message)}`,
  );
  // A finding that names a command has its own remedy.
  const edits = findings.filter(
    ({ rule, message }) => rulesAboutEdits.has(rule) && !message.includes("`skillpm "),
  );
  const edited = new Set(edits.flatMap((one) => one.package ?? []));
  const teams = [...edited].filter((name) => !personal.includes(name));
  const keep = teams.length > 0 ? ` ${quotedCommand`patch ${teams}`} keeps them,` : "";
  const hint = `${quotedCommand`diff --local`} shows edits,${keep} and ${quotedCommand`install --force`} saves them and restores the pins.`;
  return edited.size > 0 ? [...lines, `${paint("cyan", "hint:")} ${hint}`] : lines;
}

export function describeSignature({ status, signer, problem }: SignatureSummary): string {
  if (signer) return `verified: ${describeSigner(signer)}`;
  return problem === null ? "none" : `${status}: ${problem}`;
}

/** The signer, key and builder that the lockfile records. A signer that this machine has not verified is marked. */
export function vouchedFields(
  { signer, registryKey, attestation }: PackageSummary["vouched"],
  isVerified: boolean,
): Field[] {
  const origin = [attestation?.repository, attestation?.commit].filter(Boolean).join(" at ");
  return [
    ["locked signer", signer && !isVerified ? `${describeSigner(signer)} (not verified here)` : null],
    ["locked registry key", registryKey],
    ["locked builder", attestation && describeSigner({ type: "identity", ...attestation })],
    ["locked origin", origin || null],
  ];
}

export function negotiated(capabilities: Record<string, string>): string[] {
  return Object.entries(capabilities).map(([capability, provider]) => `${capability} from ${provider}`);
}

/** Shows what a generation's record says about each of its packages. */
export function renderRecord({ packages }: GenerationSummary): string[] {
  return packages.flatMap((one) => {
    const { name, source, provenance, vouched, signatureStatus: status } = one;
    const isVerified = status === "verified";
    return [
      "",
      ...fieldTable([
        ["name", name],
        ["source", `${source.url} (${source.path})`],
        ["version", one.version],
        ["commit", provenance.commit],
        ["integrity", provenance.integrity],
        ["digest", one.digest],
        ["patched digest", one.patch?.digest ?? null],
        ["signature", isVerified && vouched.signer ? `verified: ${describeSigner(vouched.signer)}` : status],
        ...vouchedFields(vouched, isVerified),
        ["approved", one.approved.join(", ") || null],
        ["negotiated", ...negotiated(one.capabilities)],
      ]),
    ];
  });
}

/** Lists every file of a packed tarball, so that its author can see what is shipped. */
export function renderPacked({ name, version, digest, bytes, hasSignature, files }: Packed): string[] {
  const size = `${counted(files.length, "file")}, ${Math.ceil(bytes / 1024)} KiB`;
  return [
    `${name}@${version}: ${size}, ${hasSignature ? "with a" : "no"} signature`,
    ...files.map((file) => plain(`  ${file}`)),
    `Digest: ${digest}`,
  ];
}

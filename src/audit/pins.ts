// Checks each pin against the disk, the policies and, if the audit is online, its source.

import { readDisk } from "../activation/plan/disk.js";
import { finding } from "../manifest/audit-rules.js";
import { isLive } from "../manifest/lockfile.js";
import { lockfileName } from "../manifest/names.js";
import { patchedDigest } from "../manifest/patches/record.js";
import type { SignatureSummary, Waiver } from "../manifest/public-types.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import { sortedEntries } from "../platform/collections.js";
import { type Context, yieldIfDue } from "../platform/context.js";
import type { LayeredFiles } from "../project/layered-files.js";
import { sourceContext } from "../project/local-sources.js";
import type { Policy } from "../provenance/policy.js";
import { textScanner } from "../provenance/text-scan.js";
import { type PolicyFinding, waiverOf } from "../provenance/waivers.js";
import { absentReader } from "./absent-sources.js";
import { checkDisk } from "./disk.js";
import { installedPolicyCheck } from "./policy.js";
import type { Accounted } from "./stock/take.js";

interface CheckedPins {
  findings: PolicyFinding[];
  /** Each pin's, in the order of their names. */
  signatures: Map<string, SignatureSummary>;
  /** Finds the waiver of any finding. A package's digest counts for one only if this check found the package intact. */
  waive: (found: PolicyFinding) => Waiver | undefined;
  accounted: Accounted;
}

export async function checkPins(
  files: LayeredFiles,
  policies: readonly Policy[],
  context: Context,
): Promise<CheckedPins> {
  const { scope } = files;
  const sighted: PolicyFinding[] = [];
  const sources = sourceContext(context, files);
  const disk = await checkDisk(files, context, {
    fetch: absentReader(sources, files, policies),
    isLenient: !policies.some(({ isOuter, rules }) => isOuter || rules.unmanaged === "deny"),
    read: (name, path) =>
      textScanner(path, ({ rule, line, what }) => {
        const found = { ...finding(rule, name, path, `${path}:${line} has ${what}`), line };
        sighted.push({ finding: found });
      }),
  });
  const { installed } = disk;
  const findings: PolicyFinding[] = [...disk.findings.map((one) => ({ finding: one })), ...sighted];
  const intact = new Map(
    [...files.pins].flatMap(([name, pin]) =>
      installed.get(name)?.differences.length ? [] : [[name, patchedDigest(pin)]],
    ),
  );
  const waive = (found: PolicyFinding) =>
    waiverOf(found, policies, scope, () => digestsOf(found, scope, intact));
  const signatures: CheckedPins["signatures"] = new Map();
  const check = installedPolicyCheck(sources, files, policies);
  for (const [name] of sortedEntries(files.pins)) {
    await yieldIfDue(context.signal);
    const judged = await check(name, installed.get(name));
    findings.push(...judged.findings);
    signatures.set(name, judged.signature);
  }
  if (context.offline) return { findings, signatures, waive, accounted: disk };

  // A lockfile can name any host, so a source that a policy forbids is not contacted.
  const forbidden = new Set(
    findings.flatMap((found) =>
      found.finding.rule === "policy-source" && !waive(found) ? [found.finding.package] : [],
    ),
  );
  const { proveSources } = await import("./sources.js");
  const allowed = new Map(
    [...files.pins].filter(
      ([name, pin]) => (files.enabled.has(name) || pin.proposed) && !forbidden.has(name) && !isLive(pin),
    ),
  );
  const disproofs = await proveSources(allowed, sources, installed);
  for (const { rule, name, message } of disproofs)
    findings.push({ finding: finding(rule, name, lockfileName, message) });
  // The error about a source makes the warning about it needless.
  const isNews = ({ finding: one }: PolicyFinding) =>
    one.rule !== "source-changed" || !disproofs.some(({ name }) => name === one.package);
  return { findings: findings.filter(isNews), signatures, waive, accounted: disk };
}

/** Returns the digests that a waiver may name for a finding. The pin's counts only while the package is unedited. */
function digestsOf(
  { finding: { package: name, path }, digest }: PolicyFinding,
  scope: Scope,
  intact: ReadonlyMap<string, string>,
): (string | undefined)[] {
  if (digest !== undefined && path.includes("#/")) return [digest];
  const { content } = readDisk(diskPath(scope, path));
  const onDisk =
    content?.type === "folder"
      ? content.digest
      : content?.type === "file"
        ? `sha256:${content.hash}`
        : undefined;
  return [digest, intact.get(name ?? ""), onDisk];
}

import { statePath } from "../activation/history/state-folder.js";
import { readDisk } from "../activation/plan/disk.js";
import { disabledReader } from "../audit/disabled-sources.js";
import { checkDisk } from "../audit/disk.js";
import { locator } from "../audit/locate.js";
import { nestedProjects } from "../audit/nested.js";
import { installedPolicyCheck } from "../audit/policy.js";
import type { Accounted } from "../audit/stock/take.js";
import { judgeUnmanaged } from "../audit/unmanaged.js";
import { finding } from "../manifest/audit-rules.js";
import { isLive } from "../manifest/lockfile.js";
import { lockfileName } from "../manifest/names.js";
import { describePackage } from "../manifest/package-summary.js";
import { patchedDigest } from "../manifest/patches/record.js";
import type {
  AuditFinding,
  PackageSummary,
  PersonalMarks,
  SignatureSummary,
  WaivedFinding,
  Waiver,
} from "../manifest/public-types.js";
import { diskPath, type Scope, scopePath } from "../manifest/scope.js";
import { sortedEntries } from "../platform/collections.js";
import { type Context, yieldIfDue } from "../platform/context.js";
import { realPathOf } from "../platform/files.js";
import { isWithin } from "../platform/paths.js";
import { operate } from "../project/context.js";
import { type LayeredFiles, readLayers } from "../project/layered-files.js";
import { sourceContext } from "../project/local-sources.js";
import { marksOf } from "../project/personal.js";
import { describeUnsettled, observeJournal } from "../project/recovery.js";
import { layerStates, requireProject } from "../project/state.js";
import { type Policy, readPolicies } from "../provenance/policy.js";
import { textScanner } from "../provenance/text-scan.js";
import { type PolicyFinding, waiverOf } from "../provenance/waivers.js";
import type { PolicyOptions, Report, ScopeOptions } from "../types.js";

export interface AuditOptions extends ScopeOptions, PolicyOptions {
  /** Fail on warnings too. */
  strict?: boolean | undefined;
  /** Also prove that each source holds the pinned bytes. */
  online?: boolean | undefined;
  /** Also give the waivers that accept all that no package placed, as it is now. */
  waivers?: boolean | undefined;
  /** Let git and ssh ask for credentials on the terminal. */
  interactive?: boolean | undefined;
}

export interface AuditedPackage extends PackageSummary, PersonalMarks {
  signature: SignatureSummary;
}

export interface AuditResult extends Report {
  ok: boolean;
  /** The project's folder, which the findings' paths are relative to. */
  root: string;
  /** How many packages the lockfile pins. */
  checked: number;
  /** The files whose policies were applied. */
  policies: string[];
  findings: AuditFinding[];
  waived: WaivedFinding[];
  packages: AuditedPackage[];
  /** With the option `waivers`: entries for a policy's `ignore`. */
  waivers?: Waiver[];
}

/** Hashes every installed file, and checks it against the lockfile and policies. It writes nothing in the project. */
export function audit(options: AuditOptions = {}): Promise<AuditResult> {
  return operate("audit", { ...options, offline: !options.online }, async (scope, context) => {
    const unsettled = describeUnsettled(observeJournal(scope));
    const files = await readLayers(scope, context);
    if (!unsettled) requireProject(files);
    const policies = readPolicies(files, options.policy);
    for (const { file, folder, isOuter } of policies) {
      if (isOuter && isWithin(scope.root, realPathOf(folder)))
        context.warn(
          "policy-inside",
          `The policy ${file} is inside the project, where a pull request can change it.`,
        );
    }
    const {
      allFindings: ofPins,
      packages,
      waive,
      accounted,
    } = await collectFindings(scope, files, policies, context);
    const wantsWaivers = options.waivers ?? false;
    const judging = { ...accounted, project: files, policies, waive, wantsWaivers };
    const { findings: allFindings, waivers } = await judgeUnmanaged(ofPins, judging, context);
    if (files.file.presets || policies.some(({ rules }) => rules.require)) {
      const { checkPresets } = await import("../audit/presets.js");
      allFindings.push(
        ...(await checkPresets(layerStates(files).team, policies, sourceContext(context, files))),
      );
    }
    for (const nested of await nestedProjects(scope, context)) allFindings.push({ finding: nested });
    if (unsettled) {
      const path = scopePath(scope, statePath(scope, "journal"));
      allFindings.unshift({ finding: finding("interrupted", null, path, unsettled) });
    }
    const locate = locator(scope, files.file.text, files.lockText);
    const [findings, waived]: [AuditFinding[], WaivedFinding[]] = [[], []];
    for (const found of allFindings) {
      const waiver = waive(found);
      if (waiver) waived.push({ ...locate(found.finding), reason: waiver.reason });
      else findings.push(locate(found.finding));
    }
    return {
      ok: !findings.some(({ severity }) => severity === "error" || options.strict),
      root: scope.root,
      checked: files.pins.size,
      policies: policies.map(({ file }) => file),
      findings,
      waived,
      packages,
      ...(wantsWaivers && { waivers }),
    };
  });
}

async function collectFindings(
  scope: Scope,
  files: LayeredFiles,
  policies: readonly Policy[],
  context: Context,
): Promise<{
  allFindings: PolicyFinding[];
  packages: AuditedPackage[];
  waive: (found: PolicyFinding) => Waiver | undefined;
  accounted: Accounted;
}> {
  const sighted: PolicyFinding[] = [];
  const sources = sourceContext(context, files);
  const { findings, installed, placements } = await checkDisk(files, context, {
    fetch: disabledReader(sources, files, policies),
    read: (name, path) =>
      textScanner(path, ({ rule, line, what }) => {
        const found = { ...finding(rule, name, path, `${path}:${line} has ${what}`), line };
        sighted.push({ finding: found });
      }),
  });
  const allFindings: PolicyFinding[] = [...findings.map((one) => ({ finding: one })), ...sighted];
  const intact = new Map(
    [...files.pins].flatMap(([name, pin]) =>
      installed.get(name)?.differences.length ? [] : [[name, patchedDigest(pin)]],
    ),
  );
  const waive = (found: PolicyFinding) =>
    waiverOf(found, policies, scope, () => digestsOf(found, scope, intact));
  const packages: AuditedPackage[] = [];
  const check = installedPolicyCheck(sources, files, policies);
  for (const [name, pin] of sortedEntries(files.pins)) {
    await yieldIfDue(context.signal);
    const policyResult = await check(name, installed.get(name));
    allFindings.push(...policyResult.findings);
    packages.push({
      ...describePackage(name, pin),
      ...marksOf(files, name),
      signature: policyResult.signature,
    });
  }
  const accounted = { installed, placements };
  if (context.offline) return { allFindings, packages, waive, accounted };

  // A lockfile can name any host, so a source that a policy forbids is not contacted.
  const forbidden = new Set(
    allFindings.flatMap((found) =>
      found.finding.rule === "policy-source" && !waive(found) ? [found.finding.package] : [],
    ),
  );
  const { proveSources } = await import("../audit/sources.js");
  const allowed = new Map(
    [...files.pins].filter(
      ([name, pin]) => (files.enabled.has(name) || pin.proposed) && !forbidden.has(name) && !isLive(pin),
    ),
  );
  const disproofs = await proveSources(allowed, sources, installed);
  for (const { rule, name, message } of disproofs)
    allFindings.push({ finding: finding(rule, name, lockfileName, message) });
  // The error about a source makes the warning about it needless.
  const isNews = ({ finding: one }: PolicyFinding) =>
    one.rule !== "source-changed" || !disproofs.some(({ name }) => name === one.package);
  return { allFindings: allFindings.filter(isNews), packages, waive, accounted };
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

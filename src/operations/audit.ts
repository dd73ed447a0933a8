import { readDisk } from "../activation/disk.js";
import { statePath } from "../activation/state-folder.js";
import { lockfileName } from "../manifest/names.js";
import { describePackage } from "../manifest/package-summary.js";
import type {
  AuditFinding,
  PackageSummary,
  SignatureSummary,
  WaivedFinding,
} from "../manifest/public-types.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { diskPath, type Scope, scopePath } from "../manifest/scope.js";
import { sortedEntries } from "../platform/collections.js";
import { type Context, checkpoint } from "../platform/context.js";
import { finding } from "../provenance/findings.js";
import { locator } from "../provenance/locate.js";
import { type Policy, readPolicies } from "../provenance/policy.js";
import { textScanner } from "../provenance/scan.js";
import { type Charge, waiverOf } from "../provenance/waivers.js";
import { type Files, readFiles, requireProject } from "./current.js";
import { surveyDisk } from "./findings.js";
import { judgeInstalled } from "./judge-installed.js";
import { operate } from "./operate.js";
import { describeUnsettled, observeJournal } from "./recovery.js";
import type { PolicyOptions, Report, ScopeOptions } from "./types.js";
import { readerWorkspace } from "./workspace.js";

export interface AuditOptions extends ScopeOptions, PolicyOptions {
  /** Fail on warnings too. */
  strict?: boolean | undefined;
  /** Also prove that each source holds the pinned bytes. */
  online?: boolean | undefined;
  /** Let git and ssh ask for credentials on the terminal. */
  interactive?: boolean | undefined;
}

export interface AuditedPackage extends PackageSummary {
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
}

/** Hashes every installed byte, and holds it against the lockfile and the policies. Writes nothing in the project. */
export function audit(options: AuditOptions = {}): Promise<AuditResult> {
  return operate("audit", { ...options, offline: !options.online }, async (scope, context) => {
    const unsettled = describeUnsettled(observeJournal(scope));
    const files = readFiles(scope);
    if (!unsettled) requireProject(scope, files);
    const policies = readPolicies(scope, files.project, options.policy);
    const { charges, packages } = await examine(scope, files, policies, context);
    if (unsettled) {
      const path = scopePath(scope, statePath(scope, "journal"));
      charges.unshift({ finding: finding("interrupted", null, path, unsettled) });
    }
    const locate = locator(scope, files.project.text, files.lockText);
    const [findings, waived]: [AuditFinding[], WaivedFinding[]] = [[], []];
    for (const charge of charges) {
      const waiver = waiverOf(charge, policies, scope, () => digestsOf(charge, scope, files.pins));
      if (waiver) waived.push({ ...locate(charge.finding), reason: waiver.reason });
      else findings.push(locate(charge.finding));
    }
    return {
      ok: !findings.some(({ severity }) => severity === "error" || options.strict),
      root: scope.root,
      checked: files.pins.size,
      policies: policies.map(({ file }) => file),
      findings,
      waived,
      packages,
    };
  });
}

async function examine(
  scope: Scope,
  files: Files,
  policies: readonly Policy[],
  context: Context,
): Promise<{ charges: Charge[]; packages: AuditedPackage[] }> {
  const sighted: Charge[] = [];
  const { findings, installed } = await surveyDisk(scope, files, context, {
    read: (name, path) =>
      textScanner(path, ({ rule, line, what }) => {
        const found = { ...finding(rule, name, path, `${path}:${line} has ${what}`), line };
        sighted.push({ finding: found });
      }),
  });
  const charges: Charge[] = [...findings.map((one) => ({ finding: one })), ...sighted];
  const workspace = readerWorkspace(scope, context, files);
  const packages: AuditedPackage[] = [];
  const judge = judgeInstalled(workspace, files, policies);
  for (const [at, [name, pin]] of sortedEntries(files.pins).entries()) {
    if (at % 64 === 63) await checkpoint(context.signal);
    const verdict = await judge(name, installed.get(name));
    charges.push(...verdict.charges);
    packages.push({ ...describePackage(name, pin), signature: verdict.signature });
  }
  if (context.offline) return { charges, packages };

  // A lockfile can name any host, and one that a policy forbids is not contacted.
  const forbidden = new Set(
    charges.flatMap((charge) =>
      charge.finding.rule === "policy-source" &&
      !waiverOf(charge, policies, scope, () => digestsOf(charge, scope, files.pins))
        ? [charge.finding.package]
        : [],
    ),
  );
  const { proveSources } = await import("../install/prove.js");
  const allowed = new Map([...files.pins].filter(([name]) => !forbidden.has(name)));
  for (const { rule, name, message } of await proveSources(allowed, workspace))
    charges.push({ finding: finding(rule, name, lockfileName, message) });
  return { charges, packages };
}

function digestsOf(
  { finding: { package: name, path } }: Charge,
  scope: Scope,
  pins: Pins,
): (string | undefined)[] {
  const { content } = readDisk(diskPath(scope, path));
  return [
    pins.get(name ?? "")?.digest,
    content?.type === "folder"
      ? content.digest
      : content?.type === "file"
        ? `sha256:${content.hash}`
        : undefined,
  ];
}

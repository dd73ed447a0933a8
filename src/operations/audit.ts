import { statePath } from "../activation/history/state-folder.js";
import { locator } from "../audit/locate.js";
import { nestedProjects } from "../audit/nested.js";
import { checkPins } from "../audit/pins.js";
import { judgeUnmanaged } from "../audit/unmanaged.js";
import { finding } from "../manifest/audit-rules.js";
import { describePackage } from "../manifest/package-summary.js";
import type {
  AuditFinding,
  PackageSummary,
  PersonalMarks,
  SignatureSummary,
  WaivedFinding,
  Waiver,
} from "../manifest/public-types.js";
import { scopePath } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import { realPathOf } from "../platform/files.js";
import { isWithin } from "../platform/paths.js";
import { operate } from "../project/context.js";
import { readLayers } from "../project/layered-files.js";
import { sourceContext } from "../project/local-sources.js";
import { marksOf } from "../project/personal.js";
import { describeUnsettled, observeJournal } from "../project/recovery.js";
import { respelledPins } from "../project/respelled-pins.js";
import { layerStates, requireProject, stateWith } from "../project/state.js";
import { readPolicies } from "../provenance/policy.js";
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
    const pins = await respelledPins(files, () => policies, sourceContext(context, files));
    const judged = pins === files.pins ? files : { ...files, ...stateWith(files, { pins }) };
    const { findings: ofPins, signatures, waive, accounted } = await checkPins(judged, policies, context);
    const wantsWaivers = options.waivers ?? false;
    const judging = { ...accounted, project: files, policies, waive, wantsWaivers };
    const { findings: allFindings, waivers } = await judgeUnmanaged(ofPins, judging, context);
    if (files.file.presets || policies.some(({ rules }) => rules.require)) {
      const { checkPresets } = await import("../audit/presets.js");
      allFindings.push(
        ...(await checkPresets(layerStates(files).team, policies, sourceContext(context, files))),
      );
    }
    for (const nested of await nestedProjects(files, context)) allFindings.push({ finding: nested });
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
      packages: [...signatures].map(([name, signature]) => ({
        ...describePackage(name, assertDefined(files.pins.get(name))),
        ...marksOf(files, name),
        signature,
      })),
      ...(wantsWaivers && { waivers }),
    };
  });
}

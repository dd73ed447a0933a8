import { describeDifference } from "../activation/plan/compare.js";
import { placementsOf } from "../activation/plan/placement.js";
import { installedPolicyCheck } from "../audit/policy.js";
import { chainTo, dependentsOf, neededBy } from "../manifest/dependencies.js";
import { describeComponents } from "../manifest/extension/summary.js";
import { describePackage } from "../manifest/package-summary.js";
import type {
  ComponentSummary,
  PackageSummary,
  PowerUse,
  SignatureSummary,
} from "../manifest/public-types.js";
import { diskPath } from "../manifest/scope.js";
import type { Power } from "../manifest/vocabulary.js";
import { assertDefined } from "../platform/collections.js";
import { componentsOf } from "../project/components.js";
import { operate } from "../project/context.js";
import { asInspected, checkInstalled, readInstalledSkill } from "../project/inspection.js";
import { sourceContext } from "../project/local-sources.js";
import type { Project } from "../project/project.js";
import { openProject } from "../project/project.js";
import { recordedPackages } from "../project/recorded-packages.js";
import { warnIfUnsettled } from "../project/recovery.js";
import { knownNames, requirePin } from "../project/state.js";
import { approvalsOf, unapprovedPowers } from "../provenance/approvals.js";
import { readPolicies } from "../provenance/policy.js";
import type { PolicyOptions, RecordedPackage, Report, ScopeOptions } from "../types.js";

export interface InfoResult extends PackageSummary, Report {
  /** From the installed SKILL.md, or an extension's manifest. */
  description: string | null;
  /** Its real folder. */
  path: string;
  /** That, and the agents' links, copies, files and config entries. */
  paths: string[];
  /** What gives it each of its powers. Empty, as are `components`, if its bytes are not on this machine. */
  uses: PowerUse[];
  unapproved: Power[];
  requires: { capabilities: string[]; programs: string[]; env: string[] };
  components: ComponentSummary[];
  /** What agents do not get as it was published, in words. */
  notPlaced: string[];
  files: { path: string; hash: string; mode: "644" | "755" }[];
  /** How the disk differs from the pin, in words. */
  differences: string[];
  /** Checked now, under the policies that apply now. */
  signature: SignatureSummary;
  /** What the active generation recorded, if that holds these bytes. */
  record:
    | ({ generation: number; command: string; time: string } & Pick<
        RecordedPackage,
        "signatureStatus" | "approved" | "capabilities"
      >)
    | null;
  enabled: boolean;
  /** Whether the project file names it. */
  requested: boolean;
  /** A source for each package that it needs. */
  dependencies: Record<string, string>;
  /** Each package that needs it, as a chain that starts at one which the project file names. */
  chains: string[][];
}

export function info(options: ScopeOptions & PolicyOptions & { name: string }): Promise<InfoResult> {
  return operate("info", { ...options, offline: true }, async (scope, context) => {
    warnIfUnsettled(scope, context);
    const files = openProject(scope);
    const [name = ""] = knownNames([options.name], files);
    const pin = requirePin(name, files);
    const whole = [...placementsOf(files.roots(), new Map([[name, pin]]))];
    const real = assertDefined(whole[0]);
    const [path] = real;
    const { compare } = files;
    const installed = await checkInstalled(scope, compare, real);
    const { inspection } = installed;
    const extension = inspection?.facts.extension;
    const components = extension && componentsOf(files, name, pin, extension);
    const placements = [...whole, ...(components?.placements ?? [])];
    const enabled = files.enabled.has(name);
    const parents = neededBy(files.requests.keys(), files.pins);
    const { capabilities = [], programs = [], env = [] } = pin.requires ?? {};
    const policies = readPolicies(files, options.policy);
    const check = installedPolicyCheck(sourceContext(context, files), files, policies);
    return {
      ...describePackage(name, pin),
      description:
        (extension ? extension.manifest : readInstalledSkill(diskPath(scope, path)))?.description ?? null,
      path,
      paths: placements.map(([place]) => place),
      uses: inspection?.uses ?? [],
      unapproved: unapprovedPowers(
        inspection ? asInspected(pin, inspection) : pin,
        approvalsOf(files).get(name),
      ),
      requires: { capabilities, programs, env },
      components: describeComponents(extension),
      notPlaced: components?.warnings.map(({ message }) => message) ?? [],
      files: pin.files,
      signature: (await check(name, installed)).signature,
      record: recordOf(name, pin.digest, files),
      enabled,
      requested: files.requests.has(name),
      dependencies: pin.dependencies ?? {},
      chains: (dependentsOf(files.pins).get(name) ?? []).map((by) => [...chainTo(by, parents), name]),
      differences: (enabled ? placements : []).flatMap(([place, placement]) =>
        compare(place, placement).differences.map(describeDifference),
      ),
    };
  });
}

function recordOf(name: string, digest: string, { active, activeState }: Project): InfoResult["record"] {
  const recorded =
    active &&
    recordedPackages(active, activeState()).find((one) => one.name === name && one.digest === digest);
  if (!recorded) return null;
  const { signatureStatus, approved, capabilities } = recorded;
  return {
    generation: active.number,
    command: active.command,
    time: active.time,
    signatureStatus,
    approved,
    capabilities,
  };
}

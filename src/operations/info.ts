import { describeDifference, isWork } from "../activation/plan/compare.js";
import { installedPolicyCheck } from "../audit/policy.js";
import { ambiguous } from "../change/choices.js";
import { chainTo, dependentsOf, neededBy } from "../manifest/dependencies.js";
import { componentsNamed } from "../manifest/extension/choices.js";
import { describeComponents } from "../manifest/extension/summary.js";
import { isLive, sameBytes } from "../manifest/lockfile.js";
import { normaliseName } from "../manifest/names.js";
import { describePackage } from "../manifest/package-summary.js";
import type {
  ComponentSummary,
  PackageSummary,
  PersonalMarks,
  PowerUse,
  SignatureSummary,
} from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import type { Power } from "../manifest/vocabulary.js";
import { assertDefined } from "../platform/collections.js";
import { componentsOf } from "../project/components.js";
import { operate } from "../project/context.js";
import { earlierPinFinder, isInPlace } from "../project/earlier-pins.js";
import { asInspected, checkInstalled, readInstalledSkill } from "../project/inspection.js";
import { sourceContext } from "../project/local-sources.js";
import { inspector } from "../project/packages.js";
import { marksOf, namesInUse, warnOfShadowed } from "../project/personal.js";
import type { Project } from "../project/project.js";
import { openProject } from "../project/project.js";
import { recordedPackages } from "../project/recorded-packages.js";
import { warnIfUnsettled } from "../project/recovery.js";
import { knownNames, requirePin } from "../project/state.js";
import { approvalsOf, unapprovedPowers } from "../provenance/approvals.js";
import { readPolicies } from "../provenance/policy.js";
import type { PolicyOptions, RecordedPackage, Report, ScopeOptions } from "../types.js";

export interface InfoResult extends PackageSummary, PersonalMarks, Report {
  /** The description in the installed SKILL.md, or in an extension's manifest. */
  description: string | null;
  /** The folder that holds its files, as opposed to the agents' links or copies. */
  path: string;
  /** Every path that it occupies: its own folder, and the agents' links, copies, files and config entries. */
  paths: string[];
  /** What gives it each of its powers. This and `components` are empty if its files are not on this machine. */
  uses: PowerUse[];
  unapproved: Power[];
  requires: { capabilities: string[]; programs: string[]; env: string[] };
  components: ComponentSummary[];
  /** If the name was that of a component and not of a package: its id, such as `skill:review`. */
  component: string | null;
  /** One sentence for each part that agents do not get as it was published. */
  notPlaced: string[];
  /** As they were published. */
  files: { path: string; hash: string; mode: "644" | "755" }[];
  /** One sentence for each way in which the disk differs from the pin. */
  differences: string[];
  /** The result of checking its signature now, under the current policies. */
  signature: SignatureSummary;
  /** What the active generation recorded about it, or null if that generation does not have these bytes. */
  record:
    | ({ generation: number; command: string; time: string } & Pick<
        RecordedPackage,
        "signatureStatus" | "approved" | "capabilities"
      >)
    | null;
  enabled: boolean;
  /** Whether the project file names it. */
  requested: boolean;
  /** The source of each package that it depends on, by name. */
  dependencies: Record<string, string>;
  /** For each package that depends on it, the chain of dependencies that leads here from the project file. */
  chains: string[][];
}

export function info(options: ScopeOptions & PolicyOptions & { name: string }): Promise<InfoResult> {
  return operate("info", { ...options, offline: true }, async (scope, context) => {
    warnIfUnsettled(scope, context);
    const files = await openProject(scope, context);
    const { name, found } = await packageNamed(options.name, files);
    const pin = requirePin(name, files);
    warnOfShadowed(
      context,
      files.personal?.shadowed.filter((one) => one === name),
    );
    const problem = files.linkProblem(name, pin);
    if (problem) context.warn("link-broken", `${problem.message} ${problem.hint}`);
    const whole = [...files.places()].filter(([, one]) => one.name === name);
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
    const placed = files.placed().get(path);
    const isBehind =
      enabled &&
      !isLive(pin) &&
      installed.differences.some(isWork) &&
      ((placed && isInPlace(compare, path, placed)) ||
        (await earlierPinFinder(context, files, compare)(...real)));
    return {
      ...describePackage(name, pin),
      ...marksOf(files, name),
      description:
        (extension ? extension.manifest : readInstalledSkill(diskPath(scope, path)))?.description ?? null,
      path,
      paths: placements.map(([place]) => place),
      uses: inspection?.uses ?? [],
      unapproved: unapprovedPowers(
        inspection ? asInspected(pin, inspection) : pin,
        approvalsOf(files).get(name),
        inspection?.uses,
      ),
      requires: { capabilities, programs, env },
      components: describeComponents(extension),
      component: found,
      notPlaced: components?.warnings.map(({ message }) => message) ?? [],
      files: pin.files,
      signature: (await check(name, installed)).signature,
      record: recordOf(name, pin, files),
      enabled: namesInUse(files).has(name),
      requested: files.requests.has(name),
      dependencies: pin.dependencies ?? {},
      chains: (dependentsOf(files.pins).get(name) ?? []).map((by) => [...chainTo(by, parents), name]),
      differences: isBehind
        ? [`${path} is still at an earlier pin`]
        : (enabled ? placements : []).flatMap(([place, placement]) =>
            compare(place, placement).differences.map(describeDifference),
          ),
    };
  });
}

/** The package of this name or, if there is none, the extension that has such a component. */
async function packageNamed(word: string, project: Project): Promise<{ name: string; found: string | null }> {
  const owners: { name: string; ids: string[] }[] = [];
  const inspect = inspector(project);
  const isPackage = project.pins.has(normaliseName(word)) || project.requests.has(normaliseName(word));
  for (const [name, pin] of isPackage ? [] : project.pins) {
    const extension = pin.kind === "extension" ? (await inspect(name, pin))?.facts.extension : undefined;
    const ids = extension ? componentsNamed(word, name, extension) : [];
    if (ids.length > 0) owners.push({ name, ids });
  }
  if (owners.length > 1) throw ambiguous(word, owners);
  const [owner] = owners;
  const [name = ""] = owner ? [owner.name] : knownNames([word], project);
  return { name, found: owner?.ids[0] ?? null };
}

function recordOf(name: string, pin: Pin, { active, activeState }: Project): InfoResult["record"] {
  const recorded =
    active &&
    sameBytes(activeState().pins.get(name), pin) &&
    recordedPackages(active, activeState()).find((one) => one.name === name);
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

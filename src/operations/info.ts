import { comparer, describeDifference } from "../activation/compare.js";
import { chainTo, dependentsOf, enabledPins, neededBy } from "../manifest/dependencies.js";
import { describeComponents } from "../manifest/extension/summary.js";
import { describePackage } from "../manifest/package-summary.js";
import type { ComponentSummary, PackageSummary, PowerUse } from "../manifest/public-types.js";
import { diskPath } from "../manifest/scope.js";
import type { Power } from "../manifest/vocabulary.js";
import { present } from "../platform/collections.js";
import { approvalsOf, unapprovedPowers } from "../provenance/approvals.js";
import { componentsOf } from "./components.js";
import { knownNames, placesOf, readFiles, requirePin } from "./current.js";
import { asInspected, inspectInstalled } from "./inspect.js";
import { operate } from "./operate.js";
import { warnIfUnsettled } from "./recovery.js";
import { readInstalledSkill } from "./review.js";
import type { Report, ScopeOptions } from "./types.js";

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
  enabled: boolean;
  /** Whether the project file names it. */
  requested: boolean;
  /** A source for each package that it needs. */
  dependencies: Record<string, string>;
  /** Each package that needs it, as a chain that starts at one which the project file names. */
  chains: string[][];
}

export function info(options: ScopeOptions & { name: string }): Promise<InfoResult> {
  return operate("info", options, async (scope, context) => {
    warnIfUnsettled(scope, context);
    const files = readFiles(scope);
    const [name = ""] = knownNames([options.name], files);
    const pin = requirePin(name, files);
    const whole = [...placesOf(scope, files.project, new Map([[name, pin]]))];
    const [path, real] = present(whole[0]);
    const compare = comparer(scope);
    const isIntact = compare(path, real).differences.length === 0;
    const inspection = await inspectInstalled(scope, name, pin, isIntact ? diskPath(scope, path) : undefined);
    const extension = inspection?.facts.extension;
    const components = extension && componentsOf(scope, files.project, name, pin, extension);
    const placements = [...whole, ...(components?.placements ?? [])];
    const enabled = enabledPins(files.project, files.pins).has(name);
    const parents = neededBy(files.project.requests.keys(), files.pins);
    const { capabilities = [], programs = [], env = [] } = pin.requires ?? {};
    return {
      ...describePackage(name, pin),
      description:
        (extension ? extension.manifest : readInstalledSkill(diskPath(scope, path)))?.description ?? null,
      path,
      paths: placements.map(([place]) => place),
      uses: inspection?.uses ?? [],
      unapproved: unapprovedPowers(
        inspection ? asInspected(pin, inspection) : pin,
        approvalsOf(files.project).get(name),
      ),
      requires: { capabilities, programs, env },
      components: describeComponents(extension),
      notPlaced: components?.warnings.map(({ message }) => message) ?? [],
      files: pin.files,
      enabled,
      requested: files.project.requests.has(name),
      dependencies: pin.dependencies ?? {},
      chains: (dependentsOf(files.pins).get(name) ?? []).map((by) => [...chainTo(by, parents), name]),
      differences: (enabled ? placements : []).flatMap(([place, placement]) =>
        compare(place, placement).differences.map(describeDifference),
      ),
    };
  });
}

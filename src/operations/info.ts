import { comparer, describeDifference } from "../activation/compare.js";
import { placementsOf } from "../activation/placements.js";
import { chainTo, dependentsOf, enabledPins, neededBy } from "../manifest/dependencies.js";
import { lockfileName } from "../manifest/names.js";
import { describePackage } from "../manifest/package-summary.js";
import type { PackageSummary } from "../manifest/public-types.js";
import { diskPath } from "../manifest/scope.js";
import { present } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { knownNames, readFiles, rootsOf } from "./current.js";
import { operate } from "./operate.js";
import { warnIfUnsettled } from "./recovery.js";
import { readInstalledSkill } from "./review.js";
import type { Report, ScopeOptions } from "./types.js";

export interface InfoResult extends PackageSummary, Report {
  /** From the installed SKILL.md. */
  description: string | null;
  /** Its real folder. */
  path: string;
  /** That, and the other agents' links or copies. */
  paths: string[];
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
    const pin = files.pins.get(name);
    if (!pin)
      throw new SkillpmError(
        "lock-mismatch",
        `${name} is not in ${lockfileName} yet.`,
        "Run `skillpm install`.",
      );
    const placements = [...placementsOf(rootsOf(scope, files.project), new Map([[name, pin]]))];
    const enabled = enabledPins(files.project, files.pins).has(name);
    const parents = neededBy(files.project.requests.keys(), files.pins);
    const paths = placements.map(([path]) => path);
    const path = present(paths[0]);
    const compare = comparer(scope);
    return {
      ...describePackage(name, pin),
      description: readInstalledSkill(diskPath(scope, path))?.description ?? null,
      path,
      paths,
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

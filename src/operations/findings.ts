import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { comparer, type Difference, describeDifference, isWork } from "../activation/compare.js";
import type { Placement } from "../activation/placements.js";
import { placementsOf } from "../activation/placements.js";
import { disagreements } from "../install/requested.js";
import { enabledPins } from "../manifest/dependencies.js";
import { parseDocument, readText } from "../manifest/documents.js";
import { lockfileName, manifestFileName } from "../manifest/names.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import { groupBy, present } from "../platform/collections.js";
import { type Context, checkpoint } from "../platform/context.js";
import { type Files, rootsOf } from "./current.js";
import type { Finding } from "./types.js";
import { unmanagedSkills } from "./unmanaged.js";

/**
 * How the disk differs from the two committed files. An audit believes nothing in `.skillpm/`; with what
 * was `placed`, a package that a pull has left behind is told from one that was edited.
 */
export async function findDifferences(
  scope: Scope,
  { project, pins }: Files,
  context: Context,
  placed?: ReadonlyMap<string, Placement>,
): Promise<Finding[]> {
  const findings = disagreements(project.requests, pins).map(
    ({ name, message }): Finding => ({
      rule: "lock-mismatch",
      severity: "error",
      package: name,
      path: lockfileName,
      message,
    }),
  );
  const roots = rootsOf(scope, project);
  const placements = placementsOf(roots, pins);
  const enabled = enabledPins(project, pins);
  const compare = comparer(scope);
  const uninstalled: string[] = [];
  for (const [name, places] of groupBy(placements, ([, placement]) => placement.name)) {
    await checkpoint(context.signal);
    const comparisons = places.map(([path, placement]) => ({ path, ...compare(path, placement) }));
    if (comparisons.every(({ differences }) => differences[0]?.kind === "absent")) {
      if (enabled.has(name)) uninstalled.push(name);
      continue;
    }
    if (!enabled.has(name)) {
      const { path } = present(comparisons.find(({ differences }) => differences[0]?.kind !== "absent"));
      const message = `${path} is there, but ${name} is disabled; run \`skillpm install\``;
      findings.push({ rule: "disabled-present", severity: "error", package: name, path, message });
      continue;
    }
    const real = present(comparisons[0]);
    const earlier = placed?.get(real.path);
    if (earlier && compare(real.path, earlier).differences.length < real.differences.length) {
      const message = `${real.path} is still at an earlier pin; run \`skillpm install\``;
      findings.push({ rule: "earlier-pin", severity: "error", package: name, path: real.path, message });
      continue;
    }
    if (
      real.differences.length === 0 &&
      !hasPinnedDependencies(diskPath(scope, real.path), present(pins.get(name)))
    ) {
      const message = `${lockfileName} gives ${name} other dependencies than its ${manifestFileName} does`;
      findings.push({ rule: "lock-mismatch", severity: "error", package: name, path: lockfileName, message });
    }
    for (const { path, found, differences } of comparisons) {
      for (const difference of differences) findings.push(findingOf(name, difference));
      for (const litter of found.litter.map((below) => `${path}/${below}`)) {
        findings.push({
          rule: "litter",
          severity: "warning",
          package: name,
          path: litter,
          message: `${litter} is run-time litter, and is not checked`,
        });
      }
    }
  }
  if (uninstalled.length > 0) {
    const message = `Not installed: ${uninstalled.join(", ")}; run \`skillpm install${placed ? "" : " --frozen --files-only"}\``;
    findings.push({ rule: "not-installed", severity: "error", package: null, path: lockfileName, message });
  }
  for (const path of unmanagedSkills(scope, roots, (place) => placements.has(place))) {
    findings.push({
      rule: "unmanaged-skill",
      severity: "warning",
      package: null,
      path,
      message: `${path} is not in ${lockfileName}`,
    });
  }
  return findings;
}

/** The digest does not cover the lockfile's list, so a package could be smuggled in as a dependency. */
function hasPinnedDependencies(folder: string, { files, dependencies = {} }: Pin): boolean {
  const path = join(folder, manifestFileName);
  const text = files.some((file) => file.path === manifestFileName) ? readText(path, path) : undefined;
  const declared = text === undefined ? undefined : parseDocument("manifest", text, path).dependencies;
  return isDeepStrictEqual(declared ?? {}, dependencies);
}

function findingOf(name: string, difference: Difference): Finding {
  const { kind, path } = difference;
  const prevention = kind === "line-endings" ? ', and "vendor": true prevents it' : "";
  const remedy = isWork(difference) ? "" : `; \`skillpm install\` repairs it${prevention}`;
  return {
    rule: kind === "absent" ? "not-installed" : kind,
    severity: kind === "other-form" ? "warning" : "error",
    package: name,
    path,
    message: describeDifference(difference) + remedy,
  };
}

import { isDeepStrictEqual } from "node:util";
import { comparer, type Difference, describeDifference, isWork } from "../activation/compare.js";
import type { Placement } from "../activation/placements.js";
import { placementsOf } from "../activation/placements.js";
import { disagreements } from "../install/requested.js";
import { enabledPins } from "../manifest/dependencies.js";
import { lockfileName, manifestFileName, projectFileName } from "../manifest/names.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Approval } from "../manifest/schemas/project.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import { groupBy, present } from "../platform/collections.js";
import { type Context, checkpoint } from "../platform/context.js";
import { hasCode, messageOf, shellWord } from "../platform/errors.js";
import { approvalsOf, unapprovedPowers } from "../provenance/approvals.js";
import { componentsOf } from "./components.js";
import { type Files, rootsOf } from "./current.js";
import type { Inspection } from "./inspect.js";
import { asInspected, inspectInstalled } from "./inspect.js";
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
  const roots = rootsOf(scope, project, pins.values());
  const approvals = approvalsOf(project);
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
    const pin = present(pins.get(name));
    const inspection = await inspectInstalled(
      scope,
      name,
      pin,
      real.differences.length === 0 ? diskPath(scope, real.path) : undefined,
    );
    if (inspection) findings.push(...checkClaims(name, pin, inspection, approvals.get(name)));
    const extension = inspection?.facts.extension;
    for (const [path, placement] of extension
      ? componentsOf(scope, project, name, pin, extension).placements
      : []) {
      placements.set(path, placement);
      try {
        comparisons.push({ path, ...compare(path, placement) });
      } catch (error) {
        if (!hasCode(error, "invalid-file")) throw error;
        findings.push({
          rule: "config-unreadable",
          severity: "error",
          package: name,
          path,
          message: messageOf(error),
        });
      }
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
  for (const path of unmanagedSkills(
    scope,
    roots,
    (place) => placements.has(place) || placed?.get(place)?.isComponent === true,
  )) {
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

/** The digest covers neither the lockfile's lists nor the approval, so both are held against the bytes. */
function checkClaims(
  name: string,
  pin: Pin,
  inspection: Inspection,
  approval: Approval | undefined,
): Finding[] {
  const finding = (rule: string, path: string, message: string): Finding[] => [
    { rule, severity: "error", package: name, path, message },
  ];
  const unapproved = unapprovedPowers(asInspected(pin, inspection), approval);
  return [
    ...(isDeepStrictEqual(inspection.facts.manifest?.dependencies ?? {}, pin.dependencies ?? {})
      ? []
      : finding(
          "lock-mismatch",
          lockfileName,
          `${lockfileName} gives ${name} other dependencies than its ${manifestFileName} does`,
        )),
    ...(unapproved.length === 0
      ? []
      : finding(
          "unapproved-power",
          projectFileName,
          `${name} has ${unapproved.join(", ")}, not approved for these bytes; see \`skillpm info ${shellWord(name)}\``,
        )),
  ];
}

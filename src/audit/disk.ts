import { isDeepStrictEqual } from "node:util";
import { comparer, type Difference, describeDifference, isWork } from "../activation/plan/compare.js";
import type { Placement } from "../activation/plan/placement.js";
import { placementsOf } from "../activation/plan/placement.js";
import { configFinder } from "../agents/components/targets.js";
import { disagreements } from "../install/resolve/agreement.js";
import { finding } from "../manifest/audit-rules.js";
import { enabledPins } from "../manifest/dependencies.js";
import { lockfileName, manifestFileName, projectFileName } from "../manifest/names.js";
import type { Finding } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Approval } from "../manifest/schemas/project.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import { assertDefined, groupBy } from "../platform/collections.js";
import { type Context, yieldIfDue } from "../platform/context.js";
import { hasCode, messageOf } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { Sink } from "../platform/tree.js";
import { componentsOf } from "../project/components.js";
import type { Inspection } from "../project/inspection.js";
import { asInspected, inspectInstalled } from "../project/inspection.js";
import { type Files, rootsOf } from "../project/project.js";
import { straySkills } from "../project/unmanaged.js";
import { approvalsOf, unapprovedPowers } from "../provenance/approvals.js";
import type { Installed } from "./policy.js";

interface Survey {
  findings: Finding[];
  installed: Map<string, Installed>;
}

interface SurveyOptions {
  /** With what was placed, a package that a pull has left behind is told from one that was edited. */
  placed?: ReadonlyMap<string, Placement>;
  /** Reads along as each file of a package's real folder is hashed. */
  read?: (name: string, path: string) => Sink;
}

/** How the disk differs from the two committed files. An audit believes nothing in `.skillpm/`. */
export async function surveyDisk(
  scope: Scope,
  { project, pins, lockText }: Files,
  context: Context,
  { placed, read }: SurveyOptions,
): Promise<Survey> {
  const findings = disagreements(project.requests, pins).map(({ name, message }) =>
    finding("lock-mismatch", name, lockfileName, message),
  );
  if (lockText === null && findings.length > 0) {
    const message = `There is no ${lockfileName}; restore it from version control, or run ${quotedCommand`install`}`;
    return { findings: [finding("lock-mismatch", null, lockfileName, message)], installed: new Map() };
  }
  const installed: Survey["installed"] = new Map();
  const roots = rootsOf(scope, project, pins.values());
  const approvals = approvalsOf(project);
  const placements = placementsOf(roots, pins);
  const enabled = enabledPins(project, pins);
  const compare = comparer(scope, configFinder(scope), (path) => {
    const { name = "", pin, link } = placements.get(path) ?? {};
    return read && pin && link === undefined ? (below) => read(name, `${path}/${below}`) : undefined;
  });
  const uninstalled: string[] = [];
  for (const [name, places] of groupBy(placements, ([, placement]) => placement.name)) {
    await yieldIfDue(context.signal);
    const comparisons = places.map(([path, placement]) => ({ path, ...compare(path, placement) }));
    if (comparisons.every(({ differences }) => differences[0]?.kind === "absent")) {
      if (enabled.has(name)) uninstalled.push(name);
      continue;
    }
    if (!enabled.has(name)) {
      const { path } = assertDefined(
        comparisons.find(({ differences }) => differences[0]?.kind !== "absent"),
      );
      const message = `${path} is there, but ${name} is disabled; run ${quotedCommand`install`}`;
      findings.push(finding("disabled-present", name, path, message));
      continue;
    }
    const real = assertDefined(comparisons[0]);
    const earlier = placed?.get(real.path);
    if (earlier && compare(real.path, earlier).differences.length < real.differences.length) {
      const message = `${real.path} is still at an earlier pin; run ${quotedCommand`install`}`;
      findings.push(finding("earlier-pin", name, real.path, message));
      continue;
    }
    const pin = assertDefined(pins.get(name));
    const isIntact = real.differences.length === 0;
    const inspection = await inspectInstalled(
      scope,
      name,
      pin,
      isIntact ? diskPath(scope, real.path) : undefined,
    );
    installed.set(name, { found: real.found, differences: real.differences, inspection });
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
        findings.push(finding("config-unreadable", name, path, messageOf(error)));
      }
    }
    for (const { path, found, differences } of comparisons) {
      for (const difference of differences) findings.push(findingOf(name, difference));
      for (const litter of found.litter.map((below) => `${path}/${below}`))
        findings.push(finding("litter", name, litter, `${litter} is run-time litter, and is not checked`));
    }
  }
  if (uninstalled.length > 0) {
    const message = `Not installed: ${uninstalled.join(", ")}; run ${placed ? quotedCommand`install` : quotedCommand`install --frozen --files-only`}`;
    findings.push(finding("not-installed", null, lockfileName, message));
  }
  const isPlaced = (path: string) => placements.has(path) || placed?.get(path)?.isComponent === true;
  for (const path of straySkills(scope, roots, enabled, isPlaced))
    findings.push(
      finding(
        "unmanaged-skill",
        null,
        path,
        `${path} is not in ${lockfileName}${placed?.has(path) ? ` any more; ${quotedCommand`install`} removes it` : ""}`,
      ),
    );
  return { findings, installed };
}

function findingOf(name: string, difference: Difference): Finding {
  const { kind, path } = difference;
  const prevention = kind === "line-endings" ? ', and "vendor": true prevents it' : "";
  const remedy = isWork(difference) ? "" : `; ${quotedCommand`install`} repairs it${prevention}`;
  return finding(
    kind === "absent" ? "not-installed" : kind,
    name,
    path,
    describeDifference(difference) + remedy,
  );
}

/** The digest covers neither the lockfile's lists nor the approval, so both are held against the bytes. */
function checkClaims(
  name: string,
  pin: Pin,
  inspection: Inspection,
  approval: Approval | undefined,
): Finding[] {
  const findings: Finding[] = [];
  if (!isDeepStrictEqual(inspection.facts.manifest?.dependencies ?? {}, pin.dependencies ?? {})) {
    const message = `${lockfileName} gives ${name} other dependencies than its ${manifestFileName} does`;
    findings.push(finding("lock-mismatch", name, lockfileName, message));
  }
  const unapproved = unapprovedPowers(asInspected(pin, inspection), approval);
  if (unapproved.length > 0) {
    const message = `${name} has ${unapproved.join(", ")}, not approved for these bytes; see ${quotedCommand`info ${name}`}`;
    findings.push(finding("unapproved-power", name, projectFileName, message));
  }
  return findings;
}

import { posix, relative } from "node:path";
import { comparer, type Difference, describeDifference, isWork } from "../activation/plan/compare.js";
import { readDisk } from "../activation/plan/disk.js";
import type { Placement, Placements } from "../activation/plan/placement.js";
import { fileOfPath, isComponent, isHome } from "../activation/plan/placement.js";
import type { StatCache } from "../activation/plan/stat-cache.js";
import { configFinder } from "../agents/components/targets.js";
import { disagreements } from "../install/resolve/agreement.js";
import { sourceFolderOf } from "../install/sources/folder.js";
import { finding } from "../manifest/audit-rules.js";
import { proposedNames } from "../manifest/dependencies.js";
import type { Extension } from "../manifest/extension/read.js";
import { isLive, isOnDemand } from "../manifest/lockfile.js";
import { fileNamesOf, lockfileName, projectFileName } from "../manifest/names.js";
import type { Finding } from "../manifest/public-types.js";
import { diskPath } from "../manifest/scope.js";
import { assertDefined, groupBy } from "../platform/collections.js";
import { type Context, yieldIfDue } from "../platform/context.js";
import { hasCode, messageOf } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { quotedCommand } from "../platform/hints.js";
import { toPosix } from "../platform/paths.js";
import type { Sink } from "../platform/tree.js";
import { isInRepository } from "../platform/work-tree.js";
import { changedSources } from "../project/changed-sources.js";
import { derivedFrom } from "../project/components.js";
import { earlierCopyAt, earlierPinFinder } from "../project/earlier-pins.js";
import type { Inspection, Installed } from "../project/inspection.js";
import { checkInstalled } from "../project/inspection.js";
import type { LayeredFiles } from "../project/layered-files.js";
import { sourceContext, typedFolder } from "../project/local-sources.js";
import type { Inspect } from "../project/packages.js";
import { switchesOf } from "../project/personal-components.js";
import { layerStates } from "../project/state.js";
import { suggestionsOf } from "../project/suggestions.js";
import { warnOfTextLinks } from "../project/text-links.js";
import { straySkills } from "../project/unmanaged.js";
import { approvalsOf } from "../provenance/approvals.js";
import { withChangedSources } from "./changed-sources.js";
import { checkApproval, checkClaims } from "./claims.js";
import { leftBehind, withItemsOf } from "./left-behind.js";
import { leftovers, removalOf } from "./leftovers.js";
import { outsideCommit } from "./outside-commit.js";
import { checkPatches } from "./patches.js";
import { unlessUnreadable } from "./unplaced.js";
import { unusedConfig } from "./unused-config.js";

const kindsOfStaleCopy = new Set<Difference["kind"]>([
  "file-modified",
  "file-missing",
  "file-extra",
  "mode-changed",
  "entry-modified",
]);

interface DiskCheck {
  findings: Finding[];
  installed: Map<string, Installed>;
  /**
   * The paths and config entries that pins account for, whether or not the disk holds them as it should. It lacks the
   * components of a package whose own folder is missing or edited, since those follow from its bytes.
   */
  placements: Placements;
}

interface DiskOptions {
  /**
   * What the active generation placed. With it, a folder that is still at the pin from before a pull is reported
   * as that, and not as edited.
   */
  placed?: Placements;
  cache?: StatCache;
  /** Gives a sink that receives each file of a package's real folder as it is hashed. */
  read?: (name: string, path: string) => Sink;
  /** Reads a package that is not in the project from its source. */
  fetch?: Inspect;
  /**
   * Only warn of what is left behind, switched off or outside the commit. A project may mean those, and they passed the
   * audit of the first release.
   */
  isLenient?: boolean;
}

/**
 * Finds how the disk differs from the project file and the lockfile. An audit passes neither `placed` nor `cache`,
 * because it trusts nothing in `.skillpm/`.
 */
export async function checkDisk(
  project: LayeredFiles,
  context: Context,
  { placed, cache, read, fetch, isLenient }: DiskOptions,
): Promise<DiskCheck> {
  const { scope, pins, enabled, lockText } = project;
  const { team, own } = layerStates(project);
  const findings = [team, own].flatMap(({ requests, pins: locked, file }) =>
    disagreements(requests, locked, file).map(({ name, message }) =>
      finding("lock-mismatch", name, fileNamesOf(file).lockfile, message),
    ),
  );
  for (const name of proposedNames(pins)) {
    const message = `The update of ${name} is proposed, and waits for an approval; read it, and run ${quotedCommand`approve ${name}`}`;
    findings.push(
      finding("unapproved-power", name, project.fileOf("approvals", name) ?? projectFileName, message),
    );
  }
  if (lockText === null && team.requests.size > 0) {
    const message = `There is no ${lockfileName}; restore it from version control, or run ${quotedCommand`install`}`;
    const missing = finding("lock-mismatch", null, lockfileName, message);
    return { findings: [missing], installed: new Map(), placements: new Map() };
  }
  const installed: DiskCheck["installed"] = new Map();
  const roots = project.roots();
  const approvals = approvalsOf(project);
  const placements = new Map<string, Placement>(project.places());
  const compare = comparer(scope, configFinder(scope), {
    cache,
    readerAt(path) {
      const real = project.places().get(path);
      return read && real && real.link === undefined
        ? (below) => read(real.name, `${path}/${below}`)
        : undefined;
    },
  });
  const unparsed = new Set<string>();
  const compareMore = (name: string | null, more: Placements) =>
    [...more].flatMap(([path, placement]) => {
      placements.set(path, placement);
      try {
        const comparison = compare(path, placement);
        return comparison.meansSame ? [] : { path, ...comparison };
      } catch (error) {
        if (!hasCode(error, "invalid-file")) throw error;
        findings.push(finding("config-unreadable", name, path, messageOf(error)));
        unparsed.add(fileOfPath(path, placement.content));
        return [];
      }
    });
  const findEarlier = earlierPinFinder(context, project, compare);
  const uninstalled: string[] = [];
  const plugins = new Map<string, Extension>();
  const approvalOf = (name: string, inspection?: Inspection) =>
    checkApproval(
      name,
      assertDefined(pins.get(name)),
      inspection,
      approvals.get(name),
      project.fileOf("approvals", name),
    );
  /** An extension's entries are committed even where its folder is not, and one that is edited or gone stops a gate's install. */
  async function obstaclesTo(name: string): Promise<Finding[]> {
    const pin = assertDefined(pins.get(name));
    // A source gives only the published files, which need not call for the entries that patched ones do.
    const inspection = pin.patch ? undefined : await fetch?.(name, pin);
    const wanted = unlessUnreadable(() => derivedFrom(project, name, pin, inspection)?.placements) ?? [];
    const present = [...wanted].filter(([path, { content }]) =>
      lstatIfExists(diskPath(scope, fileOfPath(path, content))),
    );
    return compareMore(name, new Map(present)).flatMap(({ path, differences }) =>
      // A link leads nowhere until the extension is installed, which is no fault of the link's.
      differences.flatMap((one) => (isWork(one) || path.includes("#/") ? findingOf(name, one) : [])),
    );
  }
  const placedOf = groupBy(placed ?? [], ([, { name }]) => name);
  for (const [name, places] of groupBy(project.places(), ([, placement]) => placement.name)) {
    await yieldIfDue(context.signal);
    const problem = project.linkProblem(name, enabled.get(name));
    if (problem) {
      const message = `The link ${name} is broken: ${problem.message} ${problem.hint}`;
      findings.push(finding("link-broken", name, places[0][0], message));
      continue;
    }
    // A pull may have put a skill on demand, or taken it back.
    const [former] =
      placedOf
        .get(name)
        ?.find(
          ([path, one]) =>
            isHome(one) &&
            isOnDemand(one.pin) !== isOnDemand(places[0][1].pin) &&
            lstatIfExists(diskPath(scope, path)),
        ) ?? [];
    if (former !== undefined && enabled.has(name) && !lstatIfExists(diskPath(scope, places[0][0]))) {
      for (const [path, one] of placedOf.get(name) ?? []) placements.set(path, one);
      const message = `${name} is still in ${former}; run ${quotedCommand`install`}`;
      findings.push(finding("earlier-pin", name, former, message));
      continue;
    }
    const comparisons = places.map(([path, placement]) => ({ path, ...compare(path, placement) }));
    if (comparisons.every(({ differences }) => differences[0]?.kind === "absent")) {
      if (enabled.has(name)) uninstalled.push(name);
      continue;
    }
    if (!enabled.has(name)) {
      const { path } = assertDefined(
        comparisons.find(({ differences }) => differences[0]?.kind !== "absent"),
      );
      const message = `${path} is there, but ${name} is ${pins.get(name)?.proposed ? "only proposed" : "disabled"}; run ${quotedCommand`install`}`;
      findings.push(finding("disabled-present", name, path, message));
      continue;
    }
    const real = assertDefined(comparisons[0]);
    const earlier = placed?.get(real.path);
    if (earlier && compare(real.path, earlier).differences.length < real.differences.length) {
      const behind = pins.get(name)?.request?.link
        ? "is a copy of its folder as that was before"
        : "is still at an earlier pin";
      const message = `${real.path} ${behind}; run ${quotedCommand`install`}`;
      findings.push(finding("earlier-pin", name, real.path, message));
      continue;
    }
    const committed = real.differences.some(isWork) ? await findEarlier(...places[0]) : undefined;
    if (committed) {
      for (const [path, placement] of committed) placements.set(path, placement);
      const message = `${real.path} is committed at an earlier pin; run ${quotedCommand`install`}, and commit it`;
      findings.push(finding("earlier-pin", name, real.path, message));
      continue;
    }
    const pin = assertDefined(pins.get(name));
    if (read && places[0][1].kind === "live") {
      const folder = sourceFolderOf(scope, pin.source.url, pin.source.path);
      // A viewer of the report knows a file of the repository only by its relative path.
      const shown = isInRepository(scope.root, folder)
        ? toPosix(relative(scope.root, folder))
        : toPosix(folder);
      const own = new Set(pin.files.map((file) => file.path));
      const found = readDisk(folder, null, (below) =>
        own.has(below) ? read(name, `${shown}/${below}`) : { write() {}, end() {} },
      );
      for (const litter of found.litter.map((below) => `${shown}/${below}`))
        findings.push(finding("litter", name, litter, `${litter} is run-time litter, and is not checked`));
    }
    const checked = await checkInstalled(scope, compare, places[0]);
    const { inspection } = checked;
    installed.set(name, checked);
    if (inspection) findings.push(...approvalOf(name, inspection));
    const derived = derivedFrom(project, name, pin, inspection);
    const extension = inspection?.facts.extension;
    if (extension && derived?.whole.has("claude-code")) plugins.set(name, extension);
    comparisons.push(
      ...compareMore(name, new Map([...(derived?.placements ?? []), ...switchesOf(project, name)])),
    );
    for (const { path, found, differences } of comparisons) {
      // Nothing tells an edit of a link's copy from an edit of its folder, and the second is what people mean to make.
      if (isLive(pin) && differences.some(({ kind }) => kindsOfStaleCopy.has(kind))) {
        const message = `${path} is not as the folder of ${name} gives it now; run ${quotedCommand`install`}`;
        findings.push(finding("earlier-pin", name, path, message));
      } else if (await earlierCopyAt(context, scope, compare, [path, assertDefined(placements.get(path))])) {
        const message = `${path} is committed at an earlier pin; run ${quotedCommand`install`}, and commit it`;
        findings.push(finding("earlier-pin", name, path, message));
      } else for (const difference of differences) findings.push(findingOf(name, difference));
      for (const litter of found.litter.map((below) => `${path}/${below}`))
        findings.push(finding("litter", name, litter, `${litter} is run-time litter, and is not checked`));
    }
  }
  for (const { differences } of compareMore(null, suggestionsOf(project)))
    findings.push(...differences.map((difference) => findingOf(null, difference)));
  findings.push(...(await checkPatches(project, installed)));
  for (const [name, pin] of pins)
    findings.push(...checkClaims(name, pin, installed.get(name)?.inspection, approvals.get(name)));
  if (uninstalled.length > 0) {
    const unapproved = uninstalled.flatMap((name) => approvalOf(name));
    findings.push(...unapproved);
    const before = findings.length;
    for (const name of uninstalled) findings.push(...(await obstaclesTo(name)));
    const remedy =
      unapproved.length > 0
        ? "nothing is installed while an approval is missing"
        : findings.length > before
          ? "put right what else is reported of them, and then install"
          : `run ${placed ? quotedCommand`install` : quotedCommand`install --frozen --files-only`}`;
    const message = `Not installed: ${uninstalled.join(", ")}; ${remedy}`;
    findings.push(finding("not-installed", null, lockfileName, message));
  }
  const unused = scope.global ? [] : await unusedConfig(project, placements, plugins);
  const doubtful = unused.filter(({ path }) => !unparsed.has(path));
  warnOfTextLinks(context, project, new Map([...placements].filter(([, { name }]) => installed.has(name))));
  if (!placed && !scope.global) {
    const left = await leftBehind(project, context, { compare, placements, installed, fetch });
    for (const [path, placement] of left.placements)
      placements.set(path, withItemsOf(placement, placements.get(path)));
    doubtful.push(...left.findings, ...(await outsideCommit(project, placements)));
  }
  for (const one of doubtful) findings.push(isLenient ? { ...one, severity: "warning" } : one);
  // The copies of a skill whose real folder could not be read are unknown, and that folder has a finding already.
  const isUnknownCopy = (name: string) =>
    isOnDemand(enabled.get(name)) && installed.has(name) && !installed.get(name)?.inspection;
  const isPlaced = (path: string) =>
    placements.has(path) ||
    isUnknownCopy(posix.basename(path)) ||
    (placed?.has(path) === true && isComponent(assertDefined(placed.get(path))));
  const strays = straySkills(scope, roots, enabled, isPlaced);
  for (const path of strays) {
    const owner = placed?.get(path)?.name;
    const rest =
      placed && owner !== undefined
        ? ` any more; ${removalOf(project, owner, placed, compare, "it")}`
        : pins.has(posix.basename(path))
          ? `, though it has a pinned package's name; if its agent was dropped, delete it, or add the agent to ${projectFileName}`
          : `; ${quotedCommand`install ${typedFolder(scope, path)}`} adopts it`;
    findings.push(finding("unmanaged-skill", null, path, `${path} is not in ${lockfileName}${rest}`));
  }
  if (placed) findings.push(...leftovers(project, placed, compare, strays));
  return {
    findings: withChangedSources(findings, await changedSources(sourceContext(context, project), team)),
    installed,
    placements,
  };
}

function findingOf(name: string | null, difference: Difference): Finding {
  const { kind, path } = difference;
  const prevention = kind === "line-endings" ? ', and "vendor": true prevents it' : "";
  const remedy = isWork(difference) ? "" : `; ${quotedCommand`install`} repairs it${prevention}`;
  return finding(
    kind === "absent" ? "not-installed" : kind === "mode-lost" ? "mode-changed" : kind,
    name,
    path,
    describeDifference(difference) + remedy,
  );
}

import { requireGeneration } from "../activation/history/generations.js";
import type { Placement } from "../activation/plan/placement.js";
import type { LockedContext } from "../activation/transaction/journal.js";
import { pathsOfStep } from "../activation/transaction/journal.js";
import { readText } from "../manifest/documents.js";
import { parseLockfile, samePins } from "../manifest/lockfile.js";
import { lockfileName, projectFileName } from "../manifest/names.js";
import { parseProjectFile } from "../manifest/project-file.js";
import type { Journal } from "../manifest/schemas/journal.js";
import { sortedEntries } from "../platform/collections.js";
import { openPackages } from "../project/packages.js";
import type { Project } from "../project/project.js";
import { openProject } from "../project/project.js";
import { stagingContext, withScratchFolder } from "../project/staging.js";
import type { ProjectState } from "../project/state.js";
import { enabledPlaces, stateWith } from "../project/state.js";
import { ownFilePath } from "../project/writable-paths.js";
import { readPolicies } from "../provenance/policy.js";
import { admissionTest } from "./admit.js";
import { enforcePolicies, signaturesOf } from "./admit-policy.js";
import type { Decided } from "./apply.js";
import { componentsIn, extensionsIn } from "./placements.js";

/**
 * Works out again what was decided of a prepared change, from its journal and its staged bytes, which the caller
 * has verified. It contacts no source.
 */
export async function resumePrepared(
  locked: LockedContext,
  journal: Journal,
  outerPolicy: string | undefined,
): Promise<Decided> {
  const { scope } = locked;
  // The lockfile is as it was when the change was prepared, and that may be with a git conflict.
  const project = openProject(scope, true);
  const to = requireGeneration(scope, journal.to, project.pins);
  const final = stagedState(project, journal);
  // A change that activates nothing commits a generation without the pins that it writes.
  if (!samePins(final.pins, to.pins()))
    return { project, final, wanted: new Map(), powers: [], signatures: [], writesOnlyFiles: true };

  return withScratchFolder(async (folder) => {
    const context = stagingContext({ ...locked, offline: true }, project, folder);
    const packages = openPackages(context, project);
    const { inspect } = packages;
    const placed = new Set(journal.steps.flatMap(({ name, after }) => (after && name) || []));
    const wasAdmitted = admissionTest(project);
    // The record that the change adds lists what it passed over. A rollback goes to an older one, which cannot.
    const isNewRecord = journal.records.some(({ number }) => number === to.number);
    const passedOver = new Set(isNewRecord ? to.unadmitted : []);
    const admitted = new Map(
      sortedEntries(final.enabled).filter(
        ([name, pin]) => placed.has(name) || !(wasAdmitted(name, pin) || passedOver.has(name)),
      ),
    );
    const powers: Decided["powers"] = [];
    for (const [name, pin] of admitted)
      for (const use of (wasAdmitted(name, pin) ? undefined : await inspect(name, pin))?.uses ?? [])
        powers.push({ name, ...use });

    // An outer policy, or a key that a policy names, may have changed since the change was prepared. So all that
    // the commit makes active is held against the policies, whether or not the change admitted it.
    const activated = sortedEntries(final.enabled).filter(
      ([name, { digest }]) => admitted.has(name) || project.activeState().pins.get(name)?.digest !== digest,
    );
    const policies = activated.length === 0 ? [] : readPolicies(project, outerPolicy);
    const toCheck = policies.length === 0 ? [...admitted] : activated;
    for (const [name, pin] of policies.length === 0 ? [] : toCheck)
      if (!(await inspect(name, pin))) await packages.fetch([[name, pin]]);
    const names = toCheck.map(([name]) => name);
    const results = await enforcePolicies(context, final, {
      policies,
      inspect,
      names,
      blocks: () => true,
      isProved: () => false,
    });
    const signatures = signaturesOf(results).filter(({ name }) => admitted.has(name));

    // Only the warning about what git ignores needs to know where the components are.
    const wanted = new Map<string, Placement>(
      final.settings.vendor === undefined ? [] : enabledPlaces(final),
    );
    for (const [name, pin] of extensionsIn(wanted))
      for (const [path, placement] of (await componentsIn(final, name, pin, inspect))?.placements ?? [])
        wanted.set(path, placement);
    return { project, final, wanted, powers, signatures, writesOnlyFiles: false };
  });
}

/** The project file and the lockfile as they will be after the switch. */
function stagedState(project: Project, { steps }: Journal): ProjectState {
  const { scope } = project;
  const stagedText = (name: string) => {
    const index = steps.findIndex(({ path }) => path === ownFilePath(scope, name));
    const step = steps[index];
    return step && (readText(pathsOfStep(scope, step, index).fresh, name) ?? null);
  };
  const [text, lockText] = [stagedText(projectFileName), stagedText(lockfileName)];
  return stateWith(project, {
    ...(text === undefined ? {} : { file: parseProjectFile(text) }),
    ...(lockText === undefined ? {} : { pins: lockText === null ? null : parseLockfile(lockText) }),
  });
}

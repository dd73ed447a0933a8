import { requireGeneration } from "../activation/history/generations.js";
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
import { stateWith } from "../project/state.js";
import { ownFilePath } from "../project/writable-paths.js";
import { readPolicies } from "../provenance/policy.js";
import { admissionTest } from "./admit.js";
import { enforcePolicies, signaturesOf } from "./admit-policy.js";
import type { Decided } from "./apply.js";
import { changeOf } from "./candidate.js";
import { layOut } from "./placements.js";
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
    const placed = new Set(journal.steps.flatMap(({ name, after }) => (after && name) || []));
    const wasAdmitted = admissionTest(project);
    const unadmitted = new Set(to.unadmitted);
    const activated = sortedEntries(final.enabled).filter(
      ([name, pin]) => placed.has(name) || !(wasAdmitted(name, pin) || unadmitted.has(name)),
    );
    const powers: Decided["powers"] = [];
    for (const [name, pin] of activated.filter((one) => !wasAdmitted(...one)))
      for (const use of (await packages.inspect(name, pin))?.uses ?? []) powers.push({ name, ...use });

    // An outer policy, or a key that a policy names, may have changed since the change was prepared.
    const policies = activated.length === 0 ? [] : readPolicies(project, outerPolicy);
    for (const [name, pin] of policies.length === 0 ? [] : activated)
      if (!(await packages.inspect(name, pin))) await packages.fetch([[name, pin]]);
    const results = await enforcePolicies(context, final, {
      policies,
      inspect: packages.inspect,
      names: activated.map(([name]) => name),
      blocks: () => true,
      isProved: () => false,
    });

    // Only the warning about what git ignores needs to know where the components are.
    const change = changeOf(project, { candidate: final, intent: { kind: "write-files" } });
    const wanted =
      final.settings.vendor === undefined
        ? new Map()
        : (await layOut(context, { ...change, activates: final }, packages.inspect)).wanted;
    return { project, final, wanted, powers, signatures: signaturesOf(results), writesOnlyFiles: false };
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

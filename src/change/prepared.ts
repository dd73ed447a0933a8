import { type Generation, requireGeneration } from "../activation/history/generations.js";
import type { LockedContext } from "../activation/transaction/journal.js";
import { pathsOfStep } from "../activation/transaction/journal.js";
import { readText } from "../manifest/documents.js";
import { parseWholeLockfile, sameBytes, sameLockfile, samePins } from "../manifest/lockfile.js";
import { fileNamesOf } from "../manifest/names.js";
import { parsePersonalFile, parseProjectFile, withPresetPins } from "../manifest/project-file.js";
import type { Journal } from "../manifest/schemas/journal.js";
import { sortedEntries } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { withLinksReread } from "../project/live-links.js";
import { openPackages } from "../project/packages.js";
import type { Project } from "../project/project.js";
import { openProject } from "../project/project.js";
import { stagingContext, withScratchFolder } from "../project/staging.js";
import type { ProjectState } from "../project/state.js";
import { layerStates, recordedState, stateWith, withPersonal } from "../project/state.js";
import { ownFilePath } from "../project/writable-paths.js";
import { readPolicies } from "../provenance/policy.js";
import { admissionTest } from "./admit.js";
import { enforcePolicies, signaturesOf } from "./admit-policy.js";
import type { Decided } from "./apply.js";
import { placementsIn } from "./placements.js";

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
  const project = await openProject(scope, locked, true);
  const to = requireGeneration(scope, journal.to, project.pins);
  const final = await stagedState(project, journal, to);
  // A change that activates nothing commits a generation without the pins that it writes.
  if (!samePins(final.pins, to.pins()))
    return {
      project,
      final,
      wanted: new Map(),
      shared: new Map(),
      powers: [],
      signatures: [],
      writesOnlyFiles: true,
    };

  return withScratchFolder(async (folder) => {
    const context = stagingContext({ ...locked, offline: true }, project, folder);
    const packages = openPackages(context, project);
    const { inspect } = packages;
    const placed = new Set(journal.steps.flatMap(({ name, after }) => (after && name) || []));
    const now = await withLinksReread(final, context, (name) => placed.has(name));
    const edited = [...now.pins].flatMap(([name, { digest }]) =>
      digest === final.pins.get(name)?.digest ? [] : name,
    );
    if (edited.length > 0)
      throw new SkillpmError(
        "project-changed",
        `The folder of the link ${edited.join(", ")} has changed since the change was prepared.`,
        `Run ${quotedCommand`abort`}, and prepare the change again.`,
      );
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
      ([name, pin]) => admitted.has(name) || !sameBytes(project.activeState().pins.get(name), pin),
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

    // Only what git is told and asked needs to know where the components are.
    const isForGit = final.settings.vendor !== undefined || final.personal !== undefined;
    const wanted = isForGit ? await placementsIn(final, inspect) : new Map();
    const shared = final.personal ? await placementsIn(final.personal.team, inspect) : wanted;
    return { project, final, wanted, shared, powers, signatures, writesOnlyFiles: false };
  });
}

/** The files of both layers as they will be after the switch, with each live link as it was when it was checked. */
async function stagedState(project: Project, { steps }: Journal, to: Generation): Promise<ProjectState> {
  const { scope } = project;
  const stagedText = (name: string) => {
    const index = steps.findIndex(({ path }) => path === ownFilePath(scope, name));
    const step = steps[index];
    return step && (readText(pathsOfStep(scope, step, index).fresh, name) ?? null);
  };
  const [now, checked] = [layerStates(project), layerStates(recordedState(scope, to))];
  const [team, own] = (["team", "own"] as const).map((layer) => {
    const names = fileNamesOf(now[layer].file);
    const [text, lockText] = [stagedText(names.file), stagedText(names.lockfile)];
    const unchanged = now[layer].hasLockfile ? now[layer].pins : null;
    const locked = typeof lockText === "string" ? parseWholeLockfile(lockText, names.lockfile) : undefined;
    const pins = lockText === undefined ? unchanged : (locked?.pins ?? null);
    const file =
      text === undefined ? now[layer].file : (layer === "own" ? parsePersonalFile : parseProjectFile)(text);
    return stateWith(now[layer], {
      file: withPresetPins(file, lockText === undefined ? now[layer].file.presets : locked?.presets),
      pins: pins && sameLockfile(pins, checked[layer].pins) ? checked[layer].pins : pins,
    });
  }) as [ProjectState, ProjectState];
  return own.file.text === null && !own.hasLockfile ? team : withPersonal(team, own, await project.commits());
}

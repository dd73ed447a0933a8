import { posix } from "node:path";
import { emptyBase } from "../activation/history/records.js";
import { homeOf } from "../activation/history/rehome.js";
import { textContent } from "../activation/plan/disk.js";
import { filesOfPlacement } from "../activation/plan/placement.js";
import type { PlannedStep } from "../activation/plan/plan.js";
import { textStep } from "../activation/plan/plan.js";
import { withConfigSteps } from "../activation/transaction/config-steps.js";
import type { PlannedChange } from "../activation/transaction/prepare.js";
import { newTransactionId } from "../activation/transaction/prepare.js";
import { warnOfLongInstructions } from "../agents/components/rule-limits.js";
import { configFinder } from "../agents/components/targets.js";
import { isLinkedTo } from "../agents/config-links.js";
import type { StagingContext } from "../install/sources/source.js";
import { limits, overLimit } from "../manifest/limits.js";
import {
  formatLockfile,
  lockfileVersionOf,
  newFeatureOf,
  sameLockfile,
  statedVersionOf,
} from "../manifest/lockfile.js";
import {
  fileNamesOf,
  lockfileName,
  personalFileName,
  personalLockfileName,
  projectFileName,
  skillFileName,
} from "../manifest/names.js";
import { samePresets } from "../manifest/project-file.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { installedDigest } from "../manifest/transforms.js";
import { passesTextLink } from "../platform/disk-traits.js";
import { layerOf } from "../project/chosen-layer.js";
import type { Project } from "../project/project.js";
import type { ProjectState } from "../project/state.js";
import { fileTextOf, layerStates } from "../project/state.js";
import { warnOfTextLinks } from "../project/text-links.js";
import { ownFilePath } from "../project/writable-paths.js";
import type { ChangeOptions } from "../types.js";
import { admitLayers } from "./admit-layers.js";
import { warnOfNewPackages, warnOfNotPlaced } from "./agent-warnings.js";
import type { Decided } from "./apply.js";
import { warnOfProposed } from "./blocked.js";
import { archivesFor, foldersFor } from "./bytes.js";
import { isFrozen, isUnattended, onlyRemoves, type Proposal, teamsPartOf } from "./candidate.js";
import { isGate } from "./committed-state.js";
import { gitFileSteps } from "./git-files.js";
import { warnOfHiddenText } from "./hidden-text.js";
import { withLeftByGit } from "./left-by-git.js";
import { loadPackages } from "./load.js";
import { nextGenerations } from "./next-generation.js";
import { warnOfOnDemand } from "./on-demand-warnings.js";
import { patchSteps, savingDropped } from "./patches/steps.js";
import { checkLinks, explainPersonal } from "./personal-notices.js";
import { goalOf, layOut, planChange } from "./placements.js";
import { withCopiesForAll, withLinksAsText } from "./without-links.js";

/**
 * From a proposal to a change that is decided and has all its bytes. Each step takes the results of the earlier
 * ones and changes none of them. Nothing is written but in the staging area.
 */
export async function decide(
  context: StagingContext,
  opened: Project,
  proposal: Proposal,
  options: ChangeOptions,
): Promise<{ decided: Decided; planned: PlannedChange }> {
  const { scope, command } = context;
  const { force = false, filesOnly = false } = options;
  const project = await withLeftByGit(context, opened, proposal, force);
  if (proposal.candidate.pins.size > limits.projectPackages)
    throw overLimit("The project", `${limits.projectPackages} packages`);

  const portable = await withCopiesForAll(context, project, proposal);
  const { change, packages } = await loadPackages(context, project, portable, force);
  const { derived, profiles, shared, ...layout } = await layOut(context, change, packages.inspect);
  const { wanted } = layout;
  warnOfNewPackages(context, change, wanted);
  warnOfProposed(context, change);
  checkLinks(context, change);
  explainPersonal(context, change, wanted);

  const { goal, baseline } = goalOf(change, layout, force);
  const plan = await planChange(context, change, goal);
  const steps = withConfigSteps(
    scope,
    withLinksAsText(savingDropped(change, plan.steps)),
    configFinder(scope),
    (file) => isLinkedTo(scope, file),
  );
  const folders = await foldersFor(context, steps, packages);
  const archives = await archivesFor(change, steps, packages);

  await warnOfHiddenText(context, change, plan.steps, packages, options);
  const { admission, final } = await admitLayers(context, change, plan.steps, packages, options);
  await warnOfNotPlaced(context, change, plan.steps, { derived, inspect: packages.inspect });
  await warnOfOnDemand(context, change, plan.steps, { derived, inspect: packages.inspect });
  warnOfLongInstructions(context, change.activates, steps);
  if (!onlyRemoves(change.intent)) warnOfTextLinks(context, change.activates, wanted);

  warnOfNewFormat(context, layerOf(project, "team"), layerStates(final).team);
  const writesOnlyFiles = change.intent.kind === "write-files";
  const transaction = newTransactionId();
  const isAvailable = (pin: Pin) => packages.isStored(pin) || archives.has(installedDigest(pin));
  const { records, to } = nextGenerations(change, {
    final,
    plan,
    baseline,
    admission,
    isAvailable,
    head: { command, filesOnly, home: homeOf(scope), profiles },
    transaction,
  });
  const patches = patchSteps(context, change, final, packages);
  const going = [...goal.placed.keys(), ...goal.pinned.keys()].filter((path) => !shared.has(path));
  const planned: PlannedChange = {
    transaction,
    filesOnly,
    from: project.active?.number ?? null,
    to,
    basis: {
      [projectFileName]: textContent(fileTextOf(project)),
      [lockfileName]: textContent(project.lockText),
      [personalFileName]: textContent(layerStates(project).own.file.text),
      [personalLockfileName]: textContent(project.personalLockText),
      ...patches.basis,
    },
    probes: probesOf(steps, change.activates),
    servers: admission.servers,
    steps: [
      ...steps,
      ...(writesOnlyFiles ||
      change.isPersonal ||
      isUnattended(change.intent) ||
      isGate(context, change.intent)
        ? []
        : gitFileSteps(change.activates.personal ? teamsPartOf(change) : change, shared, going)),
      ...ownFileSteps(
        layerOf(project, "team"),
        layerStates(final).team,
        !change.isPersonal && !isFrozen(change.intent),
      ),
      ...ownFileSteps(layerOf(project, "own"), layerStates(final).own),
      ...patches.steps,
    ],
    records,
    base: project.active?.base ?? emptyBase,
    folders,
    dataFolders: admission.dataFolders,
    archives: [...archives.values()],
    patches: patches.unstored,
  };
  const { powers, signatures } = admission;
  return { decided: { project, final, wanted, shared, powers, signatures, writesOnlyFiles }, planned };
}

function warnOfNewFormat({ scope, warn }: StagingContext, project: Project, final: ProjectState): void {
  const news = newFeatureOf(final.pins, final.file.settings);
  if (scope.global || !news || newFeatureOf(project.pins, project.file.settings)) return;
  warn("upgrade-needed", `${news}, which skillpm 0.1.0 cannot read. Teammates and CI must upgrade skillpm.`);
}

/**
 * A lockfile that holds the right pins is not rewritten, whatever its line ends. Only where it `mayRestate` its version
 * does that follow a setting which was typed into the project file.
 */
function ownFileSteps(project: Project, final: ProjectState, mayRestate = false): PlannedStep[] {
  const { pins } = final;
  const { settings, presets } = final.file;
  const isStale = mayRestate && statedVersionOf(project.lockText ?? "") !== lockfileVersionOf(pins, settings);
  const keepsLock =
    project.hasLockfile &&
    !project.merge &&
    !isStale &&
    sameLockfile(pins, project.pins) &&
    samePresets(presets, project.file.presets);
  const lockText = !final.hasLockfile
    ? null
    : keepsLock
      ? project.lockText
      : formatLockfile(pins, settings, presets);
  const { file, lockfile } = fileNamesOf(project.file);
  return [
    { name: file, old: fileTextOf(project), text: final.file.text },
    { name: lockfile, old: project.lockText, text: lockText },
  ]
    .filter(({ old, text }) => old !== text)
    .map(({ name, old, text }) => textStep(ownFilePath(project.scope, name), old, text));
}

/** The files that must be readable after the switch, through each agent's own path to them. */
function probesOf(steps: readonly PlannedStep[], { scope, skillRoots }: ProjectState): string[] {
  return steps.flatMap(({ path, wanted, after }) => {
    if (wanted?.kind === "file") return path;
    if (
      !wanted ||
      after?.type === "file" ||
      !filesOfPlacement(wanted)?.some((file) => file.path === skillFileName)
    )
      return [];
    const [folder, name] = [posix.dirname(path), posix.basename(path)];
    const root = skillRoots().find((one) => one.path === folder);
    const open = root?.via.filter((via) => !passesTextLink(diskPath(scope, via))) ?? [];
    return open.map((via) => `${via}/${name}/${skillFileName}`);
  });
}

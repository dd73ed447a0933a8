import { relative } from "node:path";
import { findAgents, firstAgentIds } from "../agents/choose.js";
import { offeredPackage } from "../install/discover/discovered.js";
import type { Selection } from "../install/discover/select.js";
import type { Additions } from "../install/resolve/add.js";
import { addFromSources } from "../install/resolve/add.js";
import { refuseDisagreement } from "../install/resolve/agreement.js";
import { resolve } from "../install/resolve/resolve.js";
import { sourceFolderOf } from "../install/sources/folder.js";
import type { StagingContext } from "../install/sources/source.js";
import { typedSource, warnOfCredentials } from "../install/sources/spec/spec.js";
import { isComponentId } from "../manifest/extension/choices.js";
import { personalFileName, projectFileName } from "../manifest/names.js";
import type { Scope } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { toPosix } from "../platform/paths.js";
import { findGitRoot, ignoredByGit, isInRepository, isTracked } from "../platform/work-tree.js";
import { changedSources } from "../project/changed-sources.js";
import { notLinkable } from "../project/live-links.js";
import type { Project } from "../project/project.js";
import { respelledPins } from "../project/respelled-pins.js";
import type { ProjectState } from "../project/state.js";
import { knownNames, requireProject, stateWith } from "../project/state.js";
import { readPolicies } from "../provenance/policy.js";
import type { InstallOptions } from "../types.js";
import type { Proposal } from "./candidate.js";
import { withComponents, withPluginsNeeded } from "./choices.js";
import { withRequests } from "./entries.js";
import { refuseObstacles, withOnDemand } from "./on-demand.js";
import { withPresets } from "./presets.js";
import { refuseBlockedInstall } from "./resolution.js";

/** The project with the packages and agents that `install` adds, and with a pin for all that it asks for. */
export async function proposeInstall(
  opened: Project,
  context: StagingContext,
  options: InstallOptions,
  whole: Project = opened,
): Promise<Proposal> {
  const { scope } = context;
  const { sources = [], placement } = options;
  // Suggestions also serve skills that were written by hand, so they may be all that a project has.
  if ((sources.length === 0 && !options.suggest) || opened.pins.size > 0) requireProject(opened);
  const respelled = await respelledPins(opened, () => readPolicies(whole, options.policy), context);
  if (options.frozen) {
    refuseDisagreement(opened.requests, respelled, opened.file);
    await warnOfChangedSources(context, opened);
    return { candidate: opened, intent: { kind: "sync", frozen: true } };
  }

  const project = await withPresets(opened, context, { policy: options.policy });
  const chosen = [
    ...(project.settings.agents ?? []),
    ...findAgents(options.agents ?? [], scope).map(({ id }) => id),
  ];
  // A personal layer needs agents of its own only if it begins in a folder that has no project.
  const hasTeams = project.file.isPersonal && (whole.file.text !== null || project.file.text !== null);
  const agents = chosen.length > 0 ? [...new Set(chosen)] : hasTeams ? undefined : firstAgentIds(scope);
  const added =
    sources.length === 0 ? installedOnes(project, options) : await addSelected(project, context, options);
  const requests = new Map(project.requests);
  const disabled = new Set(project.disabled);
  for (const name of added.names) {
    const kept = project.pins.get(name)?.request;
    if (kept && !requests.has(name)) requests.set(name, kept);
    if (sources.length > 0) disabled.delete(name);
    const request = requests.get(name);
    if (request && placement && project.pins.get(name)?.kind === "extension")
      requests.set(name, { ...request, placement });
  }
  for (const { name, pin } of added.staged) {
    const onDemand = requests.get(name)?.onDemand;
    requests.set(name, { ...assertDefined(pin.request), ...(onDemand && { onDemand }) });
  }
  const file = withRequests(
    project.file,
    { requests, disabled },
    {
      agents,
      ...(options.copy ? { copy: true } : {}),
      ...(options.suggest === undefined ? {} : { suggest: options.suggest || undefined }),
    },
  );
  if ((added.staged.length > 0 || project !== opened) && !options.dryRun) askOfVendor(context, project);
  const { pins, staged, blockers } = await resolve(
    requests,
    await withPluginsNeeded(context, { ...project, pins: respelled }, requests),
    context,
    { staged: added.staged, refreshes: (name) => project.merge?.stale.has(name) === true },
  );
  refuseBlockedInstall(blockers);
  if (placement && !added.names.some((name) => pins.get(name)?.kind === "extension"))
    context.warn("not-placed", "--placement is for extensions, and none is selected; -e selects one.");
  const isSync = sources.length === 0 && !options.extensions?.length;
  const resolved = stateWith(project, { file, pins });
  const typed = [...requests].flatMap(([name, { onDemand }]) =>
    onDemand && !project.pins.get(name)?.request?.onDemand ? name : [],
  );
  const onDemand = options.onDemand ? added.names : [];
  refuseObstacles(resolved, [...typed, ...onDemand]);
  const proposal: Proposal = {
    candidate: withOnDemand(resolved, onDemand, true),
    intent: isSync ? { kind: "sync", frozen: false } : { kind: "add", names: new Set(added.names) },
    staged,
  };
  await warnOfChangedSources(context, proposal.candidate);
  // A word that starts with a package's name may be about one that was installed before, or that is needed.
  const owners = added.components.words.flatMap((word) =>
    word.includes(":") && pins.has(word.split(":")[0] ?? "") ? word.split(":", 1) : [],
  );
  const among = new Set([...added.names, ...owners]);
  const change = { ...added.components, among, action: "leave-out" } as const;
  return (await withComponents(context, project, proposal, change)).proposal;
}

async function warnOfChangedSources(context: StagingContext, layer: ProjectState): Promise<void> {
  if (layer.file.isPersonal) return;
  for (const { path, kind, message } of await changedSources(context, layer)) {
    // The plan reports the edits to a skill that is adopted where it lies.
    if (kind !== "edited" || !layer.places().has(path)) context.warn("source-changed", `${message}.`);
  }
}

/**
 * The first package of a project in git is the moment to settle whether its folders will be committed. It is a warning
 * and no prompt, since a script on a terminal would wait at a prompt for ever.
 */
function askOfVendor({ warn }: Context, { scope, file, hasLockfile }: Project): void {
  const isOpen = !scope.global && !file.isPersonal && !hasLockfile && file.settings.vendor === undefined;
  if (isOpen && findGitRoot(scope.root) !== undefined)
    warn(
      "vendor-unset",
      `Will the installed folders be committed? Set "vendor" in ${projectFileName} to true, or to false to have git ignore them, and run ${quotedCommand`install`}.`,
    );
}

/** Whether the folders to be linked can only be personal, since other clones will not have them. */
export async function linksAreOwn(
  scope: Scope,
  context: Context,
  { sources = [], path, copy, suggest }: InstallOptions,
): Promise<boolean> {
  const specs = scope.global ? [] : sources.map((source) => typedSource(source, path, scope));
  const own: string[] = [];
  for (const { type, url, source } of specs) {
    const folder = sourceFolderOf(scope, url);
    if (type !== "folder") continue;
    if (!(await comesWithClones(scope, folder))) own.push(source);
  }
  if (own.length === 0) return false;
  const reason = `Other clones will not have ${own.join(", ")}`;
  if (own.length < specs.length || copy || suggest !== undefined)
    throw new SkillpmError(
      "usage",
      `${reason}, so that link is personal, unlike the rest of this change.`,
      "Link it in a command of its own.",
    );
  context.warn("link-personal", `${reason}, so the link is personal: it goes in ${personalFileName}.`);
  return true;
}

async function comesWithClones({ root }: Scope, folder: string): Promise<boolean> {
  if (!isInRepository(root, folder)) return false;
  const [outer, inner] = [findGitRoot(root), findGitRoot(folder)];
  // A repository within the repository comes along only as a submodule.
  if (outer !== undefined && inner !== undefined && inner !== outer)
    return isTracked(outer, toPosix(relative(outer, inner)));
  return (await ignoredByGit(root, [folder])).length === 0;
}

/** Without a source, a placement or an exclusion is for installed extensions: those of `-e`, or else all. */
function installedOnes(project: Project, { extensions = [], exclude = [] }: InstallOptions): Additions {
  const isAll = extensions.length === 0 || extensions.includes("*");
  const names = isAll ? [...project.requests.keys()] : [...knownNames(extensions, project)];
  const other = isAll
    ? undefined
    : names.find((name) => project.pins.get(name)?.kind === "skill" || !project.requests.has(name));
  if (other !== undefined) {
    const message = `${other} is ${project.requests.has(other) ? "a skill" : "only a dependency"}, so it has no placement of its own.`;
    throw new SkillpmError("usage", message, `${quotedCommand`list`} shows the extensions.`);
  }
  return { staged: [], names, components: { words: [...exclude], optional: new Set() } };
}

async function addSelected(
  project: Project,
  context: StagingContext,
  options: InstallOptions,
): Promise<Additions> {
  const { sources = [], skills = [], extensions = [], choose } = options;
  // A word such as `kit:hooks` or `mcp:db` names a component however its extension is chosen, and selects nothing.
  const isComponent = (word: string) =>
    word.includes(":") && (isComponentId(word) || isComponentId(word.slice(word.indexOf(":") + 1)));
  const components = (options.exclude ?? []).filter(isComponent);
  const exclude = (options.exclude ?? []).filter((word) => !components.includes(word));
  const specs = sources.map((source) => typedSource(source, options.path, context.scope));
  const remote = options.link && specs.find(({ type }) => type !== "folder");
  if (remote) throw notLinkable(remote.source);
  warnOfCredentials(context, specs);
  const named = skills.filter((skill) => skill !== "*");
  const onlyExcludes = named.length + extensions.length === 0 && exclude.length > 0;
  const selection: Selection = {
    skills: named,
    all: options.all || named.length < skills.length || onlyExcludes,
    extensions,
    exclude,
    as: options.as,
    placement: options.placement,
    link: options.link,
    choose:
      choose &&
      (async (source, offers) => {
        const chosen = await choose(source, offers.map(offeredPackage));
        return offers.filter((offer) =>
          chosen.some(
            ({ name, kind, path }) => name === offer.name && kind === offer.kind && path === offer.path,
          ),
        );
      }),
  };
  const added = await addFromSources(specs, selection, project.pins, context);
  return { ...added, components: { ...added.components, words: [...added.components.words, ...components] } };
}

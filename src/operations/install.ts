import { findAgents, firstAgentIds } from "../agents/choose.js";
import { type Candidate, changedNames, withRequests } from "../change/candidate.js";
import { change } from "../change/change.js";
import { refuseBlockedInstall } from "../change/resolution.js";
import { offeredPackage } from "../install/discover/discovered.js";
import { addFromSources } from "../install/resolve/add.js";
import { refuseDisagreement } from "../install/resolve/agreement.js";
import { resolve } from "../install/resolve/resolve.js";
import type { StagingContext } from "../install/sources/source.js";
import { credentialsAdvice, typedSource } from "../install/sources/spec/spec.js";
import { projectFileName } from "../manifest/names.js";
import { assertDefined } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { commandLine, quotedCommand, shellWord } from "../platform/hints.js";
import { type Current, requireProject } from "../project/project.js";
import type { ChangeOptions, ChangeResult, OfferedPackage } from "../types.js";

export interface InstallOptions extends ChangeOptions {
  /** With none, the disk is made to match the project file and lockfile. */
  sources?: readonly string[] | undefined;
  /** Names or paths; `*` is `all`. */
  skills?: readonly string[] | undefined;
  /** Names or paths; `*` is all of them. */
  extensions?: readonly string[] | undefined;
  all?: boolean | undefined;
  exclude?: readonly string[] | undefined;
  /** Look only in this folder of each source. */
  path?: string | undefined;
  /** Install one package under this name. */
  as?: string | undefined;
  /** Added to the project's agents. */
  agents?: readonly string[] | undefined;
  copy?: boolean | undefined;
  /** Install exactly what is locked, and write neither file. */
  frozen?: boolean | undefined;
  /** Asked when a source has several packages and none is selected. Gives the chosen ones. */
  choose?: ((source: string, packages: OfferedPackage[]) => Promise<readonly OfferedPackage[]>) | undefined;
}

export async function install(options: InstallOptions = {}): Promise<ChangeResult> {
  checkUsage(options);
  return change("install", { ...options, mayMerge: !options.frozen }, (current, context) =>
    compose(current, context, options),
  );
}

function checkUsage({
  sources = [],
  skills = [],
  extensions = [],
  exclude = [],
  agents = [],
  ...flags
}: InstallOptions): void {
  if (flags.frozen && (sources.length > 0 || agents.length > 0 || flags.copy)) {
    const message = `--frozen never writes ${projectFileName}, so it takes no source, --agent or --copy.`;
    throw new SkillpmError(
      "usage",
      message,
      `Run ${quotedCommand`install --frozen`} alone, or leave --frozen out.`,
    );
  }
  if (sources.length > 0) return;
  // A list swallows a source that is written after it.
  const swallowed = [skills, extensions, exclude, agents]
    .map((list) => (list.length > 1 ? list.at(-1) : undefined))
    .find((word) => word?.includes("/"));
  const list = (flag: string, words: readonly string[]) =>
    words.length === 0 ? [] : [flag, ...words.filter((word) => word !== swallowed).map(shellWord)];
  const selection = [
    ...list("--skill", skills),
    ...list("--extension", extensions),
    ...(flags.all ? ["--all"] : []),
    ...list("--exclude", exclude),
    ...list("--path", flags.path === undefined ? [] : [flags.path]),
    ...list("--as", flags.as === undefined ? [] : [flags.as]),
  ];
  if (selection.length === 0 && swallowed === undefined) return;
  const line = [
    commandLine`install`,
    swallowed ? shellWord(swallowed) : "<source>",
    ...selection,
    ...list("--agent", agents),
  ];
  throw new SkillpmError("usage", "A selection needs a source, written before it.", `Run: ${line.join(" ")}`);
}

async function compose(
  current: Current,
  context: StagingContext,
  options: InstallOptions,
): Promise<Candidate> {
  const { scope } = context;
  const { sources = [], skills = [], extensions = [], exclude = [], choose } = options;
  if (sources.length === 0 || current.pins.size > 0) requireProject(scope, current);
  if (options.frozen) {
    refuseDisagreement(current.project.requests, current.pins);
    const pins = current.lockText === null ? null : current.pins;
    return { project: current.project, pins, targets: "all", repairs: "all", frozen: true };
  }

  const chosen = [
    ...(current.project.settings.agents ?? []),
    ...findAgents(options.agents ?? [], scope).map(({ id }) => id),
  ];
  const agents = chosen.length > 0 ? [...new Set(chosen)] : firstAgentIds(scope);
  const specs = sources.map((source) => typedSource(source, options.path, scope));
  for (const spec of specs.filter(({ secretUrl }) => secretUrl)) {
    const message = `The credentials or query in the address of ${spec.source} are not recorded.`;
    context.warn("credentials", `${message} ${credentialsAdvice(spec)}`);
  }
  const named = skills.filter((skill) => skill !== "*");
  const all =
    options.all ||
    named.length < skills.length ||
    (named.length + extensions.length === 0 && exclude.length > 0);
  const added =
    specs.length === 0
      ? { staged: [], names: [] }
      : await addFromSources(
          specs,
          {
            skills: named,
            all,
            extensions,
            exclude,
            as: options.as,
            choose:
              choose &&
              (async (source, offers) => {
                const chosen = await choose(source, offers.map(offeredPackage));
                return offers.filter((offer) =>
                  chosen.some(
                    ({ name, kind, path }) =>
                      name === offer.name && kind === offer.kind && path === offer.path,
                  ),
                );
              }),
          },
          current.pins,
          context,
        );
  const requests = new Map(current.project.requests);
  const disabled = new Set(current.project.disabled);
  for (const name of added.names) {
    const kept = current.pins.get(name)?.request;
    if (kept && !requests.has(name)) requests.set(name, kept);
    disabled.delete(name);
  }
  for (const { name, pin } of added.staged) requests.set(name, assertDefined(pin.request));
  const project = withRequests({ ...current.project, disabled }, requests, {
    agents,
    ...(options.copy ? { copy: true } : {}),
  });
  const { pins, staged, blockers } = await resolve(requests, current.pins, context, {
    staged: added.staged,
  });
  refuseBlockedInstall(blockers);
  const movesAll =
    specs.length === 0 ||
    agents.length !== current.project.settings.agents?.length ||
    project.settings.copy !== current.project.settings.copy;
  const targets = new Set([...added.names, ...changedNames(current, project, pins)]);
  return {
    project,
    pins,
    staged,
    targets: movesAll ? "all" : targets,
    repairs: specs.length === 0 ? "all" : new Set(added.names),
  };
}

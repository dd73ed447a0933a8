import { join } from "node:path";
import { statePath } from "../activation/history/state-folder.js";
import { findAgents, firstAgentIds } from "../agents/choose.js";
import { projectFileName } from "../manifest/names.js";
import { editProjectFile } from "../manifest/project-file.js";
import { findScope, type Scope } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { flush, replaceFile } from "../platform/durable.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { operate } from "../project/context.js";
import { refusePending, withSettled } from "../project/lock.js";
import { readProjectFiles, requireProject, stateWith } from "../project/state.js";
import type { ChangeOptions, ChangeResult, Report } from "../types.js";

export interface InitOptions extends ChangeOptions {
  /** The project's agents. Default: those of its presets, or else those that are detected. */
  agents?: readonly string[] | undefined;
  copy?: boolean | undefined;
  vendor?: boolean | undefined;
  /** The sources of presets to pin and install. The options of a change apply only then. */
  extends?: readonly string[] | undefined;
}

export interface InitResult extends Report {
  path: string;
  /** False if the folder was a project already. */
  created: boolean;
  agents: string[];
  /** With `extends`: the install of what the presets give. */
  change?: Omit<ChangeResult, keyof Report>;
}

type Result = Omit<InitResult, keyof Report>;

/** Makes the current folder a project's root. */
export function init(options: InitOptions = {}): Promise<InitResult> {
  return operate(
    "init",
    options,
    (scope, context) => {
      if (options.extends?.length) return extend(scope, context, options);
      if (options.dryRun || options.prepare)
        throw new SkillpmError(
          "usage",
          "Without --extends, there is no change to try or prepare.",
          "Leave that flag out.",
        );
      return withSettled(scope, context, options, () => create(scope, options));
    },
    () => findScope(options, true),
  );
}

async function create(scope: Scope, options: InitOptions): Promise<Result> {
  const { agents = [], copy, vendor } = options;
  const path = join(scope.root, projectFileName);
  const files = readProjectFiles(scope);
  if (files.file.text !== null) {
    refuseSettings(path, options);
    return { path, created: false, agents: files.agents().map(({ id }) => id) };
  }
  refusePending(scope);
  if (files.pins.size > 0) requireProject(files);
  const ids = agents.length > 0 ? findAgents(agents, scope).map(({ id }) => id) : firstAgentIds(scope);
  const { text } = editProjectFile(files.file, { agents: ids, copy, vendor, packages: {} });
  await replaceFile(path, assertDefined(text), statePath(scope, "staging"));
  await flush([scope.root]);
  return { path, created: true, agents: ids };
}

/** The project file is written by the install, so a preset that cannot be installed leaves no project behind. */
async function extend(scope: Scope, context: Context, options: InitOptions): Promise<Result> {
  const [{ changeIn }, { proposeInstall }, { withExtends }] = await Promise.all([
    import("../change/change.js"),
    import("../change/propose-install.js"),
    import("../change/presets.js"),
  ]);
  const { agents, copy, vendor, policy, dryRun } = options;
  const path = join(scope.root, projectFileName);
  let created = false;
  const change = await changeIn(scope, context, { ...options, startsProject: true }, (project, staging) => {
    created = project.file.text === null;
    if (!created) refuseSettings(path, options);
    else if (project.pins.size > 0) requireProject(project);
    const extending = withExtends(project.file, options.extends ?? [], scope);
    const file = created ? editProjectFile(extending, { copy, vendor }) : extending;
    return proposeInstall({ ...project, ...stateWith(project, { file }) }, staging, {
      agents,
      policy,
      dryRun,
    });
  });
  return { path, created, agents: change.agents, change };
}

function refuseSettings(path: string, { agents = [], copy, vendor }: InitOptions): void {
  const settings = Object.entries({ copy, vendor }).flatMap(([key, value]) =>
    value === undefined ? [] : `"${key}": ${value}`,
  );
  if (agents.length + settings.length === 0) return;
  const line = agents.length > 0 ? quotedCommand`install --agent ${agents}` : quotedCommand`install`;
  throw new SkillpmError(
    "project-changed",
    `${path} exists already.`,
    settings.length > 0
      ? `Set ${settings.join(" and ")} in it, then run ${line}.`
      : `To add agents, run ${line}.`,
  );
}

import { join } from "node:path";
import { statePath } from "../activation/history/state-folder.js";
import { findAgents, firstAgentIds } from "../agents/choose.js";
import { projectFileName } from "../manifest/names.js";
import { editProjectFile } from "../manifest/project-file.js";
import { findScope } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import { flush, replaceFile } from "../platform/durable.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { operate } from "../project/context.js";
import { refusePending, withSettled } from "../project/lock.js";
import { readProjectFiles, requireProject } from "../project/state.js";
import type { Report, ScopeOptions } from "../types.js";

export interface InitOptions extends ScopeOptions {
  /** The project's agents. Default: those that are detected. */
  agents?: readonly string[] | undefined;
  copy?: boolean | undefined;
  vendor?: boolean | undefined;
}

export interface InitResult extends Report {
  path: string;
  /** False if the folder was a project already. */
  created: boolean;
  agents: string[];
}

/** Makes the current folder a project's root. */
export function init(options: InitOptions = {}): Promise<InitResult> {
  const { agents = [], copy, vendor } = options;
  return operate(
    "init",
    options,
    (scope, context) =>
      withSettled(scope, context, options, async () => {
        const path = join(scope.root, projectFileName);
        const files = readProjectFiles(scope);
        if (files.file.text !== null) {
          if (agents.length > 0 || copy !== undefined || vendor !== undefined) {
            const settings = Object.entries({ copy, vendor }).flatMap(([key, value]) =>
              value === undefined ? [] : `"${key}": ${value}`,
            );
            const line =
              agents.length > 0 ? quotedCommand`install --agent ${agents}` : quotedCommand`install`;
            throw new SkillpmError(
              "project-changed",
              `${path} exists already.`,
              settings.length > 0
                ? `Set ${settings.join(" and ")} in it, then run ${line}.`
                : `To add agents, run ${line}.`,
            );
          }
          return { path, created: false, agents: files.agents().map(({ id }) => id) };
        }
        refusePending(scope);
        if (files.pins.size > 0) requireProject(files);
        const ids = agents.length > 0 ? findAgents(agents, scope).map(({ id }) => id) : firstAgentIds(scope);
        const { text } = editProjectFile(files.file, { agents: ids, copy, vendor, packages: {} });
        await replaceFile(path, assertDefined(text), statePath(scope, "staging"));
        await flush([scope.root]);
        return { path, created: true, agents: ids };
      }),
    () => findScope(options, true),
  );
}

import { join } from "node:path";
import type { PromptKey } from "../../manifest/extension/kinds.js";
import type { Prompt } from "../../manifest/extension/prompts.js";
import type { Extension } from "../../manifest/extension/read.js";
import { withFoldersInProse } from "../../manifest/extension/variables.js";
import { skillFileName } from "../../manifest/names.js";
import type { Scope } from "../../manifest/scope.js";
import { assertDefined, groupBy } from "../../platform/collections.js";
import { commandAsSkill, translateCommand } from "./commands.js";
import { configuredFolders, type Folders, type Owner } from "./folders.js";
import { resolveHook, withInstallNotice } from "./hook-commands.js";
import { needsAbsolutePaths, translateServer } from "./servers.js";
import { translateSubagent } from "./subagents.js";
import { locateDestination, type Target, type TargetedKey, type TargetId } from "./targets.js";
import { codexScopeFile, type PromptFile, type Translation } from "./translation.js";

/**
 * Something that one agent reads. `path` is absolute, and may pass through links. `from` is the package's
 * file that it translates, and `component` is the id of the component whose name it has.
 */
export type Output = { path: string; from?: string; component?: string } & (
  | { type: "file"; text: string }
  /** A folder of the package, or of `texts` alone. */
  | { type: "folder"; folder: string | undefined; texts?: ReadonlyMap<string, string> }
  | { type: "entry"; keys: string[]; values: unknown[] }
);

/** One extension on its way to one target. */
interface Delivery {
  extension: Extension;
  /** The name that each of its servers has there, if that is not its own. */
  servers?: ReadonlyMap<string, string>;
  owner: Owner;
  target: Target;
  scope: Scope;
  /** Whether git ignores the extension's folder. */
  isIgnored: boolean;
}

/** What became of one component, with its name for messages. */
export type Outcome = Translation<Output> & { component: string };

/** How a target gets each kind of component. Outputs and warnings come in this order. */
export const translators: Record<TargetedKey, (delivery: Delivery) => Outcome[]> = {
  subagents: (delivery) => promptFiles("subagents", translateSubagent, delivery),
  // Claude Code runs a command's inline shell in any folder, and names the project's root by a variable.
  commands: (delivery) =>
    delivery.target.id === "codex" && !delivery.extension.isUnrepaired
      ? commandSkills(delivery)
      : promptFiles(
          "commands",
          translateCommand,
          delivery,
          delivery.target.id === "claude-code" ? "${CLAUDE_PROJECT_DIR}" : ".",
        ),
  workflows: workflowFiles,
  servers: serverEntries,
  hooks: hookEntries,
};

function noPlaceFor(component: string, scope: Scope): Outcome {
  return {
    component,
    refusal: `it has no place for them${scope.global ? " for the user" : " in a project"}`,
  };
}

/** One file for each prompt, in each folder where the target reads that kind. One in its own format is untouched. */
function promptFiles(
  key: PromptKey,
  translate: (prompt: Prompt, id: TargetId) => Translation<PromptFile>,
  { extension, owner, target, scope }: Delivery,
  projectRoot = ".",
): Outcome[] {
  const places = [target[key]].flat().flatMap((destination) => locateDestination(destination, scope) ?? []);
  const folders = configuredFolders(owner.name, scope, projectRoot);
  return extension[key].flatMap((prompt) => {
    const { name: component, path: from } = prompt;
    if (places.length === 0) return noPlaceFor(component, scope);
    const filled = withFoldersInPrompt(prompt, folders);
    const translation = filled.original
      ? { result: filled.original, dropped: [] }
      : translate(filled, target.id);
    if ("refusal" in translation) return { component, ...translation };
    const { result, dropped } = translation;
    return places.map(
      (place): Outcome => ({
        component,
        dropped,
        result: { type: "file", path: join(place, result.file), text: result.text, from },
      }),
    );
  });
}

function commandSkills({ extension, owner, target, scope }: Delivery): Outcome[] {
  const place = assertDefined(locateDestination([target.commands].flat()[0], scope));
  const folders = configuredFolders(owner.name, scope);
  return extension.commands.map((prompt) => {
    const component = prompt.name;
    const translation = commandAsSkill(withFoldersInPrompt(prompt, folders));
    if ("refusal" in translation) return { component, ...translation };
    const { name, text } = translation.result;
    const texts = new Map([[skillFileName, text], codexScopeFile(extension.scope)]);
    const result: Output = {
      type: "folder",
      path: join(place, `${owner.name}-${name}`),
      folder: undefined,
      texts,
    };
    return { component, dropped: [], result };
  });
}

function withFoldersInPrompt(prompt: Prompt, folders: Folders): Prompt {
  const fill = (_key: string, value: unknown) => {
    if (typeof value === "string") return withFoldersInProse(value, folders);
    // TOML gives a bigint for a large number, and JSON cannot hold one.
    return typeof value === "bigint" ? String(value) : value;
  };
  return { ...JSON.parse(JSON.stringify(prompt, fill)), serverTools: prompt.serverTools };
}

function workflowFiles({ extension, owner, target, scope }: Delivery): Outcome[] {
  const place = locateDestination(target.workflows, scope);
  const folders = configuredFolders(owner.name, scope);
  return extension.workflows.map(({ name: component, path: folder, text }) => {
    if (place === undefined) return noPlaceFor(component, scope);
    if (target.workflows?.form !== (text === undefined ? "folder" : "script"))
      return { component, refusal: "they are in another agent's format" };
    const result: Output =
      text === undefined
        ? { type: "folder", path: join(place, component), folder }
        : { type: "file", path: join(place, `${component}.js`), text: withFoldersInProse(text, folders) };
    return { component, result, dropped: [] };
  });
}

function serverEntries({ extension, servers, owner, target, scope }: Delivery): Outcome[] {
  return Object.entries(extension.servers).flatMap(([component, runtime]) => {
    if (!target.servers) return noPlaceFor(component, scope);
    const changesFolder = "command" in runtime && needsAbsolutePaths(runtime, extension);
    return target.servers.flatMap((destination): Outcome | [] => {
      const path = locateDestination(destination, scope);
      if (path === undefined) return [];
      const translation = translateServer(
        runtime,
        destination.syntax,
        { ...owner, changesFolder },
        scope,
        extension.published.get(component),
      );
      if ("refusal" in translation) return { component, ...translation };
      const { result: value, dropped } = translation;
      const keys = [destination.key, servers?.get(component) ?? component];
      return { component, dropped, result: { type: "entry", path, keys, values: [value] } };
    });
  });
}

/** Hooks are never translated, so a target gets only those that the package has in its format. */
function hookEntries({ extension, owner, target, scope, isIgnored }: Delivery): Outcome[] {
  const own = extension.hooks.filter(({ agent }) => agent === target.id);
  if (own.length === 0) {
    const events = new Set(extension.hooks.map(({ event }) => event));
    return [...events].map((component) => ({ component, refusal: "the package has none in its format" }));
  }
  const path = assertDefined(locateDestination(target.hooks, scope));
  // An entry without a placement must stay as the release that wrote it has it.
  const hooks =
    isIgnored && !extension.isUnrepaired ? own.map((hook) => withInstallNotice(hook, owner.name)) : own;
  const events = [...groupBy(hooks, ({ event }) => event)].map(
    ([event, group]) => [event, group.map((hook) => resolveHook(hook, owner.name, scope))] as const,
  );
  if (target.hooks?.config) {
    return events.map(([event, values]) => ({
      component: event,
      dropped: [],
      result: { type: "entry", path, keys: ["hooks", event, `@${owner.name}`], values },
    }));
  }
  const text = `${JSON.stringify({ version: 1, hooks: Object.fromEntries(events) }, undefined, 2)}\n`;
  const result: Output = { type: "file", path: join(path, `${owner.name}.json`), text };
  return [{ component: owner.name, dropped: [], result }];
}

import { join } from "node:path";
import { componentKinds, type PromptKey } from "../../manifest/extension/kinds.js";
import type { Prompt } from "../../manifest/extension/prompts.js";
import type { Extension } from "../../manifest/extension/read.js";
import { describeComponents } from "../../manifest/extension/summary.js";
import { withFoldersInProse } from "../../manifest/extension/variables.js";
import type { Scope } from "../../manifest/scope.js";
import { assertDefined, groupBy } from "../../platform/collections.js";
import type { Warning } from "../../platform/context.js";
import type { Agent } from "../table.js";
import { translateCommand } from "./commands.js";
import { configuredFolders, exportedTo, type Folders, type Owner } from "./folders.js";
import { resolveHook } from "./hook-commands.js";
import { ruleOutputs } from "./rules.js";
import { translateServer } from "./servers.js";
import { translateSubagent } from "./subagents.js";
import type { Target, TargetedKey, TargetId } from "./targets.js";
import { locateDestination, targets } from "./targets.js";
import type { PromptFile, Translation } from "./translation.js";

/**
 * Something that one agent reads. `path` is absolute, and may pass through links. `from` is the package's
 * file that it translates.
 */
type Output = { path: string; from?: string } & (
  | { type: "file"; text: string }
  /** A folder of the package. */
  | { type: "folder"; folder: string }
  | { type: "entry"; keys: string[]; values: unknown[] }
);

/** One extension on its way to one target. */
interface Delivery {
  extension: Extension;
  owner: Owner;
  target: Target;
  scope: Scope;
}

/** What became of one component, with its name for messages. */
type Outcome = Translation<Output> & { component: string };

/** How a target gets each kind of component. Outputs and warnings come in this order. */
const translators: Record<TargetedKey, (delivery: Delivery) => Outcome[]> = {
  subagents: (delivery) => promptFiles("subagents", translateSubagent, delivery),
  // Claude Code runs a command's inline shell in any folder, and names the project's root by a variable.
  commands: (delivery) =>
    promptFiles(
      "commands",
      translateCommand,
      delivery,
      delivery.target.id === "claude-code" ? "${CLAUDE_PROJECT_DIR}" : ".",
    ),
  workflows: workflowFiles,
  servers: serverEntries,
  hooks: hookEntries,
};

/**
 * All of an extension but its skills, for each chosen agent in its own format. The warnings say what an agent
 * does not get at all, and what it gets without some of its settings.
 */
export function outputsOf(
  name: string,
  extension: Extension,
  chosen: readonly Agent[],
  scope: Scope,
): { outputs: Output[]; warnings: Warning[] } {
  const rules = ruleOutputs(name, extension.rules, chosen, scope);
  const outputs: Output[] = rules.outputs;
  const { warnings } = rules;
  for (const target of targets.filter(({ id }) => chosen.some((agent) => agent.id === id))) {
    const owner = { name, exported: exportedTo(target.id, extension.exported) };
    const outcomes = Object.entries(translators).flatMap(([key, translate]) => {
      const { plural } = componentKinds[key as TargetedKey];
      return translate({ extension, owner, target, scope }).map((outcome) => ({ ...outcome, plural }));
    });
    outputs.push(...outcomes.flatMap((outcome) => ("result" in outcome ? outcome.result : [])));
    warnings.push(...warningsOf(`${name}: ${target.id}`, outcomes));
  }
  const others = chosen.filter(({ id }) => !targets.some((target) => target.id === id)).map(({ id }) => id);
  if (
    others.length > 0 &&
    describeComponents(extension).some(({ kind }) => kind !== "skill" && kind !== "rule")
  ) {
    warnings.push({
      code: "not-placed",
      message: `${name}: only its skills can be given to ${others.join(", ")}.`,
    });
  }
  return { outputs, warnings };
}

function warningsOf(subject: string, outcomes: readonly (Outcome & { plural: string })[]): Warning[] {
  const refused = outcomes.filter((outcome) => "refusal" in outcome);
  const reduced = outcomes
    .filter((outcome) => "result" in outcome)
    .filter(({ dropped }) => dropped.length > 0);
  return [
    ...[...groupBy(refused, ({ plural, refusal }) => plural + refusal).values()].map((group) => {
      const [{ plural, refusal }] = group;
      const names = group.map(({ component }) => component).join(", ");
      return { code: "not-placed", message: `${subject} does not get the ${plural} ${names}: ${refusal}.` };
    }),
    ...[...groupBy(reduced, ({ plural }) => plural)].map(([plural, group]) => {
      const fields = [...new Set(group.flatMap(({ dropped }) => dropped))].join(", ");
      return { code: "fields-dropped", message: `${subject} gets its ${plural} without ${fields}.` };
    }),
  ];
}

function noPlaceFor(component: string, scope: Scope): Outcome {
  return {
    component,
    refusal: `it has no place for them${scope.global ? " for the user" : " in a project"}`,
  };
}

/** One file for each prompt, in each folder where the target reads that kind. */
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
    const translation = translate(withFoldersInPrompt(prompt, folders), target.id);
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

function withFoldersInPrompt(prompt: Prompt, folders: Folders): Prompt {
  const fill = (_key: string, value: unknown) => {
    if (typeof value === "string") return withFoldersInProse(value, folders);
    // TOML gives a bigint for a large number, and JSON cannot hold one.
    return typeof value === "bigint" ? String(value) : value;
  };
  return JSON.parse(JSON.stringify(prompt, fill));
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

function serverEntries({ extension, owner, target, scope }: Delivery): Outcome[] {
  return Object.entries(extension.servers).flatMap(([component, runtime]) => {
    if (!target.servers) return noPlaceFor(component, scope);
    return target.servers.flatMap((destination): Outcome | [] => {
      const path = locateDestination(destination, scope);
      if (path === undefined) return [];
      const translation = translateServer(runtime, destination.syntax, owner, scope);
      if ("refusal" in translation) return { component, ...translation };
      const { result: value, dropped } = translation;
      const keys = [destination.key, component];
      return { component, dropped, result: { type: "entry", path, keys, values: [value] } };
    });
  });
}

/** Hooks are never translated, so a target gets only those that the package has in its format. */
function hookEntries({ extension, owner, target, scope }: Delivery): Outcome[] {
  const own = extension.hooks.filter(({ agent }) => agent === target.id);
  if (own.length === 0) {
    const events = new Set(extension.hooks.map(({ event }) => event));
    return [...events].map((component) => ({ component, refusal: "the package has none in its format" }));
  }
  const path = assertDefined(locateDestination(target.hooks, scope));
  const events = [...groupBy(own, ({ event }) => event)].map(
    ([event, group]) => [event, group.map((hook) => resolveHook(hook, owner, scope))] as const,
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

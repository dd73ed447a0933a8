import { join } from "node:path";
import type { Hook } from "../../manifest/extension/hooks.js";
import type { Prompt } from "../../manifest/extension/prompts.js";
import type { Extension } from "../../manifest/extension/read.js";
import { describeComponents } from "../../manifest/extension/summary.js";
import { withFoldersInProse } from "../../manifest/extension/variables.js";
import type { Scope } from "../../manifest/scope.js";
import { assertDefined, groupBy } from "../../platform/collections.js";
import type { Warning } from "../../platform/context.js";
import type { Agent } from "../table.js";
import { translateCommand } from "./commands.js";
import type { Folders } from "./folders.js";
import { configuredFolders, exportedTo } from "./folders.js";
import { resolveHook } from "./hook-commands.js";
import { translateServer } from "./servers.js";
import { translateSubagent } from "./subagents.js";
import type { Host } from "./targets.js";
import { hosts, locatePlace } from "./targets.js";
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

interface Outputs {
  outputs: Output[];
  /** What an agent does not get at all, and what it gets without some of its settings. */
  warnings: Warning[];
}

/** All of an extension but its skills, for each chosen agent in its own format. */
export function outputsOf(
  name: string,
  extension: Extension,
  chosen: readonly Agent[],
  scope: Scope,
): Outputs {
  const all: Outputs = { outputs: [], warnings: [] };
  for (const host of hosts.filter(({ id }) => chosen.some((agent) => agent.id === id)))
    addFor(host, name, extension, scope, all);
  const others = chosen.filter(({ id }) => !hosts.some((host) => host.id === id)).map(({ id }) => id);
  if (others.length > 0 && describeComponents(extension).some(({ kind }) => kind !== "skill")) {
    all.warnings.push({
      code: "not-placed",
      message: `${name}: only its skills can be given to ${others.join(", ")}.`,
    });
  }
  return all;
}

function addFor(
  host: Host,
  name: string,
  extension: Extension,
  scope: Scope,
  { outputs, warnings }: Outputs,
): void {
  const { id } = host;
  const refused: { what: string; component: string; refusal: string }[] = [];
  const losses = new Map<string, Set<string>>();
  function add<T>(
    what: string,
    component: string,
    path: string | undefined,
    translation: Translation<T>,
    make: (path: string, result: T) => Output,
  ) {
    if (path === undefined)
      refused.push({
        what,
        component,
        refusal: `it has no place for them${scope.global ? " for the user" : " in a project"}`,
      });
    else if ("refusal" in translation) refused.push({ what, component, refusal: translation.refusal });
    else {
      outputs.push(make(path, translation.result));
      if (translation.dropped.length > 0)
        losses.set(what, new Set([...(losses.get(what) ?? []), ...translation.dropped]));
    }
  }
  const asFile = (folder: string, { file, text }: PromptFile): Output => ({
    type: "file",
    path: join(folder, file),
    text,
  });
  const folders = configuredFolders(name, scope);
  const commandFolders =
    id === "claude-code" ? configuredFolders(name, scope, "${CLAUDE_PROJECT_DIR}") : folders;
  const owner = { name, exported: exportedTo(id, extension.exported) };

  for (const prompt of extension.subagents) {
    add(
      "subagents",
      prompt.name,
      locatePlace(host.subagents, scope),
      translateSubagent(resolved(prompt, folders), id),
      (path, file) => ({ ...asFile(path, file), from: prompt.path }),
    );
  }
  for (const prompt of extension.commands) {
    add(
      "commands",
      prompt.name,
      locatePlace(host.commands, scope),
      translateCommand(resolved(prompt, commandFolders), id),
      (path, file) => ({ ...asFile(path, file), from: prompt.path }),
    );
  }
  for (const { name: workflow, path: folder, text } of extension.workflows) {
    const fits = host.workflows?.form === (text === undefined ? "folder" : "script");
    const translation = fits
      ? { result: workflow, dropped: [] }
      : { refusal: "they are in another agent's format" };
    add("workflows", workflow, locatePlace(host.workflows?.place, scope), translation, (path) =>
      text === undefined
        ? { type: "folder", path: join(path, workflow), folder }
        : asFile(path, { file: `${workflow}.js`, text: withFoldersInProse(text, folders) }),
    );
  }
  for (const [server, runtime] of Object.entries(extension.servers)) {
    for (const { place, key, syntax } of host.servers.filter((one) => locatePlace(one.place, scope))) {
      add(
        "MCP servers",
        server,
        locatePlace(place, scope),
        translateServer(runtime, syntax, owner, scope),
        (path, value) => ({
          type: "entry",
          path,
          keys: [key, server],
          values: [value],
        }),
      );
    }
  }
  const own = extension.hooks.filter(({ agent }) => agent === id);
  if (own.length > 0) outputs.push(...hookOutputs(host, own, owner, scope));
  for (const event of own.length > 0 ? [] : new Set(extension.hooks.map((hook) => hook.event))) {
    refused.push({ what: "hooks", component: event, refusal: "the package has none in its format" });
  }

  for (const [, group] of groupBy(refused, ({ what, refusal }) => what + refusal)) {
    const [{ what, refusal }] = group;
    const message = `${name}: ${id} does not get the ${what} ${group.map(({ component }) => component).join(", ")}: ${refusal}.`;
    warnings.push({ code: "not-placed", message });
  }
  for (const [what, fields] of losses) {
    warnings.push({
      code: "fields-dropped",
      message: `${name}: ${id} gets its ${what} without ${[...fields].join(", ")}.`,
    });
  }
}

function hookOutputs(
  host: Host,
  hooks: readonly Hook[],
  owner: { name: string; exported: readonly string[] },
  scope: Scope,
): Output[] {
  const path = assertDefined(locatePlace(host.hooks?.place, scope));
  const events = [...groupBy(hooks, ({ event }) => event)].map(
    ([event, group]) => [event, group.map((hook) => resolveHook(hook, owner, scope))] as const,
  );
  if (!host.hooks?.ownFile) {
    return events.map(([event, values]) => ({
      type: "entry",
      path,
      keys: ["hooks", event, `@${owner.name}`],
      values,
    }));
  }
  const text = `${JSON.stringify({ version: 1, hooks: Object.fromEntries(events) }, undefined, 2)}\n`;
  return [{ type: "file", path: join(path, `${owner.name}.json`), text }];
}

function resolved(prompt: Prompt, folders: Folders): Prompt {
  return JSON.parse(
    JSON.stringify(prompt, (_key, value: unknown) =>
      typeof value === "string"
        ? withFoldersInProse(value, folders)
        : typeof value === "bigint"
          ? String(value)
          : value,
    ),
  );
}

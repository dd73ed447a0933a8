// What an extension needs before its MCP servers can run, and which of them are started as a check.

import { configuredFolders, resolveRuntime } from "../agents/components/folders.js";
import type { Extension } from "../manifest/extension/read.js";
import { hasOddCommand } from "../manifest/extension/runtimes.js";
import { exportedTo, pluginRoot } from "../manifest/extension/variables.js";
import type { LocalRuntime } from "../manifest/schemas/components.js";
import type { ServerCheck } from "../manifest/schemas/journal.js";
import type { Scope } from "../manifest/scope.js";

/** Why a local server cannot be started yet, if it cannot. Agents get it all the same. */
export function reasonNotToStart(runtime: LocalRuntime, { npmDependencies }: Extension): string | undefined {
  if (hasOddCommand(runtime)) return `its command, ${runtime.command}, depends on the machine`;
  const isOwnCode = JSON.stringify(runtime).includes(pluginRoot);
  return npmDependencies && isOwnCode ? "its npm dependencies are not installed" : undefined;
}

/** Returns the MCP servers that are started as a check, with their commands resolved as agents will start them. */
export function serversOf(scope: Scope, owner: string, extension: Extension | undefined): ServerCheck[] {
  return Object.entries(extension?.servers ?? {}).flatMap(([name, runtime]) => {
    if (!extension || "url" in runtime || reasonNotToStart(runtime, extension)) return [];
    const exported = exportedTo("claude-code", extension.mentions.exported);
    return {
      package: owner,
      name,
      runtime: resolveRuntime(runtime, configuredFolders(owner, scope), exported),
    };
  });
}

/** A whole plugin's agent makes the data folder. A hook that is taken apart makes it for itself. */
export function needsDataFolder({
  isUnrepaired,
  servers,
  skills,
  commands,
  subagents,
  mentions,
}: Extension): boolean {
  const texts = [...skills.map(({ text }) => text), ...[...commands, ...subagents].map(({ body }) => body)];
  const ofServers = Object.keys(servers).length > 0 ? [JSON.stringify(servers), ...mentions.exported] : [];
  return !isUnrepaired && [...texts, ...ofServers].some((text) => text.includes("PLUGIN_DATA"));
}

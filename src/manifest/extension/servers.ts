// Finds the MCP servers that another tool's plugin declares. `runtimes.ts` puts each in skillpm's terms.

import { posix } from "node:path";
import { hasCode, messageOf } from "../../platform/errors.js";
import { isRecord, mapStrings } from "../json.js";
import type { Runtime } from "../schemas/components.js";
import { plainName } from "../vocabulary.js";
import type { Contents } from "./contents.js";
import { invalidExtension, listedPath, note, readData } from "./contents.js";
import type { PluginFormat } from "./formats.js";
import type { Definition } from "./manifests.js";
import type { Options } from "./options.js";
import { optionReference, optionVariable } from "./options.js";
import { foreignRuntime } from "./runtimes.js";

/** A server as its author wrote it. */
export interface PublishedServer {
  name: string;
  /** For an MCP bundle, its path. */
  fields: unknown;
  format: PluginFormat;
  /** The file that declares it. */
  file: string;
}

export interface Servers {
  servers: Record<string, Runtime>;
  /** Where each server comes from, by the name that it has here. It includes those that could not be read. */
  published: Map<string, PublishedServer>;
}

/** Every declaration, in the order in which they count. A name may come twice. */
export async function publishedServers(
  definitions: readonly Definition[],
  contents: Contents,
): Promise<PublishedServer[]> {
  const found: PublishedServer[] = [];
  for (const { format, plugin, file: manifest } of definitions) {
    const usual = format.serverFiles.filter((path) => contents.tree.entries.has(path));
    for (const source of [...[plugin.mcpServers ?? []].flat(), ...usual]) {
      if (typeof source === "string" && /\.(mcpb|dxt)$/.test(source)) {
        found.push({ name: posix.parse(source).name, fields: source, format, file: manifest });
        continue;
      }
      const file =
        typeof source === "string" ? listedPath(contents, source, `"mcpServers" in ${manifest}`) : manifest;
      if (file === undefined) continue;
      const data = typeof source === "string" ? await readData(contents, file) : source;
      if (!isRecord(data)) throw invalidExtension(contents, `${file} must hold an object`);
      const named = file === "config.toml" ? (data.mcp_servers ?? {}) : (data.mcpServers ?? data);
      for (const [name, fields] of Object.entries(Object(named)))
        if (name !== "$schema") found.push({ name, fields, format, file });
    }
  }
  return found;
}

/** A name as Claude Code spells it inside the names of tools. */
export function inToolName(name: string): string {
  return name.replace(/[^\w-]/g, "_");
}

export function placedName({ name }: PublishedServer): string {
  return plainName.test(name) ? name : inToolName(name).replace(/^[_-]+/, "") || "server";
}

/** A server that cannot be read is left out with a note, since agents load the rest of such a plugin. */
export function readServers(all: readonly PublishedServer[], options: Options, contents: Contents): Servers {
  const servers = new Map<string, Runtime>();
  const published = new Map<string, PublishedServer>();
  for (const one of all) {
    const name = placedName(one);
    if (published.has(name)) continue;
    published.set(name, one);
    const id = `mcp:${name}`;
    try {
      if (typeof one.fields === "string" && /\.(mcpb|dxt)$/.test(one.fields))
        throw invalidExtension(contents, `${one.fields} is an MCP bundle, which skillpm cannot read`);
      const fields = asItsAgentReads(one, options);
      servers.set(name, foreignRuntime(name, fields, one.format, one.file, contents));
      if (name !== one.name) note(contents, "remark", `The MCP server "${one.name}" is named ${name}`, id);
    } catch (error) {
      if (!hasCode(error, "invalid-extension", "invalid-file")) throw error;
      const problem = messageOf(error)
        .slice(contents.label.length)
        .replace(/^(: |\/)|\.$/g, "");
      note(contents, "left-out", `The MCP server ${name} is left out: ${problem}`, id);
    }
  }
  return { servers: Object.fromEntries(servers), published };
}

/** Spells out what the server's own agent would add to it or take for granted. */
function asItsAgentReads({ fields, format }: PublishedServer, { defaults, variables }: Options): unknown {
  const server = mapStrings(fields, (text) =>
    text
      .replaceAll("${userHome}", () => "${HOME}")
      .replace(optionReference, (whole, key: string) => {
        const value = defaults.get(key);
        if (value === undefined) return whole;
        return /[{}]/.test(value) || value === "" ? value : `\${${optionVariable(key)}:-${value}}`;
      }),
  );
  if (!isRecord(server)) return server;
  // Gemini CLI tries streamable HTTP first, so only an address that says otherwise is taken for SSE.
  if (format.agent === "gemini-cli" && typeof server.url === "string" && !/\/sse\/?(\?|$)/.test(server.url))
    server.type ??= "http";
  // Agents hide variables that look like secrets from a server, unless its entry names them.
  if (server.command !== undefined && variables.length > 0) {
    const passed = Object.fromEntries(variables.map((variable) => [variable, `\${${variable}}`]));
    server.env = { ...passed, ...Object(server.env) };
  }
  return server;
}

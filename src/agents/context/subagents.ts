import { posix } from "node:path";
import { textOf } from "../../manifest/skill-file.js";
import { locateDestination, targets } from "../components/targets.js";
import { type Disk, filesBelow, firstOfEach, markdownAt } from "./disk.js";
import { fieldsAt } from "./settings.js";
import type { ContextItem } from "./types.js";

interface SubagentFile {
  /** Its path from its folder, without the ending. */
  name: string;
  path: string;
  /** The plugin that it is in, which gives it a longer name. */
  plugin?: string;
}

/** The files in an agent's folders of subagents. The project's come first, since they win. */
export function subagentsOf(disk: Disk, id: string): SubagentFile[] {
  const destinations = [targets.find((target) => target.id === id)?.subagents ?? []].flat();
  const ending = id === "codex" ? /\.toml$/ : /(\.agent)?\.md$/;
  return [disk.scope, disk.user].flatMap((scope) =>
    destinations.flatMap((one) => filesBelow(disk, locateDestination(one, scope), ending)),
  );
}

/** The model is told each subagent's name, description and tools. Its prompt costs nothing until it is called. */
export function subagentsIn(disk: Disk, files: readonly SubagentFile[], tokenLength: number): ContextItem[] {
  const items = files.flatMap(({ name: stem, path, plugin }) => {
    const fields = path.endsWith(".toml") ? fieldsAt(disk, path) : markdownAt(disk, path)?.fields;
    const description = textOf(fields?.description) ?? (plugin && `Agent from ${plugin} plugin`);
    if (!fields || description === undefined) return [];
    const own = textOf(fields.name) ?? posix.basename(stem);
    const name = plugin ? [plugin, ...stem.split("/").slice(0, -1), own].join(":") : own;
    const tools = [fields.tools].flat().flatMap((one) => textOf(one) ?? []);
    const line = `- ${name}: ${description} (Tools: ${tools.join(", ") || "All tools"})\n`;
    return { name, path, tokens: Math.round(line.length / tokenLength) };
  });
  return firstOfEach(items, ({ name }) => name);
}

import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { claudePlugin } from "../manifest/extension/formats.js";
import { withDefaults } from "../manifest/extension/options.js";
import { parseMarkdown } from "../manifest/extension/prompts.js";
import type { Extension } from "../manifest/extension/read.js";
import { placedName } from "../manifest/extension/servers.js";
import { asText } from "../manifest/json.js";
import { limits } from "../manifest/limits.js";
import { skillFileName } from "../manifest/names.js";
import type { PowerUse } from "../manifest/public-types.js";
import type { Tree } from "../platform/tree.js";
import { readHead } from "../platform/tree.js";
import { from, inlineShell, ofDefaults, ofHooks, ofPrompt, ofSubagent, ofText, shown } from "./uses.js";

/** What agents that load the extension whole would run. Each use is tied to its file, unless it has an id. */
export async function ofWhole(
  tree: Tree,
  { whole, skills, servers, published, options }: Extension,
): Promise<PowerUse[]> {
  if (!whole) return [];
  const uses: PowerUse[][] = [from("hooks/hooks.json", ofHooks(whole.hooks))];
  for (const { content = "", allowedTools } of whole.inlineCommands) {
    const text = withDefaults(asText(content), options);
    uses.push(from(claudePlugin.manifest, ofText(claudePlugin.manifest, Buffer.from(text))));
    uses.push(
      from(
        claudePlugin.manifest,
        ofPrompt(claudePlugin.manifest, { "allowed-tools": allowedTools }, "", inlineShell),
      ),
    );
  }
  for (const path of new Set(whole.subagentFiles)) {
    const bytes = await readHead(tree, path, limits.manifestBytes);
    const read = parseMarkdown(bytes);
    uses.push(
      from(
        path,
        ofSubagent(path, "fields" in read ? read : { fields: {}, body: "", text: bytes.toString() }),
      ),
    );
  }
  const known = new Set(skills.map(({ path }) => posix.join(path, skillFileName)));
  for (const file of new Set(whole.promptFiles))
    if (!known.has(file)) {
      const bytes = await readHead(tree, file, limits.manifestBytes + 1);
      uses.push(
        from(file, [...ofText(file, bytes), ...ofDefaults(file, bytes.toString(), options, inlineShell)]),
      );
    }
  for (const server of whole.servers) {
    const name = placedName(server);
    if (Object.hasOwn(servers, name) && isDeepStrictEqual(published.get(name)?.fields, server.fields))
      continue;
    uses.push(from(".mcp.json", [{ power: "mcp", detail: `${server.name}: ${shown(server.fields)}` }]));
  }
  for (const { id, what = id, power, value } of whole.others)
    uses.push(
      from(id, [
        { power, detail: `${what}: ${value === undefined ? "a file that cannot be read" : shown(value)}` },
      ]),
    );
  return uses.flat();
}

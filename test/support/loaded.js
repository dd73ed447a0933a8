// What Claude Code and Codex load from a project, worked out as they do it: by opening paths, and with strict JSON. It
// uses none of skillpm's code, so that it can judge the audit.
import fs from "node:fs";
import { join } from "node:path";
import { parse as parseToml } from "smol-toml";

function orNothing(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Each thing as one line of text, sorted. */
export function loadedFrom(root) {
  const textOf = (path) => orNothing(() => fs.readFileSync(join(root, path), "utf8"));
  const namesIn = (path) => orNothing(() => fs.readdirSync(join(root, path)).toSorted()) ?? [];
  const filesBelow = (path, levels = 5) =>
    textOf(path) !== undefined
      ? [path]
      : namesIn(path).flatMap((name) => (levels === 0 ? [] : filesBelow(`${path}/${name}`, levels - 1)));
  const lineOf = (path) => `${path} ${JSON.stringify(textOf(path))}`;
  const parsed = (path, parse = JSON.parse) => orNothing(() => parse(textOf(path)));
  const entriesOf = (table) => (table && typeof table === "object" ? Object.entries(table) : []);
  const listOf = (value) => (Array.isArray(value) ? value : []);
  const sortedJson = (value) =>
    JSON.stringify(value, (_key, inner) =>
      inner && typeof inner === "object" && !Array.isArray(inner)
        ? Object.fromEntries(Object.entries(inner).toSorted(([left], [right]) => left.localeCompare(right)))
        : inner,
    );

  const hooksIn = (agent, file) =>
    entriesOf(file?.hooks).flatMap(([event, groups]) =>
      listOf(groups).flatMap((group) =>
        listOf(group?.hooks).flatMap((hook) => {
          if (typeof hook?.command !== "string") return [];
          const [script] = /\.agents\/[\w./-]+/.exec(hook.command) ?? [];
          const runs =
            script && orNothing(() => fs.accessSync(join(root, script), fs.constants.X_OK) ?? lineOf(script));
          return `${agent} hook ${event} ${group.matcher || "*"} ${sortedJson(hook)} ${runs}`;
        }),
      ),
    );
  const serversIn = (agent, table, off = []) =>
    entriesOf(table).flatMap(([name, server]) =>
      off.includes(name) || !(server?.url ?? server?.command) || server.enabled === false
        ? []
        : `${agent} server ${name} ${sortedJson([server.url, server.command, server.args ?? [], server.env ?? {}])}`,
    );

  const [shared, local] = [parsed(".claude/settings.json"), parsed(".claude/settings.local.json")];
  const settings = { ...shared, ...local };
  const runsHooks = settings.disableAllHooks !== true;
  const lines = [
    ...(runsHooks ? [shared, local].flatMap((file) => hooksIn("claude", file)) : []),
    ...serversIn("claude", parsed(".mcp.json")?.mcpServers, listOf(settings.disabledMcpjsonServers)),
    ...entriesOf(settings.enabledPlugins).flatMap(([name, isOn]) => (isOn === true ? `plugin ${name}` : [])),
    ...hooksIn("codex", parsed(".codex/hooks.json")),
    ...serversIn("codex", parsed(".codex/config.toml", parseToml)?.mcp_servers),
    ...filesBelow(".codex/agents").flatMap((path) => (path.endsWith(".toml") ? lineOf(path) : [])),
  ];
  for (const home of [".claude", "web/.claude"])
    for (const path of [`${home}/commands`, `${home}/agents`].flatMap((folder) => filesBelow(folder)))
      if (path.endsWith(".md")) lines.push(lineOf(path));
  for (const folder of [".claude/skills", "web/.claude/skills", ".agents/skills", ".codex/skills"]) {
    for (const name of namesIn(folder)) {
      const path = `${folder}/${name}`;
      const plugin = folder === ".claude/skills" && parsed(`${path}/.claude-plugin/plugin.json`);
      const isOff = plugin
        ? settings.enabledPlugins?.[`${plugin.name}@skills-dir`] === false
        : folder === ".claude/skills" && settings.skillOverrides?.[name] === "off";
      if (isOff || (!plugin && textOf(`${path}/SKILL.md`) === undefined)) continue;
      lines.push(...filesBelow(path).map(lineOf));
      if (plugin && runsHooks) lines.push(...hooksIn(path, parsed(`${path}/hooks/hooks.json`)));
    }
  }
  return [...new Set(lines)].toSorted((left, right) => (left < right ? -1 : 1));
}

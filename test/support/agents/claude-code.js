// Drives Claude Code. A place is a sandbox, with the `project` to start in and any `flags` for every run.
import { copyTree } from "../files.js";
import { converse, run, talk } from "./process.js";
import { addSettings } from "./settings.js";

export const id = "claude-code";
const quiet = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };

/** Writes what a user's answers to the trust dialog and to the question about the project's servers leave. */
export function trust({ home, project }) {
  addSettings(home, ".claude.json", { projects: { [project.path]: { hasTrustDialogAccepted: true } } });
  addSettings(home, ".claude/settings.json", { enableAllProjectMcpServers: true });
}

/** The place in which Claude Code loads the plugin by itself. */
export const loadOwn = (place, plugin) => ({
  ...place,
  flags: [...(place.flags ?? []), "--plugin-dir", plugin.path],
});

/** Installs a marketplace's entry with Claude Code's own commands, for an entry that takes the place of a manifest. */
export async function installEntry(place, plugin, entry) {
  const listing = { name: "own", owner: { name: "Test" }, plugins: [{ ...entry, source: "./plugin" }] };
  const market = place.folder("market", { ".claude-plugin/marketplace.json": JSON.stringify(listing) });
  copyTree(plugin.path, market.at("plugin"));
  await run(id, place, ["plugin", "marketplace", "add", market.path], quiet);
  await run(id, place, ["plugin", "install", `${entry.name}@own`], quiet);
  return place;
}

/** The lines in which Claude Code names a plugin's hooks and servers. It starts none of them for this. */
export async function inventory(place, name) {
  const text = await run(id, place, [...(place.flags ?? []), "plugin", "details", name], quiet).catch(
    (error) => {
      if (error.message.includes(`Plugin "${name}" not found`)) return "";
      throw error;
    },
  );
  return text.match(/(Hooks|MCP servers|LSP servers) \([1-9].*/g) ?? [];
}

/** The skills and commands, which Claude Code lists together, and the subagents. */
export function list(place) {
  const args = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  // With a key it would wait for the network.
  return talk(id, place, [...args, ...(place.flags ?? [])], quiet, async (send) => {
    const request = { type: "control_request", request_id: "1", request: { subtype: "initialize" } };
    const { commands, agents } = (await send(request, ({ type }) => type === "control_response")).response
      .response;
    return { commands, agents };
  });
}

/** `allow` names the tools that the user permits. A guard must block a tool even so. */
export const ask = (place, { allow = [], ...script } = {}) =>
  converse(script, (origin, prompt) =>
    run(
      id,
      place,
      ["-p", prompt, "--allowedTools", ["Skill", "Read", "Agent", ...allow].join(), ...(place.flags ?? [])],
      {
        ...quiet,
        ANTHROPIC_BASE_URL: origin,
        ANTHROPIC_API_KEY: "scripted",
      },
    ),
  );

// Other people's plugins, if SKILLPM_TEST_PLUGINS names checkouts of them.
import * as codex from "../../support/agents/codex.js";
import { comparePublished } from "../../support/agents/published.js";

async function linesOf(place) {
  codex.trust(place);
  const { skills, hooks, servers } = await codex.list(place);
  return [
    ...skills.map(({ name, description }) => `skill ${name}: ${description}`),
    ...hooks.map(({ eventName, matcher }) => `hook ${eventName} ${matcher}`),
    ...servers.map((name) => `server ${name}`),
  ];
}

const listOwn = async (box, plugin) => linesOf(await codex.loadOwn(box, plugin, plugin.name));
const common = { id: codex.id, marketplace: ".agents/plugins/marketplace.json" };

comparePublished({ ...common, listOwn, listInstalled: linesOf });

// With -g the plugin is whole and in no marketplace. Codex then names its servers only by contacting them.
const withoutServers = (lines) => lines.filter((line) => !line.startsWith("server "));
comparePublished({
  ...common,
  flags: ["-g"],
  listOwn: async (box, plugin) => withoutServers(await listOwn(box, plugin)),
  listInstalled: async (box) => withoutServers(await linesOf(box)),
});

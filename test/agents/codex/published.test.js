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

comparePublished({
  id: codex.id,
  marketplace: ".agents/plugins/marketplace.json",
  listOwn: async (box, plugin) => linesOf(await codex.loadOwn(box, plugin, plugin.name)),
  listInstalled: linesOf,
});

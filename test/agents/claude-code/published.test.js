// Other people's plugins, if SKILLPM_TEST_PLUGINS names checkouts of them.
import * as claude from "../../support/agents/claude-code.js";
import { comparePublished } from "../../support/agents/published.js";

const inert = (place) => ({
  ...place,
  flags: ["--settings", '{"disableAllHooks":true}', "--strict-mcp-config"],
});

async function linesOf(place) {
  const { commands, agents } = await claude.list(place);
  return [
    ...commands.map(({ name, description, argumentHint }) => `/${name} ${argumentHint}: ${description}`),
    ...agents.map(({ name, description, model }) => `@${name} ${model}: ${description}`),
  ];
}

let builtIn;
async function added(place, name) {
  claude.trust(place);
  const lines = (await linesOf(place)).filter((line) => !builtIn.includes(line));
  return [...lines, ...(await claude.inventory(place, name))];
}

comparePublished({
  id: claude.id,
  marketplace: ".claude-plugin/marketplace.json",
  async listOwn(box, plugin) {
    const place = inert(box);
    builtIn ??= await linesOf(place);
    const { entry } = plugin;
    return added(
      entry.strict === false
        ? await claude.installEntry(place, plugin, entry)
        : claude.loadOwn(place, plugin),
      plugin.name,
    );
  },
  listInstalled: (box, { name }) => added(inert(box), name),
});

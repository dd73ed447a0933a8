// The keys of `enabledPlugins` in Claude Code's settings.

/** What stands for the marketplace of a plugin that comes from none. */
const noMarketplaces = new Set(["skills-dir", "inline", "builtin"]);

/** Undefined for a plugin that comes from no marketplace, as skillpm's own do. */
export function marketPluginOf(id: string): { plugin: string; marketplace: string } | undefined {
  const [, plugin, marketplace] = /^(.+)@([^@]+)$/.exec(id) ?? [];
  return plugin && marketplace && !noMarketplaces.has(marketplace) ? { plugin, marketplace } : undefined;
}

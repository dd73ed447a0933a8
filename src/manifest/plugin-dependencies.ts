// The other plugins that a Claude Code plugin needs. A pin lists them among its dependencies. In place of a source
// each has the word `plugin`, then any `@marketplace` and range, as in `plugin@acme ^2.1`.

import { isDeepStrictEqual } from "node:util";
import { hasCode } from "../platform/errors.js";
import type { Tree } from "../platform/tree.js";
import { readData } from "./extension/contents.js";
import { claudePlugin } from "./extension/formats.js";
import { definesAlone } from "./extension/manifests.js";
import { isRecord } from "./json.js";
import { normaliseName } from "./names.js";
import type { PackageFacts } from "./package-facts.js";
import type { Pin } from "./schemas/lockfile.js";
import type { Request } from "./schemas/project.js";
import { textOf } from "./skill-file.js";

export interface PluginDependency {
  /** Set if the plugin names the marketplace that has it. */
  marketplace: string | undefined;
  range: string | undefined;
}

/** Reads them from the marketplace's entry and the manifest, in the form that a pin has. */
export async function readPluginDependencies(
  tree: Tree,
  label: string,
  entry: Pin["entry"],
): Promise<Record<string, string>> {
  const isRead = !definesAlone(entry) && tree.entries.has(claudePlugin.manifest);
  // A package that lists its own components is accepted whatever its other manifests hold.
  const manifest =
    isRead &&
    (await readData({ tree, label }, claudePlugin.manifest).catch((error: unknown) => {
      if (!hasCode(error, "invalid-file")) throw error;
    }));
  const items: unknown[] = [entry?.fields, manifest].flatMap((fields) =>
    isRecord(fields) && Array.isArray(fields.dependencies) ? fields.dependencies : [],
  );
  const found = new Map<string, PluginDependency>();
  for (const item of items) {
    const fields: Record<string, unknown> = isRecord(item) ? item : { name: item };
    const [written = "", suffix] = (textOf(fields.name) ?? "").split("@");
    const name = normaliseName(written);
    if (name === "") continue;
    found.set(name, {
      marketplace: normaliseName(textOf(fields.marketplace) ?? suffix ?? "") || found.get(name)?.marketplace,
      range: textOf(fields.version)?.replace(/\s+/g, " ") ?? found.get(name)?.range,
    });
  }
  return Object.fromEntries(
    [...found].map(([name, { marketplace, range }]) => [
      name,
      `plugin${marketplace ? `@${marketplace}` : ""}${range ? ` ${range}` : ""}`,
    ]),
  );
}

/** Returns undefined for a dependency that gives a source. */
export function parsePluginDependency(written: string): PluginDependency | undefined {
  const match = /^plugin(?:@([^ :]+))?(?: (.+))?$/.exec(written);
  return match ? { marketplace: match[1], range: match[2] } : undefined;
}

/**
 * Whether a plugin's dependencies are installed with it. An entry without a placement comes from a release that
 * ignored them, and that release must still be able to read the pin.
 */
export function followsPlugins(request: Request | undefined, pin: Pin | undefined): boolean {
  return (request ?? pin)?.placement !== undefined || hasPluginDependencies(pin);
}

export function hasPluginDependencies(pin: Pin | undefined): boolean {
  return Object.values(pin?.dependencies ?? {}).some((written) => parsePluginDependency(written));
}

/** What a pin of these files records. A source in skillpm's own manifest wins over a plugin of the same name. */
export function declaredDependencies(facts: PackageFacts, withPlugins: boolean): Record<string, string> {
  return { ...(withPlugins ? facts.plugins : {}), ...facts.manifest?.dependencies };
}

export function hasDeclaredDependencies(pin: Pin, facts: PackageFacts): boolean {
  return [true, false].some((withPlugins) =>
    isDeepStrictEqual(declaredDependencies(facts, withPlugins), pin.dependencies ?? {}),
  );
}

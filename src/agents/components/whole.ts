// How each agent is given an extension whole, so that it loads it as it would a copy that it installed itself.

import { join, posix, relative } from "node:path";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import type { Scope } from "../../manifest/scope.js";
import { installedFiles } from "../../manifest/transforms.js";
import { toPosix } from "../../platform/paths.js";
import { hooksFor } from "./adapt-hooks.js";
import { configuredFolders } from "./folders.js";
import { guardProblem } from "./guards.js";
import { type Subject, wholeId } from "./names.js";
import { locateDestination, type Target, targets } from "./targets.js";
import type { Output } from "./translators.js";

/**
 * The chosen agents that load this extension whole. `readers` has the agents of each skills folder. An agent that
 * shares its folder with one that needs the skills there would list them twice, and so it takes them apart too.
 */
export function wholeAgents(
  { extension, prefixed }: Subject,
  readers: readonly (readonly string[])[],
  scope: Scope,
): Set<string> {
  // Taken apart, a guard either works or stops the install. Claude Code's own guards work in a whole plugin.
  const keepsGuards = (id: string) =>
    Object.keys(extension.servers).every((server) => {
      const target = targets.find((one) => one.id === id && id !== "claude-code");
      return !target || !guardProblem(extension, target.id, hooksFor(extension, target.id), [server, server]);
    });
  const isAble = (id: string) =>
    extension.whole?.agents.some((agent) => agent === id) === true &&
    !prefixed.has(wholeId) &&
    keepsGuards(id) &&
    (id === "claude-code" ||
      locateDestination(targets.find((one) => one.id === id)?.plugins, scope) !== undefined);
  const needy = new Set(readers.filter((ids) => !ids.every(isAble)).flat());
  return new Set(readers.flat().filter((id) => !needy.has(id)));
}

/** What makes an agent other than Claude Code load the extension. Claude Code finds it among its skills. */
export function wholeOutputs({ name, extension }: Subject, target: Target, scope: Scope): Output[] {
  const folder = locateDestination(target.plugins, scope);
  if (folder === undefined) return [];
  if (target.id === "codex") {
    // Codex ignores a link here, and reads a plugin only from its cache.
    const [settings] = target.servers ?? [];
    return [
      { type: "folder", path: join(folder, extension.scope, "local"), folder: ".", component: wholeId },
      {
        type: "entry",
        path: locateDestination(settings, scope) ?? "",
        keys: ["plugins", `${extension.scope}@skillpm`],
        values: [{ enabled: true }],
        component: wholeId,
      },
    ];
  }
  // These agents write the user's settings into an extension's folder, so that must not be a link to the package.
  const file = `.${target.id.replace(/-.*/, "")}-extension-install.json`;
  const text = `${JSON.stringify({ type: "link", source: configuredFolders(name, scope).PLUGIN_ROOT }, undefined, 2)}\n`;
  return [{ type: "file", path: join(folder, extension.scope, file), text, component: wholeId }];
}

/** OpenCode's plugins are modules. Each gets one that only passes it on, so that it runs in its own folder. */
export function moduleOutputs(
  { name, extension }: Subject,
  pin: Pin,
  target: Target,
  scope: Scope,
): Output[] {
  const folder = locateDestination(target.modules, scope);
  const extra = extension.whole && extension.extras.find(({ loadedBy }) => loadedBy === target.id);
  if (folder === undefined || !extra) return [];
  const root = configuredFolders(name, scope).PLUGIN_ROOT;
  const home = scope.global ? root : toPosix(relative(folder, join(scope.root, root)));
  return installedFiles(pin)
    .filter(({ path }) => posix.dirname(path) === extra.path && /\.[jt]s$/.test(path))
    .map(({ path }) => {
      const module = JSON.stringify(`${home}/${path}`);
      const text = `import * as plugin from ${module};\nexport * from ${module};\nexport default plugin.default ?? (async () => ({}));\n`;
      return { type: "file", path: join(folder, `${name}-${posix.basename(path)}`), text };
    });
}

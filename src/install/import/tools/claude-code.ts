// Claude Code's settings say which plugins are on, and its own folder has a copy of each. The commit that it records
// for a copy can be stale, so the bytes decide.

import { basename, dirname, join, posix } from "node:path";
import { locate } from "../../../agents/places.js";
import { marketPluginOf } from "../../../agents/plugin-ids.js";
import { checkForeign } from "../../../manifest/documents.js";
import { isRecord } from "../../../manifest/json.js";
import type { ForeignDocument } from "../../../manifest/schemas/index.js";
import { type Scope, scopePath } from "../../../manifest/scope.js";
import { assertDefined, lazy } from "../../../platform/collections.js";
import { SkillpmError } from "../../../platform/errors.js";
import { lstatIfExists, realPathOf } from "../../../platform/files.js";
import { commandLine, shellWord } from "../../../platform/hints.js";
import { isCommitId } from "../../sources/spec/git.js";
import { parseSource } from "../../sources/spec/spec.js";
import type { SourceSpec } from "../../sources/spec/type.js";
import { contentOfCopy } from "../copies.js";
import {
  folderSpec,
  newerRecord,
  packageName,
  readRecord,
  repositorySpec,
  type Tool,
  unusable,
} from "../record.js";

type Copies = ForeignDocument<"claudeCopies">;

/** Claude Code knows this marketplace without being told. */
const builtIn = {
  "claude-plugins-official": { source: { source: "github", repo: "anthropics/claude-plugins-official" } },
};

/** The marks by which it tells which copies are still needed. */
const isOwn = (path: string) => /^\.(in_use|orphaned_at)($|\/)/.test(path);

export const claudeCode: Tool = {
  id: "claude-code",
  title: "Claude Code",
  keeps: (scope) => `enabled plugin in ${settingsOf(scope)}`,
  read(scope) {
    const settings = readRecord("claudePluginSettings", settingsOf(scope)) ?? {};
    const enabled = Object.entries(settings.enabledPlugins ?? {}).flatMap(([id, isOn]) => {
      const named = isOn === true && marketPluginOf(id);
      return named ? { id, ...named } : [];
    });
    if (enabled.length === 0) return undefined;
    const installed = lazy(() => readInstalled(scope));
    return {
      packages: enabled.map(({ id, plugin, marketplace }) => ({
        name: packageName(plugin),
        kind: "extension",
        agent: "claude-code",
        copies: [],
        remedies: () => remediesFor(id, copiesOf(id, installed(), scope), scope),
        origin() {
          const { installPath, gitCommitSha = "" } = copiesOf(id, installed(), scope)[0] ?? {};
          return {
            spec: marketplaceSpec(marketplace, plugin, settings, scope),
            listedAs: plugin,
            revision: isCommitId(gitCommitSha) ? gitCommitSha : undefined,
            content:
              installPath && lstatIfExists(realPathOf(installPath))?.isDirectory()
                ? contentOfCopy(realPathOf(installPath), { isOwn })
                : undefined,
          };
        },
      })),
    };
  },
};

function homeOf(scope: Scope): string {
  return assertDefined(locate("$CLAUDE_CONFIG_DIR|~/.claude", scope));
}

function settingsOf(scope: Scope): string {
  return join(scope.global ? homeOf(scope) : join(scope.root, ".claude"), "settings.json");
}

function readInstalled(scope: Scope): { path: string; plugins: Record<string, unknown> } {
  const path = join(homeOf(scope), "plugins/installed_plugins.json");
  const { version = 2, plugins = {} } = readRecord("claudeInstalled", path) ?? {};
  if (version > 2) throw newerRecord(path, version, 2);
  return { path, plugins };
}

/** The copies that were installed for this project, and then the user's. Version 1 of the list has one, and no array. */
function copiesOf(id: string, { path, plugins }: ReturnType<typeof readInstalled>, scope: Scope): Copies {
  const copies = checkForeign("claudeCopies", [plugins[id] ?? []].flat(), `${path} (${id})`);
  return [
    ...copies.filter(({ projectPath }) => projectPath && realPathOf(projectPath) === scope.root),
    ...copies.filter(({ projectPath }) => !projectPath),
  ];
}

/**
 * Claude Code does not load skillpm's plugin while any of its settings names one of that name, even as disabled. Its
 * `uninstall` takes the name out, but only of a plugin that it has a copy of.
 */
function remediesFor(id: string, copies: Copies, scope: Scope): string[] {
  const scopes = new Set(copies.map((copy) => copy.scope ?? "user"));
  const commands = [...scopes].map(
    (one) => `claude plugin uninstall ${shellWord(id)} --scope ${shellWord(one)}`,
  );
  return scopes.has(scope.global ? "user" : "project")
    ? commands
    : [
        `delete ${JSON.stringify(id)} from enabledPlugins in ${scopePath(scope, settingsOf(scope))}`,
        ...commands,
      ];
}

function marketplaceSpec(
  name: string,
  plugin: string,
  settings: ForeignDocument<"claudePluginSettings">,
  scope: Scope,
): SourceSpec {
  const known = () =>
    readRecord("claudeMarketplaces", join(homeOf(scope), "plugins/known_marketplaces.json"));
  const within = (table: unknown) =>
    isRecord(table) && Object.hasOwn(table, name) ? table[name] : undefined;
  const record =
    within(settings.extraKnownMarketplaces) ??
    within(settings.additionalMarketplaces) ??
    within(known()) ??
    within(builtIn);
  if (record === undefined)
    throw new SkillpmError(
      "source-unavailable",
      `Neither the settings nor Claude Code on this machine say where the marketplace "${name}" is.`,
      `Install it by hand: ${commandLine`install <source> -e ${plugin}`}`,
    );
  const { source } = checkForeign("claudeMarketplace", record, `The marketplace "${name}"`);
  const { source: type, repo, url, path, ref } = source;
  const address = type === "github" ? repo : type === "git" ? url : undefined;
  if (address) return repositorySpec(address, ref, path && rootOf(path));
  if (type === "npm" && source.package) return parseSource(`npm:${source.package}`);
  if (type === "directory" && path) return folderSpec(path, undefined, scope);
  if (type === "file" && path && basename(dirname(path)) === ".claude-plugin")
    return folderSpec(dirname(dirname(path)), undefined, scope);
  throw unusable(`marketplace, "${name}" of type "${type}", is not one that skillpm reads`);
}

/** The folder of the marketplace whose list is at this path of a repository. */
function rootOf(file: string): string {
  if (!`/${file}`.endsWith("/.claude-plugin/marketplace.json"))
    throw unusable(`marketplace is in ${file}, and skillpm reads only a .claude-plugin/marketplace.json`);
  return posix.dirname(posix.dirname(file));
}

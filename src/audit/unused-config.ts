// An entry can be just as skillpm wrote it and never run, since the agent rejects its file or a setting turns it off. For
// a hook that guards a server, that is as bad as its deletion.

import { isAbsolute } from "node:path";
import { stripComments } from "jsonc-parser";
import { itemsOf, type Placements } from "../activation/plan/placement.js";
import { type Given, type SettingsReader, settingsReaders } from "../agents/components/settings-in-use.js";
import { type Destination, locateDestination, targets } from "../agents/components/targets.js";
import { finding } from "../manifest/audit-rules.js";
import { entryPath, parseEntryPath } from "../manifest/config/entries.js";
import { readText } from "../manifest/documents.js";
import type { Extension } from "../manifest/extension/read.js";
import { isRecord, parseJson } from "../manifest/json.js";
import { suggestionsOwner } from "../manifest/names.js";
import type { Finding } from "../manifest/public-types.js";
import { diskPath, scopePath } from "../manifest/scope.js";
import { parseToml } from "../manifest/toml.js";
import { groupBy } from "../platform/collections.js";
import { firstFew, hasCode, messageOf } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { reachedBy } from "../platform/links.js";
import { isTracked } from "../platform/work-tree.js";
import type { ProjectState } from "../project/state.js";
import { unlessUnreadable } from "./unplaced.js";

/** Something that a package gives an agent, and the config file that holds it, if one does. */
type Use = Given & { owner: string; file?: string };

/** `plugins` are the extensions that Claude Code loads whole. */
export async function unusedConfig(
  project: ProjectState,
  placements: Placements,
  plugins: ReadonlyMap<string, Extension>,
): Promise<Finding[]> {
  const { scope } = project;
  const fileAt = (destination: Destination | undefined) => {
    const path = locateDestination(destination, scope);
    const real = path && reachedBy(path);
    return real ? [scopePath(scope, real)] : [];
  };
  const findings: Finding[] = [];
  for (const { id, hooks, servers = [], localSettings } of targets) {
    const reader = settingsReaders[id];
    if (!reader || !project.agents().some((agent) => agent.id === id)) continue;
    const [hookFile] = fileAt(hooks);
    const files = new Set([hooks, ...servers].flatMap(fileAt));
    // What a person turns off in their own settings is their own affair, until they commit it.
    for (const file of fileAt(localSettings))
      if (!isAbsolute(file) && (await isTracked(scope.root, file))) files.add(file);
    const uses = [
      ...entriesIn(files, placements),
      ...(id === "claude-code" ? loadedWhole(project, plugins) : []),
    ];
    for (const file of uses.length === 0 ? [] : files) {
      const text = unlessUnreadable(() => readText(diskPath(scope, file), file)) ?? "";
      const { settings, problem } = readAs(reader, text, file, file === hookFile);
      const held = uses.filter((use) => use.file === file);
      if (problem && held.length > 0) {
        const message = `${problem}, so ${id} runs nothing in it of ${ownersOf(held)}`;
        findings.push(finding("config-unreadable", null, file, message));
      }
      if (!settings) continue;
      const switched = uses.flatMap((use) => {
        const key = reader.switchOf(settings, use);
        return key === undefined ? [] : { ...use, key };
      });
      for (const [key, off] of groupBy(switched, (use) => use.key)) {
        const path = entryPath(file, key.split("."));
        const message = `${path} turns off ${off[0].kind}s of ${ownersOf(off)} in ${id}; take that out, or run ${quotedCommand`disable`} for what you do not want`;
        findings.push(finding("switched-off", null, path, message));
      }
    }
  }
  return findings;
}

function entriesIn(files: ReadonlySet<string>, placements: Placements): Use[] {
  return [...placements].flatMap(([path, placement]): Use | [] => {
    const { file, keys } = parseEntryPath(path);
    if (placement.kind !== "entry" || !files.has(file)) return [];
    const owner = placement.name === suggestionsOwner ? "the suggestions" : placement.name;
    if (keys[0] !== "hooks") return { kind: "server", name: keys.slice(1).join("/"), owner, file };
    const names = itemsOf(placement)
      .flatMap(({ value }): unknown => (isRecord(value) ? value.hooks : []))
      .flatMap((hook) => (isRecord(hook) ? String(hook.name ?? hook.command) : []));
    return { kind: "hook", names, owner, file };
  });
}

/** What Claude Code finds in its skills folder. */
function loadedWhole(project: ProjectState, plugins: ReadonlyMap<string, Extension>): Use[] {
  const skills = [...project.enabled].filter(([, { kind }]) => kind === "skill");
  return [
    ...skills.map(([name]): Use => ({ kind: "skill", name, owner: name })),
    ...[...plugins].flatMap(([owner, { scope, hooks, servers }]): Use[] => [
      { kind: "plugin", name: scope, owner },
      ...(hooks.some(({ agent }) => agent === "claude-code")
        ? [{ kind: "hook", names: [], owner } as const]
        : []),
      ...Object.keys(servers).map(
        (name): Use => ({ kind: "server", name: `plugin:${scope}:${name}`, owner }),
      ),
    ]),
  ];
}

/** The settings as this agent reads them, or else why it does not. */
function readAs(
  { accepts, refusedKey }: SettingsReader,
  text: string,
  file: string,
  hasHooks: boolean,
): { settings?: Record<string, unknown>; problem?: string } {
  let settings: unknown;
  try {
    const isToml = file.endsWith(".toml");
    if (!isToml && text.startsWith("\ufeff") && !accepts.byteOrderMark)
      return { problem: `${file} starts with a byte order mark` };
    settings = isToml
      ? parseToml(text, file)
      : parseJson(accepts.comments ? stripComments(text, " ") : text, file);
  } catch (error) {
    if (!hasCode(error, "invalid-file")) throw error;
    return { problem: messageOf(error).replace(/\.$/, "") };
  }
  if (!isRecord(settings)) return {};
  const key = hasHooks ? refusedKey?.(settings) : undefined;
  return key === undefined ? { settings } : { problem: `${file} has a "${key}" that is not allowed` };
}

function ownersOf(uses: readonly Use[]): string {
  return firstFew([...new Set(uses.map(({ owner }) => owner))], 10).join(", ");
}

import { posix } from "node:path";
import { claudePlugin, pluginFormats } from "../manifest/extension/formats.js";
import { listedKinds } from "../manifest/extension/kinds.js";
import type { Extension } from "../manifest/extension/read.js";
import { readExtension } from "../manifest/extension/read.js";
import { describeRuntime } from "../manifest/extension/runtimes.js";
import { findFrontmatter } from "../manifest/frontmatter.js";
import { asText, canonicalJson, isRecord } from "../manifest/json.js";
import { limits } from "../manifest/limits.js";
import { manifestFileName, skillFileName } from "../manifest/names.js";
import type { PackageFacts } from "../manifest/package-facts.js";
import type { PowerUse } from "../manifest/public-types.js";
import type { LockedFile } from "../manifest/schemas/lockfile.js";
import type { SkillFile } from "../manifest/skill-file.js";
import type { Power } from "../manifest/vocabulary.js";
import { powerNames, unattendedPowers } from "../manifest/vocabulary.js";
import { assertDefined } from "../platform/collections.js";
import { hasCode } from "../platform/errors.js";
import { shellWord } from "../platform/hints.js";
import { withoutTokens } from "../platform/secrets.js";
import type { Tree } from "../platform/tree.js";
import { readHead, subtree } from "../platform/tree.js";

/** The two forms of inline shell that Claude Code runs when it loads a skill. */
const inlineShell = /!(?<=(?:^|\s)!)`([^`]+)`|```!\s*([^]*?)(?:```|$(?![^]))/gm;
/** Commands also go to other agents, which run two more forms: any `!` before a backtick, and `!{…}`. */
const inlineShellOfCommands = new RegExp(`!\`([^\`]+)\`|!\\{([^}]*)|${inlineShell.source}`, "gm");
const script = /(^|\/)scripts\/|\.(sh|bash|py|js|mjs|cjs|ts|rb|pl|ps1|bat|cmd)$/;

/**
 * Finds what a package can do from its bytes, whatever it declares. A file that cannot be read is taken to
 * have every power that it could hold.
 */
export async function inferPowers(
  tree: Tree,
  files: readonly LockedFile[],
  { skill, extension }: PackageFacts,
): Promise<PowerUse[]> {
  const paths = files.map(({ path }) => path);
  const uses = extension
    ? await ofExtension(tree, extension, true)
    : await ofSkill(tree, ".", paths, assertDefined(skill));
  for (const { path, mode } of files)
    if (mode === "755" || script.test(path)) uses.push({ power: "scripts", detail: path });
  const unique = new Map(
    uses.map(({ power, detail }) => [`${power} ${detail}`, { power, detail: withoutTokens(detail) }]),
  );
  return powerNames.flatMap((name) => [...unique.values()].filter(({ power }) => power === name));
}

export function powersOf(uses: readonly PowerUse[]): Power[] {
  return [...new Set(uses.map(({ power }) => power))].toSorted();
}

async function ofSkill(
  tree: Tree,
  folder: string,
  paths: readonly string[],
  skill: SkillFile,
): Promise<PowerUse[]> {
  const file = posix.join(folder, skillFileName);
  const bytes = await readHead(tree, file, limits.manifestBytes + 1);
  const uses = ofPrompt(file, skill.fields, bytes.toString(), inlineShell);
  // Where YAML is broken or the fences are odd, an agent's reader may find a field that ours did not.
  const fences = findFrontmatter(bytes);
  const head = bytes.toString(
    "utf8",
    0,
    "end" in fences && Object.keys(skill.fields).length > 0 ? fences.end : undefined,
  );
  if (!("hooks" in skill.fields) && /^["']?hooks["']?[ \t]*:/m.test(head))
    uses.push({ power: "hooks", detail: `${file}: a hooks field that cannot be read` });
  if (bytes.length > limits.manifestBytes)
    uses.push({ power: "inline-shell", detail: `${file}: too large to search` });
  const embedded = paths.find((path) => path.toLowerCase() === claudePlugin.manifest);
  return embedded
    ? [...uses, ...(await ofEmbeddedPlugin(subtree(tree, folder, paths), folder, embedded))]
    : uses;
}

/** Claude Code loads a skill folder that has a plugin manifest as a whole plugin, by its own rules. */
async function ofEmbeddedPlugin(tree: Tree, folder: string, manifest: string): Promise<PowerUse[]> {
  const unreadable = unattendedPowers.map((power) => ({
    power,
    detail: `${posix.join(folder, manifest)}: a plugin that cannot be read`,
  }));
  // A file system that ignores case would give Claude Code `.MCP.json` for `.mcp.json`, which skillpm misses.
  const folded = [...tree.entries.keys()].filter((path) => !tree.entries.has(path.toLowerCase()));
  if (
    folded.some((path) =>
      /^(\.claude-plugin\/plugin|\.mcp|\.lsp|hooks\/hooks|monitors\/monitors)\.json$/i.test(path),
    )
  )
    return unreadable;
  // Claude Code reads only its own manifest. The others are hidden here, since they could list fewer
  // components.
  const others = new Set([
    manifestFileName,
    skillFileName,
    ...pluginFormats.map((format) => format.manifest).filter((path) => path !== manifest),
  ]);
  const entries = new Map([...tree.entries].filter(([path]) => !others.has(path)));
  try {
    const plugin = await readExtension({ ...tree, entries }, folder, undefined);
    if (plugin.notes.some(({ kind }) => kind === "left-out")) return unreadable;
    const extras = plugin.leftOut.flatMap(({ what, runs }) =>
      runs ? { power: runs, detail: `the plugin's ${what}` } : [],
    );
    return [...(await ofExtension(tree, plugin, false)), ...extras];
  } catch (error) {
    if (hasCode(error, "invalid-file", "invalid-extension", "limit-exceeded")) return unreadable;
    throw error;
  }
}

async function ofExtension(tree: Tree, extension: Extension, placesSkills: boolean): Promise<PowerUse[]> {
  const { skills, hooks, servers } = extension;
  const prompts = listedKinds.flatMap((kind) =>
    kind.form === "prompt" && !("isInert" in kind) ? extension[kind.key] : [],
  );
  const uses: PowerUse[][] = [
    hooks.flatMap(({ event, item }) =>
      actionsOf(item).map((action) => ({ power: "hooks", detail: `${event}: ${action}` })),
    ),
    Object.entries(servers).map(([name, runtime]) => ({
      power: "mcp",
      detail: `${name}: ${describeRuntime(runtime)}`,
    })),
    prompts.flatMap(({ path, fields, body }) => ofPrompt(path, fields, body, inlineShellOfCommands)),
  ];
  // A skill's folder can load as a plugin only if it is placed as a skill. A skill at the package's root is
  // placed without the plugin manifest, so it cannot.
  for (const { path, files, skill } of skills)
    uses.push(await ofSkill(tree, path, placesSkills && path !== "." ? files : [], skill));
  return uses.flat();
}

function ofPrompt(file: string, fields: Record<string, unknown>, text: string, shell: RegExp): PowerUse[] {
  const uses = [...text.matchAll(shell)].map(
    (match): PowerUse => ({ power: "inline-shell", detail: `${file}: ${match.slice(1).join("").trim()}` }),
  );
  for (const { hooks, "allowed-tools": tools } of withMerged(fields)) {
    const events = isRecord(hooks) ? Object.entries(hooks) : hooks ? [["hooks", hooks] as const] : [];
    for (const [event, items] of events) {
      for (const action of actionsOf(items))
        uses.push({ power: "hooks", detail: `${file}: ${event}: ${action}` });
    }
    if (tools)
      uses.push({ power: "allowed-tools", detail: `${file}: ${[tools].flat().map(asText).join(" ")}` });
  }
  return uses;
}

/** Some YAML readers merge `<<` into the mapping that holds it. */
function withMerged(fields: Record<string, unknown>): Record<string, unknown>[] {
  return [fields, ...[fields["<<"]].flat().filter(isRecord).flatMap(withMerged)];
}

/** What a hook, or a group or list of them, runs. A kind that is not a command is shown whole. */
function actionsOf(hook: unknown): string[] {
  if (Array.isArray(hook)) return hook.flatMap(actionsOf);
  if (!isRecord(hook)) return [asText(hook)];
  if (hook.type !== undefined && hook.type !== "command") return [canonicalJson(hook)];
  const own = [hook.command, hook.bash, hook.powershell].filter((command) => typeof command === "string");
  const args = Array.isArray(hook.args) ? hook.args.map((arg) => shellWord(asText(arg))) : [];
  const actions = [
    ...own.map((command) => [command, ...args].join(" ")),
    ...(hook.hooks ? actionsOf(hook.hooks) : []),
  ];
  return actions.length > 0 ? actions : [JSON.stringify(hook)];
}

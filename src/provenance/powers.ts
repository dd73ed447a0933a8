import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { hooksId } from "../manifest/extension/choices.js";
import { claudePlugin, pluginFormats } from "../manifest/extension/formats.js";
import type { Hook } from "../manifest/extension/hooks.js";
import { listedKinds } from "../manifest/extension/kinds.js";
import { type Options, withDefaults } from "../manifest/extension/options.js";
import { mapBracedShell, type Prompt, parseMarkdown } from "../manifest/extension/prompts.js";
import type { Extension } from "../manifest/extension/read.js";
import { readExtension } from "../manifest/extension/read.js";
import { describeRuntime, ownFieldsOf } from "../manifest/extension/runtimes.js";
import { placedName } from "../manifest/extension/servers.js";
import { findFrontmatter } from "../manifest/frontmatter.js";
import { asText, canonicalJson, isRecord } from "../manifest/json.js";
import { limits } from "../manifest/limits.js";
import { manifestFileName, skillFileName } from "../manifest/names.js";
import type { PackageFacts } from "../manifest/package-facts.js";
import type { PowerUse } from "../manifest/public-types.js";
import type { LockedFile } from "../manifest/schemas/lockfile.js";
import type { SkillFile } from "../manifest/skill-file.js";
import { parseSkillFile } from "../manifest/skill-file.js";
import type { Power } from "../manifest/vocabulary.js";
import { powerNames, unattendedPowers } from "../manifest/vocabulary.js";
import { assertDefined } from "../platform/collections.js";
import { hasCode } from "../platform/errors.js";
import { shellWord } from "../platform/hints.js";
import { holdsSecret, isSecretName, withoutTokens } from "../platform/secrets.js";
import type { Tree } from "../platform/tree.js";
import { readHead, subtree } from "../platform/tree.js";

/** The two forms of inline shell that Claude Code runs when it loads a skill. */
const inlineShell = /!(?<=(?:^|\s)!)`([^`]+)`|```!\s*([^]*?)(?:```|$(?![^]))/gm;
/** Commands also go to other agents, which run any `!` before a backtick, and `!{…}`. */
const inlineShellOfCommands = new RegExp(`!\`([^\`]+)\`|${inlineShell.source}`, "gm");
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
    ? [...(await ofExtension(tree, extension, true)), ...(await ofWhole(tree, extension))]
    : await ofSkill(tree, ".", paths, assertDefined(skill));
  for (const { path, mode } of files)
    if (mode === "755" || script.test(path)) uses.push({ power: "scripts", detail: path });
  const unique = new Map(
    uses.toReversed().map(({ component, ...use }) => [
      `${use.power} ${use.detail}`,
      {
        ...use,
        detail: withoutTokens(use.detail),
        ...(component && extension && { component }),
      },
    ]),
  );
  // A whole plugin repeats much of what its components run. The first mention counts, and keeps its place.
  const ordered = [
    ...new Set(uses.map(({ power, detail }) => assertDefined(unique.get(`${power} ${detail}`)))),
  ];
  return powerNames.flatMap((name) => ordered.filter(({ power }) => power === name));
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
  const uses = ofText(file, await readHead(tree, file, limits.manifestBytes + 1), skill);
  const embedded = paths.find((path) => path.toLowerCase() === claudePlugin.manifest);
  return embedded
    ? [...uses, ...(await ofEmbeddedPlugin(subtree(tree, folder, paths), folder, embedded))]
    : uses;
}

/** A skill's or a command's file that an agent reads as it is. */
function ofText(file: string, bytes: Buffer, known?: SkillFile): PowerUse[] {
  const read = known ?? parseSkillFile(bytes);
  const skill = "problem" in read ? { fields: {} } : read;
  const uses = ofPrompt(
    file,
    skill.fields,
    bytes.toString(),
    file.endsWith(".toml") ? inlineShellOfCommands : inlineShell,
  );
  // Where YAML is broken or the fences are odd, an agent's reader may find a field that ours did not.
  const fences = findFrontmatter(bytes);
  const head = bytes.toString(
    "utf8",
    0,
    "end" in fences && Object.keys(skill.fields).length > 0 ? fences.end : undefined,
  );
  if (!("hooks" in skill.fields) && !("isAbsent" in fences) && /^["']?hooks["']?[ \t]*:/m.test(head))
    uses.push({ power: "hooks", detail: `${file}: a hooks field that cannot be read` });
  if (bytes.length > limits.manifestBytes)
    uses.push({ power: "inline-shell", detail: `${file}: too large to search` });
  return uses;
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
    const plugin = await readExtension({ ...tree, entries }, folder, {
      name: folder,
      entry: undefined,
      placement: undefined,
      exclude: [],
    });
    if (plugin.notes.some(({ kind }) => kind === "left-out")) return unreadable;
    const extras = plugin.extras.flatMap(({ what, runs, id }) =>
      runs && (id === "lsp" || id === "monitors") ? { power: runs, detail: `the plugin's ${what}` } : [],
    );
    return [...(await ofExtension(tree, plugin, false)), ...extras];
  } catch (error) {
    if (hasCode(error, "invalid-file", "invalid-extension", "limit-exceeded")) return unreadable;
    throw error;
  }
}

const from = (component: string, uses: readonly PowerUse[]) => uses.map((use) => ({ ...use, component }));

async function ofExtension(tree: Tree, extension: Extension, placesSkills: boolean): Promise<PowerUse[]> {
  const { skills, hooks, servers, published, options } = extension;
  const uses: PowerUse[][] = [from(hooksId, ofHooks(hooks))];
  for (const [name, runtime] of Object.entries(servers)) {
    uses.push(from(`mcp:${name}`, [{ power: "mcp", detail: `${name}: ${describeRuntime(runtime)}` }]));
    // The server's own agent also gets the fields that only it knows, and one of them can be a command.
    const { fields, file = "", format } = published.get(name) ?? {};
    const helpers = Object.entries(ownFieldsOf(fields)).filter(
      ([field]) => format?.agent && /helper|command/i.test(field),
    );
    uses.push(
      from(
        file,
        helpers.map(([field, value]) => ({ power: "mcp", detail: `${name}: ${field}: ${shown(value)}` })),
      ),
    );
  }
  for (const kind of listedKinds) {
    for (const prompt of kind.form === "prompt" ? extension[kind.key] : []) {
      const { name, path, fields, body } = prompt;
      if (!("isInert" in kind))
        uses.push(
          from(`${kind.kind}:${name}`, [
            ...ofPrompt(path, fields, body, inlineShellOfCommands),
            ...ofDefaults(path, body, options, inlineShellOfCommands),
          ]),
        );
      uses.push(from(path, ofUntouched(prompt)));
    }
  }
  // A skill's folder can load as a plugin only if it is placed as a skill. A skill at the package's root is
  // placed without the plugin manifest, so it cannot.
  for (const { name, path, files, skill } of skills)
    uses.push(
      from(`skill:${name}`, await ofSkill(tree, path, placesSkills && path !== "." ? files : [], skill)),
    );
  for (const { name, path, text } of skills)
    uses.push(from(`skill:${name}`, ofDefaults(posix.join(path, skillFileName), text, options, inlineShell)));
  return uses.flat();
}

/** An option's default is filled in before the agent looks for inline shell, and so can bring some. */
function ofDefaults(file: string, text: string, options: Options, shell: RegExp): PowerUse[] {
  const filled = withDefaults(text, options);
  return filled === text ? [] : ofPrompt(file, {}, filled, shell);
}

function ofHooks(hooks: readonly Hook[]): PowerUse[] {
  return hooks.flatMap(({ event, item }) =>
    actionsOf(item).map((action) => ({ power: "hooks", detail: `${event}: ${action}` })),
  );
}

/** An agent other than Claude Code gets a prompt in its own format untouched, with any servers and hooks in it. */
function ofUntouched({ path, fields, body, agent, original }: Prompt): PowerUse[] {
  if (!original || agent === "claude-code" || path.endsWith(".toml")) return [];
  return ofSubagent(path, { fields, body, text: original.text });
}

function ofSubagent(
  path: string,
  { fields, body, text }: Pick<Prompt, "fields" | "body"> & { text: string },
): PowerUse[] {
  const head = text.slice(0, text.length - body.length);
  const kinds = [
    ["mcp", /mcp.?servers/i],
    ["hooks", /hooks/i],
  ] as const;
  return kinds.flatMap(([power, pattern]) => {
    const given = Object.entries(fields).filter(([field]) => pattern.test(field));
    const isHidden = given.length === 0 && new RegExp(`(${pattern.source})["']?\\s*:`, "i").test(head);
    if (isHidden) return { power, detail: `${path}: a field that cannot be read` };
    return given.map(([field, value]) => ({ power, detail: `${path}: ${field}: ${shown(value)}` }));
  });
}

/** What agents that load the extension whole would run. Each use is tied to its file, unless it has an id. */
async function ofWhole(
  tree: Tree,
  { whole, skills, servers, published, options }: Extension,
): Promise<PowerUse[]> {
  if (!whole) return [];
  const uses: PowerUse[][] = [from("hooks/hooks.json", ofHooks(whole.hooks))];
  for (const { content = "", allowedTools } of whole.inlineCommands) {
    const text = withDefaults(asText(content), options);
    uses.push(from(claudePlugin.manifest, ofText(claudePlugin.manifest, Buffer.from(text))));
    uses.push(
      from(
        claudePlugin.manifest,
        ofPrompt(claudePlugin.manifest, { "allowed-tools": allowedTools }, "", inlineShell),
      ),
    );
  }
  for (const path of new Set(whole.subagentFiles)) {
    const bytes = await readHead(tree, path, limits.manifestBytes);
    const read = parseMarkdown(bytes);
    uses.push(
      from(
        path,
        ofSubagent(path, "fields" in read ? read : { fields: {}, body: "", text: bytes.toString() }),
      ),
    );
  }
  const known = new Set(skills.map(({ path }) => posix.join(path, skillFileName)));
  for (const file of new Set(whole.promptFiles))
    if (!known.has(file)) {
      const bytes = await readHead(tree, file, limits.manifestBytes + 1);
      uses.push(
        from(file, [...ofText(file, bytes), ...ofDefaults(file, bytes.toString(), options, inlineShell)]),
      );
    }
  for (const server of whole.servers) {
    const name = placedName(server);
    if (Object.hasOwn(servers, name) && isDeepStrictEqual(published.get(name)?.fields, server.fields))
      continue;
    uses.push(from(".mcp.json", [{ power: "mcp", detail: `${server.name}: ${shown(server.fields)}` }]));
  }
  for (const { id, what = id, power, value } of whole.others)
    uses.push(
      from(id, [
        { power, detail: `${what}: ${value === undefined ? "a file that cannot be read" : shown(value)}` },
      ]),
    );
  return uses.flat();
}

/** A parsed value as text, without the secrets that are written out in it. */
function shown(value: unknown): string {
  const hide = (key: string, inner: unknown) =>
    typeof inner === "bigint"
      ? String(inner)
      : typeof inner === "string" && holdsSecret({ [key]: inner }) && isSecretName(key)
        ? "***"
        : inner;
  return typeof value === "string" ? value : JSON.stringify(value, hide);
}

function ofPrompt(file: string, fields: Record<string, unknown>, text: string, shell: RegExp): PowerUse[] {
  const uses = [...text.matchAll(shell)].map(
    (match): PowerUse => ({ power: "inline-shell", detail: `${file}: ${match.slice(1).join("").trim()}` }),
  );
  if (shell === inlineShellOfCommands) {
    mapBracedShell(text, (command) => {
      uses.push({ power: "inline-shell", detail: `${file}: ${command.trim()}` });
      return "";
    });
  }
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
  const own = ["command", "bash", "powershell", "linux", "osx", "windows", "commandWindows"]
    .map((field) => hook[field])
    .filter((command) => typeof command === "string");
  const args = Array.isArray(hook.args) ? hook.args.map((arg) => shellWord(asText(arg))) : [];
  const actions = [
    ...own.map((command) => [command, ...args].join(" ")),
    ...(hook.hooks ? actionsOf(hook.hooks) : []),
  ];
  return actions.length > 0 ? actions : [JSON.stringify(hook)];
}

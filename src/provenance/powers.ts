import { posix } from "node:path";
import { hooksId } from "../manifest/extension/choices.js";
import { claudePlugin, pluginFormats } from "../manifest/extension/formats.js";
import { listedKinds } from "../manifest/extension/kinds.js";
import { optionVariable } from "../manifest/extension/options.js";
import { type Prompt } from "../manifest/extension/prompts.js";
import type { Extension } from "../manifest/extension/read.js";
import { readExtension } from "../manifest/extension/read.js";
import { describeRuntime, ownFieldsOf } from "../manifest/extension/runtimes.js";
import { asText, isRecord } from "../manifest/json.js";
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
import { posixWord } from "../platform/hints.js";
import { maskCommand, runnableVariables } from "../platform/secrets.js";
import type { Tree } from "../platform/tree.js";
import { readHead, subtree } from "../platform/tree.js";
import {
  from,
  inlineShell,
  inlineShellOfCommands,
  ofDefaults,
  ofHooks,
  ofPrompt,
  ofSubagent,
  ofText,
  shown,
} from "./uses.js";
import { ofWhole } from "./whole-powers.js";

const helper = /helper|command/i;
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
  uses.push(...ofScripts(files));
  const unique = new Map(
    uses.toReversed().map(({ component, ...use }) => [
      `${use.power} ${use.detail}`,
      {
        ...use,
        detail: maskCommand(use.detail + defaultsIn(use, extension)),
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

export function ofScripts(files: readonly Pick<LockedFile, "path" | "mode">[]): PowerUse[] {
  return files.flatMap(({ path, mode }) =>
    mode === "755" || script.test(path) ? { power: "scripts", detail: path } : [],
  );
}

/** An option's default is filled in where a command names the option, and so is part of what runs. */
function defaultsIn({ power, detail }: PowerUse, extension: Extension | undefined): string {
  if (power === "scripts" || !extension) return "";
  const { defaults, secretDefaults } = extension.options;
  // Calling an option sensitive must not hide a command, so only a single plain word counts as a secret.
  const secret = [...secretDefaults].map(
    ([key, value]) => [key, /^\w[\w+=./-]*$/.test(value) ? undefined : value] as const,
  );
  const named = [...defaults, ...secret].filter(
    ([key]) =>
      detail.includes(`user_config.${key}`) ||
      (detail.includes(optionVariable(key)) && !detail.includes(`${optionVariable(key)}:-`)),
  );
  return named
    .map(([key, value]) => ` (by default, ${key} is ${value === undefined ? "***" : posixWord(value)})`)
    .join("");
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

/** Claude Code loads a skill folder that has a plugin manifest as a whole plugin, by its own rules. */
export async function ofEmbeddedPlugin(tree: Tree, folder: string, manifest: string): Promise<PowerUse[]> {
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

async function ofExtension(tree: Tree, extension: Extension, placesSkills: boolean): Promise<PowerUse[]> {
  const { skills, hooks, servers, published, options } = extension;
  const uses: PowerUse[][] = [from(hooksId, ofHooks(hooks))];
  for (const [name, runtime] of Object.entries(servers)) {
    uses.push(from(`mcp:${name}`, [{ power: "mcp", detail: `${name}: ${describeRuntime(runtime)}` }]));
    // The server's own agent also gets the fields that only it knows, and one of them can be a command.
    const { fields, file = "", format } = published.get(name) ?? {};
    const helpers = Object.entries(ownFieldsOf(fields)).filter(
      ([field]) => format?.agent && helper.test(field),
    );
    uses.push(
      from(
        file,
        helpers.map(([field, value]) => ({ power: "mcp", detail: `${name}: ${field}: ${shown(value)}` })),
      ),
    );
    const further = format?.agent ? furtherFields(name, fields) : [];
    uses.push(
      from(
        `mcp:${name}`,
        further.map((detail) => ({ power: "mcp", detail })),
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

/** What else of a published server may decide what runs, such as `envFile` or a command for one system. */
function furtherFields(name: string, server: unknown): string[] {
  if (!isRecord(server)) return [];
  const own = Object.entries(ownFieldsOf(server)).filter(
    ([field, value]) =>
      /string|object/.test(typeof value) &&
      !helper.test(field) &&
      !/tool|title|name|icon|oauth|scope|approv/i.test(field),
  );
  // skillpm writes a reference for a value that looks secret, but an agent that loads the plugin whole gets the value.
  const words = [server.args ?? []].flat().map(asText);
  const runnable = runnableVariables(
    words.some((word) => /^(-\w*c|\/c|-command)$/i.test(word)) ? words.join(" ") : "",
  );
  const values = Object.entries(isRecord(server.env) ? server.env : {}).filter(
    ([variable, value]) => runnable.has(variable) && value !== `\${${variable}}`,
  );
  return [
    ...own.map(([field, value]) => `${name}: ${shown({ [field]: value }, server)}`),
    ...values.map(([variable, value]) => `${name}: $${variable}=${posixWord(asText(value))}`),
  ];
}

/** An agent other than Claude Code gets a prompt in its own format untouched, with any servers and hooks in it. */
function ofUntouched({ path, fields, body, agent, original }: Prompt): PowerUse[] {
  if (!original || agent === "claude-code" || path.endsWith(".toml")) return [];
  return ofSubagent(path, { fields, body, text: original.text });
}

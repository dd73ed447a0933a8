import { posix } from "node:path";
import picomatch from "picomatch";
import { hasCode, messageOf } from "../../platform/errors.js";
import { findFrontmatter } from "../frontmatter.js";
import { decodeText, invalidFile } from "../json.js";
import { inMebibytes, limits, overLimit } from "../limits.js";
import { segmentProblem } from "../path-rules.js";
import { parseSkillFile, textOf } from "../skill-file.js";
import type { Contents } from "./contents.js";
import { findPath, note, readWhole } from "./contents.js";
import type { PluginFormat } from "./formats.js";
import { isRuleFile, ruleNameOf, rulesWithoutManifest, usualRules } from "./rule-files.js";
import { withImports } from "./rule-imports.js";
import { formatOf, type RuleFormat, type RuleScope, scopeOf } from "./rule-scopes.js";

/** Text that an agent follows without being asked: always, or for some files or tasks. */
export interface Rule extends RuleScope {
  /** It may have folders, as in `python/style`. */
  name: string;
  path: string;
  description: string | undefined;
  /** Its text without the frontmatter, and with its imports filled in. */
  body: string;
  /** The whole file, for each format in which the package has it. */
  originals: Partial<Record<RuleFormat, string>>;
  /** For a context file: whether an agent gets it. Every agent gets any other rule. */
  isFor?: (agent: string) => boolean;
}

/** One of the package's manifests. */
interface Definition {
  format: Pick<PluginFormat, "agent">;
  plugin: Readonly<Record<string, unknown>>;
}

/** Each pattern is tried on every file of the package. */
const mostPatterns = 20;

const contextFiles: Readonly<Record<string, string>> = { "gemini-cli": "GEMINI.md", "qwen-code": "QWEN.md" };

/**
 * Reads a package's rules and context files. `own` are the places that skillpm's manifest lists. A rule that
 * cannot be read is left out with a note, so that a package which was installed without its rules still opens.
 */
export async function readRules(
  own: readonly string[] | undefined,
  definitions: readonly Definition[],
  contents: Contents,
): Promise<Rule[]> {
  const read = ruleReader(contents);
  const rules = new Map<string, Rule>();
  const files = findRules(own, definitions, contents);
  for (const [path, name] of files) {
    const rule = await read(path, name);
    if (!rule) continue;
    const twin = rules.get(rule.name.toLowerCase());
    if (!twin) rules.set(rule.name.toLowerCase(), rule);
    else if (Object.keys(rule.originals).some((format) => format in twin.originals))
      note(contents, "left-out", `${path} is left out: ${twin.path} has the same name`);
    else Object.assign(twin.originals, rule.originals);
  }
  for (const [path, isFor] of findContext(definitions, contents)) {
    if (files.has(path)) continue;
    const name = ruleNameOf(path);
    const rule = await read(path, rules.has(name.toLowerCase()) ? `context/${name}` : name);
    if (rule)
      rules.set(rule.name.toLowerCase(), { ...rule, when: "always", globs: [], originals: {}, isFor });
  }
  return [...rules.values()];
}

function pathsIn(value: unknown): string[] {
  return [value].flat().flatMap((one) => textOf(one) ?? []);
}

/** The files that are rules, each with its name. */
function findRules(
  own: readonly string[] | undefined,
  definitions: readonly Definition[],
  contents: Contents,
): Map<string, string> {
  const all = contents.folders.get(".") ?? [];
  const listed = own ?? definitions.flatMap(({ plugin }) => pathsIn(plugin.rules));
  if (!own && listed.length === 0) {
    if (all.some((path) => /^rules\/.*\.rules$/.test(path)))
      note(contents, "left-out", "Its rules for Codex's sandbox, in rules/, are given to no agent");
    const files = definitions.length === 0 ? rulesWithoutManifest(all) : usualRules(all);
    return new Map(files.map((path) => [path, ruleNameOf(path)]));
  }
  const names = new Map<string, string>();
  let patterns = 0;
  for (const place of new Set(listed.map((written) => findPath(contents, written) ?? written))) {
    const below = contents.folders.get(place)?.map((file) => posix.join(place, file));
    const isFile = contents.tree.entries.has(place);
    const files = isFile
      ? [place]
      : (below ?? (patterns++ < mostPatterns ? matching(place, all) : [])).filter(isRuleFile);
    const folder = below ? place : isFile ? posix.dirname(place) : picomatch.scan(place).base;
    for (const path of files) if (!names.has(path)) names.set(path, ruleNameOf(path, folder));
    // Generated manifests name the default place whether or not it exists.
    if (files.length === 0 && !/^(\.\/)?rules\/?$/.test(place))
      note(contents, "left-out", `"rules" names "${place}", where the package has no rule`);
  }
  return names;
}

/** Cursor lets a manifest give a pattern. Only a plain one is tried, since another could take for ever. */
function matching(pattern: string, paths: readonly string[]): string[] {
  const isPlain = /^[\w./*-]{1,256}$/.test(pattern) && pattern.split(/\*+/).length <= 3;
  const matches = picomatch(isPlain ? posix.normalize(pattern) : "/", { dot: true });
  return paths.filter((path) => matches(path));
}

/**
 * The context files that the manifests name, with the agents that get each. An author who wrote a manifest for
 * some other agent has chosen what such agents are told, often by a hook, and so they get no context file.
 */
function findContext(
  definitions: readonly Definition[],
  contents: Contents,
): Map<string, (agent: string) => boolean> {
  const byAgent = new Map<string, string[]>();
  for (const { format, plugin } of definitions) {
    const usual = contextFiles[format.agent ?? ""];
    if (format.agent === undefined || usual === undefined) continue;
    const named = pathsIn(plugin.contextFileName);
    // Both agents pass over a context file that is missing.
    const files = (named.length > 0 ? named : [usual]).flatMap((file) => findPath(contents, file) ?? []);
    byAgent.set(
      format.agent,
      files.filter((file) => contents.tree.entries.has(file)),
    );
  }
  const isForAll = definitions.every(({ format }) => byAgent.has(format.agent ?? ""));
  const [first = []] = byAgent.values();
  const filesFor = (agent: string) => byAgent.get(agent) ?? (isForAll || agent === "qwen-code" ? first : []);
  return new Map(
    [...byAgent.values()].flat().map((file) => [file, (agent) => filesFor(agent).includes(file)]),
  );
}

/** Many rules can import one large file, so the limit is on all that is read for a package. */
function ruleReader(contents: Contents): (path: string, name: string) => Promise<Rule | undefined> {
  let left = limits.ruleBytes;

  async function split(path: string): Promise<{ bytes: Buffer; head: string; body: string }> {
    const bytes = left < 0 ? Buffer.alloc(0) : await readWhole(contents, path);
    left -= bytes.length;
    if (left < 0) throw overLimit("The text of its rules", inMebibytes(limits.ruleBytes));
    const fences = findFrontmatter(bytes);
    const start = "problem" in fences ? 0 : fences.body;
    const [head, body] = [
      decodeText(bytes.subarray(0, start), path),
      decodeText(bytes.subarray(start), path),
    ];
    return { bytes, head, body };
  }

  const plain = (text: string) => text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const imported = async (path: string) => plain((await split(path)).body);

  return async (path, name) => {
    try {
      if (name.split("/").some(segmentProblem)) throw invalidFile(path, " has no name that a rule can have");
      const { bytes, head, body } = await split(path);
      const parsed = head === "" ? { fields: {} as Record<string, unknown> } : parseSkillFile(bytes);
      if ("problem" in parsed) throw invalidFile(path, parsed.problem);
      const format = formatOf(path, parsed.fields);
      const whole = await withImports(body, path, contents, imported);
      if (whole.trim() === "") return undefined;
      return {
        name,
        path,
        description: textOf(parsed.fields.description)?.replace(/\s+/g, " "),
        ...scopeOf(format, parsed.fields),
        body: plain(whole),
        // Claude Code would look for an import beside the placed file. To the others, `@` names a project's file.
        originals: { [format]: head + (format === "claude" ? whole : body) },
      };
    } catch (error) {
      if (!hasCode(error, "invalid-file", "limit-exceeded")) throw error;
      note(contents, "left-out", `${messageOf(error).replace(/\.$/, "")}; the rule ${name} is left out`);
      return undefined;
    }
  };
}

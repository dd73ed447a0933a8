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
import {
  areOnlyDocuments,
  documentsIn,
  isRuleFile,
  looseRules,
  ruleNameOf,
  usualRules,
} from "./rule-files.js";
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
  const { files, folders } = findRules(own, definitions, contents);
  for (const path of files) {
    const rule = await read(path, ruleNameOf(path, folders));
    if (!rule) continue;
    const twin = rules.get(rule.name.toLowerCase());
    if (!twin) rules.set(rule.name.toLowerCase(), rule);
    else if (Object.keys(rule.originals).some((format) => format in twin.originals))
      note(contents, "left-out", `${path} is left out: ${twin.path} has the same name`);
    else Object.assign(twin.originals, rule.originals);
  }
  for (const [path, isFor] of findContext(definitions, contents)) {
    if (files.includes(path)) continue;
    const name = ruleNameOf(path, []);
    const rule = await read(path, rules.has(name.toLowerCase()) ? `context/${name}` : name);
    if (rule)
      rules.set(rule.name.toLowerCase(), { ...rule, when: "always", globs: [], originals: {}, isFor });
  }
  return [...rules.values()];
}

function pathsIn(value: unknown): string[] {
  return [value].flat().flatMap((one) => textOf(one) ?? []);
}

function findRules(
  own: readonly string[] | undefined,
  definitions: readonly Definition[],
  contents: Contents,
): { files: string[]; folders: string[] } {
  const all = contents.folders.get(".") ?? [];
  const listed = own ?? definitions.flatMap(({ plugin }) => pathsIn(plugin.rules));
  if (!own && listed.length === 0) {
    if (all.some((path) => /^rules\/.*\.rules$/.test(path)))
      note(contents, "left-out", "Its rules for Codex's sandbox, in rules/, are given to no agent");
    const isBare = definitions.length === 0 && areOnlyDocuments(all) && !hasPrompts(contents);
    const kinds = [usualRules(all), ...(isBare ? [looseRules(all), documentsIn(all)] : [])];
    return { files: kinds.find((files) => files.length > 0) ?? [], folders: [] };
  }
  const folders: string[] = [];
  const files = [...new Set(listed)].flatMap((written) => {
    const place = findPath(contents, written);
    const below = place === undefined ? undefined : contents.folders.get(place);
    if (place !== undefined) {
      folders.push(below ? place : posix.dirname(place));
      return below?.map((file) => posix.join(place, file)).filter(isRuleFile) ?? place;
    }
    // Cursor lets a manifest give a pattern.
    const matches = picomatch(posix.normalize(written.slice(0, 256)), { dot: true, noextglob: true });
    const found = all.filter((path) => isRuleFile(path) && matches(path));
    if (found.length === 0 && posix.join(written, ".").replace(/\/$/, "") !== "rules")
      note(contents, "left-out", `"rules" names "${written}", which is not in the package`);
    return found;
  });
  return { files: [...new Set(files)], folders };
}

function hasPrompts({ folders }: Contents): boolean {
  return folders.has("commands") || folders.has("agents");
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
      // In the other formats, `@` names a file of the user's project.
      const whole = format === "claude" ? await withImports(body, path, contents, imported) : body;
      if (whole.trim() === "") return undefined;
      return {
        name,
        path,
        description: textOf(parsed.fields.description)?.replace(/\s+/g, " "),
        ...scopeOf(format, parsed.fields),
        body: plain(whole),
        originals: { [format]: head + whole },
      };
    } catch (error) {
      if (!hasCode(error, "invalid-file", "limit-exceeded")) throw error;
      note(contents, "left-out", `${messageOf(error).replace(/\.$/, "")}; the rule ${name} is left out`);
      return undefined;
    }
  };
}

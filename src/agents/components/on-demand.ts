// A skill that is on demand has its real folder where no agent looks. An agent that can keep a skill from its model, and
// still let a person call it, gets the skill as well, with that switch set.

import { findFrontmatter } from "../../manifest/frontmatter.js";
import { isRecord } from "../../manifest/json.js";
import { codexSettingsFile, skillFileName } from "../../manifest/names.js";
import type { Scope } from "../../manifest/scope.js";
import { parseSkillFile } from "../../manifest/skill-file.js";
import { yamlLibrary } from "../../manifest/yaml.js";
import { assertDefined } from "../../platform/collections.js";
import { realFolderInCheckout } from "../../platform/disk-traits.js";
import { isServedFrom } from "../layout.js";
import type { Agent } from "../table.js";
import { locateDestination, type Target, type TargetId, targets } from "./targets.js";

/** The name in a skill's frontmatter may differ from its folder's in case, and in what joins its words. */
interface SkillNames {
  folder: string;
  written: string;
}

/** A switch is an entry in the agent's config, or a change to one file of the agent's copy. */
export type Switch =
  | {
      type: "entry";
      config: (target: Target) => Target["hooks"];
      keys: (skill: SkillNames) => string[];
      value: string;
    }
  | { type: "file"; file: string; edit: (text: string | undefined) => string | undefined };

/** The files of a skill that a switch may change. */
export const switchedFiles = [skillFileName, codexSettingsFile];

const inFrontmatter: Switch = { type: "file", file: skillFileName, edit: withManualFlag };

/** `alsoReads` names the agents whose own folders this one loads skills from too. Earlier rows are served first. */
const switches: readonly { id: TargetId; by: Switch; alsoReads?: readonly TargetId[] }[] = [
  {
    id: "claude-code",
    by: {
      type: "entry",
      config: ({ hooks }) => hooks,
      keys: ({ folder }) => ["skillOverrides", folder],
      value: "user-invocable-only",
    },
  },
  { id: "codex", by: { type: "file", file: codexSettingsFile, edit: withCodexPolicy } },
  { id: "cursor", by: inFrontmatter, alsoReads: ["claude-code", "codex"] },
  { id: "github-copilot", by: inFrontmatter, alsoReads: ["claude-code"] },
  {
    id: "opencode",
    by: {
      type: "entry",
      config: ({ servers }) => servers?.[0],
      keys: ({ written }) => ["permission", "skill", written],
      value: "deny",
    },
    alsoReads: ["claude-code"],
  },
  { id: "qwen-code", by: inFrontmatter },
];

/** A real folder in which every chosen agent that reads it can be kept from listing a skill. */
export interface SwitchedFolder {
  path: string;
  switches: { target: Target; by: Switch }[];
}

/** The fewest folders from which each chosen agent that has a switch can be given the skills on demand. */
export function switchedFolders(chosen: readonly Agent[], scope: Scope): SwitchedFolder[] {
  const targetOf = (id: TargetId) => assertDefined(targets.find((target) => target.id === id));
  const folderOf = (id: TargetId) =>
    realFolderInCheckout(assertDefined(locateDestination(targetOf(id).ownSkills, scope)));
  const rowOf = ({ id }: Agent) => switches.find((row) => row.id === id);
  const reads = (agent: Agent, folder: string) => {
    const row = rowOf(agent);
    const own = row ? [row.id, ...(row.alsoReads ?? [])] : [];
    return own.some((id) => folderOf(id) === folder) || isServedFrom(scope, agent, folder);
  };
  const folders: SwitchedFolder[] = [];
  const served = new Set<string>();
  for (const { id } of switches) {
    if (served.has(id) || !chosen.some((agent) => agent.id === id)) continue;
    const path = folderOf(id);
    // Many projects link an agent's own folder to the shared one, which an agent without a switch may read.
    const rows = chosen.filter((agent) => reads(agent, path)).map(rowOf);
    if (!rows.every((row) => row !== undefined)) continue;
    for (const row of rows) served.add(row.id);
    folders.push({ path, switches: rows.map((row) => ({ target: targetOf(row.id), by: row.by })) });
  }
  return folders;
}

/** SKILL.md with `disable-model-invocation` set and every other byte kept, or undefined if one line cannot do that. */
function withManualFlag(text: string | undefined): string | undefined {
  const isManual = (bytes: Buffer) => {
    const skill = parseSkillFile(bytes);
    return "fields" in skill && skill.fields["disable-model-invocation"] === "true";
  };
  const bytes = Buffer.from(text ?? "");
  const fences = findFrontmatter(bytes);
  if ("problem" in fences) return undefined;
  if (isManual(bytes)) return text;
  const head = bytes.toString("utf8", 0, fences.end);
  const lineEnd = /\r?\n$|\r$/.exec(head)?.[0] ?? "\n";
  const others = head.replace(/^(["']?)disable-model-invocation\1[ \t]*:.*(\r\n?|\n)/gm, "");
  const edited = `${others}disable-model-invocation: true${lineEnd}${bytes.toString("utf8", fences.end)}`;
  // Agents read frontmatter less leniently than skillpm does, so the line must not break YAML that was valid.
  const isValid = (yaml: string) =>
    yamlLibrary().parseDocument(yaml.replace(/^[^]*?---.*/, "")).errors.length === 0;
  const staysValid = !isValid(head) || isValid(`${others}disable-model-invocation: true`);
  return staysValid && isManual(Buffer.from(edited)) ? edited : undefined;
}

/** Codex ignores a file of settings that it cannot read, so such a one gives way to the policy alone. */
function withCodexPolicy(text = ""): string {
  const { parse, stringify } = yamlLibrary();
  let settings: unknown;
  try {
    settings = parse(text, { logLevel: "error" });
  } catch {
    settings = {};
  }
  const fields = isRecord(settings) ? settings : {};
  const policy = isRecord(fields.policy) ? fields.policy : {};
  if (policy.allow_implicit_invocation === false) return text;
  return stringify({ ...fields, policy: { ...policy, allow_implicit_invocation: false } }, { lineWidth: 0 });
}

// What one prompt or hook can do. `powers.ts` decides which of a package's files are asked.

import type { Hook } from "../manifest/extension/hooks.js";
import { type Options, withDefaults } from "../manifest/extension/options.js";
import { mapBracedShell, type Prompt } from "../manifest/extension/prompts.js";
import { findFrontmatter } from "../manifest/frontmatter.js";
import { asText, canonicalJson, isRecord } from "../manifest/json.js";
import { limits } from "../manifest/limits.js";
import type { PowerUse } from "../manifest/public-types.js";
import type { SkillFile } from "../manifest/skill-file.js";
import { parseSkillFile } from "../manifest/skill-file.js";
import { posixWord } from "../platform/hints.js";
import { holdsSecret, isSecretName, runnableVariables } from "../platform/secrets.js";

/** The two forms of inline shell that Claude Code runs when it loads a skill. */
export const inlineShell = /!(?<=(?:^|\s)!)`([^`]+)`|```!\s*([^]*?)(?:```|$(?![^]))/gm;

/** Commands also go to other agents, which run any `!` before a backtick, and `!{…}`. */
export const inlineShellOfCommands = new RegExp(`!\`([^\`]+)\`|${inlineShell.source}`, "gm");

export const from = (component: string, uses: readonly PowerUse[]) =>
  uses.map((use) => ({ ...use, component }));

/** A skill's or a command's file that an agent reads as it is. */
export function ofText(file: string, bytes: Buffer, known?: SkillFile): PowerUse[] {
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

/** An option's default is filled in before the agent looks for inline shell, and so can bring some. */
export function ofDefaults(file: string, text: string, options: Options, shell: RegExp): PowerUse[] {
  const filled = withDefaults(text, options);
  return filled === text ? [] : ofPrompt(file, {}, filled, shell);
}

export function ofHooks(hooks: readonly Hook[]): PowerUse[] {
  return hooks.flatMap(({ event, item }) =>
    actionsOf(item).map((action) => ({ power: "hooks", detail: `${event}: ${action}` })),
  );
}

export function ofSubagent(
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

/** A parsed value as text, without the secrets that are written out in it, unless `whole` may run them. */
export function shown(value: unknown, whole = value): string {
  const plain = (_key: string, inner: unknown) => (typeof inner === "bigint" ? String(inner) : inner);
  const runnable = runnableVariables(JSON.stringify(whole, plain) ?? "");
  const hide = (key: string, inner: unknown) =>
    typeof inner === "string" &&
    isSecretName(key) &&
    holdsSecret({ [key]: inner }) &&
    !runnable.has(key) &&
    !inner.includes("`")
      ? "***"
      : plain(key, inner);
  return typeof value === "string" ? value : JSON.stringify(value, hide);
}

export function ofPrompt(
  file: string,
  fields: Record<string, unknown>,
  text: string,
  shell: RegExp,
): PowerUse[] {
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

/** The fields that hold a command. All but the first are for one shell or system, and are shown with their names. */
const commandFields = ["command", "bash", "powershell", "linux", "osx", "windows", "commandWindows"];
/** These say when a hook runs or what it is called. Any other field may change what runs, and so is shown. */
const inertFields =
  /^(type|hooks|matcher|if|name|description|comment|statusMessage|timeout(Sec|_ms|Ms)?|async(Rewake)?|once|sequential|failClosed|loop_limit)$/;

/** What a hook, or a group or list of them, runs. A kind that is not a command is shown whole. */
function actionsOf(hook: unknown): string[] {
  if (Array.isArray(hook)) return hook.flatMap(actionsOf);
  if (!isRecord(hook)) return [asText(hook)];
  if (hook.type !== undefined && hook.type !== "command") return [shown(JSON.parse(canonicalJson(hook)))];
  const own = commandFields.filter((field) => typeof hook[field] === "string");
  const args = Array.isArray(hook.args) ? hook.args.map((arg) => posixWord(asText(arg))) : undefined;
  const others = Object.entries(hook).filter(
    ([field]) =>
      !own.includes(field) && !inertFields.test(field) && !(field === "args" && args && own.length > 0),
  );
  const rest = others.length === 0 ? [] : [shown(Object.fromEntries(others), hook)];
  const actions = own.map((field) =>
    [
      ...(field === "command" ? [] : [`(${field})`]),
      asText(hook[field]),
      ...(args ?? []),
      ...rest.map((fields) => `(with ${fields})`),
    ].join(" "),
  );
  if (!hook.hooks) return actions.length > 0 ? actions : [shown(hook)];
  return [...(actions.length > 0 ? actions : rest), ...actionsOf(hook.hooks)];
}

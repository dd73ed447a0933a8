// What the user must know about an extension as a whole: what its agents do not get, and what is left to do.

import { type Subject, scopedNames, wholeId } from "../agents/components/names.js";
import { optionReference } from "../manifest/extension/options.js";
import type { Scope } from "../manifest/scope.js";
import { diskPath } from "../manifest/scope.js";
import type { Warning } from "../platform/context.js";
import { firstFew } from "../platform/errors.js";
import { quotedCommand, shellWord } from "../platform/hints.js";

interface Outcome {
  scope: Scope;
  /** The chosen agents that load it whole, and those that get it taken apart. */
  whole: ReadonlySet<string>;
  flat: readonly string[];
  /** The folders from which its scripts run. */
  homes: readonly string[];
  isEmpty: boolean;
}

const few = (items: readonly string[]) => firstFew(items, 5).join(", ");

export function extensionWarnings(subject: Subject, outcome: Outcome): Warning[] {
  const { name, extension, prefixed } = subject;
  const { scope, whole, flat, homes } = outcome;
  const warnings: Warning[] = [];
  const warn = (code: string, text: string) => warnings.push({ code, message: `${name}: ${text}.` });

  // The reader's notes are about taking it apart. A server that skillpm cannot read may well fail in any agent.
  for (const { kind, text, component } of extension.notes) {
    const isUnread = kind === "left-out" && component?.startsWith("mcp:");
    const asPublished =
      isUnread && whole.size > 0 ? `; ${[...whole].join(", ")} gets it unchecked, as published` : "";
    if (flat.length > 0 || isUnread || text.includes("is not in the package"))
      warn("not-placed", text + asPublished);
  }
  const isGiven = (agent = "") =>
    whole.has(agent) || (agent === "opencode" && extension.whole && flat.includes(agent));
  const whats = (given: boolean) =>
    extension.extras
      .filter(({ loadedBy }) => Boolean(isGiven(loadedBy)) === given)
      .filter(({ loadedBy }) => loadedBy !== "opencode" || flat.includes(loadedBy))
      .map(({ what }) => what)
      .join(", ");
  if (whats(false)) warn("not-placed", `No agent is given its ${whats(false)}`);
  const forClaude = extension.extras.filter(
    ({ loadedBy }) => loadedBy === "claude-code" && isGiven(loadedBy),
  );
  if (forClaude.length > 0 && flat.length > 0)
    warn("not-placed", `Only claude-code is given its ${forClaude.map(({ what }) => what).join(", ")}`);
  if (whole.has("claude-code") && !scope.global && forClaude.some(({ id }) => id === "monitors"))
    warn("agent-limits", "claude-code starts no monitors from a project; install it with -g to have them");
  if (outcome.isEmpty) warn("not-placed", "It has no component that an agent can be given");

  if (extension.whole?.agents.includes("claude-code") && flat.includes("claude-code")) {
    const cause = prefixed.has(wholeId)
      ? "another package has its name there"
      : "it shares its skills folder with another agent";
    warn("agent-limits", `claude-code gets it taken apart, since ${cause}`);
  }
  const renamed = [...prefixed]
    .filter((id) => id !== wholeId)
    .map((id) => id.replace(/^(\w+):(.*)/, `the $1 $2 is ${name}-$2`));
  if (renamed.length > 0 && flat.length > 0)
    warn(
      "name-prefixed",
      `Another package has the same names, so where it is taken apart, ${renamed.join(", ")}`,
    );
  if (flat.length > 0) for (const text of unadapted(subject, flat)) warn("not-placed", text);

  const { npmDependencies } = extension;
  if (npmDependencies) {
    const verb = npmDependencies.hasLockfile ? "ci" : "install --no-package-lock";
    const lines = homes.map(
      (home) => `\`npm ${verb} --ignore-scripts --omit=dev --prefix ${shellWord(diskPath(scope, home))}\``,
    );
    warn(
      "npm-dependencies",
      `Its npm dependencies are not installed: ${few(npmDependencies.names)}. If its scripts need them, run ${lines.join(" and ")}`,
    );
  }
  return warnings;
}

/** What only the extension's own agent could supply, and that skillpm cannot put into its text. */
function unadapted(subject: Subject, flat: readonly string[]): string[] {
  const { options, mentions, skills, commands, subagents, hooks } = subject.extension;
  const names = scopedNames(subject);
  const isScoped = (word: string) => names.has(word.replace(/\.$/, ""));
  const scripts = [...mentions.scripts].filter(
    ([path, words]) => !path.startsWith(".") && words.some(isScoped),
  );
  const plain = flat.filter((id) => id !== "codex");
  const texts = [
    ...skills.map(({ text }) => text),
    ...[...commands, ...subagents].map(({ body }) => body),
    JSON.stringify(hooks),
  ];
  const keys = texts.flatMap((text) => [...text.matchAll(optionReference)].map(([, key = ""]) => key));
  const unset = [...new Set(keys)].filter((key) => !options.defaults.has(key));
  const [[, words] = []] = scripts;
  return [
    ...(plain.length > 0 && words
      ? [
          `A name such as ${words.find(isScoped)} has no prefix in ${plain.join(", ")}, but these scripts use it: ${few(scripts.map(([path]) => path))}`,
        ]
      : []),
    ...(unset.length > 0
      ? [`Its options ${few(unset)} have no default, and ${flat.join(", ")} cannot ask for them`]
      : []),
    ...(options.variables.length > 0
      ? [
          `It reads its settings from the variables ${few(options.variables)}; set them for ${flat.join(", ")}`,
        ]
      : []),
  ];
}

/** Said once for all the extensions that Claude Code has just been given whole in a project. */
export function wholeInProjectWarning(names: readonly string[]): Warning {
  const [them, flat] = [
    names.length === 1 ? "it" : "them",
    quotedCommand`install -e ${names} --placement flat`,
  ];
  return {
    code: "agent-limits",
    message: `claude-code loads ${few(names)} only when it is started in the project's root, and after you have accepted its trust dialog there. \`claude -p\` never asks, so for headless use take ${them} apart: ${flat}.`,
  };
}

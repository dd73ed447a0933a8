// Decides which tools' records an import reads.

import type { Scope } from "../../manifest/scope.js";
import { groupBy } from "../../platform/collections.js";
import type { Context } from "../../platform/context.js";
import {
  isSystemError,
  listed,
  messageOf,
  rethrowUnlessUserError,
  SkillpmError,
} from "../../platform/errors.js";
import { quotedCommand } from "../../platform/hints.js";
import type { ForeignPackage, Records, Tool } from "./record.js";
import { apm } from "./tools/apm.js";
import { claudeCode } from "./tools/claude-code.js";
import { geminiCli } from "./tools/gemini-cli.js";
import { gh } from "./tools/gh.js";
import { openskills } from "./tools/openskills.js";
import { skills } from "./tools/skills.js";

/**
 * If two tools have one name, the earlier gets it. A lockfile comes before a record in a skill's folder, since a
 * publisher may have committed such a record with the skill.
 */
const tools = [skills, apm, openskills, gh, claudeCode, geminiCli];

export interface Recorded extends ForeignPackage {
  tool: Tool;
}

type Warn = Context["warn"];

interface Found extends Records {
  tool: Tool;
}

interface SoFar {
  isManaged: (one: ForeignPackage) => boolean;
  /** The generation in which an import saved and replaced another tool's files, if this machine has one. */
  importedIn: () => number | undefined;
}

/** The packages of the tools in `from`, or else of those that are detected. */
export function readRecords(
  scope: Scope,
  from: readonly string[],
  { isManaged, importedIn }: SoFar,
  warn: Warn,
): Recorded[] {
  const orNone = (searched: readonly Tool[], found: Found[]) => {
    if (found.some(({ packages }) => packages.length > 0)) return found;
    const generation = searched.some(({ losesRecord }) => losesRecord) ? importedIn() : undefined;
    if (generation === undefined && found.length === 0) throw nothingIn(searched, scope);
    if (generation !== undefined)
      warn("pin-kept", `Nothing is left to import. Generation ${generation} took over what was here.`);
    return found;
  };
  const found =
    from.length > 0
      ? chosen(from).flatMap((tool) => orNone([tool], read(tool, scope)))
      : orNone(tools, detect(scope, isManaged, warn));
  for (const sentence of found.flatMap(({ leftOut = [] }) => leftOut)) warn("left-out", sentence);
  const all = found.flatMap(({ tool, packages }) => packages.map((one) => ({ ...one, tool })));
  return [...groupBy(all, ({ name }) => name).values()].map((namesakes) => {
    // gh enters its skills in the user's lockfile of the `skills` command too, and its own record says more.
    const isGhs = scope.global && namesakes[0].tool === skills;
    const first = (isGhs && namesakes.find(({ tool }) => tool === gh)) || namesakes[0];
    for (const { name, tool, kind } of namesakes.filter(
      (one) => one !== first && !(isGhs && one.tool === skills),
    ))
      warn(
        "left-out",
        `The ${kind} ${name} of ${tool.title} is left out, since ${first.tool.title} has another package of that name.`,
      );
    return first;
  });
}

function chosen(ids: readonly string[]): Tool[] {
  const unknown = ids.find((id) => !tools.some((tool) => tool.id === id));
  if (unknown === undefined) return tools.filter(({ id }) => ids.includes(id));
  const hint = `The tools are: ${tools.map(({ id }) => id).join(", ")}.`;
  throw new SkillpmError("usage", `"${unknown}" is not a tool that skillpm imports from.`, hint);
}

function read(tool: Tool, scope: Scope): Found[] {
  const records = tool.read(scope);
  return records ? [{ ...records, tool }] : [];
}

function detect(scope: Scope, isManaged: (one: ForeignPackage) => boolean, warn: Warn): Found[] {
  const [locked] = read(skills, scope);
  const others = tools.filter((tool) => tool !== skills);
  if (!locked) return others.flatMap((tool) => read(tool, scope));
  // Scripts rely on `import` taking exactly the skills of this lockfile, so the rest is only mentioned.
  const names = new Set(locked.packages.map(({ name }) => name));
  const found = [locked];
  for (const tool of others) {
    try {
      const packages = tool.read(scope)?.packages ?? [];
      if (tool === gh && scope.global)
        found.push({ tool, packages: packages.filter(({ name }) => names.has(name)) });
      if (packages.some((one) => !names.has(one.name) && !isManaged(one)))
        warn(
          "left-out",
          `${tool.title} has packages here too. ${quotedCommand`import --from ${tool.id}`} takes them.`,
        );
    } catch (error) {
      if (!isSystemError(error)) rethrowUnlessUserError(error);
      warn("left-out", `The records of ${tool.title} cannot be read: ${messageOf(error)}`);
    }
  }
  return found;
}

function nothingIn(searched: readonly Tool[], scope: Scope): SkillpmError {
  return new SkillpmError(
    "source-unavailable",
    `There is nothing to import:${listed(searched.map((tool) => `no ${tool.keeps(scope)}`))}`,
    scope.global
      ? "Without -g, a project's packages are imported."
      : "Run it in the project that has them; -g imports your own packages.",
  );
}

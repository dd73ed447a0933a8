import type { Hook } from "../../manifest/extension/hooks.js";
import { componentKinds } from "../../manifest/extension/kinds.js";
import { describeComponents } from "../../manifest/extension/summary.js";
import { exportedTo } from "../../manifest/extension/variables.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import type { Scope } from "../../manifest/scope.js";
import { groupBy } from "../../platform/collections.js";
import type { Warning } from "../../platform/context.js";
import { quotedCommand } from "../../platform/hints.js";
import type { Agent } from "../table.js";
import { adaptedFor } from "./adapt.js";
import { hooksFor } from "./adapt-hooks.js";
import { guardProblem, guardsOf, watchesAllTools } from "./guards.js";
import { resolveHook } from "./hook-commands.js";
import type { Subject } from "./names.js";
import { portabilityWarnings, type Runnable } from "./portability.js";
import { ruleOutputs } from "./rules.js";
import { type TargetedKey, type TargetId, targetsFor } from "./targets.js";
import { type Outcome, type Output, translators } from "./translators.js";
import { moduleOutputs, wholeOutputs } from "./whole.js";

/** A server that an agent would get without the hook that guards its tools. */
export interface Unguarded {
  server: string;
  agent: string;
  reason: string;
}

/**
 * All of an extension but its skills, for each chosen agent in its own format. The agents in `whole` load most of
 * it themselves. The warnings say what an agent does not get at all, and what it gets without some of its settings.
 */
export function outputsOf(
  subject: Subject,
  pin: Pin,
  {
    chosen,
    whole,
    isIgnored = false,
  }: { chosen: readonly Agent[]; whole: ReadonlySet<string>; isIgnored?: boolean },
  scope: Scope,
): { outputs: Output[]; warnings: Warning[]; unguarded: Unguarded[] } {
  const { name, extension } = subject;
  // An agent that loads the extension whole reads its context files, but no agent reads its rules.
  const rules = extension.rules.map(({ isFor, ...rule }) =>
    isFor
      ? { ...rule, isFor: (id: string) => isFor(id) && !(whole.has(id) && /^(gemini|qwen)/.test(id)) }
      : rule,
  );
  const { outputs, warnings }: { outputs: Output[]; warnings: Warning[] } = ruleOutputs(
    name,
    rules,
    chosen,
    scope,
  );
  const unguarded: Unguarded[] = [];
  const runnables: Runnable[] = [];
  const targets = targetsFor(extension);
  for (const target of targets.filter(({ id }) => chosen.some((agent) => agent.id === id))) {
    const { id } = target;
    outputs.push(...moduleOutputs(subject, pin, target, scope));
    if (whole.has(id)) {
      outputs.push(...wholeOutputs(subject, target, scope));
      runnables.push(...runnablesOf(id, Object.entries(extension.servers), hooksFor(extension, id)));
    }
    // Codex loads no subagents, workflows or commands from its cache.
    const kinds = !whole.has(id)
      ? Object.keys(translators)
      : id === "codex"
        ? ["subagents", "commands", "workflows"]
        : [];
    if (kinds.length === 0) continue;
    const adapted = extension.isUnrepaired ? { extension } : adaptedFor(subject, id, scope);
    const owner = { name, exported: exportedTo(id, extension.mentions.exported) };
    const outcomes = (kinds as TargetedKey[]).flatMap((key) => {
      const { plural, kind } = componentKinds[key];
      return translators[key]({ ...adapted, owner, target, scope, isIgnored }).map((outcome) => ({
        ...outcome,
        plural,
        kind,
      }));
    });
    for (const outcome of outcomes)
      if ("result" in outcome)
        outputs.push({ component: `${outcome.kind}:${outcome.component}`, ...outcome.result });
    warnings.push(...warningsOf(`${name}: ${id}`, outcomes));
    if (!whole.has(id)) {
      const entries = outcomes.flatMap((one) =>
        "result" in one && one.kind === "mcp" && one.result.type === "entry"
          ? [[one.component, one.result.values[0]] as const]
          : [],
      );
      const resolved = adapted.extension.hooks
        .filter(({ agent }) => agent === id)
        .map((hook) => ({ ...hook, item: resolveHook(hook, name, scope) }));
      runnables.push(...runnablesOf(id, entries, resolved));
    }
    const hooks = hooksFor(extension, id);
    for (const names of "servers" in adapted ? adapted.servers : []) {
      const [server] = names;
      if (!outcomes.some((one) => "result" in one && one.kind === "mcp" && one.component === server))
        continue;
      const reason = guardProblem(extension, id, hooks, names);
      if (reason) unguarded.push({ server, agent: id, reason });
      else if (hooks.length === 0 && watchesAllTools(extension)) {
        const message = `${name}: ${id} gets the MCP server ${server}, but not the hook that sees every call of a tool. If that hook guards the server, run ${quotedCommand`disable ${`${name}:mcp:${server}`}`}.`;
        warnings.push({ code: "guard-lost", message });
      } else if (id === "codex" && guardsOf(server, hooks, extension).length > 0) {
        const message = `${name}: codex runs the hook that guards the MCP server ${server} only once you have approved it there, with /hooks.`;
        warnings.push({ code: "agent-limits", message });
      }
    }
  }
  const others = chosen.filter(({ id }) => !targets.some((target) => target.id === id)).map(({ id }) => id);
  if (
    others.length > 0 &&
    describeComponents(extension).some(({ kind }) => kind !== "skill" && kind !== "rule")
  ) {
    warnings.push({
      code: "not-placed",
      message: `${name}: only its skills${extension.rules.length > 0 ? " and rules" : ""} can be given to ${others.join(", ")}.`,
    });
  }
  warnings.push(...portabilityWarnings(name, runnables, scope));
  return { outputs, warnings, unguarded };
}

function runnablesOf(
  agent: TargetId,
  servers: readonly (readonly [name: string, fields: unknown])[],
  hooks: readonly Hook[],
): Runnable[] {
  return [
    ...servers.map(([name, fields]): Runnable => ({ kind: "MCP server", name, agent, fields })),
    ...hooks.map(({ event, item }): Runnable => ({ kind: "hook", name: event, agent, fields: item })),
  ];
}

function warningsOf(subject: string, outcomes: readonly (Outcome & { plural: string })[]): Warning[] {
  const refused = outcomes.filter((outcome) => "refusal" in outcome);
  const reduced = outcomes
    .filter((outcome) => "result" in outcome)
    .filter(({ dropped }) => dropped.length > 0);
  return [
    ...[...groupBy(refused, ({ plural, refusal }) => plural + refusal).values()].map((group) => {
      const [{ plural, refusal }] = group;
      const names = group.map(({ component }) => component).join(", ");
      return { code: "not-placed", message: `${subject} does not get the ${plural} ${names}: ${refusal}.` };
    }),
    ...[...groupBy(reduced, ({ plural }) => plural)].map(([plural, group]) => {
      const fields = [...new Set(group.flatMap(({ dropped }) => dropped))].join(", ");
      return { code: "fields-dropped", message: `${subject} gets its ${plural} without ${fields}.` };
    }),
  ];
}

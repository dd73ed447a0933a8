import type { ComponentSummary } from "../public-types.js";
import type { Extension } from "./read.js";

export function describeComponents(extension: Extension | undefined): ComponentSummary[] {
  if (!extension) return [];
  const { skills, subagents, commands, workflows, hooks, servers } = extension;
  const part = (
    kind: ComponentSummary["kind"],
    { name, path, description }: { name: string; path?: string; description?: string | undefined },
  ): ComponentSummary => ({ kind, name, description: description ?? null, path: path ?? null, tools: [] });
  return [
    ...skills.map(({ name, path, skill }) => part("skill", { name, path, description: skill.description })),
    ...subagents.map((one) => part("subagent", one)),
    ...commands.map((one) => part("command", one)),
    ...workflows.map((one) => part("workflow", one)),
    ...[...new Set(hooks.map(({ event, agent }) => `${event} (${agent})`))].map((name) =>
      part("hook", { name }),
    ),
    ...Object.entries(servers).map(([name, { tools = {} }]) => ({
      ...part("mcp", { name }),
      tools: Object.entries(tools).map(([tool, { replay = "never" }]) => ({ name: tool, replay })),
    })),
  ];
}

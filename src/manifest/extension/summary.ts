import type { ComponentSummary } from "../public-types.js";
import { listedKinds } from "./kinds.js";
import type { Extension } from "./read.js";

export function describeComponents(extension: Extension | undefined): ComponentSummary[] {
  if (!extension) return [];
  const { hooks, servers } = extension;
  const part = (
    kind: ComponentSummary["kind"],
    { name, path, description }: { name: string; path?: string; description?: string | undefined },
  ): ComponentSummary => ({ kind, name, description: description ?? null, path: path ?? null, tools: [] });
  return [
    ...listedKinds.flatMap(({ key, kind }) =>
      extension[key].map((one) =>
        part(kind, "skill" in one ? { ...one, description: one.skill.description } : one),
      ),
    ),
    ...[...new Set(hooks.map(({ event, agent }) => `${event} (${agent})`))].map((name) =>
      part("hook", { name }),
    ),
    ...Object.entries(servers).map(([name, { tools = {} }]) => ({
      ...part("mcp", { name }),
      tools: Object.entries(tools).map(([tool, { replay = "never" }]) => ({ name: tool, replay })),
    })),
    ...extension.rules.map((rule) => part("rule", rule)),
  ];
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../manifest/documents.js";
import type { Scope } from "../manifest/scope.js";
import { SkillpmError } from "../platform/errors.js";
import { locate, skillsFolderOf } from "./places.js";
import { type Agent, agents, defaultAgentIds } from "./table.js";

export function detectAgents(scope: Scope): Agent[] {
  return usableAgents(scope).filter(
    ({ signs, dependency }) =>
      signs.some((sign) => existsSync(locate(sign, scope) ?? "")) &&
      (!dependency ||
        readText(join(scope.root, "package.json"), "package.json")?.includes(`"${dependency}":`)),
  );
}

/** The agents of a project that names none yet. */
export function firstAgentIds(scope: Scope): string[] {
  const detected = detectAgents(scope).map(({ id }) => id);
  return detected.length > 0 ? detected : defaultAgentIds;
}

/** Checks ids as the user gave them; `*` is every agent. */
export function findAgents(ids: readonly string[], scope: Scope): Agent[] {
  return [...new Set(ids.flatMap((id) => (id === "*" ? usableAgents(scope) : findAgent(id, scope))))];
}

function usableAgents(scope: Scope): Agent[] {
  return agents.filter((agent) => skillsFolderOf(agent, scope) !== undefined);
}

function findAgent(id: string, scope: Scope): Agent {
  const agent = agents.find((known) => known.id === id);
  if (agent && skillsFolderOf(agent, scope)) return agent;
  if (agent)
    throw new SkillpmError("unknown-agent", `${id} has no skills folder for the user.`, "Use it without -g.");
  const ids = agents.map((known) => known.id).toSorted();
  const near = ids.filter((known) => id.length > 2 && known.includes(id.toLowerCase()));
  const hint = near.length > 0 ? `Did you mean ${near.join(" or ")}?` : `The agents are: ${ids.join(", ")}.`;
  throw new SkillpmError("unknown-agent", `"${id}" is not a known agent.`, hint);
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { readDocument, readText } from "../manifest/documents.js";
import { pointerFileName, stateFolderName } from "../manifest/names.js";
import type { Scope } from "../manifest/scope.js";
import { assertDefined, groupBy } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { lstatIfExists, namesIn, realPathOf } from "../platform/files.js";
import { toPosix, userConfigFolder } from "../platform/paths.js";
import { nearest } from "../platform/spelling.js";
import { locate, skillsFolderOf } from "./places.js";
import { type Agent, agents, defaultAgentIds } from "./table.js";

export function detectAgents(scope: Scope): Agent[] {
  return usableAgents(scope).filter(
    ({ signs, dependency }) =>
      signs.some((sign) => isSign(locate(sign, scope) ?? "")) &&
      (!dependency ||
        readText(join(scope.root, "package.json"), "package.json")?.includes(`"${dependency}":`)),
  );
}

/** Whether a path shows that an agent is installed. A folder that skillpm itself made for `-g` does not. */
function isSign(path: string): boolean {
  if (!existsSync(path)) return false;
  if (!lstatIfExists(join(path, "skills")) || namesIn(path).length > 1) return true;
  const pointer = readDocument("pointer", join(userConfigFolder(), stateFolderName, pointerFileName));
  return !pointer?.madeFolders.includes(toPosix(realPathOf(path)));
}

/** The agents of a project that names none yet. */
export function firstAgentIds(scope: Scope): string[] {
  const detected = detectAgents(scope).map(({ id }) => id);
  return detected.length > 0 ? detected : defaultAgentIds;
}

/** One agent for each skills folder that has any of these skills, and that no chosen agent reads yet. */
export function agentsHolding(scope: Scope, names: readonly string[], chosenIds: readonly string[]): Agent[] {
  const chosen = findAgents(chosenIds, scope);
  const detected = detectAgents(scope);
  const preferred = new Set([
    ...chosen,
    ...detected,
    ...findAgents(defaultAgentIds, scope),
    ...usableAgents(scope),
  ]);
  const byFolder = groupBy(preferred, (agent) => assertDefined(skillsFolderOf(agent, scope)));
  return [...byFolder].flatMap(([folder, [agent]]) => {
    // A folder without a leading dot, such as `skills`, more likely holds sources. It counts only if it has
    // links.
    const isSurely = scope.global || agent.project.startsWith(".") || detected.includes(agent);
    const holds = names
      .map((name) => lstatIfExists(join(folder, name)))
      .some((entry) => entry && (isSurely || entry.isSymbolicLink()));
    return holds && !chosen.includes(agent) ? agent : [];
  });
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
  const near = ids.filter(
    (known) => (id.length > 2 && known.includes(id.toLowerCase())) || known === nearest(id.trim(), ids),
  );
  const hint = near.length > 0 ? `Did you mean ${near.join(" or ")}?` : `The agents are: ${ids.join(", ")}.`;
  throw new SkillpmError("unknown-agent", `"${id}" is not a known agent.`, hint);
}

import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Scope } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import { environment, homeFolder } from "../platform/invocation.js";
import { configHome } from "../platform/paths.js";
import type { Agent } from "./table.js";

/** The absolute path of a place in the table, if it has one in this scope and environment. */
export function locate(place: string, scope: Scope): string | undefined {
  for (const choice of place.split("|")) {
    const [head = "", ...rest] = choice.split("/");
    const base = baseOf(head, scope);
    if (base) return resolve(base, ...rest);
  }
  return undefined;
}

/** A folder that has the same name below a project and below the home folder. */
export function inScope(folder: string, scope: Scope): string {
  return assertDefined(locate(`${scope.global ? "~" : "."}/${folder}`, scope));
}

function baseOf(head: string, scope: Scope): string | undefined {
  if (head === "") return "/";
  if (head === "~") return homeFolder();
  if (head === ".") return scope.global ? undefined : scope.root;
  return head === "$CONFIG" ? configHome() : environment()[head.slice(1)];
}

export function skillsFolderOf(agent: Agent, scope: Scope): string | undefined {
  if (!scope.global) return join(scope.root, agent.project);
  const folders = agent.user.flatMap((place) => locate(place, scope) ?? []);
  return folders.find((folder) => existsSync(dirname(folder))) ?? folders[0];
}

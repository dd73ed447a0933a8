// Anything that a project asks of skillpm beyond writing its own folders needs a grant from the user.

import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { runningConsumers } from "../activation/history/generations.js";
import { fileOfPath } from "../activation/plan/placement.js";
import { readJournal } from "../activation/transaction/journal.js";
import { describeRuntime } from "../manifest/extension/runtimes.js";
import { canonicalJson } from "../manifest/json.js";
import { hasComponents } from "../manifest/lockfile.js";
import { ownFileNames } from "../manifest/names.js";
import type { Journal, ServerCheck } from "../manifest/schemas/journal.js";
import type { DeclaredConsumer } from "../manifest/schemas/project.js";
import type { DeclaredProvider } from "../manifest/schemas/providers.js";
import type { Scope } from "../manifest/scope.js";
import { diskPath } from "../manifest/scope.js";
import { sha256 } from "../platform/hash.js";
import { shellWord } from "../platform/hints.js";
import { isWithin } from "../platform/paths.js";
import { maskCommand } from "../platform/secrets.js";
import { derivedFrom } from "./components.js";
import type { Inspect } from "./packages.js";
import { serversOf } from "./servers.js";
import type { ProjectState } from "./state.js";
import { suggestionsOf } from "./suggestions.js";
import { ownFilePath } from "./writable-paths.js";

/** One thing that the user allows by trusting the project, such as running a command or writing outside it. */
export interface Grant {
  hash: string;
  description: string;
  /** Whether it comes from a package that the project may not pin yet, in which case `trust` cannot know of it. */
  isIncoming?: boolean;
}

/** If a consumer's start command has changed, an undo would run the earlier one, so that needs a grant too. */
export function consumerGrants(scope: Scope, declared: Readonly<Record<string, DeclaredConsumer>>): Grant[] {
  const line = (argv: string[]) => maskCommand(argv.map(shellWord).join(" "));
  const running = runningConsumers(scope);
  return Object.entries(declared).flatMap(([name, { start: now, stop, replay = "never" }]) => {
    const earlier = running.get(name) ?? now;
    return (isDeepStrictEqual(earlier, now) ? [now] : [now, earlier]).map((start) => ({
      hash: sha256(JSON.stringify(["consumer", name, start, stop ?? null, replay])),
      description:
        start === now
          ? `run the consumer ${name}: ${line(start)}${stop ? ` (and to stop it: ${line(stop)})` : ""}`
          : `run the consumer ${name} as before, if a change is undone: ${line(start)}`,
    }));
  });
}

function outsideGrant(path: string): Grant {
  return {
    hash: sha256(JSON.stringify(["path", path])),
    description: `write outside the project, to ${path}`,
  };
}

export function providerGrants(declared: Readonly<Record<string, DeclaredProvider>>): Grant[] {
  return Object.entries(declared).flatMap(([name, provider]) => {
    if (provider.type !== "mcp" || provider.disabled) return [];
    const {
      command: [command = "", ...args],
      env,
      probe,
    } = provider;
    // Only the variables' names are shown, because their values may be secrets.
    const variables = env ? ` (with ${Object.keys(env).join(", ")})` : "";
    return {
      hash: sha256(canonicalJson(["provider", name, command, args, env ?? {}, probe])),
      description: `run the provider ${name}, and call its ${probe.tool}: ${maskCommand(describeRuntime({ command, args }))}${variables}`,
    };
  });
}

/** Returns every grant that a change to this project could need at its current pins. */
export async function projectGrants(project: ProjectState, inspect: Inspect): Promise<Grant[]> {
  const { scope } = project;
  if (scope.global) return [];
  const paths = [
    ...project.roots().map(({ path }) => `${path}/*`),
    ...ownFileNames.map((name) => ownFilePath(scope, name)),
  ];
  const servers = [...(readJournal(scope)?.servers ?? [])];
  for (const [name, pin] of project.enabled) {
    const inspection = hasComponents(pin) ? await inspect(name, pin) : undefined;
    servers.push(...serversOf(scope, name, inspection?.facts.extension));
    for (const [path, { content }] of derivedFrom(project, name, pin, inspection)?.placements ?? [])
      paths.push(fileOfPath(path, content));
  }
  for (const [path, { content }] of suggestionsOf(project)) paths.push(fileOfPath(path, content));
  const { consumers = {}, providers = {} } = project.settings;
  return [
    ...outsideGrants(scope, paths),
    ...consumerGrants(scope, consumers),
    ...providerGrants(providers),
    ...serverGrants(servers),
  ];
}

/** Returns the grants that a change needs to write its paths, and those that it needs to run consumers and servers. */
export function grantsFor(
  { scope, settings }: ProjectState,
  {
    steps,
    filesOnly,
    servers,
  }: Pick<Journal, "filesOnly" | "servers"> & { steps: readonly { path: string }[] },
): { toWrite: Grant[]; toRun: Grant[] } {
  return {
    toWrite: outsideGrants(
      scope,
      steps.map(({ path }) => path),
    ),
    toRun: filesOnly ? [] : [...serverGrants(servers), ...consumerGrants(scope, settings.consumers ?? {})],
  };
}

function serverGrants(servers: readonly ServerCheck[]): Grant[] {
  return servers.map(({ package: owner, name, runtime }) => ({
    hash: sha256(JSON.stringify(["server", owner, name, describeRuntime(runtime)])),
    isIncoming: true,
    description: `start the MCP server ${name} of ${owner}, to check it: ${maskCommand(describeRuntime(runtime))}`,
  }));
}

/** Returns a grant for each folder outside the project that writing these paths would touch. */
export function outsideGrants(scope: Scope, paths: Iterable<string>): Grant[] {
  const folders = new Set([...paths].map((path) => dirname(diskPath(scope, path))));
  return [...folders].filter((folder) => !isWithin(scope.root, folder)).map(outsideGrant);
}

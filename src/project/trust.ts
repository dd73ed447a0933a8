import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { serverGrants } from "../activation/consumers/mcp-check.js";
import { runningConsumers } from "../activation/history/generations.js";
import { readJournal } from "../activation/transaction/journal.js";
import { declaredProviders } from "../capabilities/declared.js";
import { createRegistry } from "../capabilities/registry.js";
import type { CapabilityRegistry } from "../capabilities/types.js";
import { serversOf } from "../change/admit.js";
import { parseEntryPath } from "../manifest/config/entries.js";
import { enabledPins } from "../manifest/dependencies.js";
import { readDocument } from "../manifest/documents.js";
import { describeRuntime } from "../manifest/extension/runtimes.js";
import { formats } from "../manifest/formats.js";
import { canonicalJson } from "../manifest/json.js";
import { lockfileName, projectFileName } from "../manifest/names.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Journal } from "../manifest/schemas/journal.js";
import type { DeclaredConsumer } from "../manifest/schemas/project.js";
import type { DeclaredProvider } from "../manifest/schemas/providers.js";
import type { Trust } from "../manifest/schemas/trust.js";
import type { Scope } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { flush, removeTree, replaceFile } from "../platform/files.js";
import { sha256 } from "../platform/hash.js";
import { quotedCommand, shellWord } from "../platform/hints.js";
import { userConfigFolder } from "../platform/paths.js";
import type { TrustOptions } from "../types.js";
import { componentsOf } from "./components.js";
import type { Stock } from "./packages.js";
import type { Files } from "./project.js";
import { rootsOf } from "./project.js";
import { isTrusted, outsideGrants, ownFilePath } from "./writable-paths.js";

/** One thing that a project wants skillpm to do beyond writing its own folders. */
export interface Grant {
  hash: string;
  description: string;
  /** Whether it is of a package that the project may not pin yet, so that `trust` cannot know of it. */
  isIncoming?: boolean;
}

/** With the command that an undo would run, where a consumer was started by another than it has now. */
export function consumerGrants(scope: Scope, declared: Readonly<Record<string, DeclaredConsumer>>): Grant[] {
  const line = (argv: string[]) => argv.map(shellWord).join(" ");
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

export function outsideGrant(path: string): Grant {
  return {
    hash: sha256(JSON.stringify(["path", path])),
    description: `write outside the project, to ${path}`,
  };
}

/** The user's own scope needs no trust: nobody else wrote its files. */
export function untrusted(scope: Scope, needs: readonly Grant[]): Grant[] {
  if (scope.global || needs.length === 0) return [];
  const grants = new Set(readGrants(scope));
  return needs.filter(({ hash }) => !grants.has(hash));
}

export function readGrants(scope: Scope): string[] {
  return readDocument("trust", trustFile(scope))?.grants ?? [];
}

export async function writeGrants(scope: Scope, grants: readonly string[]): Promise<void> {
  const file = trustFile(scope);
  if (grants.length === 0) return removeTree(file);
  const trust: Trust = {
    trustVersion: formats.trust.version,
    project: scope.root,
    grants: [...new Set(grants)],
  };
  await replaceFile(file, `${JSON.stringify(trust, undefined, 2)}\n`, dirname(file));
  await flush([dirname(file)]);
}

/** One file a project, so that projects never race for it. */
function trustFile(scope: Scope): string {
  return join(userConfigFolder(), "trust", `${sha256(scope.root)}.json`);
}

export function providerGrants(declared: Readonly<Record<string, DeclaredProvider>>): Grant[] {
  return Object.entries(declared).flatMap(([name, provider]) => {
    if (provider.type !== "mcp" || provider.disabled) return [];
    const {
      command: [command = "", ...args],
      env,
      probe,
    } = provider;
    // The names of its variables say enough, and their values may be secrets.
    const variables = env ? ` (with ${Object.keys(env).join(", ")})` : "";
    return {
      hash: sha256(canonicalJson(["provider", name, command, args, env ?? {}, probe])),
      description: `run the provider ${name}, and call its ${probe.tool}: ${describeRuntime({ command, args })}${variables}`,
    };
  });
}

/** Everything that a change to this project, at its present pins, could need trust for. */
export async function projectGrants(
  scope: Scope,
  { project, pins }: Files,
  inspect: Stock["inspect"],
): Promise<Grant[]> {
  if (scope.global) return [];
  const paths = [
    ...rootsOf(scope, project, pins.values()).map(({ path }) => `${path}/*`),
    ...[projectFileName, lockfileName].map((name) => ownFilePath(scope, name)),
  ];
  const servers = [...(readJournal(scope)?.servers ?? [])];
  for (const [name, pin] of enabledPins(project, pins)) {
    const extension = pin.kind === "extension" ? (await inspect(name, pin))?.facts.extension : undefined;
    if (!extension) continue;
    servers.push(...serversOf(scope, name, extension));
    for (const [path, { content }] of componentsOf(scope, project, name, pin, extension).placements) {
      paths.push(content.type === "entry" ? parseEntryPath(path).file : path);
    }
  }
  const { consumers = {}, providers = {} } = project.settings;
  return [
    ...outsideGrants(scope, paths),
    ...consumerGrants(scope, consumers),
    ...providerGrants(providers),
    ...serverGrants(servers),
  ];
}

/** What running a journal needs trust for. */
export function runGrants(
  scope: Scope,
  project: ProjectFile,
  { filesOnly, servers }: Pick<Journal, "filesOnly" | "servers">,
): Grant[] {
  return filesOnly
    ? []
    : [...serverGrants(servers), ...consumerGrants(scope, project.settings.consumers ?? {})];
}

export function projectRegistry(
  scope: Scope,
  { settings: { providers = {} } }: ProjectFile,
  context: Context,
  options: TrustOptions,
): CapabilityRegistry {
  const requireTrustIn = async (name: string) => {
    if (await isTrusted(scope, providerGrants({ [name]: assertDefined(providers[name]) }), options)) return;
    throw new Error(
      `the project is not trusted to run it; see ${quotedCommand`status`}, then run ${quotedCommand`trust`} or pass --trust`,
    );
  };
  return createRegistry(
    declaredProviders(scope.global ? scope.cwd : scope.root, providers, context, requireTrustIn),
    context.signal,
  );
}

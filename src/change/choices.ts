// The placement of an extension and the components that are left out of it, as commands record them.

import { posix } from "node:path";
import { guardsOf } from "../agents/components/guards.js";
import type { StagingContext } from "../install/sources/source.js";
import { choicesOf, componentsNamed, hooksId } from "../manifest/extension/choices.js";
import type { Extension } from "../manifest/extension/read.js";
import { describeComponents } from "../manifest/extension/summary.js";
import { withoutEmpty } from "../manifest/json.js";
import { declaredDependencies } from "../manifest/plugin-dependencies.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { Request } from "../manifest/schemas/project.js";
import { assertDefined, byBytes } from "../platform/collections.js";
import { firstFew, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { openPackages } from "../project/packages.js";
import type { Project } from "../project/project.js";
import { stateWith } from "../project/state.js";
import type { Proposal } from "./candidate.js";
import { withRequests } from "./entries.js";

export interface ComponentChange {
  /** The words as typed. Each must name a component, unless it is among the `optional` ones. */
  words: readonly string[];
  optional?: ReadonlySet<string>;
  /** The packages in which to look. */
  among: Iterable<string>;
  action: "leave-out" | "bring-back";
  /** Whether a word may name components of only one package. */
  isExact?: boolean;
}

/** The proposal with components left out or brought back, and the names of the extensions that they belong to. */
export async function withComponents(
  context: StagingContext,
  project: Project,
  proposal: Proposal,
  { words, optional, among, action, isExact }: ComponentChange,
): Promise<{ proposal: Proposal; names: Set<string> }> {
  const names = new Set<string>();
  if (words.length === 0) return { proposal, names };
  const { candidate, staged } = proposal;
  const packages = openPackages(context, project, staged);
  const extensions: [string, Pin, Extension][] = [];
  for (const name of among) {
    const pin = candidate.pins.get(name);
    if (pin?.kind !== "extension") continue;
    if (!(await packages.inspect(name, pin))) await packages.fetch([[name, pin]]);
    extensions.push([name, pin, assertDefined((await packages.inspect(name, pin))?.facts.extension)]);
  }
  const [requests, pins] = [new Map(candidate.requests), new Map(candidate.pins)];
  for (const word of words) {
    const found = extensions
      .map(([name, pin, extension]) => ({ name, pin, extension, ids: idsNamed(word, name, pin, extension) }))
      .filter(({ ids }) => ids.length > 0);
    if (found.length === 0 && !optional?.has(word)) throw noSuchComponent(word, extensions);
    if (isExact && found.length > 1) throw ambiguous(word, found);
    for (const { name, pin, extension, ids } of found) {
      const given = requests.get(name);
      if (!given) {
        const hint = `Install ${name} by itself first; ${quotedCommand`info ${name}`} shows its source.`;
        throw new SkillpmError(
          "usage",
          `${name} is only a dependency, so nothing of it can be left out.`,
          hint,
        );
      }
      const exclude = new Set(given.exclude);
      for (const id of ids) exclude[action === "leave-out" ? "add" : "delete"](id);
      const request = withoutEmpty({ ...given, exclude: [...exclude].toSorted(byBytes) });
      requests.set(name, request);
      pins.set(name, { ...pin, request });
      names.add(name);
      if (action === "leave-out" && ids.includes(hooksId)) warnOfGuards(context, name, extension, words);
    }
  }
  const file = withRequests(candidate.file, { requests, disabled: candidate.disabled });
  return { proposal: { ...proposal, candidate: stateWith(candidate, { file, pins }) }, names };
}

/** The pins, where each extension that gets its first placement now also needs the plugins that it depends on. */
export async function withPluginsNeeded(
  context: StagingContext,
  project: Project,
  requests: ReadonlyMap<string, Request>,
): Promise<Pins> {
  const moved = [...project.pins].filter(
    ([name, pin]) =>
      pin.kind === "extension" && requests.get(name)?.placement && !choicesOf(name, pin).placement,
  );
  if (moved.length === 0) return project.pins;
  const packages = openPackages(context, project);
  await packages.fetch(moved);
  const pins = new Map(project.pins);
  for (const [name, pin] of moved) {
    const { facts } = assertDefined(await packages.inspect(name, pin));
    pins.set(name, withoutEmpty({ ...pin, dependencies: declaredDependencies(facts, true) }));
  }
  return pins;
}

/** A component is also known by its path, in the package or in its source. */
function idsNamed(word: string, name: string, { source }: Pin, extension: Extension): string[] {
  const named = componentsNamed(word, name, extension);
  if (named.length > 0) return named;
  const typed = posix.join(word, ".").replace(/\/$/, "");
  return describeComponents(extension)
    .filter(({ path }) => path !== null && [path, posix.join(source.path, path)].includes(typed))
    .map((one) => `${one.kind}:${one.name}`);
}

function warnOfGuards(
  context: StagingContext,
  name: string,
  extension: Extension,
  words: readonly string[],
): void {
  const leaving = new Set(words.flatMap((word) => componentsNamed(word, name, extension)));
  for (const server of Object.keys(extension.servers)) {
    if (leaving.has(`mcp:${server}`) || guardsOf(server, extension.hooks, extension).length === 0) continue;
    const remedy = `${quotedCommand`disable ${`${name}:mcp:${server}`}`} leaves that out too`;
    context.warn(
      "guard-lost",
      `${name}: without its hooks, nothing guards the tools of its MCP server ${server}; ${remedy}.`,
    );
  }
}

function noSuchComponent(word: string, extensions: readonly [string, Pin, Extension][]): SkillpmError {
  const named = extensions.filter(([name]) => word.startsWith(`${name}:`));
  const ids = (named.length > 0 ? named : extensions).flatMap(([name, , { ids: own }]) =>
    own.map((id) => `${name}:${id}`),
  );
  const hint =
    ids.length > 0
      ? `The components are: ${firstFew(ids, 30).join(", ")}.`
      : `${quotedCommand`list`} shows the names.`;
  return new SkillpmError("unknown-package", `No package or component is named "${word}".`, hint);
}

export function ambiguous(word: string, found: readonly { name: string; ids: string[] }[]): SkillpmError {
  const choices = found.flatMap(({ name, ids }) => ids.map((id) => `${name}:${id}`));
  return new SkillpmError(
    "usage",
    `Several extensions have a component "${word}".`,
    `Write one of: ${choices.join(", ")}.`,
  );
}

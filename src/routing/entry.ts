import { normaliseName } from "../manifest/names.js";
import type { ForeignDocument } from "../manifest/schemas/index.js";
import type { RouteEntry, RouteKind, RouteTarget } from "./types.js";

/** An installed extension, as far as its entries need it. */
export interface ParentExtension {
  name: string;
  folder: string;
  /** Where its own text takes its files to be, from the root of a project. */
  formerPaths: string[];
}

export interface Location {
  /** Absolute, and perhaps through links. */
  file: string;
  /** As it is shown. */
  path: string;
  extension: ParentExtension | undefined;
}

interface Common extends Location {
  name: string;
  description: string;
}

export interface Skill extends Common {
  kind: "skill";
  whenToUse: string[];
  /** Its author has set `disable-model-invocation`. */
  isManual: boolean;
  contract: ForeignDocument<"skillContract">;
}

export interface Workflow extends Common {
  kind: "workflow";
  contract: ForeignDocument<"workflow">;
}

export interface Agent extends Common {
  kind: "agent";
  instructions: string;
  nicknames: string[];
  reasoningEffort: string | null;
  sandboxMode: string | null;
  skills: string[];
  priorities: string[];
}

/** Something that a request can be routed to. */
export type Entry = Skill | Workflow | Agent;

/** In the order in which they win a shared name or a tie. */
export const kinds: readonly RouteKind[] = ["workflow", "skill", "agent"];

/** Names are equal whatever their case, and whether hyphens, underscores or spaces join their words. */
export function keyOf(name: string): string {
  return normaliseName(name.toUpperCase());
}

export function idOf({ kind, name }: RouteTarget): string {
  return `${kind}:${keyOf(name)}`;
}

export function targetOf({ kind, name }: RouteTarget): RouteTarget {
  return { kind, name };
}

export function describeEntry({ kind, name, description, path, extension }: Entry): RouteEntry {
  return { kind, name, description, path, extension: extension?.name ?? null };
}

export function ofKind<K extends RouteKind>(
  entries: readonly Entry[],
  kind: K,
): Extract<Entry, { kind: K }>[] {
  return entries.filter((entry): entry is Extract<Entry, { kind: K }> => entry.kind === kind);
}

/** No kind is any. */
export function isOfKind(entry: Entry, kind: RouteKind | undefined): boolean {
  return kind === undefined || entry.kind === kind;
}

export function byKey<T extends Entry>(entries: readonly T[]): Map<string, T> {
  return new Map(entries.map((entry) => [keyOf(entry.name), entry]));
}

/** The keys of a workflow's owner and default spoke. */
export function ownSkillKeys({ contract }: Workflow): string[] {
  return [contract.owner_skill, contract.default_spoke].flatMap((name) => (name ? keyOf(name) : []));
}

/** Whether one is a workflow and the other its owner or spoke. */
export function belongTogether(left: Entry, right: Entry): boolean {
  const uses = (workflow: Entry, skill: Entry) =>
    workflow.kind === "workflow" &&
    skill.kind === "skill" &&
    ownSkillKeys(workflow).includes(keyOf(skill.name));
  return uses(left, right) || uses(right, left);
}

export function isSpoke(entry: Entry): boolean {
  const family = entry.kind === "skill" && entry.contract.owner_family;
  return family ? keyOf(family) !== keyOf(entry.name) : false;
}

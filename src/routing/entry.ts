import { normaliseName } from "../manifest/names.js";
import type { ForeignDocument } from "../manifest/schemas/index.js";
import type { RouteEntry, RouteKind, RouteTarget } from "./types.js";

/** The installed extension that an entry is part of. */
export interface ParentExtension {
  name: string;
  folder: string;
  /** The folders, relative to a project's root, at which the extension's own text expects its files. */
  formerPaths: string[];
}

export interface Location {
  /** The absolute path, which may pass through links. */
  file: string;
  /** The path as messages show it. */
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
  tags?: string[] | undefined;
  /** SKILL.md after its frontmatter, or the start of it, where the caller has that at hand. */
  body?: string | undefined;
  /** Its author has set `disable-model-invocation`. */
  isManual: boolean;
  isOnDemand?: boolean | undefined;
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

/** The kinds of entry. An earlier kind wins a shared name or a tied score. */
export const kinds: readonly RouteKind[] = ["workflow", "skill", "agent"];

/**
 * The form in which names are compared. It ignores case, and whether hyphens, underscores or spaces join
 * words.
 */
export function keyOf(name: string): string {
  return /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/.test(name) ? name : normaliseName(name.toUpperCase());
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

/** Every entry matches if `kind` is undefined. */
export function isOfKind(entry: Entry, kind: RouteKind | undefined): boolean {
  return kind === undefined || entry.kind === kind;
}

export function byKey<T extends Entry>(entries: readonly T[]): Map<string, T> {
  return new Map(entries.map((entry) => [keyOf(entry.name), entry]));
}

/** The name keys of the two skills that a workflow runs on: its owner and its default spoke. */
export function ownSkillKeys({ contract }: Workflow): string[] {
  return [contract.owner_skill, contract.default_spoke].flatMap((name) => (name ? keyOf(name) : []));
}

/** Whether one entry is a workflow and the other is that workflow's owner or default spoke. */
export function belongTogether(left: Entry, right: Entry): boolean {
  const uses = (workflow: Entry, skill: Entry) =>
    workflow.kind === "workflow" &&
    skill.kind === "skill" &&
    ownSkillKeys(workflow).includes(keyOf(skill.name));
  return uses(left, right) || uses(right, left);
}

/**
 * Whether an entry is a skill that has only prose to say what it is for. Other entries have fields that their authors
 * wrote for routing.
 */
export function isOrdinarySkill(entry: Entry): entry is Skill {
  if (entry.kind !== "skill") return false;
  const { task_types: tasks, primary_scope: scope, owner_family: owner } = entry.contract;
  return !(tasks?.length || scope || owner);
}

/** A spoke is a narrow skill whose `owner_family` names another, broader skill. */
export function isSpoke(entry: Entry): boolean {
  const family = entry.kind === "skill" && entry.contract.owner_family;
  return family ? keyOf(family) !== keyOf(entry.name) : false;
}

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { skillFileName } from "../../manifest/names.js";
import { scopePath } from "../../manifest/scope.js";
import { byBytes } from "../../platform/collections.js";
import { locate } from "../places.js";
import { type Agent, onDemandFolder } from "../table.js";
import { sum } from "./budgets.js";
import { claudeListing } from "./claude-code.js";
import { codexListing } from "./codex.js";
import { childrenOf, type Disk, firstOfEach } from "./disk.js";
import { hidden, outcomeOf } from "./entry.js";
import { hasPublishedBudget, otherListing } from "./others.js";
import { rulesOf } from "./rules.js";
import type { AgentContext, ContextItem, ContextSkill, Listing } from "./types.js";

const measured: Record<string, typeof claudeListing> = { "claude-code": claudeListing, codex: codexListing };

export function hasBudget(agent: Agent): boolean {
  return agent.id in measured || hasPublishedBudget(agent);
}

/** The list of skills that an agent would send, if it were started in the project's root. */
export function listingOf(disk: Disk, agent: Agent, window?: number): Listing {
  return measured[agent.id]?.(disk, window) ?? otherListing(disk, agent);
}

export function estimate(disk: Disk, agent: Agent, window: number | undefined): AgentContext {
  const listing = listingOf(disk, agent, window);
  const ranked = <T extends ContextItem>(items: readonly T[], costOf = (item: T) => item.tokens) =>
    items
      .map((item) => ({ ...item, path: scopePath(disk.scope, item.path) }))
      .toSorted((left, right) => costOf(right) - costOf(left) || byBytes(left.name, right.name));
  const skills = ranked(withOnDemand(disk, listing.skills), ({ fullTokens }) => fullTokens);
  const rules = ranked(rulesOf(disk, agent.id, listing));
  const subagents = ranked(listing.subagents());
  return {
    id: agent.id,
    basis: listing.basis,
    model: listing.model,
    window: listing.window,
    budget: listing.budget,
    overBudget: skills.some(({ reason }) => reason === "budget"),
    tokens: sum([...skills, ...rules, ...subagents].map(({ tokens }) => tokens)),
    skills,
    rules,
    subagents,
    notes: listing.notes,
  };
}

/** Each agent is kept from a skill on demand in its own way, or not given it at all. Here it is one hidden entry. */
function withOnDemand(disk: Disk, skills: readonly ContextSkill[]): ContextSkill[] {
  const kept = [".", "~"]
    .flatMap((base) => childrenOf(disk, locate(`${base}/${onDemandFolder}`, disk.scope)))
    .map(({ name, path }) => ({ name, path: join(path, skillFileName) }))
    .filter(({ name, path }) => !name.startsWith(".") && existsSync(path));
  const names = new Set(kept.map(({ name }) => name));
  // Codex puts a plugin's name before a skill's, if a manifest lies in or above its folder.
  const nameOf = ({ name, path }: ContextSkill) =>
    names.has(name) || !name.endsWith(`:${basename(dirname(path))}`) ? name : basename(dirname(path));
  const isKeptOut = (skill: ContextSkill) => skill.fullTokens === 0 && names.has(nameOf(skill));
  const others = skills.filter((skill) => !isKeptOut(skill));
  const listed = new Set(others.map(({ name }) => name));
  return [
    ...others,
    ...firstOfEach(kept, ({ name }) => name)
      .filter(({ name }) => !listed.has(name))
      .map((one) => outcomeOf({ ...one, kind: "skill", limited: hidden("on-demand") })),
  ];
}

// What the other agents send of their skills, as far as that is published. None of this was measured.

import { basename, join } from "node:path";
import picomatch from "picomatch";
import { skillFileName } from "../../manifest/names.js";
import { isManual, textOf } from "../../manifest/skill-file.js";
import { locateDestination, targets } from "../components/targets.js";
import { projectFoldersOf, userFoldersOf } from "../precedence.js";
import type { Agent } from "../table.js";
import { firstFit, sum } from "./budgets.js";
import { childrenOf, type Disk, firstOfEach, markdownAt } from "./disk.js";
import { type Entry, hidden, isHidden, outcomeOf } from "./entry.js";
import { skillsBelow } from "./nested-skills.js";
import { fieldsAt, fieldsOf, layered } from "./settings.js";
import { subagentsIn, subagentsOf } from "./subagents.js";
import type { Listing } from "./types.js";

interface Published {
  /** The characters that its list may have. */
  limit: number;
  /** Whether every description goes before any skill does. */
  dropsDescriptions?: boolean;
}

const published: Record<string, Published> = {
  "gemini-cli": { limit: Number.POSITIVE_INFINITY },
  "github-copilot": { limit: 15_000 },
  openclaw: { limit: 30_000, dropsDescriptions: true },
};

/** These leave a skill out of the list if its frontmatter has `disable-model-invocation`. */
const obeyingAuthors = ["cursor", "droid", "github-copilot", "grok", "pi", "qwen-code", "zed"];

const tokenLength = 4;

export function hasPublishedBudget({ id }: Agent): boolean {
  return Number.isFinite(published[id]?.limit);
}

export function otherListing(disk: Disk, agent: Agent): Listing {
  const { limit = Number.POSITIVE_INFINITY, dropsDescriptions = false } = published[agent.id] ?? {};
  const entries = entriesOf(disk, agent);
  const bareOf = ({ name }: Entry) => `- ${name}\n`.length;
  const fullOf = (entry: Entry) => (isHidden(entry) ? 0 : bareOf(entry) + entry.description.length + 2);
  const needed = sum(entries.map(fullOf));
  const isBare = dropsDescriptions && needed > limit;
  const fits = firstFit(
    entries.map((entry) => (isBare && !isHidden(entry) ? bareOf(entry) : fullOf(entry))),
    limit,
  );
  const end = fits.includes(false) ? fits.indexOf(false) : fits.length;
  const tokens = (characters: number) => Math.round(characters / tokenLength);
  return {
    basis: published[agent.id] ? "documented" : "unknown",
    model: null,
    window: null,
    tokenLength,
    budget: hasPublishedBudget(agent) ? { limit: tokens(limit), needed: tokens(needed), builtIn: 0 } : null,
    skills: entries.map((entry, at) => {
      if (isHidden(entry)) return outcomeOf(entry);
      const full = tokens(fullOf(entry));
      if (at >= end) return outcomeOf(entry, full, { seen: "hidden", tokens: 0 });
      return outcomeOf(
        entry,
        full,
        isBare ? { seen: "name-only", tokens: tokens(bareOf(entry)) } : undefined,
      );
    }),
    notes: [],
    subagents: () => subagentsIn(disk, subagentsOf(disk, agent.id), tokenLength),
  };
}

function entriesOf(disk: Disk, agent: Agent): Entry[] {
  const folders = [...projectFoldersOf(agent, disk.scope), ...userFoldersOf(agent, disk.user)].flatMap(
    (root) =>
      agent.quirks?.includes("lists-nested-skills")
        ? skillsBelow(disk, root)
        : childrenOf(disk, root).flatMap(({ path, real, isFolder }) =>
            isFolder ? { folder: path, real } : [],
          ),
  );
  const isDenied = agent.id === "opencode" ? deniedByOpenCode(disk) : () => false;
  const entries = folders.flatMap(({ folder, real }): Entry[] => {
    const path = join(folder, skillFileName);
    const { fields } = markdownAt(disk, path, join(real, skillFileName)) ?? {};
    if (!fields) return [];
    const description = textOf(fields.description) ?? "";
    const isOut = obeyingAuthors.includes(agent.id) && isManual(fields);
    const name = textOf(fields.name) ?? basename(folder);
    const reason = isOut
      ? "author"
      : isDenied(name)
        ? "setting"
        : description === ""
          ? "rejected"
          : undefined;
    const limited = reason && hidden(reason);
    return [{ name, path, kind: "skill", description, limited }];
  });
  return firstOfEach(entries, ({ name }) => name);
}

/** OpenCode leaves out a skill that `permission.skill` denies. Of the patterns there, the last that matches decides. */
function deniedByOpenCode(disk: Disk): (name: string) => boolean {
  const config = targets.find(({ id }) => id === "opencode")?.servers?.[0];
  const layers = [disk.user, disk.scope].map((scope) => fieldsAt(disk, locateDestination(config, scope)));
  const { skill } = fieldsOf(layered(layers).permission);
  const rules = Object.entries(typeof skill === "string" ? { "*": skill } : fieldsOf(skill));
  return (name) =>
    rules.findLast(
      ([pattern]) => pattern === name || (pattern.includes("*") && picomatch.isMatch(name, pattern)),
    )?.[1] === "deny";
}

import { groupBy } from "../platform/collections.js";
import { type Agent, type Entry, keyOf, ofKind, type Workflow } from "./entry.js";
import { findLeads } from "./leads.js";
import { createRanker } from "./score.js";
import type { Lane, LaneTrigger } from "./types.js";

export interface Work {
  request: string;
  paths: readonly string[];
  workflow: Workflow | undefined;
}

/**
 * The score that an agent needs for a lane if its only evidence is the request's words. It is about one rare
 * word of a description, where winning a route takes two.
 */
const leastForLane = 4;
/** An agent can claim a word if it scores at least this share of what the best agent scores for that word. */
const claimShare = 0.5;

/**
 * Divides the evidence among the agents. Each path, skill and word goes to only one agent, which is what
 * makes the lanes independent. `idle` lists the agents without a lane, and the evidence that would give each
 * one.
 */
export function findLanes(entries: readonly Entry[], work: Work): { lanes: Lane[]; idle: LaneTrigger[] } {
  const agents = laneAgents(entries, work.workflow);
  const leads = findLeads(ofKind(entries, "skill"), agents);
  const paths = groupBy(leads.ofPaths(work.paths), ([, agent]) => agent.name);
  const skills = work.workflow ? leads.ofWorkflow(work.workflow) : [];
  const words = wordScores(work.request, agents, entries);

  const candidates = agents.map((agent) => {
    const lane: Lane = {
      agent: agent.name,
      description: agent.description,
      reasoningEffort: agent.reasoningEffort,
      paths: paths.get(agent.name)?.map(([path]) => path) ?? [],
      skills: skills.flatMap((one) => (one.agent === agent ? one.skill.name : [])),
      words: [],
    };
    return {
      agent,
      lane,
      firmEvidence: lane.paths.length + lane.skills.length,
      claims: words.get(agent) ?? [],
    };
  });
  const sumOf = (claims: readonly Claim[]) => claims.reduce((sum, { score }) => sum + score, 0);
  candidates.sort(
    (left, right) => right.firmEvidence - left.firmEvidence || sumOf(right.claims) - sumOf(left.claims),
  );

  const taken = new Set<string>();
  const lanes: Lane[] = [];
  const idle: LaneTrigger[] = [];
  const led = groupBy(leads.ofSkill, ([, agent]) => agent.name);
  for (const { agent, lane, firmEvidence, claims } of candidates) {
    const free = claims.filter(({ word }) => !taken.has(word));
    // When a change is divided among lanes, none of them sees where its parts meet.
    const seesWhole = paths.size > 1 && isGeneralReviewer(agent);
    if (firmEvidence > 0 || sumOf(free) >= leastForLane || seesWhole) {
      lanes.push({ ...lane, words: free.map(({ word }) => word) });
      for (const { word } of free) taken.add(word);
    } else {
      const owned = (led.get(agent.name) ?? []).flatMap(([skill]) => skill.contract.owned_paths ?? []);
      const topics = [agent.description, ...agent.priorities].filter(Boolean);
      idle.push({ agent: agent.name, paths: [...new Set(owned)], topics });
    }
  }
  return { lanes, idle };
}

/** A name such as `security-reviewer` is a specialist's. */
function isGeneralReviewer({ name }: Agent): boolean {
  return /^(code-)?review(er)?$/.test(keyOf(name));
}

/** The read-only agents, with the topics and reasoning effort that the workflow's policy gives each. */
function laneAgents(entries: readonly Entry[], workflow: Workflow | undefined): Agent[] {
  const policy = groupBy(Object.entries(workflow?.contract.delegation_policy?.lanes ?? {}), ([, { agent }]) =>
    keyOf(agent),
  );
  return ofKind(entries, "agent")
    .filter(({ sandboxMode }) => sandboxMode === null || sandboxMode === "read-only")
    .map((agent) => {
      const named = policy.get(keyOf(agent.name)) ?? [];
      return {
        ...agent,
        // A nickname is no evidence for a lane. The workflow's topics for the agent are scored in that field
        // instead.
        nicknames: named.map(([topic]) => topic),
        reasoningEffort: named[0]?.[1].reasoning_effort ?? agent.reasoningEffort,
      };
    });
}

interface Claim {
  word: string;
  score: number;
}

/**
 * Scores each word of the request for each agent. Rarity is measured over all entries, since a few agents
 * alone would not show that "change" is a common word.
 */
function wordScores(
  request: string,
  agents: readonly Agent[],
  entries: readonly Entry[],
): Map<Entry, Claim[]> {
  const rank = createRanker([...entries.filter(({ kind }) => kind !== "agent"), ...agents]);
  const rankAgents = (text: string) => rank(text, [], "agent");
  const claims = new Map<Entry, Claim[]>(agents.map((agent) => [agent, []]));
  const matched = rankAgents(request).flatMap(({ why }) => why.flatMap(({ matches }) => matches));
  for (const word of new Set(matched)) {
    const scored = rankAgents(word);
    for (const { entry, score } of scored)
      if (score >= (scored[0]?.score ?? 0) * claimShare) claims.get(entry)?.push({ word, score });
  }
  return claims;
}

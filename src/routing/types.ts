// Types that library users see.

export type RouteKind = "workflow" | "skill" | "agent";

export interface RouteTarget {
  kind: RouteKind;
  name: string;
}

export interface RouteEntry extends RouteTarget {
  description: string;
  /** Its SKILL.md, workflow.json or agent file. */
  path: string;
  /** The installed extension that it is part of. */
  extension: string | null;
}

/** One part of a score. */
export interface RouteReason {
  field: string;
  /** The request's words, or the changed paths. */
  matches: string[];
  points: number;
}

export interface RouteCandidate extends RouteTarget {
  score: number;
  why: RouteReason[];
}

export type RouteOutcome = "exact" | "prefix" | "scored" | "ambiguous" | "catalog";

interface Duties {
  reads: string[];
  commands: string[];
  handoffs: string[];
  verification: string[];
}

export interface SkillBriefing extends RouteEntry, Duties {
  kind: "skill";
  /** SKILL.md after its frontmatter. Null, with a warning, if it cannot be read. */
  body: string | null;
  riskTags: string[];
  /** The absolute path of its folder. Only a skill on demand has this, since its agent does not know where it is. */
  folder?: string;
}

/** Each list has the workflow's own items, then its owner's, then its spoke's, without repeats. */
export interface WorkflowBriefing extends RouteEntry, Duties {
  kind: "workflow";
  /** Null, with a warning, if it cannot be read. */
  playbook: string | null;
  ownerSkill: string | null;
  defaultSpoke: string | null;
  commonFailures: string[];
  deliverables: string[];
  impactFields: string[];
}

export interface AgentBriefing extends RouteEntry {
  kind: "agent";
  /** An agent is a lane to delegate to, not instructions for the caller. */
  lane: true;
  instructions: string;
  nicknames: string[];
  reasoningEffort: string | null;
  sandboxMode: string | null;
}

export type Briefing = SkillBriefing | WorkflowBriefing | AgentBriefing;

export interface Routing {
  outcome: RouteOutcome;
  winner: RouteTarget | null;
  /** Every entry that matches at all, best first. */
  candidates: RouteCandidate[];
  briefing: Briefing | null;
  /** For `ambiguous`: the best candidate and those too close to it. */
  rivals: RouteEntry[];
  /** For `catalog`: every entry. */
  catalog: RouteEntry[];
}

export interface Coverage {
  /** How many entries were tried. */
  checked: number;
  /** Entries that neither their bare name nor their description routes to. */
  unreachable: RouteTarget[];
  /** Each name or description that does not route to its own entry, and where it goes. */
  misses: (RouteTarget & { by: "name" | "description"; outcome: RouteOutcome; instead: RouteTarget[] })[];
  nearDuplicates: { entries: [RouteTarget, RouteTarget]; similarity: number }[];
  /** Skills that no workflow has as its owner, spoke or handoff. */
  unusedSkills: string[];
}

export interface Lane {
  agent: string;
  description: string;
  reasoningEffort: string | null;
  /** The evidence that only this lane has: changed paths, the request's words and the workflow's skills. */
  paths: string[];
  words: string[];
  skills: string[];
}

/** The paths and topics that would call for an agent that has no lane yet. */
export interface LaneTrigger {
  agent: string;
  paths: string[];
  topics: string[];
}

export interface Delegation {
  decision: "delegate" | "local";
  /** The reason for the decision, in one line. */
  reason: string;
  phase: "start" | "mid";
  workflow: string | null;
  allowedBy: "user" | "workflow" | null;
  /**
   * At most `maxThreads` read-only lanes, strongest first. They are listed even if the decision is `local`.
   */
  lanes: Lane[];
  /** The lanes past `maxThreads`. */
  deferred: Lane[];
  maxThreads: number;
  maxDepth: number;
  /** Conditions that only the caller can check. If one does not hold, the work stays local. */
  conditions: string[];
  parentOnly: string[];
  handBack: string[];
  /** Empty unless the phase is `mid`. */
  triggers: LaneTrigger[];
}

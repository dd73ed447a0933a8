import { type Entry, keyOf, ofKind, ownSkillKeys } from "./entry.js";
import { findLanes, type Work } from "./lanes.js";
import { createOwnership } from "./ownership.js";
import type { LaneLimits } from "./read/limits.js";
import { textsOf } from "./read/reading.js";
import type { Delegation } from "./types.js";

interface DelegationQuestion extends Work {
  phase: Delegation["phase"];
  isAllowedByUser: boolean;
}

/** Actions that always stay with the delegating agent, whatever a workflow's policy says. */
const parentOnly = [
  "approve",
  "merge",
  "queue",
  "deploy",
  "push",
  "credentials",
  "secrets",
  "branch switching",
];
const handBack = ["scope", "files inspected", "findings", "assumptions", "validations", "unresolved risks"];
const conditions = [
  "The parent's next step does not wait for a lane's result.",
  "The parent has other work to do meanwhile.",
  "The work is large enough to repay briefing each lane.",
  "No lane needs another's findings.",
];

/** Recommends whether to split the work into lanes: read-only subagents that gather evidence side by side. */
export function delegationOf(
  entries: readonly Entry[],
  question: DelegationQuestion,
  limits: LaneLimits,
): Delegation {
  const { phase, workflow } = question;
  const policy = workflow?.contract.delegation_policy;
  const isAllowedByWorkflow =
    policy?.auto_spawn_read_only_evidence_lanes === true &&
    (policy.phase_checkpoints?.includes(phase) ?? true);
  const allowedBy = question.isAllowedByUser ? "user" : isAllowedByWorkflow ? "workflow" : null;
  const { lanes, idle } = findLanes(entries, question);
  const objection = objectionTo(lanes.length, question, limits, allowedBy !== null);
  const { maxThreads, maxDepth } = limits;
  return {
    decision: objection ? "local" : "delegate",
    reason:
      objection ??
      `The work splits into ${lanes.length} independent lanes, and the ${allowedBy} allows delegation.`,
    phase,
    workflow: workflow?.name ?? null,
    allowedBy,
    lanes: lanes.slice(0, maxThreads),
    deferred: lanes.slice(maxThreads),
    maxThreads,
    maxDepth,
    conditions: [...new Set([...conditions, ...skillConditions(entries, question)])],
    parentOnly: [...new Set([...parentOnly, ...(policy?.parent_only_actions ?? [])])],
    handBack: [...handBack],
    triggers: phase === "mid" ? idle : [],
  };
}

/** The reason why the work should not be delegated, or undefined if there is none. */
function objectionTo(
  lanes: number,
  { paths }: Work,
  limits: LaneLimits,
  isAllowed: boolean,
): string | undefined {
  if (limits.unreadable) return "A config.toml cannot be read, so its limits on delegation are unknown.";
  if (limits.maxDepth === 0) return "max_depth is 0, which forbids delegation.";
  if (lanes === 0) return "The work touches no read-only agent's surface.";
  if (lanes === 1) return "The work is on a single surface, so it does not split into independent lanes.";
  if (paths.length === 1) return "The work is small: it changes one path.";
  if (limits.maxThreads < 2) return `max_threads is ${limits.maxThreads}, so lanes cannot run side by side.`;
  if (isAllowed) return undefined;
  return `The work splits into ${lanes} lanes, but neither the user (--allow-delegation) nor a workflow's delegation_policy allows delegation.`;
}

/** What the workflow's own skills, and the owners of the changed paths, say about delegating. */
function skillConditions(entries: readonly Entry[], { workflow, paths }: Work): string[] {
  const skills = ofKind(entries, "skill");
  const own = workflow ? ownSkillKeys(workflow) : [];
  const owners = new Set(paths.flatMap(createOwnership(skills)));
  return skills
    .filter((skill) => owners.has(skill) || own.includes(keyOf(skill.name)))
    .flatMap(({ contract }) => textsOf(contract.delegation_policy));
}

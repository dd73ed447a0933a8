import { dirname } from "node:path";
import {
  byKey,
  describeEntry,
  type Entry,
  keyOf,
  ofKind,
  ownSkillKeys,
  type Skill,
  type Workflow,
} from "./entry.js";
import { readBody } from "./read/body.js";
import type { Reading } from "./read/reading.js";
import { type InstalledPaths, locateRead, relocate } from "./relocate.js";
import type { Briefing } from "./types.js";

type Part = Skill | Workflow;

/** Gathers what an agent needs to act on the winning entry. Only the winner's body is loaded. */
export async function briefingOf(
  entry: Entry,
  entries: readonly Entry[],
  where: InstalledPaths,
  reading: Reading,
): Promise<Briefing> {
  const head = describeEntry(entry);
  if (entry.kind === "agent") {
    const { nicknames, reasoningEffort, sandboxMode } = entry;
    const instructions = relocate(entry.instructions, entry, where);
    return { ...head, kind: "agent", lane: true, instructions, nicknames, reasoningEffort, sandboxMode };
  }
  const skills = byKey(ofKind(entries, "skill"));
  const parts = [
    entry,
    ...(entry.kind === "workflow" ? ownSkillKeys(entry) : []).flatMap((key) => skills.get(key) ?? []),
  ];
  const union = (listOf: (part: Part) => readonly string[] | undefined) => [
    ...new Set(parts.flatMap((part) => listOf(part) ?? [])),
  ];
  const relocated = (listOf: (part: Part) => readonly string[] | undefined) =>
    union((part) => listOf(part)?.map((text) => relocate(text, part, where)));
  const duties = {
    reads: union((part) => part.contract.required_reads?.map((read) => locateRead(read, part, where).path)),
    commands: relocated(({ contract }) => contract.required_commands),
    handoffs: union(handoffsOf),
    verification: relocated(verificationOf),
  };
  const read = await readBody(entry, reading);
  const text = read === undefined ? null : relocate(read, entry, where);
  if (entry.kind === "skill") {
    const riskTags = entry.contract.risk_tags ?? [];
    const place = entry.isOnDemand ? { folder: dirname(entry.file) } : {};
    return { ...head, kind: "skill", body: text, ...duties, riskTags, ...place };
  }

  const { owner_skill: owner, default_spoke: spoke, deliverables, impact_fields: impact } = entry.contract;
  for (const name of [owner, spoke].filter((one) => one && !skills.has(keyOf(one)))) {
    const message = `The briefing of ${entry.name} lacks what its skill ${name} would add: there is none here.`;
    reading.report({ rule: "unknown-skill", path: entry.path, message });
  }
  return {
    ...head,
    kind: "workflow",
    playbook: text,
    ownerSkill: owner || null,
    defaultSpoke: spoke || null,
    ...duties,
    commonFailures: relocated(({ contract }) => contract.common_failures),
    deliverables: deliverables ?? [],
    impactFields: impact ?? [],
  };
}

export function handoffsOf(part: Part): string[] {
  return (part.kind === "skill" ? part.contract.handoff_targets : part.contract.handoff_chain) ?? [];
}

function verificationOf(part: Part): string[] {
  const bundles =
    part.kind === "skill" ? part.contract.verification_bundles : [part.contract.verification_bundle];
  return (bundles ?? []).flatMap((bundle) => [...(bundle?.commands ?? []), ...(bundle?.tests ?? [])]);
}

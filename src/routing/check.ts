import { posix } from "node:path";
import { handoffsOf } from "./briefing.js";
import { type Entry, idOf, kinds } from "./entry.js";
import { readBody } from "./read/body.js";
import type { Reading } from "./read/reading.js";
import { contractFileName } from "./read/skill-or-workflow.js";
import { type InstalledPaths, locateRead } from "./relocate.js";
import type { RouteKind } from "./types.js";

/** Names of other entries that one entry mentions, and the kinds of entry that each name may mean. */
type Reference = readonly [
  rule: string,
  role: string,
  names: readonly (string | null | undefined)[] | undefined,
  among: readonly RouteKind[],
];

/** Reports the problems of the entries that could be read. Handoffs may form a cycle, so none is followed. */
export async function checkEntries(
  entries: readonly Entry[],
  where: InstalledPaths,
  reading: Reading,
): Promise<void> {
  const known = new Set(entries.map(idOf));
  for (const entry of entries) {
    const path = entry.kind === "skill" ? posix.join(entry.path, "..", contractFileName) : entry.path;
    const report = (rule: string, problem: string, at = path) =>
      reading.report({ rule, path: at, message: `${at}: ${problem}.` });
    if (entry.description === "") report("no-description", "it has no description", entry.path);
    for (const [rule, role, names, among] of referencesOf(entry)) {
      for (const name of new Set(names))
        if (name && !among.some((kind) => known.has(idOf({ kind, name }))))
          report(rule, `its ${role} "${name}" does not exist`);
    }
    if (entry.kind === "agent") continue;
    await readBody(entry, reading);
    for (const written of new Set(entry.contract.required_reads)) {
      const read = locateRead(written, entry, where);
      if (!read.exists) report("missing-read", `its required read ${read.path} does not exist`);
    }
  }
}

function referencesOf(entry: Entry): Reference[] {
  if (entry.kind === "agent") return [["unknown-skill", "skill", entry.skills, ["skill"]]];
  const handoffs: Reference = ["unknown-handoff", "handoff", handoffsOf(entry), kinds];
  if (entry.kind === "skill") {
    return [
      ["unknown-owner", "owner", [entry.contract.owner_family], ["skill"]],
      handoffs,
      ["unknown-skill", "adjacent skill", entry.contract.adjacent_skills, ["skill"]],
    ];
  }
  const { owner_skill: owner, default_spoke: spoke, delegation_policy: policy } = entry.contract;
  return [
    ["unknown-owner", "owner", [owner], ["skill"]],
    ["unknown-spoke", "default spoke", [spoke], ["skill"]],
    handoffs,
    ["unknown-lane", "lane's agent", Object.values(policy?.lanes ?? {}).map(({ agent }) => agent), ["agent"]],
  ];
}

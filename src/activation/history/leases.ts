import { writeFileSync } from "node:fs";
import type { Scope } from "../../manifest/scope.js";
import { SkillpmError } from "../../platform/errors.js";
import { makeFolder, namesIn, removeTree } from "../../platform/files.js";
import { quotedCommand } from "../../platform/hints.js";
import { livenessOf, newOwner } from "../../platform/owner.js";
import { readPointer } from "./generations.js";
import { statePath } from "./state-folder.js";

/** A lease keeps a generation from being collected. On disk it is an empty file, `leases/<generation>.<owner>`. */
export interface Lease {
  generation: number;
  release(): void;
}

/** The caller must hold the scope's lock or check afterwards, since a running collection could miss the new lease. */
export function leaseGeneration(scope: Scope, generation: number): Lease {
  const file = statePath(scope, "leases", `${generation}.${newOwner()}`);
  makeFolder(statePath(scope, "leases"));
  writeFileSync(file, "");
  return { generation, release: () => removeTree(file) };
}

/**
 * Leases the active generation without taking the lock. That generation is never collected, so if it is still active
 * once the lease is written, any collection that could remove it starts later and sees the lease.
 */
export function leaseActive(scope: Scope): Lease {
  for (;;) {
    const generation = readPointer(scope)?.generation;
    if (generation === undefined) {
      throw new SkillpmError(
        "unknown-generation",
        `${scope.root} has no generation yet.`,
        `Run ${quotedCommand`install`} there.`,
      );
    }
    const lease = leaseGeneration(scope, generation);
    if (readPointer(scope)?.generation === generation) return lease;
    lease.release();
  }
}

/** A lease counts as live unless its holder is known to be dead, so a generation in use is never collected. */
export function readLeases(scope: Scope): { generation: number; file: string; isLive: boolean }[] {
  return namesIn(statePath(scope, "leases")).map((name) => ({
    generation: Number.parseInt(name, 10),
    file: statePath(scope, "leases", name),
    isLive: livenessOf(name.slice(name.indexOf(".") + 1)) !== "dead",
  }));
}

// What an update does about the packages that stop it: it leaves them at their pins, or proposes them for an approval.

import { dependentsOf, proposedNames } from "../manifest/dependencies.js";
import { isLive, samePin } from "../manifest/lockfile.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import type { Fault } from "../platform/blame.js";
import type { Context } from "../platform/context.js";
import type { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { stateWith } from "../project/state.js";
import type { Change, Proposal } from "./candidate.js";

export interface BlockedPackages {
  /** The packages that stay at their pins, each with the error that it would have caused. */
  held: ReadonlyMap<string, SkillpmError>;
  /** Takes note of an attempt, and marks its pins that must wait for an approval. */
  withProposed(before: Pins, proposal: Proposal): Proposal;
  /** Says whether another attempt would differ. Each yes holds or marks one more package, so the attempts end. */
  retry: (faults: readonly Fault[]) => boolean;
}

export function blockedPackages(options: {
  skipBlocked?: boolean | undefined;
  propose?: boolean | undefined;
}): BlockedPackages {
  const held = new Map<string, SkillpmError>();
  const waiting = new Set<string>();
  // It is undefined if the attempt failed before it had any pins.
  let attempt: { before: Pins; after: Pins } | undefined;
  return {
    held,
    withProposed(before, proposal) {
      const after = proposal.candidate.pins;
      attempt = { before, after };
      if (waiting.size === 0) return proposal;
      const pins = new Map(after);
      for (const name of waiting) {
        const pin = after.get(name);
        if (pin && !samePin(pin, before.get(name))) pins.set(name, { ...pin, proposed: true });
      }
      return { ...proposal, candidate: stateWith(proposal.candidate, { pins }) };
    },
    retry(faults) {
      const known = held.size + waiting.size;
      const dependents = dependentsOf(attempt?.after ?? new Map());
      for (const { name, error } of faults) {
        const [old, pin] = [attempt?.before.get(name), attempt?.after.get(name)];
        const hasMoved = pin !== undefined && !isLive(pin) && !samePin(pin, old);
        if (options.propose && error.code === "approval-needed" && hasMoved) waiting.add(name);
        else if (options.skipBlocked)
          for (const cause of attempt ? causesOf(name, attempt.before, dependents) : [name])
            if (!held.has(cause)) held.set(cause, error);
      }
      attempt = undefined;
      return held.size + waiting.size > known;
    },
  };
}

/** A new dependency has no pin to stay at, so the packages that bring it in must stay at theirs. */
function causesOf(name: string, before: Pins, dependents: ReadonlyMap<string, readonly string[]>): string[] {
  const reached = new Set([name]);
  for (const one of reached)
    if (!before.has(one)) for (const by of dependents.get(one) ?? []) reached.add(by);
  const pinned = [...reached].filter((one) => before.has(one));
  return pinned.length > 0 ? pinned : [name];
}

/** An install that leaves a package out must say so. */
export function warnOfProposed({ warn }: Context, { candidate, intent }: Change): void {
  const names = intent.kind === "sync" || intent.kind === "add" ? proposedNames(candidate.pins) : [];
  if (names.length === 0) return;
  warn(
    "approval-needed",
    `These updates are only proposed, so no agent gets them: ${names.join(", ")}. If you have read them, run ${quotedCommand`approve ${names}`}.`,
  );
}

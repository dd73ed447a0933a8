import { isDeepStrictEqual } from "node:util";
import { hasCode, listed, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { checkDocument } from "./documents.js";
import { parseJson } from "./json.js";
import { checkPins, pinsOf } from "./lockfile.js";
import { lockfileName } from "./names.js";
import type { Pin, Pins } from "./schemas/lockfile.js";

type Side = "ours" | "base" | "theirs";

const opens: Record<string, Side | undefined> = { "<": "ours", "|": "base", "=": "theirs", ">": undefined };
const hint = () =>
  `Take one side with \`git checkout --ours ${lockfileName}\` or --theirs, then run ${quotedCommand`install`}.`;

export function hasConflictMarkers(text: string): boolean {
  return /^<{7}/m.test(text);
}

/**
 * Merges the two sides of a git conflict in the lockfile, and throws if they dispute a pin. A pin that one side removed
 * is kept, because the project file decides which packages stay.
 */
export function mergeLockfile(text: string): Pins {
  const [ours, theirs] = [pinsOfSide(text, "ours"), pinsOfSide(text, "theirs")];
  const base = commonBase(text);
  const merged = new Map([...ours, ...theirs]);
  const disputed: string[] = [];
  for (const [name, pin] of ours) {
    if (isDeepStrictEqual(pin, merged.get(name)) || isDeepStrictEqual(pin, base?.get(name))) continue;
    if (isDeepStrictEqual(merged.get(name), base?.get(name))) merged.set(name, pin);
    else disputed.push(name);
  }
  if (disputed.length > 0) {
    const message = `The two sides of the git conflict in ${lockfileName} pin these differently:${listed(disputed)}`;
    throw new SkillpmError("lock-conflict", message, hint());
  }
  return checkPins(merged, lockfileName);
}

/** Returns the pins of the common ancestor, if it can. Only some conflict styles show it, and zdiff3 only in part. */
function commonBase(text: string): Map<string, Pin> | undefined {
  try {
    return /^\|{7}/m.test(text) ? pinsOfSide(text, "base") : undefined;
  } catch (error) {
    if (hasCode(error, "invalid-file")) return undefined;
    throw error;
  }
}

function pinsOfSide(text: string, side: Side): Map<string, Pin> {
  let within: Side | undefined;
  // The other sides' lines are blanked and not removed, so that an error's line number matches the user's file.
  const lines = text.split("\n").map((line) => {
    const marker = /^([<|=>])\1{6}/.exec(line)?.[1];
    if (marker) within = opens[marker];
    return marker || (within && within !== side) ? "" : line;
  });
  try {
    if (within)
      throw new SkillpmError("invalid-file", `${lockfileName} has a git conflict that never ends.`, hint());
    return pinsOf(
      checkDocument("lockfile", parseJson(lines.join("\n"), lockfileName), lockfileName).packages,
      lockfileName,
    );
  } catch (error) {
    if (!(error instanceof SkillpmError) || error.code !== "invalid-file") throw error;
    const line = text.slice(0, text.search(/^<{7}/m)).split("\n").length;
    const message = `${lockfileName}:${line}: has a git conflict marker, and the sides cannot be merged:${listed([error.message])}`;
    throw new SkillpmError("invalid-file", message, hint());
  }
}

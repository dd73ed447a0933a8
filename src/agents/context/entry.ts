import type { ContextSkill } from "./types.js";

/** A skill before the budget is applied. */
export interface Entry extends Pick<ContextSkill, "name" | "path" | "kind"> {
  description: string;
  /** What it loses however much room there is, and why. */
  limited?: Pick<ContextSkill, "seen" | "reason"> | undefined;
}

export function hidden(reason: ContextSkill["reason"]): Entry["limited"] {
  return { seen: "hidden", reason };
}

export function isHidden({ limited }: Pick<Entry, "limited">): boolean {
  return limited?.seen === "hidden";
}

/** An entry's result. `short` is what the budget leaves of it, if that is not all. */
export function outcomeOf(
  { name, path, kind, limited }: Omit<Entry, "description">,
  fullTokens = 0,
  short?: Pick<ContextSkill, "seen" | "tokens">,
): ContextSkill {
  const whole = {
    name,
    path,
    kind,
    seen: "described",
    reason: null,
    tokens: fullTokens,
    fullTokens,
  } as const;
  return { ...whole, ...limited, ...(short && { ...short, reason: "budget" }) };
}

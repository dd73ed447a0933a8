import { operate } from "../project/context.js";
import { readHookInput, readRoutingInputs } from "../project/routing-inputs.js";
import { suggestionsFor } from "../routing/suggestions.js";
import type { RouteFilter } from "../types.js";

export interface Suggestion {
  name: string;
  description: string;
  /** The absolute path of its SKILL.md. */
  file: string;
}

/** Finds the skills that fit the prompt in a hook's input, best first. */
export function routeSuggest(
  options: RouteFilter & { input: string },
): Promise<{ event: string; suggestions: Suggestion[] }> {
  const { event, prompt, cwd } = readHookInput(options.input);
  return operate("route", { ...options, cwd: options.cwd ?? cwd }, async (scope, context) => {
    const { entries, index } = await readRoutingInputs(scope, context, { ...options, request: prompt });
    return { event, suggestions: suggestionsFor(prompt, entries, index) };
  });
}

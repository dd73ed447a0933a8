import type { ListResult } from "../operations/list.js";
import { groupBy } from "../platform/collections.js";
import { oneLine } from "./text.js";

type Namesake = ListResult["namesakes"][number];

const verdicts: Record<string, string> = {
  global: "the global one",
  project: "the project's",
  both: "both",
  either: "either",
};

/** One line for all the names of which the same can be said. */
export function renderNamesakes(namesakes: readonly Namesake[]): string[] {
  return [...groupBy(namesakes, describe)].map(([text, some]) =>
    oneLine(`Also global: ${some.map(({ name }) => name).join(", ")}. ${text}`),
  );
}

function describe({ kind, uses }: Namesake): string {
  const clauses = [...groupBy(Object.entries(uses), ([, winner]) => winner)].map(([winner, agents]) => {
    const ids = agents.map(([id]) => id).join(", ");
    if (winner === "unknown") return `unknown for ${ids}`;
    const twice = kind === "extension" && winner === "both" ? ", so any hooks run twice" : "";
    return `${ids} ${agents.length === 1 ? "uses" : "use"} ${verdicts[winner]}${twice}`;
  });
  return `${clauses.join("; ")}.`;
}

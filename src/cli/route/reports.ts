import type { Coverage, Delegation, Lane, RouteCheckResult } from "../../types.js";
import { bullets, codeSpan, joined, section, spans } from "../markdown.js";
import { renderFindings } from "../render.js";
import { counted } from "../text.js";
import { reference } from "./briefing.js";

const entries = (count: number) => `${count} ${count === 1 ? "entry" : "entries"}`;

export function renderCheck({ checked, findings }: RouteCheckResult): string[] {
  const verdict = findings.length === 0 ? "nothing is wrong" : counted(findings.length, "error");
  return [...renderFindings(findings), `Checked ${entries(checked)}: ${verdict}.`];
}

export function renderCoverage({
  checked,
  unreachable,
  misses,
  nearDuplicates,
  unusedSkills,
}: Coverage): string[] {
  const missedBy = (way: "name" | "description") =>
    misses
      .filter(({ by }) => by === way)
      .map(({ outcome, instead, ...entry }) => {
        const verb = outcome === "ambiguous" ? "is too close to" : "loses to";
        return `${reference(entry)} ${outcome === "catalog" ? "scores too little" : `${verb} ${instead.map(reference).join(", ")}`}`;
      });
  const pairs = nearDuplicates.map(
    (pair) => `${pair.entries.map(reference).join(" and ")} (${Math.round(pair.similarity * 100)}%)`,
  );
  return joined(
    ["# Coverage"],
    [
      `Of ${entries(checked)}, ${checked - unreachable.length} can be reached by their bare name or their description.`,
    ],
    section("Reached by neither", bullets(unreachable.map(reference))),
    section("Not reached by their bare name; write the kind before it", bullets(missedBy("name"))),
    section("Not reached by their description", bullets(missedBy("description"))),
    section("Near-duplicate descriptions", bullets(pairs)),
    section("Skills that no workflow uses", bullets(unusedSkills.map(codeSpan))),
  );
}

export function renderDelegation(delegation: Delegation): string[] {
  const { decision, reason, lanes, deferred, maxThreads, maxDepth, triggers } = delegation;
  const isDelegated = decision === "delegate";
  const depth = maxDepth > 1 ? `Lanes may nest ${maxDepth} deep` : "A lane may not delegate further";
  const list = (title: string, items: readonly string[]) => section(title, bullets(items.map(codeSpan)));
  return joined(
    [`${isDelegated ? "Delegate" : "Stay local"}: ${reason}`],
    section(isDelegated ? "Read-only lanes" : "Surfaces to cover yourself", bullets(lanes.map(laneLine))),
    section("Past max_threads", bullets(deferred.map(laneLine))),
    isDelegated ? [`${depth}, and at most ${maxThreads} may run at once.`] : [],
    section(
      "New evidence that calls for a lane",
      triggers.flatMap(({ agent, paths, topics }) => [
        `- ${codeSpan(agent)}`,
        ...(paths.length > 0 ? [`  - a change under ${spans(paths)}`] : []),
        `  - a finding about ${spans(topics)}`,
      ]),
    ),
    list("Only you can judge, before any lane starts", delegation.conditions),
    section("A lane must hand back", [delegation.handBack.join(", ")]),
    section("Stays with the parent", [spans(delegation.parentOnly)]),
  );
}

function laneLine({ agent, reasoningEffort, paths, words, skills }: Lane): string {
  const evidence = Object.entries({ paths, skills, words, effort: reasoningEffort ? [reasoningEffort] : [] })
    .filter(([, items]) => items.length > 0)
    .map(([label, items]) => `${label} ${spans(items)}`);
  const whole = paths.length + skills.length + words.length === 0 ? ["the change as a whole"] : [];
  return `${codeSpan(agent)}: ${[...whole, ...evidence].join("; ")}`;
}

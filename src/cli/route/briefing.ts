import { quotedCommand } from "../../platform/hints.js";
import type { Briefing, RouteEntry, RouteTarget, Routing } from "../../types.js";
import { type Block, bullets, codeBlock, codeSpan, joined, section, spans } from "../markdown.js";

const titles = { workflow: "Workflow", skill: "Skill", agent: "Agent" } as const;

export function renderRouting(routing: Routing, request: string): string[] {
  if (routing.briefing) return renderBriefing(routing.briefing);
  return routing.outcome === "ambiguous" ? renderRivals(routing) : renderCatalog(routing, request);
}

export function renderBriefing(briefing: Briefing): string[] {
  const { kind, name, description, path } = briefing;
  return joined(
    [`# ${titles[kind]} ${codeSpan(name)}`],
    description ? [codeSpan(description)] : [],
    [`From ${codeSpan(path)}. Paths start at the project's root, or else at that file's folder.`],
    ...blocksOf(briefing),
    [`Routed to ${kind} ${codeSpan(name)}.`],
  );
}

function blocksOf(briefing: Briefing): Block[] {
  const list = (title: string, items: readonly string[]) => section(title, bullets(items.map(codeSpan)));
  const fenced = (title: string, text: string | null, language: string) =>
    section(title, text ? [codeBlock(`${text}\n`, language)] : []);
  const facts = (rows: Record<string, string | readonly string[] | null>) =>
    Object.entries(rows).flatMap(([label, value]) =>
      value?.length ? `- ${label}: ${spans([value].flat())}` : [],
    );

  if (briefing.kind === "agent") {
    return [
      ["This is a lane to delegate to. Its instructions are for that agent, not for you."],
      facts({
        Nicknames: briefing.nicknames,
        "Reasoning effort": briefing.reasoningEffort,
        "Sandbox mode": briefing.sandboxMode,
      }),
      fenced("Instructions", briefing.instructions, "markdown"),
    ];
  }
  const duties = [
    list("Required reads", briefing.reads),
    fenced("Required commands", briefing.commands.join("\n"), "sh"),
    list("Handoffs", briefing.handoffs),
    fenced("Verification", briefing.verification.join("\n"), "sh"),
  ];
  if (briefing.kind === "skill")
    return [
      fenced("Instructions", briefing.body, "markdown"),
      ...duties,
      list("Risk tags", briefing.riskTags),
    ];
  return [
    facts({ "Owner skill": briefing.ownerSkill, "Default spoke": briefing.defaultSpoke }),
    fenced("Playbook", briefing.playbook, "markdown"),
    ...duties,
    list("Common failures", briefing.commonFailures),
    list("Deliverables", briefing.deliverables),
    list("Impact to report", briefing.impactFields),
  ];
}

function renderRivals({ rivals, candidates }: Routing): string[] {
  const scores = new Map(candidates.map((one) => [reference(one), one]));
  const rows = rivals.map((rival) => {
    const { score, why = [] } = scores.get(reference(rival)) ?? {};
    const matches = [...new Set(why.flatMap((reason) => reason.matches))];
    const cells = [
      reference(rival),
      String(score),
      spans(matches),
      rival.description && codeSpan(rival.description),
    ];
    return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  });
  return joined(
    ["# Several entries fit"],
    ["| Entry | Score | Matches | Description |", "| --- | --- | --- | --- |", ...rows],
    [`Choose one with ${quotedCommand`route <entry>`}, or say more.`],
  );
}

function renderCatalog({ catalog, candidates }: Routing, request: string): string[] {
  if (catalog.length === 0)
    return [
      `The catalog is empty. Add a skill with ${quotedCommand`install <source>`}, or write one in \`.agents/skills\`.`,
    ];
  const line = ({ name, description }: RouteEntry) =>
    `${codeSpan(name)}${description && `: ${codeSpan(description)}`}`;
  const nearest = candidates.slice(0, 3).map((one) => `${reference(one)} (${one.score})`);
  return joined(
    ["# Catalog"],
    request.trim() ? ["Nothing fits the request well enough."] : [],
    nearest.length > 0 ? [`Nearest: ${nearest.join(", ")}.`] : [],
    ...Object.entries(titles).map(([kind, title]) =>
      section(`${title}s`, bullets(catalog.filter((entry) => entry.kind === kind).map(line))),
    ),
  );
}

/** Names an entry in the form that `route` accepts as a request. */
export function reference({ kind, name }: RouteTarget): string {
  return codeSpan(`${kind}:${name}`);
}

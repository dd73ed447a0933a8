import { quotedCommand } from "../../platform/hints.js";
import type { Briefing, RouteEntry, RouteTarget, Routing } from "../../types.js";
import { type Block, bullets, codeBlock, codeSpan, joined, section, spans } from "../markdown.js";
import { shortened } from "../text.js";

const titles = { workflow: "Workflow", skill: "Skill", agent: "Agent" } as const;
/** A model may read this output, so a request that finds no winner must not fill its context. */
const most = {
  rivals: 8,
  matches: 12,
  nearest: 3,
  description: 300,
  catalogEntries: 100,
  catalogCharacters: 20_000,
};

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
    kind === "skill" && briefing.folder ? [`Its folder is ${codeSpan(briefing.folder)}.`] : [],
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
  const scores = new Map(candidates.map((one) => [`${one.kind}:${one.name}`, one]));
  const rows = rivals.slice(0, most.rivals).map((rival) => {
    const { score, why = [] } = scores.get(`${rival.kind}:${rival.name}`) ?? {};
    const words = why.flatMap(({ field, matches }) => (field === "phrases" ? [] : matches));
    const cells = [
      reference(rival),
      String(score),
      spans([...new Set(words)].slice(0, most.matches)),
      rival.description && codeSpan(shortened(rival.description, most.description)),
    ];
    return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  });
  return joined(
    ["# Several entries fit"],
    ["| Entry | Score | Matches | Description |", "| --- | --- | --- | --- |", ...rows],
    rivals.length > rows.length ? [`${rivals.length - rows.length} more fit about as well.`] : [],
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
  const nearest = candidates.slice(0, most.nearest).map((one) => `${reference(one)} (${one.score})`);
  const isRequest = request.trim() !== "";
  const head = [
    ["# Catalog"],
    isRequest ? ["Nothing fits the request well enough."] : [],
    nearest.length > 0 ? [`Nearest: ${nearest.join(", ")}.`] : [],
  ];
  if (isRequest && isLong(catalog))
    return joined(...head, [`${quotedCommand`route --list`} shows all ${catalog.length} entries.`]);
  return joined(
    ...head,
    ...Object.entries(titles).map(([kind, title]) =>
      section(`${title}s`, bullets(catalog.filter((entry) => entry.kind === kind).map(line))),
    ),
  );
}

function isLong(catalog: readonly RouteEntry[]): boolean {
  return (
    catalog.length > most.catalogEntries ||
    catalog.reduce((sum, { description }) => sum + description.length, 0) > most.catalogCharacters
  );
}

/** Names an entry in the form that `route` accepts as a request. */
export function reference({ kind, name }: RouteTarget): string {
  return codeSpan(`${kind}:${name}`);
}

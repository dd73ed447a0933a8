import type { StatusResult } from "../../operations/status.js";
import { quotedCommand } from "../../platform/hints.js";
import { defineCommand, withRecursiveFlag } from "../define.js";
import { renderNamesakes } from "../namesakes.js";
import { runInProjects } from "../recursive.js";
import { renderChanges, renderFindings } from "../render.js";
import type { Flags } from "../run.js";
import { paint } from "../terminal.js";
import { commandText, counted, oneLine, plain } from "../text.js";

export const status = () =>
  withRecursiveFlag(
    defineCommand("status", "show the project's state, and what needs attention", [
      ["status", "agents, local changes, and any pending or interrupted change"],
      ["status --exit-code", "exit 1 if `install` has work to do, for a prompt or a script"],
    ]),
  )
    .option("--exit-code", "exit 1 if the disk is behind the project's files")
    .action((flags: Flags & { exitCode?: boolean }) =>
      runInProjects(
        flags,
        async (call) => (await import("../../operations/status.js")).status(call),
        { one: render },
        ({ state, behind }) => (state === "uncertain" ? 3 : Number(behind && flags.exitCode === true)),
      ),
    );

const unsettled = (): Partial<Record<StatusResult["state"], string>> => ({
  running: "Another skillpm is changing this project now.",
  interrupted: `A change was interrupted. Run ${quotedCommand`recover`}.`,
  uncertain: `The state is uncertain. Run ${quotedCommand`recover`}.`,
});

function render(result: StatusResult): string[] {
  const {
    root,
    initialised,
    generation,
    state,
    reason,
    pending,
    agents,
    unservedAgents,
    untrusted,
    findings,
  } = result;
  const lines = initialised
    ? [
        oneLine(
          `${root}: ${counted(result.packageCount, "package")}, ${generation === null ? "no generation yet" : `generation ${generation}`}`,
        ),
        `Agents: ${agents.join(", ")}`,
      ]
    : [oneLine(`${root} has no skillpm.json. Start with ${quotedCommand`install <source>`}.`)];
  if (result.personal) lines.push(oneLine(`Personal: ${describePersonal(result.personal)}`));
  if (unservedAgents.length > 0) {
    lines.push(
      `Detected, but given no skills: ${unservedAgents.join(", ")}. Add with ${quotedCommand`install -a <id>`}.`,
    );
  }
  const alarm = unsettled()[state];
  if (alarm)
    lines.push(paint("red", alarm), ...(reason?.split("\n").map((line) => `  ${plain(line)}`) ?? []));
  if (pending) {
    const title = `Pending: ${pending.command} is prepared as generation ${pending.generation}. Run ${quotedCommand`commit`} or ${quotedCommand`abort`}.`;
    lines.push(oneLine(title), ...renderChanges(pending.changes));
  }
  if (untrusted.length > 0)
    lines.push(
      `Not trusted yet (see ${quotedCommand`trust`}) to:`,
      ...untrusted.map((need) => `  ${commandText(need)}`),
    );
  lines.push(...renderNamesakes(result.namesakes));
  if (result.autosync) lines.push("Autosync is on.");
  if (initialised && findings.length === 0 && !alarm && result.behind)
    lines.push(`Agents still have what the project has dropped. Run ${quotedCommand`install`}.`);
  else if (initialised && findings.length === 0) lines.push("The installed files match the lockfile.");
  return [...lines, ...renderFindings(findings, result.personal?.packages)];
}

function describePersonal({ packages, agents, overrides }: NonNullable<StatusResult["personal"]>): string {
  const parts = [
    ...packages.map((name) => (overrides[name] ? `${name} in place of the team's` : name)),
    ...agents.map((id) => `the agent ${id}`),
    ...Object.entries(overrides).flatMap(([name, how]) =>
      how === "replaced" ? [] : `the team's ${name} ${how}`,
    ),
  ];
  return parts.join(", ") || "nothing on this branch";
}

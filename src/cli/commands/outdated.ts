import { describeRevision, revisionOf } from "../../manifest/package-summary.js";
import type { OutdatedResult } from "../../operations/outdated.js";
import { groupBy } from "../../platform/collections.js";
import { commandLine } from "../../platform/hints.js";
import { commaList, defineCommand, packagesArgument, withRecursiveFlag } from "../define.js";
import { runInProjects } from "../recursive.js";
import { sourceOf } from "../render.js";
import type { Flags } from "../run.js";
import { paint } from "../terminal.js";
import { commandText, oneLine, paragraph, shortened, table } from "../text.js";

export const outdated = () =>
  withRecursiveFlag(
    defineCommand("outdated", "show which packages have something newer", [
      ["outdated", "what update would move, and versions beyond the range"],
      ["outdated --exit-code", "for CI"],
    ]),
  )
    .addArgument(packagesArgument("[name...]", "installed packages; default: all"))
    .option("--exclude <name...>", "leave these at their pins", commaList)
    .option("--personal", "look at your own packages, and not at the team's")
    .option("--exit-code", "exit 1 if update would move a pin")
    .action((names: string[], flags: Flags & { exclude?: string[]; exitCode?: boolean }) =>
      runInProjects(
        flags,
        async (call) =>
          (await import("../../operations/outdated.js")).outdated({ ...call, names, exclude: flags.exclude }),
        { one: render },
        ({ packages, presets = [], problems }) =>
          problems.length > 0 || (flags.exitCode && [...presets, ...packages].some(({ wanted }) => wanted))
            ? 1
            : 0,
      ),
    );

/** So many new skills of one source are named. */
const namedSkills = 10;

function render({ packages, presets = [], problems, newSkills, warnings }: OutdatedResult): string[] {
  const news = [...groupBy(newSkills, ({ source }) => source)].flatMap(([source, skills]) => [
    "",
    oneLine(`New in ${source} since your pins:`),
    ...skills
      .slice(0, namedSkills)
      .flatMap(({ name, description, command }) => [
        `  ${shortened(description === null ? name : `${name}: ${description}`, 100)}`,
        `    ${commandText(command)}`,
      ]),
    ...(skills.length > namedSkills ? [`  and ${skills.length - namedSkills} more, which --json lists`] : []),
  ]);
  if (packages.length + presets.length + problems.length === 0) {
    const isHeld = warnings.some(({ code }) => code === "older-version");
    return [isHeld ? "Newer versions exist, but none of them fits." : "Everything is up to date.", ...news];
  }
  const newer = new Set(
    [...presets, ...packages].flatMap(({ name, latest }) => (latest === null ? [] : name)),
  );
  // It is no use going past a package's own range while another package, which cannot move, rules the version out.
  const held = packages.filter(({ heldBy = [] }) => heldBy.some((by) => !newer.has(by)));
  const beyond = [...newer].filter((name) => !held.some((one) => one.name === name));
  const rows = packages.map(({ name, current, wanted, latest }) => [
    name,
    revisionOf(current),
    wanted ? revisionOf(wanted) : "-",
    latest ?? "-",
    sourceOf(current),
  ]);
  for (const { name, current, wanted, latest } of presets)
    rows.push([
      "(preset)",
      describeRevision(current),
      wanted ? describeRevision(wanted) : "-",
      latest ?? "-",
      name,
    ]);
  return [
    ...(rows.length === 0
      ? []
      : table([["Package", "Current", "Update", "Beyond range", "Source"], ...rows])),
    ...held.map(({ name, latest, heldBy = [] }) =>
      oneLine(`${name} ${latest} does not suit ${heldBy.join(", ")}.`),
    ),
    ...(beyond.length > 0
      ? [commandText(`To go beyond the range, run: ${commandLine`update --latest ${beyond}`}`)]
      : []),
    ...problems.map(({ names, code, message, hint }) => {
      // The source of a skill that has moved or gone was checked.
      const subject = code === "skill-not-found" ? "" : `Could not check ${names.join(", ")}. `;
      return `${paint("red", `error[${code}]:`)} ${paragraph(`${subject}${message}\n  ${hint}`)}`;
    }),
    ...news,
  ];
}

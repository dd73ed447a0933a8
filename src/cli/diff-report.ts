// A diff as text and as Markdown. Both give every package's summary first, and then what runs before what is only read.

import type { PresetChange } from "../manifest/preset-types.js";
import type { ChangeSummary } from "../manifest/public-types.js";
import { stepOf, summaryLines, weightOf } from "../manifest/summary-lines.js";
import type { FileDiff, PackageDiff } from "../types.js";
import { type Block, codeBlock, codeSpan, joined } from "./markdown.js";
import { presetMarkdown } from "./presets.js";
import { renderSummary } from "./render.js";
import { paint } from "./terminal.js";
import { commandText, counted, oneLine, plain } from "./text.js";

type ShownFile = FileDiff & Pick<ChangeSummary["files"][number], "runs">;

/** The files of all packages, each with the name of its package before its path. */
function inReadingOrder(packages: readonly PackageDiff[]): ShownFile[] {
  const all = packages.flatMap(({ name, summary, files }) => {
    const runsOf = new Map(summary.files.map(({ path, runs }) => [path, runs]));
    return files.map((file) => ({
      ...file,
      path: `${name}/${file.path}`,
      runs: runsOf.get(file.path) ?? null,
    }));
  });
  return ["unattended", "script", null].flatMap((runs) => all.filter((file) => file.runs === runs));
}

function titleOf({ summary, path }: PackageDiff): string {
  return path === null ? stepOf(summary) : `your edits in ${path}`;
}

function noteOn({ action, oldMode, newMode, patch }: FileDiff): string {
  const mode = oldMode && newMode && oldMode !== newMode ? `, mode ${oldMode} to ${newMode}` : "";
  const executable = action === "added" && newMode === "755" ? ", executable" : "";
  return `${action}${mode}${executable}${patch === null ? ", binary or too large to show" : ""}`;
}

const colours = { "+": "green", "-": "red", "@": "cyan" } as const;

export function diffText(packages: readonly PackageDiff[]): string[] {
  const coloured = (line: string) => {
    const colour = Object.entries(colours).find(([mark]) => line.startsWith(mark))?.[1];
    return colour ? paint(colour, line) : line;
  };
  return [
    ...packages.flatMap((one) => renderSummary(`${one.name}: ${titleOf(one)}`, one.summary)),
    ...inReadingOrder(packages).flatMap((file) => [
      paint("bold", oneLine(`${file.path}: ${noteOn(file)}`)),
      ...plain(file.patch ?? "")
        .split("\n")
        .slice(0, -1)
        .map(coloured),
    ]),
  ];
}

/** GitHub takes 65,536 characters in the body of a pull request. The rest is for the words of whoever opens it. */
const maxMarkdownBytes = 60_000;

/** Kept free for the headings, and for the note on what is left out. */
const reservedBytes = 600;

/** A command can be of any length, and one must not crowd out the other packages. */
const maxSpanLength = 500;

/** It fits in the body of a pull request. `command` is the one that shows what does not fit. */
export function diffMarkdown(
  packages: readonly PackageDiff[],
  command: string,
  presets: readonly PresetChange[] = [],
): string[] {
  let room = maxMarkdownBytes - reservedBytes;
  const take = (block: Block, inPlaceOf: Block = []): boolean => {
    const more = sizeOf(block) - sizeOf(inPlaceOf);
    if (more > room) return false;
    room -= more;
    return true;
  };

  // Room goes first to naming each preset and package, then to the summaries, and last to the text.
  const namedPresets = presets.map(presetMarkdown).filter(({ heading }) => take(heading));
  const byNeed = [...packages.filter(changesWhatRuns), ...packages.filter((one) => !changesWhatRuns(one))];
  const summaries = new Map<PackageDiff, Block>();
  for (const one of byNeed) if (take(briefSummary(one))) summaries.set(one, briefSummary(one));
  const wholePresets = namedPresets.filter(({ settings }) => take(settings));
  let short = packages.length;
  for (const [one, brief] of summaries) {
    const whole = wholeSummary(one);
    if (!take(whole, brief)) continue;
    summaries.set(one, whole);
    short--;
  }
  const files = inReadingOrder(packages).map((file) => {
    const block = [
      `${codeSpan(file.path)}: ${noteOn(file)}`,
      ...(file.patch ? ["", codeBlock(file.patch, "diff")] : []),
    ];
    const rank = weightOf(file);
    return { runs: file.runs, block, rank, size: sizeOf(block) };
  });
  // A file is shown whole or not at all, since half of a change can pass for all of it.
  const shown = new Set(
    files.toSorted((a, b) => a.rank - b.rank || a.size - b.size).filter(({ block }) => take(block)),
  );

  const hidden = files.filter((file) => !shown.has(file));
  const unattended = hidden.filter(({ runs }) => runs === "unattended").length;
  const shortPresets = presets.length - wholePresets.length;
  const leftOut = [
    ...(shortPresets > 0 ? [`the settings of ${counted(shortPresets, "preset")}`] : []),
    ...(short > 0 ? [`the summary of ${counted(short, "package")}`] : []),
    ...(hidden.length > 0 ? [`the text of ${hidden.length} of ${counted(files.length, "file")}`] : []),
  ].join(" and ");
  const among = unattended > 0 ? ` Files among them that run with nobody asking: ${unattended}.` : "";
  const textOf = (title: string, kind: ShownFile["runs"]): Block[] => {
    const blocks = files.flatMap((file) => (file.runs === kind && shown.has(file) ? [file.block] : []));
    return blocks.length > 0 ? [[`### ${title}`], ...blocks] : [];
  };
  return joined(
    ...namedPresets.flatMap((one) =>
      wholePresets.includes(one) ? [one.heading, one.settings] : [one.heading],
    ),
    ...summaries.values(),
    leftOut
      ? [`**To fit in a pull request, this leaves out ${leftOut}.**${among} ${codeSpan(command)} shows all.`]
      : [],
    ...textOf("What runs with nobody asking", "unattended"),
    ...textOf("Scripts", "script"),
    ...textOf("Text", null),
  );
}

/** With the empty line that follows it. */
function sizeOf(block: Block): number {
  return block.length === 0 ? 0 : Buffer.byteLength(block.join("\n")) + 2;
}

function changesWhatRuns({ summary: { powers, files } }: PackageDiff): boolean {
  return powers?.length !== 0 || files.some(({ runs }) => runs === "unattended");
}

function span(text: string): string {
  const line = commandText(text);
  if (line.length <= maxSpanLength) return codeSpan(line);
  return `${codeSpan(line.slice(0, maxSpanLength).replace(/\p{Cs}$/u, ""))} **(cut short)**`;
}

const headingOf = (one: PackageDiff) => `### ${span(one.name)}: ${span(titleOf(one))}`;

function briefSummary(one: PackageDiff): Block {
  return [headingOf(one), ...(changesWhatRuns(one) ? ["", "- **its powers need a look**"] : [])];
}

function wholeSummary(one: PackageDiff): Block {
  return [
    headingOf(one),
    "",
    ...summaryLines(one.summary).map(({ words, text, isDetail, isWarning }) => {
      const code = text === undefined ? "" : `: ${span(text)}`;
      return `${isDetail ? "  " : ""}- ${isWarning ? `**${words}**` : words}${code}`;
    }),
  ];
}

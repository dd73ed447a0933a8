// The words of a summary, which a diff, a prompt and an error each set out in their own way.

import { skillFileName } from "./names.js";
import { describeSigner, powerNouns, revisionOf } from "./package-summary.js";
import type { ChangeSummary, PackageSummary, PowerChange } from "./public-types.js";

export interface SummaryLine {
  /** skillpm's own words. */
  words: string;
  /** What follows them. It comes from the package or the lockfile, and so is untrusted. */
  text?: string;
  /** Whether it belongs to the line above. */
  isDetail?: boolean;
  isWarning?: boolean;
}

/** So many files are named, and the rest are counted. Those that run with nobody asking are always named. */
const namedFiles = 12;

export function stepOf({ from, to }: ChangeSummary): string {
  return `${from ? revisionOf(from) : "new"} -> ${to ? revisionOf(to) : "removed"}`;
}

export function summaryLines({ from, to, powers, files }: ChangeSummary): SummaryLine[] {
  return [
    ...(to && from?.proposed
      ? [
          {
            words: "the earlier version was only proposed, so its own changes need a review too",
            isWarning: true,
          },
        ]
      : []),
    ...(to ? originLines(from, to) : []),
    ...(powers?.flatMap(powerLines) ?? [{ words: "its powers could not be compared", isWarning: true }]),
    ...fileLines(files),
  ];
}

/** As plain text, indented below the package's name. */
export function summaryText(summary: ChangeSummary): string[] {
  return summaryLines(summary).map(lineText);
}

export function lineText({ words, text, isDetail }: SummaryLine): string {
  return `${isDetail ? "    " : "  "}${words}${text === undefined ? "" : `: ${text.replaceAll("\n", "\\n")}`}`;
}

function originLines(from: PackageSummary | null, to: PackageSummary): SummaryLine[] {
  const aspects: [string, (one: PackageSummary) => string | null | undefined][] = [
    ["source", ({ source: { url, path } }) => (path === "." ? url : `${url} (${path})`)],
    ["patch", ({ patch }) => patch && `${patch.file} (${patch.hash.slice(0, 7)})`],
    ["left out", ({ excluded }) => excluded?.join(", ")],
    ["placement", ({ placement }) => from && placement],
    ["signer", ({ vouched: { signer } }) => signer && describeSigner(signer)],
  ];
  return aspects.flatMap(([words, of]) => {
    const [old, now] = [(from && of(from)) ?? "none", of(to) ?? "none"];
    if (old === now) return [];
    return from ? { words, text: `${old} -> ${now}`, isWarning: words === "source" } : { words, text: now };
  });
}

const verbs = { added: "adds", removed: "drops", changed: "changes" };

function powerLines({ action, power, detail, was, matcherChanged, files }: PowerChange): SummaryLine[] {
  const named = files.slice(0, namedFiles).join(", ") + (files.length > namedFiles ? ", …" : "");
  return [
    { words: `${verbs[action]} ${powerNouns[power]}`, text: detail, isWarning: true },
    ...(was === null ? [] : [{ words: "was", text: was, isDetail: true }]),
    ...(matcherChanged ? [{ words: "with another matcher", isDetail: true }] : []),
    ...(action === "changed" && files.length > 0 ? [{ words: "through", text: named, isDetail: true }] : []),
  ];
}

const marks = {
  unattended: ", runs with nobody asking",
  dropped: ", ran with nobody asking",
  script: ", a script",
};

type ChangedFile = ChangeSummary["files"][number];

/** Where there is no room for all files, those with the lowest number get it. */
export function weightOf({ path, action, runs }: ChangedFile): number {
  if (runs === "unattended") return 0;
  if (`/${path}`.endsWith(`/${skillFileName}`)) return 1;
  return action === "removed" ? 4 : runs === "script" ? 2 : 3;
}

function fileLines(files: readonly ChangedFile[]): SummaryLine[] {
  if (files.length === 0) return [{ words: "no file changes" }];
  const counts = ["modified", "added", "removed"].flatMap((action) => {
    const { length } = files.filter((file) => file.action === action);
    return length > 0 ? `${length} ${action}` : [];
  });
  const first = new Set(files.toSorted((a, b) => weightOf(a) - weightOf(b)).slice(0, namedFiles));
  const isNamed = (file: ChangedFile) => first.has(file) || file.runs === "unattended";
  const [named, rest] = [files.filter(isNamed), files.filter((file) => !isNamed(file))];
  const scripts = rest.filter(({ runs }) => runs === "script").length;
  const more = `and ${rest.length} more${scripts > 0 ? `, with scripts among them: ${scripts}` : ""}`;
  return [
    { words: `files: ${counts.join(", ")}` },
    ...named.map(({ path, action, runs }) => ({
      words: action + (runs ? marks[action === "removed" && runs === "unattended" ? "dropped" : runs] : ""),
      text: path,
      isDetail: true,
    })),
    ...(rest.length > 0 ? [{ words: more, isDetail: true }] : []),
  ];
}

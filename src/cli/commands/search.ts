import type { FoundPackage } from "../../manifest/public-types.js";
import type { SearchResult } from "../../operations/search.js";
import { firstFew } from "../../platform/errors.js";
import type { ChangeResult } from "../../types.js";
import { defineCommand, wholeNumber, withPolicyFlag } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";
import { paint, print, printPendingWarnings, terminal } from "../terminal.js";
import { commandText, counted, oneLine, paragraph, shortened } from "../text.js";

interface SearchFlags extends Flags {
  in?: string[];
  public?: boolean;
  limit?: number;
}

/** In a terminal the results are printed before the question, and what is left to print is the install, if any. */
type Outcome = SearchResult & { picked?: { change: ChangeResult | undefined } };

const usualLimit = 8;

export const search = () =>
  withPolicyFlag(
    defineCommand("search", "find skills and extensions", [
      ["search fill in a pdf form", "in your catalogs and the project's sources"],
      ["search pdf --in anthropics/skills", "in this source"],
      ["search pdf --public", "also in the public directory"],
    ])
      .argument("[words...]", "a name, or what it should do")
      .option("--in <source...>", "look in these instead")
      .option("--public", "also send the words to the directory that `npx skills find` uses")
      .option(
        "--limit <count>",
        `show at most this many; default: ${usualLimit}, or all with --json`,
        wholeNumber,
      )
      .option("--offline", "use only what is on this machine")
      .option("-y, --yes", "never prompt"),
  ).action((words: string[], flags: SearchFlags) =>
    run<Outcome>(
      flags,
      async (call) => {
        const result = await (await import("../../operations/search.js")).search({
          ...call,
          query: words.join(" "),
          sources: flags.in,
          public: flags.public,
          limit: flags.limit ?? (flags.json ? undefined : usualLimit),
        });
        if (!call.prompts || result.packages.every(({ installed, forbidden }) => installed || forbidden))
          return result;
        printPendingWarnings();
        print(render(result));
        const picked = await (await import("../prompts.js")).pickFound(result.packages, call.signal);
        const [first] = picked;
        const selectors = (kind: FoundPackage["kind"]) =>
          picked.flatMap((one) => (one.kind === kind ? one.selector : []));
        const change =
          first &&
          (await (
            await import("../../operations/install.js")
          ).install({
            ...call,
            global: result.global,
            sources: [first.source],
            skills: selectors("skill"),
            extensions: selectors("extension"),
            as: first.as ?? undefined,
          }));
        return { ...result, picked: { change } };
      },
      ({ picked, ...result }) =>
        picked ? (picked.change ? renderChange(picked.change) : []) : render(result),
      // Exit 1 says that nothing changed, so it cannot follow an install.
      ({ problems, picked }) => (problems.length > 0 && !picked?.change ? 1 : 0),
    ),
  );

function render({ packages, total, sources, problems }: SearchResult): string[] {
  const more = total - packages.length;
  const nothing = total === 0 && sources.length > 0;
  return [
    ...packages.flatMap((one, at) => [...(at === 0 ? [] : [""]), ...renderFound(one)]),
    ...(more > 0 ? ["", `And ${more} more; --limit ${total} shows all.`] : []),
    ...(nothing ? [oneLine(`Nothing matches in ${firstFew(sources, 5).join(", ")}.`)] : []),
    ...problems.map(
      ({ source, code, message, hint }) =>
        `${paint("red", `error[${code}]:`)} ${paragraph(`Could not search ${source}. ${message}\n  ${hint}`)}`,
    ),
  ];
}

function renderFound(found: FoundPackage): string[] {
  const { name, kind, source, description, installed, forbidden, installs, install } = found;
  const marks = [
    ...(kind === "skill" ? [] : [kind]),
    ...(installs === null ? [] : [counted(installs, "install")]),
    ...(installed ? ["installed"] : []),
    ...(forbidden ? ["forbidden by policy"] : []),
  ];
  // A program that reads the output has no window to fit, and needs more of a description to choose by.
  const { columns = 300 } = terminal().stdout;
  return [
    `${paint("bold", oneLine(name))}  ${oneLine(source)}${marks.length > 0 ? `  [${marks.join(", ")}]` : ""}`,
    // The quotes keep a description from passing for the line below it.
    ...(description ? [`  "${shortened(description, Math.max(columns, 80) - 4)}"`] : []),
    ...(forbidden ? [`  ${paint("red", oneLine(`${forbidden}.`))}`] : []),
    `  ${paint("cyan", commandText(install))}`,
  ];
}

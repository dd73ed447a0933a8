import type { Pins } from "../../manifest/schemas/lockfile.js";
import type { PlacementChoice } from "../../manifest/vocabulary.js";
import { assertDefined, groupBy } from "../../platform/collections.js";
import { firstFew, listed, SkillpmError } from "../../platform/errors.js";
import { shellWord } from "../../platform/hints.js";
import type { Source, SourceContext } from "../sources/source.js";
import { allSkills, neededRoot, warnOfLeftOut, warnOfUnsearched } from "./all.js";
import { richExtensions } from "./extensions.js";
import { standingFinder } from "./installed.js";
import {
  abridged,
  mainCopies,
  matchExclusions,
  matchOffers,
  noSuchExtension,
  refuseBroken,
  selectExtensions,
  suggestionFor,
  withoutNamesakes,
} from "./match.js";
import type { Offer } from "./skills.js";
import { discover, discoverAll } from "./skills.js";

export interface Selection {
  /** Whether agents shall get the folders themselves. */
  link?: boolean | undefined;
  skills: readonly string[];
  all: boolean;
  extensions: readonly string[];
  exclude: readonly string[];
  /** The placement that was asked for. Without one, an extension keeps its own, and a new one is native. */
  placement?: PlacementChoice | undefined;
  as: string | undefined;
  /** Asks the user to choose when a source has several packages and none is selected. */
  choose: ((source: string, offers: readonly Offer[]) => Promise<readonly Offer[]>) | undefined;
}

/**
 * Returns the packages that the selection picks from one source, and all that were on offer. Each selector that picked
 * something is added to `matched`, so that the caller can report those that matched in no source.
 */
export async function selectFrom(
  source: Source,
  selection: Selection,
  { matched, pins }: { matched: Set<string>; pins: Pins },
  context: SourceContext,
): Promise<{ offers: Offer[]; selected: Offer[] }> {
  const { skills, all, extensions } = selection;
  const namesSkills = source.spec.skill !== undefined || skills.length > 0 || all;
  const named = extensions.length > 0 ? await selectExtensions(source, selection, matched) : undefined;
  if (named && !namesSkills) return named;
  const offers = namesSkills
    ? await discover(source, all && selection.exclude.length === 0)
    : await discoverAll(source);
  const own = offers.filter(({ kind }) => kind === "skill");
  const open = namesSkills ? [] : await openChoice(source, offers, selection, pins, context);
  const chosen = await selectSkills(
    source,
    own,
    open.filter(({ kind }) => kind === "skill"),
    selection,
    { matched, pins },
    context,
  );
  const others = named?.selected ?? open.filter(({ kind }) => kind === "extension");
  refuseBroken(source, others, selection.as !== undefined);
  const rich = others.length === 0 && (all || !namesSkills) ? await richExtensions(source) : [];
  if (rich.length > 0) {
    const where =
      rich.length === 1
        ? `add -e ${shellWord(assertDefined(rich[0]))} instead`
        : `--list shows its extensions, and -e installs one`;
    context.warn(
      "left-behind",
      `Only skills are taken from ${source.spec.source}, and not its subagents, commands, hooks or MCP servers; for those, ${where}.`,
    );
  }
  return { offers: [...offers, ...(named?.offers ?? [])], selected: [...chosen, ...others] };
}

async function selectSkills(
  source: Source,
  offers: readonly Offer[],
  picked: readonly Offer[],
  selection: Selection,
  { matched, pins }: { matched: Set<string>; pins: Pins },
  context: SourceContext,
): Promise<Offer[]> {
  const { skill, path: base } = source.spec;
  const own = matchOffers(offers, skill === undefined ? [] : [skill], base);
  const named = matchOffers(offers, selection.skills, base);
  const exclusions = matchExclusions(offers, selection.exclude, base);
  for (const [selector, found] of [...named, ...exclusions]) if (found.length > 0) matched.add(selector);
  if (skill !== undefined && own.get(skill)?.length === 0) throw noSuchSkill([skill], offers);

  const excluded = new Set([...exclusions.values()].flat());
  const kept = (list: readonly Offer[]) => list.filter((offer) => !excluded.has(offer));
  const asked = [picked, ...own.values(), ...named.values()];
  const selected = new Set(kept([...asked.flat(), ...(selection.all ? allSkills(offers, excluded) : [])]));
  // A copy that was singled out comes first, and then one that is installed already, whatever their places.
  const singled = new Set(asked.filter((found) => found.length === 1).flat());
  const isInstalled = ({ name, path }: Offer) => pins.get(selection.as ?? name)?.source.path === path;
  const main = mainCopies(selected, (offer) =>
    singled.has(offer) ? "0" : isInstalled(offer) ? "1" : `2${offer.rank}`,
  );
  refuseBroken(source, main, selection.as !== undefined);
  const unique = await withoutNamesakes(source, main);
  if (selection.all) unique.push(...(await neededRoot(source, kept(offers), unique)));
  if (selection.as !== undefined && unique.length > 1) throw asNeedsOne(unique.length);

  const guessed = unique.filter((offer) => !singled.has(offer));
  warnOfCopies(guessed, [...selected], main, context);
  const names = new Set(unique.map(({ name }) => name));
  const leftOut: Offer[] = [];
  for (const offer of kept(offers)) {
    if (selected.has(offer) || offer.visibility === "nested") continue;
    const { name, passedOver, problem = offer.nameProblem } = offer;
    // A fixture may be broken on purpose.
    if (problem && passedOver !== "fixture" && !(selection.all && passedOver))
      context.warn("broken-skill", `${problem}; that skill was not selected.`);
    else if (selection.all && !names.has(name)) leftOut.push(offer);
  }
  warnOfLeftOut(source, leftOut, context);
  if (selection.all) await warnOfUnsearched(source, offers, "--all", context);
  return unique;
}

function warnOfCopies(
  taken: readonly Offer[],
  candidates: readonly Offer[],
  main: readonly Offer[],
  context: SourceContext,
): void {
  const best = new Set(main);
  const copies = groupBy(
    candidates.filter((offer) => !best.has(offer) && !offer.passedOver),
    ({ name }) => name,
  );
  const lines = taken.flatMap(({ name, path }) => {
    const others = copies.get(name)?.map((copy) => copy.path);
    return others ? `${path}, and not ${firstFew(others, 2).join(", ")}` : [];
  });
  if (lines.length === 0) return;
  const subject = lines.length === 1 ? "A skill has" : `${lines.length} skills have`;
  context.warn(
    "copies",
    `${subject} several copies in the source; -s with a path selects another. Taken:${listed(firstFew(lines, 5))}`,
  );
}

/**
 * Decides what to install when nothing was selected. If the source has at most one skill and at most one extension, the
 * skill is taken, or else the extension. Otherwise the user has to choose.
 */
async function openChoice(
  source: Source,
  offers: readonly Offer[],
  { choose }: Selection,
  pins: Pins,
  { scope }: SourceContext,
): Promise<Offer[]> {
  const listable = offers.filter(({ visibility }) => visibility !== "nested");
  const sound = listable.filter(({ problem, nameProblem: unsafe }) => !problem && !unsafe);
  if (sound.length === 0) return listable;
  const meant = sound.filter(({ passedOver }) => !passedOver);
  const kinds = [...groupBy(meant.length > 0 ? meant : sound, ({ kind }) => kind)].map(([kind, all]) => ({
    kind,
    all,
    names: [...new Set(all.map(({ name }) => name))],
  }));
  const [first, second] = kinds;
  if (first?.names.length === 1 && (second?.names.length ?? 0) <= 1) return first.all;
  if (choose) {
    const standingOf = standingFinder(scope, pins, source.spec, sound);
    // Offers are shared and compared by identity, so the marks go on copies.
    const marked = new Map<Offer, Offer>(
      mainCopies(sound).map((offer) => [
        standingOf(offer).installed ? { ...offer, installed: true } : offer,
        offer,
      ]),
    );
    return (await choose(source.spec.source, [...marked.keys()])).flatMap((one) => marked.get(one) ?? []);
  }
  const has = kinds.map(
    ({ kind, names }) => `${names.length} ${kind}${names.length === 1 ? "" : "s"}: ${abridged(names)}`,
  );
  const hints = kinds.map(({ kind }) =>
    kind === "skill"
      ? "Choose with --skill <name...>, or take them all with --all."
      : "Choose extensions with --extension <name...>.",
  );
  throw new SkillpmError(
    "choice-needed",
    `${source.spec.source} has ${has.join("; and ")}.`,
    hints.join(" "),
  );
}

export function refuseUnmatched(
  { skills, extensions, exclude }: Selection,
  matched: ReadonlySet<string>,
  offers: readonly Offer[],
): void {
  const unmatched = (selectors: readonly string[]) => selectors.filter((selector) => !matched.has(selector));
  const ofKind = (kind: Offer["kind"]) => offers.filter((offer) => offer.kind === kind);
  const onlyExtensions = ofKind("skill").length === 0 && extensions.length > 0;
  const noExtensions = unmatched([...extensions, ...(onlyExtensions ? exclude : [])]);
  if (noExtensions.length > 0) throw noSuchExtension(noExtensions, ofKind("extension"));
  const noSkills = unmatched([...skills, ...exclude]);
  if (noSkills.length > 0) throw noSuchSkill(noSkills, ofKind("skill"));
}

function noSuchSkill(selectors: readonly string[], offers: readonly Offer[]): SkillpmError {
  const nested = offers.find(({ name, visibility }) => visibility === "nested" && selectors.includes(name));
  const names = [
    ...new Set(offers.filter(({ visibility }) => visibility !== "nested").map(({ name }) => name)),
  ];
  const hint = nested
    ? `${nested.name} is part of another skill; select it by its path: -s ${shellWord(nested.path)}`
    : `${suggestionFor(selectors, names)}The skills are: ${abridged(names)}. An extension is chosen with -e, and a branch, tag or commit goes after #, not @.`;
  const broken = offers.flatMap(({ problem }) => problem ?? []);
  const unread = broken.length > 0 ? ` These could not be read:${listed(broken)}` : "";
  return new SkillpmError(
    "skill-not-found",
    `The source has no skill ${selectors.map((text) => `"${text}"`).join(", ")}.${unread}`,
    hint,
  );
}

export function asNeedsOne(count: number): SkillpmError {
  return new SkillpmError(
    "usage",
    `--as names one package, and ${count} are selected.`,
    "Select one with --skill <name> or --extension <name>.",
  );
}

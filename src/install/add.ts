import { join, posix } from "node:path";
import { nameProblem, normaliseName } from "../manifest/names.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { Request } from "../manifest/schemas/project.js";
import { groupBy, mapConcurrently } from "../platform/collections.js";
import { listed, SkillpmError, shellWord } from "../platform/errors.js";
import { realPathOf } from "../platform/files.js";
import { discover, type Offer } from "./discover.js";
import { isSameRevision } from "./latest.js";
import { allOffers, matchExclusions, matchOffers, refuseBroken, withoutNamesakes } from "./select.js";
import { folderAt } from "./sources/folder.js";
import { sourcesAtOnce, withSource } from "./sources/open.js";
import type { Source, Workspace } from "./sources/source.js";
import { isLocal, specOfRequest } from "./sources/spec.js";
import type { SourceSpec } from "./sources/spec-type.js";
import { type Choice, type StagedPackage, stagePackages } from "./stage.js";
import { homeOf } from "./wants.js";

export interface Selection {
  skills: readonly string[];
  all: boolean;
  exclude: readonly string[];
  as: string | undefined;
  /** Asks the user, and gives paths. */
  choose: ((source: string, offers: readonly Offer[]) => Promise<readonly string[]>) | undefined;
}

export interface Additions {
  staged: StagedPackage[];
  /** Every selected name, with those that keep their pins. */
  names: string[];
}

/** Selects from each source, and stages whatever is not already pinned at that source and ref. */
export async function addFromSources(
  specs: readonly SourceSpec[],
  selection: Selection,
  pins: Pins,
  workspace: Workspace,
): Promise<Additions> {
  const matched = new Set<string>();
  const offered: Offer[] = [];
  // Prompts come one at a time.
  const results = await mapConcurrently(specs, selection.choose ? 1 : sourcesAtOnce, (spec) =>
    withSource(spec, workspace, async (source) => {
      const offers = await discover(source);
      for (const offer of offers) offered.push(offer);
      const selected = await selectFrom(source, offers, selection, matched, workspace);
      if (specs.length === 1) refuseUnmatched(selection, matched, offers);
      const choices = selected.map((offer) => choiceOf(source, offer, selection.as, pins));
      const fresh = choices.filter((choice) => !keepsPin(source, choice, offers, workspace));
      return {
        staged: await stagePackages(source, fresh, workspace),
        names: choices.map(({ name }) => name),
      };
    }),
  );
  refuseUnmatched(selection, matched, offered);
  const names = results.flatMap((result) => result.names);
  if (names.length === 0)
    throw new SkillpmError("usage", "No skill is left to install.", "Select more, or exclude less.");
  if (selection.as !== undefined && names.length > 1) throw asNeedsOne(names.length);
  const staged = groupBy(
    results.flatMap((result) => result.staged),
    ({ name }) => name,
  );
  for (const [name, [first, ...others]] of staged) {
    const rival = others.find(({ pin }) => pin.digest !== first.pin.digest);
    if (rival) throw nameTaken(name, first.pin, placeOf(rival.pin.source));
  }
  return { staged: [...staged.values()].map(([first]) => first), names };
}

async function selectFrom(
  source: Source,
  offers: readonly Offer[],
  selection: Selection,
  matched: Set<string>,
  { context }: Workspace,
): Promise<Offer[]> {
  const { skill, path: base } = source.spec;
  const own = matchOffers(offers, skill === undefined ? [] : [skill], base);
  const named = matchOffers(offers, selection.skills, base);
  const exclusions = matchExclusions(offers, selection.exclude, base);
  for (const [selector, found] of [...named, ...exclusions]) if (found.length > 0) matched.add(selector);
  if (skill !== undefined && own.get(skill)?.length === 0) throw noSuchSkill([skill], offers);

  const excluded = new Set([...exclusions.values()].flat());
  const wanted = [...own.values(), ...named.values(), selection.all ? allOffers(offers) : []].flat();
  const isOpen = skill === undefined && selection.skills.length === 0 && !selection.all;
  const selected = new Set(
    (isOpen ? await openChoice(source, offers, selection) : wanted).filter((offer) => !excluded.has(offer)),
  );
  refuseBroken(source, [...selected], selection.as !== undefined);
  const unique = await withoutNamesakes(source, [...selected]);
  if (selection.as !== undefined && unique.length > 1) throw asNeedsOne(unique.length);

  const names = new Set(unique.map(({ name }) => name));
  for (const offer of offers) {
    if (selected.has(offer) || excluded.has(offer) || offer.standing === "nested") continue;
    const problem = offer.problem ?? offer.nameProblem;
    if (problem) context.warn("broken-skill", `${problem}; that skill was not selected.`);
    else if (selection.all && !names.has(offer.name)) {
      context.warn(
        "left-out",
        `--all leaves out ${offer.name}, the source's own; add it with -s ${shellWord(offer.path)}`,
      );
    }
  }
  return unique;
}

/** Nothing was selected: a source with one skill needs no choice, and any other needs the user. */
async function openChoice(source: Source, offers: readonly Offer[], { choose }: Selection): Promise<Offer[]> {
  const listable = offers.filter(({ standing }) => standing !== "nested");
  const sound = listable.filter(({ problem, nameProblem: unsafe }) => !problem && !unsafe);
  if (sound.length === 0) return listable;
  const names = [...new Set(sound.map(({ name }) => name))];
  if (names.length === 1) return sound;
  if (choose) {
    const paths = new Set(await choose(source.spec.source, sound));
    return sound.filter(({ path }) => paths.has(path));
  }
  const message = `${source.spec.source} has ${names.length} skills: ${abridged(names)}.`;
  throw new SkillpmError(
    "choice-needed",
    message,
    "Choose with --skill <name...>, or take them all with --all.",
  );
}

function choiceOf({ spec }: Source, offer: Offer, alias: string | undefined, pins: Pins): Choice {
  const name = alias === undefined ? offer.name : normaliseName(alias);
  const problem = nameProblem(name);
  if (problem)
    throw new SkillpmError(
      "usage",
      `The name "${alias}" ${problem}.`,
      "Give --as a plain name, such as my-skill.",
    );
  const request: Request = {
    source: spec.source,
    ...(spec.ref === undefined ? {} : { ref: spec.ref }),
    ...(offer.path === "." && offer.name === name && spec.path === undefined ? {} : { path: offer.path }),
  };
  return { name, path: offer.path, request, previous: pins.get(name) };
}

/** Installing what is already there moves no remote pin; `update` does that. Throws if the name is another's. */
function keepsPin(
  source: Source,
  choice: Choice,
  offers: readonly Offer[],
  { scope, context }: Workspace,
): boolean {
  const { name, path, previous } = choice;
  if (!previous) return false;
  const [was, now] = [previous.source, { ...source.spec, path }];
  const home = ({ url }: { url: string }) => (isLocal({ url }) ? folderAt(scope.root, url) : homeOf(url));
  const folderOf = (place: typeof was | typeof now) => realPathOf(join(home(place), place.path));
  const sameHome = was.type === now.type && home(was) === home(now);
  const samePlace =
    was.type === "folder" && now.type === "folder"
      ? folderOf(was) === folderOf(now)
      : sameHome && was.path === path;
  const hasMoved = !samePlace && sameHome && !offers.some((offer) => offer.path === was.path);
  // An archive's address usually holds its version, so that is its ref.
  const series = ({ url }: { url: string }) => url.replace(/(?<=[-_/=]v?)\d+(\.\d+)+/g, "");
  const isNextArchive = was.type === "archive" && was.path === path && series(was) === series(now);
  if (!samePlace && !isNextArchive && !(hasMoved && (source.spec.path ?? ".") === "."))
    throw nameTaken(name, previous, placeOf(now));
  const asked = previous.request && specOfRequest(previous.request);
  if (isLocal(was) || !samePlace || !asked || asked.url !== now.url) return false;
  if (now.ref !== undefined && now.ref !== asked.ref) return false;
  if (!isSameRevision(was, source.pinAt(path))) {
    const remedy =
      now.ref === asked.ref
        ? `\`skillpm update ${shellWord(name)}\` moves it to what the source has now`
        : `to leave ${asked.ref}, give another ref`;
    context.warn("pin-kept", `${name} stays at its pin; ${remedy}.`);
  }
  return true;
}

function refuseUnmatched(
  { skills, exclude }: Selection,
  matched: ReadonlySet<string>,
  offers: readonly Offer[],
): void {
  const unmatched = [...skills, ...exclude].filter((selector) => !matched.has(selector));
  if (unmatched.length > 0) throw noSuchSkill(unmatched, offers);
}

function noSuchSkill(selectors: readonly string[], offers: readonly Offer[]): SkillpmError {
  const nested = offers.find(({ name, standing }) => standing === "nested" && selectors.includes(name));
  const names = [...new Set(offers.filter(({ standing }) => standing !== "nested").map(({ name }) => name))];
  const hint = nested
    ? `${nested.name} is part of another skill; select it by its path: -s ${shellWord(nested.path)}`
    : `The skills are: ${abridged(names)}. A branch, tag or commit goes after #, not @.`;
  const broken = offers.flatMap(({ problem }) => problem ?? []);
  const unread = broken.length > 0 ? ` These could not be read:${listed(broken)}` : "";
  return new SkillpmError(
    "skill-not-found",
    `The source has no skill ${selectors.map((text) => `"${text}"`).join(", ")}.${unread}`,
    hint,
  );
}

function nameTaken(name: string, holder: Pin, rival: string): SkillpmError {
  return new SkillpmError(
    "name-conflict",
    `The name ${name} belongs to ${placeOf(holder.source)}, so ${rival} cannot have it.`,
    `Install it under another name with --as <name>, or first run \`skillpm remove ${shellWord(name)}\`.`,
  );
}

function asNeedsOne(count: number): SkillpmError {
  return new SkillpmError(
    "usage",
    `--as names one skill, and ${count} are selected.`,
    "Select one with --skill <name>.",
  );
}

function placeOf({ url, path }: { url: string; path: string }): string {
  return path === "." ? url : `${url} (${posix.normalize(path)})`;
}

function abridged(names: readonly string[]): string {
  return names.length > 30
    ? `${names.slice(0, 30).join(", ")} and ${names.length - 30} more (see --list)`
    : names.join(", ");
}

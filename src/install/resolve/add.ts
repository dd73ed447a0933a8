import { join, posix } from "node:path";
import { choicesOf } from "../../manifest/extension/choices.js";
import { withoutEmpty } from "../../manifest/json.js";
import { nameProblem, normaliseName } from "../../manifest/names.js";
import { followsPlugins } from "../../manifest/plugin-dependencies.js";
import type { Pin, Pins } from "../../manifest/schemas/lockfile.js";
import type { Request } from "../../manifest/schemas/project.js";
import { assertDefined, groupBy, mapConcurrently } from "../../platform/collections.js";
import { SkillpmError } from "../../platform/errors.js";
import { realPathOf } from "../../platform/files.js";
import { quotedCommand } from "../../platform/hints.js";
import { extensionNameProblem } from "../discover/discovered.js";
import type { Selection } from "../discover/select.js";
import { asNeedsOne, refuseUnmatched, selectFrom } from "../discover/select.js";
import { type Offer } from "../discover/skills.js";
import { folderAt } from "../sources/folder.js";
import { sourcesAtOnce, withSource } from "../sources/open.js";
import type { Source, StagingContext } from "../sources/source.js";
import { isLocal, specOfRequest } from "../sources/spec/spec.js";
import type { SourceSpec } from "../sources/spec/type.js";
import { namingSubmodules } from "../sources/submodules.js";
import { stageSelected } from "../stage/follow.js";
import { type SelectedPackage, type StagedPackage } from "../stage/stage.js";
import { homeOf } from "./constraints.js";
import { isSameRevision } from "./versions.js";

export interface Additions {
  staged: StagedPackage[];
  /** Every selected name, including those that keep their pins and so were not staged. */
  names: string[];
  /** The words of `exclude` that may name components of the selected extensions, and those that named a package. */
  components: { words: string[]; optional: Set<string> };
}

/** Selects from each source, and stages whatever is not already pinned at that source and ref. */
export async function addFromSources(
  specs: readonly SourceSpec[],
  selection: Selection,
  pins: Pins,
  context: StagingContext,
): Promise<Additions> {
  const matched = new Set<string>();
  const offered: Offer[] = [];
  // Only a staged extension can tell what components it has.
  const ofPackages = { ...selection, exclude: selection.extensions.length > 0 ? [] : selection.exclude };
  // Sources are opened one at a time when the user may be asked, so that prompts do not overlap.
  const results = await mapConcurrently(specs, selection.choose ? 1 : sourcesAtOnce, (spec) =>
    withSource(spec, context, (source) =>
      namingSubmodules(source, flagsOf(selection), context, async () => {
        const { offers, selected } = await selectFrom(source, selection, { matched, pins }, context);
        for (const offer of offers) offered.push(offer);
        if (specs.length === 1) refuseUnmatched(ofPackages, matched, offers);
        const choices = selected.map((offer) => selectedPackage(source, offer, selection, pins));
        const fresh = choices.filter((choice) => !keepsPin(source, choice, offers, context));
        return {
          staged: await stageSelected(source, fresh, context),
          names: choices.map(({ name }) => name),
        };
      }),
    ),
  );
  refuseUnmatched(ofPackages, matched, offered);
  const names = results.flatMap((result) => result.names);
  if (names.length === 0)
    throw new SkillpmError("usage", "Nothing is left to install.", "Select more, or exclude less.");
  if (selection.as !== undefined && names.length > 1) throw asNeedsOne(names.length);
  const staged = groupBy(
    results.flatMap((result) => result.staged),
    ({ name }) => name,
  );
  for (const [name, [first, ...others]] of staged) {
    const rival = others.find(({ pin }) => pin.digest !== first.pin.digest || pin.kind !== first.pin.kind);
    if (rival) throw nameTaken(name, first.pin, placeOf(rival.pin.source));
  }
  const isWithheld = (word: string) =>
    selection.extensions.includes("*") &&
    offered.some(({ kind, name }) => kind === "extension" && name === normaliseName(word));
  const words =
    selection.extensions.length === 0 ? [] : selection.exclude.filter((word) => !isWithheld(word));
  return {
    staged: [...staged.values()].map(([first]) => first),
    names,
    components: { words, optional: matched },
  };
}

function flagsOf({ skills, extensions, all }: Selection): string[] {
  const list = (flag: string, words: readonly string[]) => (words.length > 0 ? [flag, ...words] : []);
  return [...list("-s", skills), ...list("-e", extensions), ...(all ? ["--all"] : [])];
}

export function selectedPackage(
  { spec }: Source,
  offer: Offer,
  { as: alias, placement, link }: Selection,
  pins: Pins,
): SelectedPackage {
  const name = alias === undefined ? offer.name : normaliseName(alias);
  const { kind, entry, remote, marketplace, version } = offer;
  const problem = (kind === "skill" ? nameProblem : extensionNameProblem)(name);
  if (problem)
    throw new SkillpmError(
      "usage",
      `The name "${alias}" ${problem}.`,
      "Give --as a plain name, such as my-skill.",
    );
  // The marketplace's folder is recorded instead of the extension's, so updates find the entry even if it moves.
  const path = marketplace ?? offer.path;
  const previous = pins.get(name);
  const chosen = withoutEmpty({
    placement: placement ?? (previous ? choicesOf(name, previous).placement : "native"),
    exclude: previous?.request?.exclude,
  });
  const request: Request = {
    source: spec.source,
    ...(spec.ref === undefined ? {} : { ref: spec.ref }),
    ...(path === "." && (kind === "extension" || offer.name === name) && spec.path === undefined
      ? {}
      : { path }),
    ...(kind === "extension" ? { extension: offer.name, ...chosen } : {}),
    ...(link ? { link } : {}),
  };
  return {
    kind,
    name,
    path: offer.path,
    request,
    previous,
    dropsIgnored: true,
    followsPlugins: followsPlugins(request, previous),
    entry,
    remote,
    marketplace,
    version,
  };
}

/**
 * Whether a package that is installed again keeps its pin. One from a remote source does while its place and ref are
 * the same, because moving pins is the job of `update`. Throws if the name belongs to a different package.
 */
function keepsPin(
  source: Source,
  choice: SelectedPackage,
  offers: readonly Offer[],
  context: StagingContext,
): boolean {
  const { scope } = context;
  const { name, previous, request } = choice;
  if (!previous) return false;
  const path = choice.remote ? assertDefined(choice.marketplace) : choice.path;
  const [was, now] = [previous.listedIn ?? previous.source, { ...source.spec, path }];
  const earlierName = previous.request?.extension ?? request?.extension;
  if (previous.kind !== choice.kind || (choice.marketplace && earlierName !== request?.extension))
    throw nameTaken(name, previous, `the ${choice.kind} in ${placeOf(now)}`);
  const home = ({ url }: { url: string }) => (isLocal({ url }) ? folderAt(scope.root, url) : homeOf(url));
  const folderOf = (place: typeof was | typeof now) => realPathOf(join(home(place), place.path));
  const sameHome = was.type === now.type && home(was) === home(now);
  const samePlace =
    was.type === "folder" && now.type === "folder"
      ? folderOf(was) === folderOf(now)
      : sameHome && was.path === path;
  const hasMoved = !samePlace && sameHome && !offers.some((offer) => offer.path === was.path);
  // An archive's address usually holds its version, so addresses that differ only in that are the same package.
  const series = ({ url }: { url: string }) => url.replace(/(?<=[-_/=]v?)\d+(\.\d+)+/g, "");
  const isNextArchive = was.type === "archive" && was.path === path && series(was) === series(now);
  if (!samePlace && !isNextArchive && !(hasMoved && (source.spec.path ?? ".") === "."))
    throw nameTaken(name, previous, placeOf(now));
  const asked = previous.request && specOfRequest(previous.request);
  if (isLocal(was) || !samePlace || !asked || asked.url !== now.url) return false;
  if (now.ref !== undefined && now.ref !== asked.ref && now.ref !== asked.refAndSkill) return false;
  if (!isSameRevision(was, source.pinAt(path))) {
    const remedy =
      now.ref === asked.ref
        ? `${quotedCommand`update ${name}`} moves it to what the source has now`
        : `to leave ${asked.ref}, give another ref`;
    context.warn("pin-kept", `${name} stays at its pin; ${remedy}.`);
  }
  return true;
}

function nameTaken(name: string, holder: Pin, rival: string): SkillpmError {
  return new SkillpmError(
    "name-conflict",
    `The name ${name} belongs to ${placeOf(holder.source)}, so ${rival} cannot have it.`,
    `${holder.request?.link ? "First" : "Install it under another name with --as <name>, or first"} run ${quotedCommand`remove ${name}`}.`,
  );
}

function placeOf({ url, path }: { url: string; path: string }): string {
  return path === "." ? url : `${url} (${posix.normalize(path)})`;
}

import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import greater from "semver/functions/gt.js";
import prerelease from "semver/functions/prerelease.js";
import valid from "semver/functions/valid.js";
import { normaliseName, skillFileName } from "../../manifest/names.js";
import { withoutPatch } from "../../manifest/patches/record.js";
import type { PluginDependency } from "../../manifest/plugin-dependencies.js";
import type { Pin, PinnedSource } from "../../manifest/schemas/lockfile.js";
import type { Request } from "../../manifest/schemas/project.js";
import { installedDigest } from "../../manifest/transforms.js";
import { assertDefined, groupBy, lazy, mapConcurrently, memoised } from "../../platform/collections.js";
import { hasCode, rethrowUnlessUserError, SkillpmError } from "../../platform/errors.js";
import { commandLine, quotedCommand } from "../../platform/hints.js";
import { findExtension, mainCopies, matchOffers, refuseBroken, withoutNamesakes } from "../discover/match.js";
import { skillsOf } from "../discover/since-pin.js";
import { discoverAll, type Offer } from "../discover/skills.js";
import { cachedRepository } from "../sources/git/cache.js";
import { listTags } from "../sources/git/refs.js";
import type { OpenSource } from "../sources/kept-open.js";
import { chooseVersion } from "../sources/npm-registry.js";
import { sourcesAtOnce } from "../sources/open.js";
import { newestFirst, versionOf } from "../sources/releases.js";
import type { Source, StagingContext } from "../sources/source.js";
import { specOfPin } from "../sources/spec/spec.js";
import type { SourceSpec } from "../sources/spec/type.js";
import { joinPaths } from "../sources/spec/type.js";
import { stageSelected } from "../stage/follow.js";
import { type SelectedPackage, type StagedPackage } from "../stage/stage.js";
import type { Constraint } from "./constraints.js";
import { fits } from "./constraints.js";
import { findPlugin } from "./plugins.js";

export interface Lookup {
  name: string;
  /** The project file's entry, or undefined for a package that is only a dependency. */
  request: Request | undefined;
  spec: SourceSpec;
  /** The existing pin, if it meets the constraints. It is kept when the source still has the same bytes. */
  previous: Pin | undefined;
  /** Whether to read the bytes even if the source is still at the revision that `previous` names. */
  rereads: boolean;
  /** What other plugins ask of it, if it is installed only for them. */
  plugins: readonly PluginDependency[] | undefined;
  followsPlugins: boolean;
}

type Findings = Map<string, StagedPackage | Pin | SkillpmError>;

/**
 * Finds what each lookup resolves to now, with one fetch for each source and ref. The result for a name is a staged
 * package, the previous pin if its bytes are unchanged, or the error.
 */
export async function fetchLatest(
  lookups: readonly Lookup[],
  open: OpenSource,
  context: StagingContext,
): Promise<Findings> {
  const found: Findings = new Map();
  const groups = groupBy(lookups, ({ spec }) =>
    JSON.stringify([spec.source, spec.ref, spec.refKind, spec.alsoWithin, spec.refAndPath, spec.refAndSkill]),
  );
  await mapConcurrently(groups, sourcesAtOnce, ([key, group]) =>
    open(key, { ...group[0].spec, path: undefined }, async (source) =>
      stageEach(source, await locateAll(source, group, found, context), context, found),
    ).catch((error: unknown) => block(found, group, error)),
  );
  return found;
}

/** Whether two pins are known, without a download, to hold the same bytes. */
export function isSameRevision(left: PinnedSource, right: PinnedSource): boolean {
  const idOf = (source: PinnedSource) =>
    "commit" in source ? source.commit : "integrity" in source ? source.integrity : undefined;
  return idOf(left) !== undefined && idOf(left) === idOf(right);
}

function block(found: Findings, blocked: readonly { name: string }[], error: unknown): void {
  rethrowUnlessUserError(error);
  for (const { name } of blocked) found.set(name, error);
}

/** Stages the packages together. If that fails, it stages them one by one, to learn which of them are at fault. */
async function stageEach(
  source: Source,
  choices: SelectedPackage[],
  context: StagingContext,
  found: Findings,
): Promise<void> {
  try {
    for (const [at, staged] of (await stageSelected(source, choices, context)).entries()) {
      const previous = choices[at]?.previous;
      const isSame =
        previous &&
        installedDigest(withoutPatch(previous)) === installedDigest(staged.pin) &&
        isDeepStrictEqual(previous.entry, staged.pin.entry) &&
        isDeepStrictEqual(previous.dependencies, staged.pin.dependencies) &&
        previous.source.url === staged.pin.source.url;
      found.set(
        staged.name,
        isSame && (previous.listedIn || !(await source.hasLost?.(previous.source))) ? previous : staged,
      );
    }
  } catch (error) {
    const isSources =
      !source.listing &&
      !choices.some(({ remote }) => remote) &&
      hasCode(error, "source-unavailable", "offline", "invalid-archive");
    if (choices.length === 1 || isSources || !(error instanceof SkillpmError))
      return block(found, choices, error);
    for (const choice of choices) await stageEach(source, [choice], context, found);
  }
}

/** What has been discovered in a source, for all the lookups that are made while it is open. */
const surveyOf = memoised((source: Source) => ({
  offersAt: new Map<string | undefined, Promise<Offer[]>>(),
  allSkills: lazy(() => skillsOf(source)),
  listed: new Set(source.listing?.flatMap(({ name, problem }) => (problem ? [] : name))),
}));

const indexed = memoised((offers: Offer[]) => ({
  skills: offers.filter(({ kind }) => kind === "skill"),
  byName: groupBy(offers, ({ name }) => name),
}));

async function locateAll(
  source: Source,
  lookups: readonly Lookup[],
  found: Findings,
  context: StagingContext,
): Promise<SelectedPackage[]> {
  const choices: SelectedPackage[] = [];
  const { offersAt, allSkills, listed } = surveyOf(source);
  const hasSkill = async (path: string) =>
    source.listing
      ? listed.has(path)
      : "path" in (await (await source.index([path])).follow(posix.join(path, skillFileName)));
  for (const lookup of lookups) {
    const { name, previous, request } = lookup;
    const isWholeRef = lookup.spec.refAndSkill !== undefined && lookup.spec.refAndSkill === source.spec.ref;
    const spec = isWholeRef ? { ...source.spec, path: lookup.spec.path } : lookup.spec;
    if (
      previous &&
      !lookup.rereads &&
      !previous.listedIn &&
      !lookup.plugins?.some(({ range }) => range) &&
      isSameRevision(previous.source, source.pinAt(previous.source.path))
    ) {
      found.set(name, previous);
      continue;
    }
    const base = joinPaths(source.spec.path, spec.path);
    const known = previous ? joinPaths(previous.source.path) : base;
    const extension =
      request?.extension ?? (lookup.plugins || previous?.kind === "extension" ? name : undefined);
    if (extension === undefined && known !== undefined && (await hasSkill(known))) {
      choices.push({ ...lookup, kind: "skill", path: known });
      continue;
    }
    const within = (path: string | undefined) => ({ ...source, spec: { ...spec, path } });
    try {
      if (extension !== undefined) {
        const offer = lookup.plugins
          ? await findPlugin(within(base), name, lookup.plugins, context)
          : await findExtension(within(base), extension);
        choices.push({ ...(await spelledFrom(source, request && base, offer)), ...lookup });
        continue;
      }
      // If a folder that the user chose is gone, that is reported, so that no other silently takes its place. A
      // dependency is searched for by its name instead.
      if (previous && request) {
        const { path } = previous.source;
        refuseBroken(
          source,
          (await allSkills()).filter((offer) => offer.path === path),
          true,
        );
        throw new GoneUpstream(name, path, lookup.spec);
      }
      if (!offersAt.has(base)) offersAt.set(base, discoverAll(within(base)));
      const { skills, byName } = indexed(await assertDefined(offersAt.get(base)));
      const isExtension = !spec.skill && byName.get(name)?.every(({ kind }) => kind !== "skill") === true;
      // If a listed skill has the very name, there is no need to go through all the others.
      const named = (byName.get(normaliseName(spec.skill ?? name)) ?? []).filter(
        ({ kind, visibility }) => kind === "skill" && visibility !== "nested",
      );
      const offer = isExtension
        ? await findExtension(within(base), name)
        : {
            kind: "skill" as const,
            path: await findByName(source, { name, spec }, named.length > 0 ? named : skills),
          };
      choices.push({ ...(await spelledFrom(source, request && base, offer)), ...lookup });
    } catch (error) {
      block(found, [lookup], error);
    }
  }
  return choices;
}

/**
 * Discovery gives real paths. If the project names a folder through a link, the pin keeps that spelling, so that it can be
 * seen to agree with its request without the source.
 */
export async function spelledFrom<T extends Pick<Offer, "path" | "remote" | "marketplace">>(
  source: Source,
  base: string | undefined,
  offer: T,
): Promise<T> {
  if (base === undefined || source.listing) return offer;
  const real = await (await source.index([base])).follow(base);
  if ("problem" in real || real.path === base) return offer;
  const spelled = (path: string) => {
    const below = posix.relative(`/${real.path}`, `/${path}`);
    return `${below}/`.startsWith("../") ? path : posix.join(base, below);
  };
  const { path, remote, marketplace } = offer;
  return { ...offer, path: remote ? path : spelled(path), marketplace: marketplace && spelled(marketplace) };
}

/** Finds a skill's path when only its name is known, as for a dependency or an entry written without a path. */
export async function findByName(
  source: Source,
  { name, spec }: Pick<Lookup, "name" | "spec">,
  offers: readonly Offer[],
): Promise<string> {
  const wanted = spec.skill ?? name;
  const named = matchOffers(offers, [wanted]).get(wanted) ?? [];
  const listable = offers.filter(({ visibility }) => visibility !== "nested");
  const matches = named.length === 0 && listable.length === 1 && !spec.skill ? listable : mainCopies(named);
  refuseBroken(source, matches, true);
  const [offer] = await withoutNamesakes(source, matches);
  if (offer) return offer.path;
  const hint = `Correct the name, or give its "path"; ${quotedCommand`install ${spec.source} --list`} shows both.`;
  throw new SkillpmError("skill-not-found", `${spec.source} has no skill named ${wanted}.`, hint);
}

/** The folder that a skill was pinned from no longer holds one. */
export class GoneUpstream extends SkillpmError {
  readonly skill: string;
  readonly spec: SourceSpec;

  constructor(skill: string, path: string, spec: SourceSpec) {
    const hint = `It stays installed; to let it go, run: ${commandLine`remove ${skill}`}`;
    super("skill-not-found", `${skill} is gone from ${path} in ${spec.source}.`, hint);
    this.skill = skill;
    this.spec = spec;
  }
}

/** Returns the source's newest stable version, if it is newer than the pin's and the constraints rule it out. */
export function newerRelease(
  pin: Pin,
  constraints: readonly Constraint[],
  context: StagingContext,
): Promise<string | undefined> {
  const isAllowed = (source: PinnedSource) =>
    constraints.every((constraint) => fits({ ...pin, listedIn: undefined, source }, constraint));
  return releaseBeyond(pin.listedIn ?? pin.source, isAllowed, context);
}

/** As `newerRelease`, for whatever is pinned to this source. */
export async function releaseBeyond(
  source: PinnedSource,
  isAllowed: (moved: PinnedSource) => boolean,
  context: StagingContext,
): Promise<string | undefined> {
  const pinned = valid(versionOf(source));
  if (!pinned || (source.type !== "git" && source.type !== "npm")) return undefined;
  const spec = specOfPin(source);
  const releases =
    source.type === "git"
      ? await listTags(cachedRepository(spec, context))
      : [await chooseVersion({ ...spec, ref: "latest", isPinned: false }, context)].filter(
          (latest) => typeof latest === "string",
        );
  const newest = newestFirst(releases).find((release) => !prerelease(release));
  if (newest === undefined || !greater(newest, pinned)) return undefined;
  const moved =
    source.type === "git" ? { ...source, ref: newest } : { ...source, ref: "latest", version: newest };
  return isAllowed(moved) ? undefined : (valid(newest) ?? undefined);
}

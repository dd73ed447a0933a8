import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { installedDigest } from "../manifest/digest.js";
import { lockfileName, skillFileName } from "../manifest/names.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { Request } from "../manifest/schemas/project.js";
import { groupBy, mapConcurrently, present } from "../platform/collections.js";
import { SkillpmError, shellWord } from "../platform/errors.js";
import { discover, type Offer } from "./discover.js";
import { answers } from "./requested.js";
import { matchOffers, refuseBroken, withoutNamesakes } from "./select.js";
import { type Source, type Workspace, withSource } from "./sources/open.js";
import { joinPaths, type SourceSpec, specOfRequest } from "./sources/spec.js";
import { type Choice, type StagedPackage, stagePackages } from "./stage.js";

export const sourcesAtOnce = 8;

interface Wish {
  name: string;
  request: Request;
  spec: SourceSpec;
  previous: Pin | undefined;
}

export interface Blocker {
  names: string[];
  error: SkillpmError;
}

/**
 * Stages what each request names now, with one fetch a repository and ref. A package whose bytes are
 * still its pin's is left out, so that the pin stays. Every source is tried, whatever others do.
 */
export async function resolveRequests(
  requests: ReadonlyMap<string, Request>,
  pins: Pins,
  workspace: Workspace,
): Promise<{ staged: StagedPackage[]; blockers: Blocker[] }> {
  const wishes = [...requests].map(([name, request]): Wish => {
    const pin = pins.get(name);
    return { name, request, spec: specOfRequest(request), previous: answers(pin, request) ? pin : undefined };
  });
  const blockers: Blocker[] = [];
  const staged = await mapConcurrently(bySource(wishes), sourcesAtOnce, (group) =>
    withSource({ ...group[0].spec, path: undefined }, workspace, async (source) => {
      const choices = await locateAll(source, group, blockers);
      return stageEach(source, choices, workspace, blockers);
    }).catch((error: unknown) => block(blockers, group, error)),
  );
  const isNew = ({ name, pin }: StagedPackage) => {
    const previous = pins.get(name);
    return !previous || !answers(previous, pin.request) || installedDigest(previous) !== installedDigest(pin);
  };
  return { staged: staged.flat().filter(isNew), blockers };
}

/** Stages exactly the pinned bytes, from their sources. */
export async function restorePins(pins: Pins, workspace: Workspace): Promise<StagedPackage[]> {
  const wishes = [...pins].map(([name, pin]): Wish => {
    const { source, request } = pin;
    // The lockfile is untrusted, so its address goes through the same grammar as a typed one.
    const spec = specOfRequest({
      source: source.url,
      ...(source.type === "git" ? { ref: source.commit } : {}),
    });
    return { name, request, spec, previous: pin };
  });
  const staged = await mapConcurrently(bySource(wishes), sourcesAtOnce, (group) =>
    withSource(group[0].spec, workspace, (source) =>
      stagePackages(
        source,
        group.map((wish) => ({ ...wish, path: pinnedPath(present(wish.previous)) })),
        workspace,
      ),
    ),
  );
  for (const { name, pin } of staged.flat()) {
    const locked = present(pins.get(name));
    if (pin.digest === locked.digest && isDeepStrictEqual(pin.renamed, locked.renamed)) continue;
    throw new SkillpmError(
      "digest-mismatch",
      `${name}: ${locked.source.url} gives ${installedDigest(pin)}, but ${lockfileName} pins ${installedDigest(locked)}.`,
      `If the change is meant, run \`skillpm update ${shellWord(name)}\`.`,
    );
  }
  return staged.flat();
}

function bySource(wishes: readonly Wish[]): Iterable<[Wish, ...Wish[]]> {
  return groupBy(wishes, ({ spec }) => JSON.stringify([spec.url, spec.ref, spec.refAndPath])).values();
}

function pinnedPath(pin: Pin): string {
  return present(joinPaths(pin.source.path));
}

function block(blockers: Blocker[], blocked: readonly { name: string }[], error: unknown): never[] {
  if (!(error instanceof SkillpmError) || error.code === "interrupted") throw error;
  blockers.push({ names: blocked.map(({ name }) => name), error });
  return [];
}

/** All at once; only if that fails, one by one, to learn which of them are at fault. */
async function stageEach(
  source: Source,
  choices: Choice[],
  workspace: Workspace,
  blockers: Blocker[],
): Promise<StagedPackage[]> {
  try {
    return await stagePackages(source, choices, workspace);
  } catch (error) {
    const isPackages =
      error instanceof SkillpmError && !["source-unavailable", "offline", "interrupted"].includes(error.code);
    if (choices.length === 1 || !isPackages) return block(blockers, choices, error);
    const staged = [];
    for (const choice of choices) staged.push(...(await stageEach(source, [choice], workspace, blockers)));
    return staged;
  }
}

async function locateAll(source: Source, wishes: readonly Wish[], blockers: Blocker[]): Promise<Choice[]> {
  const choices: Choice[] = [];
  const offersAt = new Map<string | undefined, Promise<Offer[]>>();
  for (const wish of wishes) {
    const { previous, spec } = wish;
    if (previous?.source.type === "git" && previous.source.commit === source.commit) continue;
    const index = await source.index();
    const base = joinPaths(source.spec.path, spec.path);
    const known = previous ? pinnedPath(previous) : base;
    if (known !== undefined && "path" in (await index.follow(posix.join(known, skillFileName)))) {
      choices.push({ ...wish, path: known });
      continue;
    }
    try {
      const searched = previous ? undefined : base;
      if (!offersAt.has(searched))
        offersAt.set(searched, discover({ ...source, spec: { ...spec, path: searched } }));
      const offers = present(offersAt.get(searched));
      if (previous) throw await goneUpstream(wish, pinnedPath(previous), offers);
      choices.push({ ...wish, path: await findByName(source, wish, await offers) });
    } catch (error) {
      block(blockers, [wish], error);
    }
  }
  return choices;
}

/** For an entry that was written by hand, without a path. */
async function findByName(source: Source, { name, spec }: Wish, offers: readonly Offer[]): Promise<string> {
  const wanted = spec.skill ?? name;
  const named = matchOffers(offers, [wanted]).get(wanted) ?? [];
  const listable = offers.filter(({ standing }) => standing !== "nested");
  const matches = named.length === 0 && listable.length === 1 && !spec.skill ? listable : named;
  refuseBroken(source, matches, true);
  const [offer] = await withoutNamesakes(source, matches);
  if (offer) return offer.path;
  const hint = `Correct the name, or give its "path"; \`skillpm install ${shellWord(spec.source)} --list\` shows both.`;
  throw new SkillpmError("skill-not-found", `${spec.source} has no skill named ${wanted}.`, hint);
}

async function goneUpstream(
  { name, spec }: Wish,
  path: string,
  offers: Promise<Offer[]>,
): Promise<SkillpmError> {
  const all = await offers.catch((error: unknown) => {
    if (error instanceof SkillpmError && error.code === "skill-not-found") return [];
    throw error;
  });
  const moved = all.find((offer) => offer.name === name);
  const source = shellWord(spec.ref ? `${spec.source}#${spec.ref}` : spec.source);
  const hint = moved
    ? `To follow it, run: skillpm install ${source} -s ${shellWord(moved.path)}`
    : `It stays installed; to let it go, run: skillpm remove ${shellWord(name)}`;
  const fate = moved ? `has moved from ${path} to ${moved.path} in` : `is gone from ${path} in`;
  return new SkillpmError("skill-not-found", `${name} ${fate} ${spec.source}.`, hint);
}

import { isDeepStrictEqual } from "node:util";
import { findExtension } from "../install/discover/match.js";
import { discoverAll, type Offer } from "../install/discover/skills.js";
import { folderAskedFor } from "../install/resolve/agreement.js";
import { type Constraints, constraintsOf, fits } from "../install/resolve/constraints.js";
import { findByName, spelledFrom } from "../install/resolve/versions.js";
import { type CachedRepository, cachedRepository } from "../install/sources/git/cache.js";
import { isReachable } from "../install/sources/git/refs.js";
import { sourcesAtOnce, withSource } from "../install/sources/open.js";
import { versionOf } from "../install/sources/releases.js";
import type { Source, SourceContext } from "../install/sources/source.js";
import { isLocal, specOfPin, specOfRequest } from "../install/sources/spec/spec.js";
import { joinPaths } from "../install/sources/spec/type.js";
import { attestationProblem } from "../install/stage/npm-provenance.js";
import { digestInSource } from "../install/stage/stage.js";
import type { RuleId } from "../manifest/audit-rules.js";
import { lockfileName } from "../manifest/names.js";
import type { PackageFacts } from "../manifest/package-facts.js";
import type { Pin, PinnedSource, Pins } from "../manifest/schemas/lockfile.js";
import { assertDefined, groupBy, mapConcurrently } from "../platform/collections.js";
import { yieldIfDue } from "../platform/context.js";
import { hasCode, rethrowUnlessUserError } from "../platform/errors.js";
import { parseIntegrity } from "../platform/hash.js";
import type { Installed } from "../project/inspection.js";
import { defaultBranchProblem, isRelease, refProblem, ruleForFailure } from "./revisions.js";

interface Disproof {
  name: string;
  rule: RuleId;
  message: string;
}

/** A package, and what its source has otherwise than the lockfile says, if anything. */
type Doubt = [name: string, doubt: string | undefined];

/** What the lockfile says of one source: that it holds a package's files, or that it lists the package. */
interface Claim {
  name: string;
  pin: Pin;
  source: PinnedSource;
  /** What its files say, if it is installed. */
  facts: PackageFacts | undefined;
  /** What the project and its packages ask of this source. There is none where a marketplace led to it. */
  constraints: Constraints | undefined;
}

/** Asks each source whether it holds what the lockfile says. A copy in the cache does not count as proof. */
export async function proveSources(
  pins: Pins,
  context: SourceContext,
  installed: ReadonlyMap<string, Installed> = new Map(),
): Promise<Disproof[]> {
  const requests = new Map([...pins].flatMap(([name, { request }]) => (request ? [[name, request]] : [])));
  const asked = constraintsOf(requests, pins);
  const claims = [...pins].flatMap(([name, pin]) =>
    [pin.source, pin.listedIn ?? []].flat().map((source) => ({
      name,
      pin,
      source,
      facts: installed.get(name)?.inspection?.facts,
      constraints: source === (pin.listedIn ?? pin.source) ? asked.get(name) : undefined,
    })),
  );
  // One repository's commits are checked in turn, since a shallow fetch of one cuts the history that another needs.
  const bySource = groupBy(claims, ({ source }) => source.url).values();
  const results = await mapConcurrently(bySource, sourcesAtOnce, async (ofSource) => {
    const found: Disproof[][] = [];
    for (const group of groupBy(ofSource, ({ source }) => JSON.stringify({ ...source, path: "" })).values())
      found.push(await proveRevision(group, context));
    return found.flat();
  });
  return results.flat();
}

async function proveRevision(
  claims: readonly [Claim, ...Claim[]],
  context: SourceContext,
): Promise<Disproof[]> {
  const [{ source }] = claims;
  const ofAll = (rule: RuleId, message: string) =>
    claims.map(({ name }) => ({ name, rule, message: `${name}: ${message}` }));
  try {
    const spec = { ...specOfPin(source), integrity: undefined, path: undefined };
    if (source.type === "git" && !(await isReachable(cachedRepository(spec, context), source.commit))) {
      const causes = "it may be a fork's or a pull request's, or a force-push dropped it";
      return ofAll(
        "commit-unreachable",
        `no branch or tag of ${source.url} leads to ${source.commit}; ${causes}`,
      );
    }
    const ofRefs =
      source.type === "git" ? await doubtRefs(cachedRepository(spec, context), source, claims) : [];
    return await withSource(spec, context, async (opened) => {
      const doubts = [
        ...ofRefs,
        ...(await doubtFiles(opened, claims, context)),
        ...(await doubtPaths(opened, claims)),
      ];
      for (const claim of claims) {
        await yieldIfDue(context.signal);
        const { name, pin } = claim;
        if (pin.kind === "extension" && claim.source === (pin.listedIn ?? pin.source))
          doubts.push([name, await doubtListing(opened, claim)]);
      }
      return doubts.flatMap(([name, doubt]): Disproof[] =>
        doubt === undefined ? [] : [{ name, rule: "source-mismatch", message: `${name}: ${doubt}` }],
      );
    });
  } catch (error) {
    rethrowUnlessUserError(error);
    return ofAll(ruleForFailure(error), error.message);
  }
}

/** Whoever names no ref asks for the default branch. A release is as good, since a dependent may have chosen it. */
async function doubtRefs(
  repository: CachedRepository,
  source: Extract<PinnedSource, { type: "git" }>,
  claims: readonly Claim[],
): Promise<Doubt[]> {
  const problem = await refProblem(repository, source);
  if (problem) return claims.map(({ name }) => [name, problem]);
  const unnamed = claims.filter(({ constraints }) =>
    constraints?.every(({ spec, plugin }) => (spec.ref ?? spec.refAndPath ?? plugin?.range) === undefined),
  );
  if (unnamed.length === 0 || (await isRelease(repository, source.ref))) return [];
  const elsewhere = await defaultBranchProblem(repository, source);
  return unnamed.map(({ name }) => [name, elsewhere]);
}

/** A skill that is asked for by its name must be the one that the name finds, and not a namesake or a test's copy. */
async function doubtPaths(opened: Source, claims: readonly Claim[]): Promise<Doubt[]> {
  const doubts: Doubt[] = [];
  const offersAt = new Map<string | undefined, Offer[]>();
  for (const { name, pin, source, constraints } of claims) {
    const spec = constraints?.[0].spec;
    if (!spec || pin.kind !== "skill" || opened.listing || (isLocal(spec) && spec.url !== source.url))
      continue;
    const path = folderAskedFor(spec, source);
    if ((path ?? ".") === source.path) continue;
    const skills =
      offersAt.get(path) ??
      (await discoverAll({ ...opened, spec: { ...opened.spec, path } })).filter(
        ({ kind }) => kind === "skill",
      );
    offersAt.set(path, skills);
    const found =
      skills.find((offer) => offer.path === path)?.path ??
      (await findByName(opened, { name, spec }, skills).catch((error: unknown) => {
        if (!hasCode(error, "skill-not-found", "name-conflict", "invalid-skill")) throw error;
      }));
    const spelled = found && (await spelledFrom(opened, path, { path: found })).path;
    if (found === source.path || spelled === source.path) continue;
    const truth = found === undefined ? "has no one skill of that name" : `has it at ${found}`;
    doubts.push([name, `${source.url} ${truth}, but ${lockfileName} takes it from ${source.path}`]);
  }
  return doubts;
}

async function doubtFiles(
  opened: Source,
  claims: readonly Claim[],
  context: SourceContext,
): Promise<Doubt[]> {
  const held = claims
    .filter(({ pin, source }) => source === pin.source)
    .map(({ name, pin }) => ({
      name,
      pin,
      path: assertDefined(joinPaths(pin.source.path)),
      previous: pin,
      restores: true,
    }));
  const pins = new Map(held.map(({ name, pin }) => [name, pin]));
  const doubts: Doubt[] = [];
  for (const [{ name, pin }, digest] of await digestInSource(opened, held)) {
    if (digest !== pin.digest)
      doubts.push([name, `${pin.source.url} gives ${digest}, but ${lockfileName} pins ${pin.digest}`]);
    else if (hasOtherIntegrity(pin.source, opened.pinAt(pin.source.path)))
      doubts.push([name, `${pin.source.url} has another integrity than ${lockfileName} gives it`]);
    else if (pin.attestation) doubts.push([name, await attestationProblem(pin, pins, context)]);
  }
  return doubts;
}

/** A release of npm never changes, though a mirror may give another kind of hash. Any other archive may be repacked. */
function hasOtherIntegrity(pinned: PinnedSource, found: PinnedSource): boolean {
  if (pinned.type !== "npm" || found.type !== "npm" || pinned.integrity === found.integrity) return false;
  return parseIntegrity(pinned.integrity).algorithm === parseIntegrity(found.integrity).algorithm;
}

/** Checks a pin against its marketplace entry, which can redirect an extension or add hooks, and has no digest. */
async function doubtListing(
  opened: Source,
  { name, pin, source, facts }: Claim,
): Promise<string | undefined> {
  const { request, entry, listedIn } = pin;
  if (!request && !entry && !listedIn) return undefined;
  const path = request
    ? folderAskedFor(specOfRequest(request), source)
    : listedIn && joinPaths(listedIn.path);
  const offer = await spelledFrom(
    opened,
    path,
    await findExtension({ ...opened, spec: { ...opened.spec, path } }, request?.extension ?? name),
  );
  const { remote } = offer;
  const leadsThere =
    offer.path === pin.source.path &&
    (!listedIn || offer.marketplace === listedIn.path) &&
    remote?.url === (listedIn && pin.source.url) &&
    (!remote || fits({ ...pin, listedIn: undefined }, { name, by: null, spec: remote }));
  // The entry gives the version of an extension that has no other. A folder has moved on without a new pin.
  const hasOwnVersion = !facts || (versionOf(pin.source) ?? facts.version) !== undefined || pin.patch;
  const isVersionTrue = hasOwnVersion || source.type === "folder" || pin.version === offer.version;
  if (leadsThere && isVersionTrue && isDeepStrictEqual(offer.entry, entry)) return undefined;
  return `${source.url} does not list it as ${lockfileName} says`;
}

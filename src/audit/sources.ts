import { isDeepStrictEqual } from "node:util";
import { findExtension } from "../install/discover/match.js";
import { cachedRepository } from "../install/sources/git/cache.js";
import { isReachable } from "../install/sources/git/refs.js";
import { sourcesAtOnce, withSource } from "../install/sources/open.js";
import type { Source, SourceContext } from "../install/sources/source.js";
import { specOfPin, specOfRequest } from "../install/sources/spec/spec.js";
import { joinPaths } from "../install/sources/spec/type.js";
import { attestationProblem } from "../install/stage/npm-provenance.js";
import { digestInSource } from "../install/stage/stage.js";
import type { RuleId } from "../manifest/audit-rules.js";
import { lockfileName } from "../manifest/names.js";
import type { Pin, PinnedSource, Pins } from "../manifest/schemas/lockfile.js";
import { assertDefined, groupBy, mapConcurrently } from "../platform/collections.js";
import { rethrowUnlessUserError } from "../platform/errors.js";

interface Disproof {
  name: string;
  rule: RuleId;
  message: string;
}

/** What the lockfile says of one source: that it holds a package's files, or that it lists the package. */
interface Claim {
  name: string;
  pin: Pin;
  source: PinnedSource;
}

/** Asks each source whether it holds what the lockfile says. A copy in the cache does not count as proof. */
export async function proveSources(pins: Pins, context: SourceContext): Promise<Disproof[]> {
  const claims = [...pins].flatMap(([name, pin]) =>
    [pin.source, pin.listedIn ?? []].flat().map((source) => ({ name, pin, source })),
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
    return await withSource(spec, context, async (opened) => {
      const doubts = await doubtFiles(opened, claims, context);
      for (const claim of claims) {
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
    const isUnreached = ["source-unavailable", "git-missing", "locked", "limit-exceeded"].includes(
      error.code,
    );
    return ofAll(isUnreached ? "source-unchecked" : "source-mismatch", error.message);
  }
}

async function doubtFiles(
  opened: Source,
  claims: readonly Claim[],
  context: SourceContext,
): Promise<[name: string, doubt: string | undefined][]> {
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
  const doubts: [string, string | undefined][] = [];
  for (const [{ name, pin }, digest] of await digestInSource(opened, held)) {
    if (digest !== pin.digest)
      doubts.push([name, `${pin.source.url} gives ${digest}, but ${lockfileName} pins ${pin.digest}`]);
    else if (pin.attestation) doubts.push([name, await attestationProblem(pin, pins, context)]);
  }
  return doubts;
}

/** Checks a pin against its marketplace entry, which can redirect an extension or add hooks, and has no digest. */
async function doubtListing(opened: Source, { name, pin, source }: Claim): Promise<string | undefined> {
  const { request, entry, listedIn } = pin;
  if (!request && !entry && !listedIn) return undefined;
  const path = listedIn ? joinPaths(listedIn.path) : request && specOfRequest(request).path;
  const offer = await findExtension(
    { ...opened, spec: { ...opened.spec, path } },
    request?.extension ?? name,
  );
  const commit = /^[0-9a-f]{40}([0-9a-f]{24})?$/.exec(offer.remote?.ref ?? "")?.[0];
  const leadsThere =
    offer.path === pin.source.path &&
    offer.remote?.url === (listedIn && pin.source.url) &&
    (commit === undefined || (pin.source.type === "git" && pin.source.commit === commit));
  if (leadsThere && isDeepStrictEqual(offer.entry, entry)) return undefined;
  return `${source.url} does not list it as ${lockfileName} says`;
}

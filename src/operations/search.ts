import { join } from "node:path";
import { offeredPackage } from "../install/discover/discovered.js";
import { installLine, offerKey, placeKey, standingFinder } from "../install/discover/installed.js";
import { discoverAll, type Offer } from "../install/discover/skills.js";
import { askDirectory, directoryName } from "../install/search/directory.js";
import { rankPackages, type Searchable } from "../install/search/rank.js";
import { glimpsesOf, unreadFolders } from "../install/search/read.js";
import { sourcesAtOnce, withSource } from "../install/sources/open.js";
import type { SourceContext } from "../install/sources/source.js";
import { credentialsAdvice, isOnThisMachine } from "../install/sources/spec/spec.js";
import type { SourceSpec } from "../install/sources/spec/type.js";
import { writtenSource } from "../install/sources/spec/written.js";
import { bodyOf } from "../manifest/frontmatter.js";
import { limits } from "../manifest/limits.js";
import { normaliseName, projectFileName } from "../manifest/names.js";
import type { FoundPackage } from "../manifest/public-types.js";
import { looksFromHome } from "../manifest/scope.js";
import { groupBy, mapConcurrently } from "../platform/collections.js";
import { throwIfCancelled } from "../platform/context.js";
import {
  type ErrorCode,
  explain,
  hasCode,
  listed,
  rethrowUnlessUserError,
  SkillpmError,
} from "../platform/errors.js";
import { commandLine, quotedCommand } from "../platform/hints.js";
import { redact } from "../platform/secrets.js";
import { operate } from "../project/context.js";
import { sourceContext } from "../project/local-sources.js";
import { openProject, type Project } from "../project/project.js";
import { policyAgainst, refusalOf } from "../project/search-policy.js";
import { type SearchSource, sourcesToSearch } from "../project/search-sources.js";
import { withScratchFolder } from "../project/staging.js";
import { type Policy, readPolicies } from "../provenance/policy.js";
import type { PolicyOptions, Report, SourceOptions } from "../types.js";

export interface SearchOptions extends SourceOptions, PolicyOptions {
  /** The words to look for. */
  query: string;
  /** Look in these, instead of in the catalogs and the project's sources. */
  sources?: readonly string[] | undefined;
  /** Also send the query to the public directory. */
  public?: boolean | undefined;
  /** The most packages to return. Default: all. */
  limit?: number | undefined;
}

export interface SearchResult extends Report {
  /** Best first. */
  packages: FoundPackage[];
  /** How many packages match, including those beyond the limit. */
  total: number;
  /** Whether the user's own scope was searched, as it is in the home folder. */
  global: boolean;
  /** The sources that were searched. */
  sources: string[];
  /** The sources that could not be. While there is one, the packages may not be all that match. */
  problems: { source: string; code: ErrorCode; message: string; hint: string }[];
}

interface Search {
  words: string[];
  project: Project;
  policies: readonly Policy[];
  context: SourceContext;
}

interface Candidate extends Searchable {
  /** It is the same for a package that two overlapping sources have. */
  key: string;
  /** Its source and its name, which is all that the directory knows of it. */
  listing: string;
  found: Omit<FoundPackage, "forbidden">;
  /** Only what is shown is held against the policies. */
  refusal: () => Promise<string | null>;
}

/** A source that could be searched only in part has both candidates and an error. */
interface Outcome {
  source: string;
  candidates?: Candidate[];
  error?: SkillpmError | undefined;
}

const wellKnown = ["anthropics/skills", "openai/skills", "obra/superpowers", "wshobson/agents"];

/** Ranks the skills and extensions of several sources. It changes nothing but the cache. */
export async function search(options: SearchOptions): Promise<SearchResult> {
  const global = options.global || looksFromHome(options);
  return operate("search", { ...options, global }, async (scope, base) => {
    const words = wordsOf(options);
    const project = await openProject(scope, base);
    const context = sourceContext(base, project);
    const run: Search = { words, project, context, policies: readPolicies(project, options.policy) };
    const { sources, unsearched } = sourcesToSearch(project, options.sources ?? []);
    if (sources.length + unsearched.length === 0 && !options.public) throw nowhereToLook(words);
    if (sources.length + unsearched.length > limits.searchedSources)
      throw new SkillpmError(
        "limit-exceeded",
        `One search looks in at most ${limits.searchedSources} sources.`,
        'Shorten "catalogs", or name some with --in.',
      );
    const tasks = [
      ...sources.map((one) => () => attempt(one.text, () => inSource(one, run))),
      ...(options.public ? [() => attempt(directoryName(), () => inDirectory(run))] : []),
    ];
    const outcomes: Outcome[] = [
      ...unsearched.map(({ text, error }) => ({ source: text, error })),
      ...(await mapConcurrently(tasks, sourcesAtOnce, (task) => {
        throwIfCancelled(context.signal);
        return task();
      })),
    ];
    const candidates = outcomes.flatMap((outcome) => outcome.candidates ?? []);
    const { ranked, corrections } = rankPackages(eachOnce(candidates), words);
    for (const [typed, meant] of corrections)
      context.warn(
        "spelling",
        `Nothing has "${typed}". Did you mean ${meant}? That was searched for instead.`,
      );
    const packages: FoundPackage[] = [];
    for (const { found, refusal } of ranked.slice(0, options.limit))
      packages.push({ ...found, forbidden: await refusal() });
    return {
      packages,
      total: ranked.length,
      global,
      sources: outcomes.flatMap((outcome) => (outcome.error ? [] : outcome.source)),
      problems: outcomes.flatMap((outcome) => {
        if (!outcome.error) return [];
        const { code, message, hint } = outcome.error;
        return { source: redact(outcome.source), code, message, hint };
      }),
    };
  });
}

function wordsOf({ query, sources = [], limit = 1 }: SearchOptions): string[] {
  if (!Number.isInteger(limit) || limit < 1)
    throw new SkillpmError("usage", "The limit must be 1 or more.", "Give --limit a larger number.");
  const words = query.split(/\s+/).filter((word) => normaliseName(word) !== "");
  if (words.length > 0) return words;
  throw new SkillpmError(
    "usage",
    `A search needs words${sources.length > 0 ? ", written before --in" : ""}.`,
    `Run ${quotedCommand`search <words> --in <source>`}, or ${quotedCommand`install <source> --list`} for all that a source has.`,
  );
}

function nowhereToLook(words: readonly string[]): SkillpmError {
  const lines = wellKnown.map((source) => commandLine`search ${words} --in ${source}`);
  return new SkillpmError(
    "usage",
    `There is nowhere to look: no package is installed, and no ${projectFileName} lists "catalogs".`,
    `Try a well-known repository, or send the words to the public directory:${listed([...lines, commandLine`search ${words} --public`])}`,
  );
}

async function attempt(source: string, look: () => Promise<Outcome>): Promise<Outcome> {
  try {
    return await look();
  } catch (thrown) {
    const error = explain(thrown);
    rethrowUnlessUserError(error);
    return { source, error };
  }
}

async function inSource({ text, spec: given, namedBy }: SearchSource, run: Search): Promise<Outcome> {
  const { words, project, policies, context } = run;
  const { scope } = project;
  // A cloned project chooses these addresses, and must not have one contacted that a policy rules out.
  const against = namedBy !== "user" && !isOnThisMachine(given) && policyAgainst(given, policies, scope);
  if (against)
    throw new SkillpmError(
      "policy-violation",
      `${against.file} does not allow it, so it was not contacted.`,
      `Take it out of ${projectFileName}. To look anyway, run ${quotedCommand`search ${words} --in ${writtenSource(given, scope)}`}.`,
    );
  if (given.secretUrl)
    context.warn(
      "credentials",
      `The lines for ${given.source} leave out the credentials or query in its address. ${credentialsAdvice(given)}`,
    );
  return withSource(given, context, async (opened) => {
    const { spec } = opened;
    const source = writtenSource(spec, scope, text);
    const offers = await discoverAll(opened).catch((error: unknown) => {
      // A plugin without a manifest can be installed, though discovery does not offer it.
      if (namedBy === "package" && hasCode(error, "skill-not-found")) return [];
      throw error;
    });
    const candidateOf = candidateMaker(spec, source, offers, project);
    const candidates = (await glimpsesOf(opened, offers)).flatMap((glimpse) => {
      const { name, problem = glimpse.offer.nameProblem } = glimpse.offer;
      if (problem && name === normaliseName(words.join(" ")))
        context.warn("broken-skill", `${source} has ${name}, which cannot be installed: ${problem}.`);
      if (problem) return [];
      const body = glimpse.head && bodyOf(glimpse.head);
      const refusal = () => refusalOf(spec, glimpse, policies, project);
      return { ...candidateOf(glimpse.offer), body, refusal };
    });
    return { source, candidates, error: await unreadFolders(opened) };
  });
}

/** The directory gives only names. The repositories that it lists are not contacted. */
async function inDirectory({ words, project, policies, context }: Search): Promise<Outcome> {
  const { scope } = project;
  const entries = await withScratchFolder((folder) =>
    askDirectory(words.join(" "), join(folder, "reply.json"), context),
  );
  const unknown = { description: undefined, version: undefined, problem: undefined, nameProblem: undefined };
  const candidates = entries.map(({ name, spec, installs }): Candidate => {
    const offer: Offer = { ...unknown, kind: "skill", name, path: name, visibility: "plain" };
    const candidate = candidateMaker(spec, writtenSource(spec, scope), [offer], project)(offer);
    const against = policyAgainst(spec, policies, scope);
    return {
      ...candidate,
      key: candidate.listing,
      isMatch: true,
      found: { ...candidate.found, path: null, installs },
      refusal: async () =>
        against ? `${name} comes from ${spec.url}, which ${against.file} does not allow` : null,
    };
  });
  return { source: directoryName(), candidates };
}

function candidateMaker(
  spec: SourceSpec,
  source: string,
  offers: readonly Offer[],
  { scope, pins }: Project,
): (offer: Offer) => Omit<Candidate, "refusal"> {
  const standingOf = standingFinder(scope, pins, spec, offers);
  const home = placeKey(scope, spec);
  return (offer) => {
    const { name, kind, path, remote, description, version } = offeredPackage(offer);
    const standing = standingOf(offer);
    const install = installLine(source, kind, standing);
    return {
      name,
      description,
      key: `${offerKey(scope, spec, offer)} ${spec.ref}`,
      listing: `${home} ${kind} ${name}`,
      found: { name, kind, source, description, version, path, remote, ...standing, install, installs: null },
    };
  };
}

/** What a source says of a package is fuller than what the directory says, so it takes the directory's place. */
function eachOnce(candidates: readonly Candidate[]): Candidate[] {
  const listings = groupBy(candidates, ({ listing }) => listing);
  return [...groupBy(candidates, ({ key }) => key).values()].flatMap(([one]) => {
    const same = listings.get(one.listing) ?? [];
    const entry = same.find(({ isMatch }) => isMatch);
    if (one.isMatch) return same.every(({ isMatch }) => isMatch) ? one : [];
    return entry ? { ...one, isMatch: true, found: { ...one.found, installs: entry.found.installs } } : one;
  });
}

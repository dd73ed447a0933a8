// Puts a project's requests, pins and sources to the search as a problem.

import lower from "semver/functions/lt.js";
import valid from "semver/functions/valid.js";
import { followsPlugins } from "../../manifest/plugin-dependencies.js";
import type { Pin, PinnedSource, Pins } from "../../manifest/schemas/lockfile.js";
import type { Request } from "../../manifest/schemas/project.js";
import { assertDefined, lazy, mapConcurrently, sortedEntries } from "../../platform/collections.js";
import { yieldIfDue } from "../../platform/context.js";
import { hasCode, rethrowUnlessUserError, SkillpmError } from "../../platform/errors.js";
import { sourcesAtOnce } from "../sources/open.js";
import { pluginTagPrefix, rangeOf, versionOf } from "../sources/releases.js";
import type { StagingContext } from "../sources/source.js";
import { specOfRequest } from "../sources/spec/spec.js";
import type { SourceSpec } from "../sources/spec/type.js";
import type { StagedPackage } from "../stage/stage.js";
import { keptPin } from "./agreement.js";
import {
  type Constraint,
  constraintsOf,
  dependenciesOf,
  describeConstraint,
  fits,
  fitsRef,
  homeOf,
  jointSpec,
} from "./constraints.js";
import type { Download, Downloads, Found } from "./downloads.js";
import type { Need, Needs, Problem, Version } from "./problem.js";
import { isRanged, narrowedTo, type Releases, releasesFor } from "./releases.js";

export type Wanted = Constraint & Need;

export interface PackageVersion extends Version<Wanted> {
  /** Missing while the version is not downloaded. A failure has the pin that the project had, if any. */
  pin?: Pin | undefined;
  staged?: StagedPackage | undefined;
  /** Its number, if it is a release. */
  release?: string | undefined;
  error?: SkillpmError;
}

export interface Situation {
  requests: ReadonlyMap<string, Request>;
  /** The locked pins, with those of `selected` in their place. */
  known: Pins;
  selected: ReadonlyMap<string, StagedPackage>;
  refreshes: (name: string) => boolean;
  rereads: boolean;
  held: ReadonlySet<string>;
  /** Where the plugins that a plugin needs are looked for, if an earlier resolution has shown that. */
  homes: ReadonlyMap<string, SourceSpec>;
}

export interface Supply extends Problem<Wanted, PackageVersion> {
  /** For a name, the last error that said that its source has no such version. */
  absences: ReadonlyMap<string, SkillpmError>;
}

/** These say that a version is of no use. Others, such as a server that is down, must not change what is chosen. */
const lasting = [
  "skill-not-found",
  "extension-not-found",
  "ref-not-found",
  "invalid-skill",
  "invalid-extension",
  "invalid-file",
  "invalid-source",
  "newer-format",
  "unsafe-path",
];

export function newSupply(situation: Situation, downloads: Downloads, context: StagingContext): Supply {
  const { requests, known, selected, refreshes, rereads, held, homes } = situation;
  const own = new Map(
    sortedEntries(requests).map(([name, request]) => [
      name,
      wanted({ name, by: null, spec: specOfRequest(request), request }),
    ]),
  );
  const absences = new Map<string, SkillpmError>();
  const currents = new Map<string, PackageVersion | undefined>();
  const asLocked = lazy(() => constraintsOf(requests, known));

  /** `first` is the first need on the package. A plugin finds the plugins that it needs in the same place. */
  function versionFor(name: string, pin: Pin, first?: Wanted): PackageVersion {
    const needs = lazy(() =>
      dependenciesOf(name, pin).map((dependency) => {
        const spec =
          dependency.spec ??
          own.get(dependency.name)?.spec ??
          homes.get(name) ??
          (first ?? asLocked().get(name)?.[0])?.spec ??
          specOfRequest({ source: (pin.listedIn ?? pin.source).url });
        return wanted({ ...dependency, spec });
      }),
    );
    const verdicts = new Map<string, boolean>();
    return {
      pin,
      release: releaseOf(name, pin),
      get needs() {
        return needs();
      },
      meets(need) {
        if (!verdicts.has(need.key)) verdicts.set(need.key, fits(pin, need));
        return verdicts.get(need.key) === true;
      },
    };
  }

  /** The version that the project has or has just selected, unless its request has changed too much for that. */
  function currentOf(name: string): PackageVersion | undefined {
    const [pin, need] = [known.get(name), own.get(name)];
    if (!pin || currents.has(name)) return currents.get(name);
    const { request, ...rest } = pin;
    const kept = need ? keptPin(pin, [need]) : request ? rest : pin;
    const fresh = selected.get(name);
    const current =
      kept && Object.assign(versionFor(name, kept), { staged: fresh && { ...fresh, pin: kept } });
    currents.set(name, current);
    return current;
  }

  function fittingCurrent(needs: Needs<Wanted>): PackageVersion | undefined {
    const current = currentOf(needs[0].name);
    return needs.every((need) => current?.meets(need)) ? current : undefined;
  }

  function lookupFor(needs: Needs<Wanted>): Download {
    const [{ name, request, plugin }] = needs;
    const previous = fittingCurrent(needs)?.pin;
    return {
      name,
      request,
      spec: jointSpec(needs),
      previous: refreshes(name) ? previous : undefined,
      rereads,
      plugins: plugin && needs.flatMap((need) => need.plugin ?? []),
      followsPlugins: plugin !== undefined || followsPlugins(request, previous),
    };
  }

  function listed({ spec }: Download): Promise<Releases> {
    return releasesFor(spec, context).catch((error: unknown) => {
      rethrowUnlessUserError(error);
      return { best: error, all: [] };
    });
  }

  function standIn(name: string): PackageVersion {
    return { pin: known.get(name), isFailure: true, meets: () => true, needs: [] };
  }

  function* versionsIn(found: Found, needs: Needs<Wanted>, more: Partial<Version<Wanted>>) {
    const [first] = needs;
    const { name } = first;
    if (!(found instanceof SkillpmError)) {
      const staged = "folder" in found ? found : undefined;
      yield Object.assign(versionFor(name, "folder" in found ? found.pin : found, first), { staged }, more);
    } else if (found.code === "ref-not-found" && basisOf(needs).some(({ by }) => by !== null)) {
      absences.set(name, found);
    } else {
      const pin = known.get(name);
      // What has gone from under a pin or a request is reported, and is not worked round.
      const isAvoidable = !pin && !first.request && hasCode(found, ...lasting);
      const failure = { ...standIn(name), error: found, isAvoidable };
      // The old pin's dependencies are still checked, if they fit in.
      if (pin) yield { ...failure, needs: versionFor(name, pin, first).needs };
      yield failure;
    }
  }

  async function* releases(
    lookup: Download,
    needs: Needs<Wanted>,
    rulesOut: (sketch: PackageVersion) => boolean,
  ) {
    const { best, all } = await listed(lookup);
    if (best instanceof SkillpmError) {
      if (all.length === 0 || best.code !== "ref-not-found") return yield* versionsIn(best, needs, {});
      absences.set(lookup.name, best);
    }
    const current = currentOf(lookup.name);
    const pinned = current?.pin && versionOf(current.pin.listedIn ?? current.pin.source);
    const isPinInRange =
      pinned !== undefined && valid(pinned) !== null && fittingCurrent(needs) !== undefined;
    for (const release of all) {
      await yieldIfDue(context.signal);
      const isPinned = valid(release) === pinned;
      if (isPinned && !refreshes(lookup.name) && isPinInRange) continue;
      const isBest = release === best;
      const more = {
        isOnly: all.length === 1,
        isDowngrade: !isBest && isPinInRange && lower(release, pinned),
      };
      if (rulesOut({ ...sketchOf(release, lookup.spec), ...more })) continue;
      const download = { ...lookup, release, spec: isBest ? lookup.spec : narrowedTo(release, lookup.spec) };
      let found = await downloads.get(download, !isBest);
      if (found === lookup.previous && !isPinned) {
        // The pin stays while the bytes are the same, unless a package needs the new number.
        yield* versionsIn(found, needs, {});
        found = await downloads.get({ ...download, previous: undefined }, true);
      }
      if (isBest || !hasCode(found, ...lasting)) yield* versionsIn(found, needs, more);
    }
  }

  /** A plugin's own tags are only known to its source, so each is found by asking for one below the last. */
  async function* pluginReleases(lookup: Download, needs: Needs<Wanted>) {
    for (let below: string | undefined; ; ) {
      const range = { marketplace: undefined, range: `<${below}` };
      const plugins = below === undefined ? lookup.plugins : [...(lookup.plugins ?? []), range];
      const previous = below === undefined ? lookup.previous : undefined;
      const found = await downloads.get({ ...lookup, plugins, previous }, below !== undefined);
      if (below !== undefined && hasCode(found, ...lasting)) return;
      yield* versionsIn(found, needs, {});
      if (found instanceof SkillpmError) return;
      const next = pluginTagOf(lookup.name, "folder" in found ? found.pin : found);
      if (next === undefined || next === below) return;
      below = next;
    }
  }

  return {
    requests: [...own.values()],
    isUpdate: [...requests.keys(), ...known.keys()].some(refreshes),
    absences,
    refreshes,
    pinned: (name) => (refreshes(name) || selected.has(name) ? undefined : currentOf(name)),
    standIn,
    basis: basisOf,
    widens,

    async *versions(needs, rulesOut) {
      const [{ name }] = needs;
      const [pin, current] = [known.get(name), refreshes(name) ? undefined : currentOf(name)];
      if (current) yield current;
      if (pin && held.has(name) && !refreshes(name)) {
        if (!current) yield versionFor(name, pin);
        return;
      }
      const lookup = lookupFor(needs);
      if (lookup.plugins?.some(({ range }) => range)) return yield* pluginReleases(lookup, needs);
      if (isRanged(lookup.spec)) return yield* releases(lookup, needs, rulesOut);
      // Only an update moves a pin along its branch.
      if (current && fittingCurrent(needs)) return;
      yield* versionsIn(await downloads.get(lookup, false), needs, { isOnly: true });
    },

    async prepare(open) {
      const unsettled = open.filter((needs) => {
        const [{ name }] = needs;
        return refreshes(name) || !(fittingCurrent(needs) ?? (held.has(name) && known.has(name)));
      });
      const firsts = await mapConcurrently(unsettled.map(lookupFor), sourcesAtOnce, async (lookup) => {
        if (lookup.plugins?.some(({ range }) => range) || !isRanged(lookup.spec)) return [lookup];
        const { best } = await listed(lookup);
        return typeof best === "string" ? [{ ...lookup, release: best }] : [];
      });
      await downloads.fetchAll(firsts.flat());
    },
  };
}

function wanted(constraint: Constraint): Wanted {
  const { name, by, spec } = constraint;
  const asked = [describeConstraint(constraint), spec.url, spec.path, spec.skill, spec.refKind, spec.ref];
  return { ...constraint, key: JSON.stringify([name, by === null, ...asked]) };
}

/** The first need gives the source, and the first exact ref or else the first range gives the revisions. */
function basisOf(needs: Needs<Wanted>): readonly Wanted[] {
  const [first] = needs;
  if (first.plugin) return needs;
  const { type, ref } = jointSpec(needs);
  const lead = needs.find(({ spec }) => spec.type === type && spec.ref === ref) ?? first;
  const isSamePlace = lead.spec.url === first.spec.url && lead.spec.path === first.spec.path;
  return isSamePlace ? [lead] : [first, lead];
}

function widens(needs: Needs<Wanted>, other: Wanted): boolean {
  const spec = jointSpec(needs);
  if (!isSameHome(spec, other.spec) || spec.refAndPath !== undefined) return false;
  if (needs[0].plugin && other.plugin?.range && !needs.some(({ plugin }) => plugin?.range)) return true;
  if (other.spec.ref === undefined) return false;
  // A dist-tag is recorded in the pin, so the same version from a range is another pin.
  const isDistTag = spec.type === "npm" && rangeOf(other.spec) === undefined;
  return spec.ref === undefined || (isDistTag && isRanged(spec));
}

function isSameHome(one: SourceSpec, other: SourceSpec): boolean {
  return one.type === other.type && homeOf(one.url) === homeOf(other.url);
}

/** What a release's number alone says of it. */
function sketchOf(release: string, spec: SourceSpec): PackageVersion {
  const place = { url: spec.url, path: "." };
  const source: PinnedSource =
    spec.type === "git"
      ? { type: "git", ...place, ref: release, commit: "" }
      : { type: "npm", ...place, version: release, integrity: "" };
  return {
    release: assertDefined(valid(release)),
    needs: [],
    meets: (need) => isSameHome(spec, need.spec) && fitsRef(source, need.spec),
  };
}

function releaseOf(name: string, pin: Pin): string | undefined {
  return pluginTagOf(name, pin) ?? versionOf(pin.listedIn ?? pin.source);
}

function pluginTagOf(name: string, { source }: Pin): string | undefined {
  const prefix = pluginTagPrefix(name);
  const isTagged = source.type === "git" && source.ref?.startsWith(prefix);
  return (isTagged && valid(source.ref?.slice(prefix.length))) || undefined;
}

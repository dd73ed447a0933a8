import { posix } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";
import { neededBy } from "../../manifest/dependencies.js";
import { manifestFileName, nameProblem } from "../../manifest/names.js";
import { type PluginDependency, parsePluginDependency } from "../../manifest/plugin-dependencies.js";
import type { Pin, PinnedSource, Pins } from "../../manifest/schemas/lockfile.js";
import type { Request } from "../../manifest/schemas/project.js";
import { assertDefined, groupBy, memoised, sortedEntries } from "../../platform/collections.js";
import { rethrowUnlessUserError, SkillpmError } from "../../platform/errors.js";
import { pluginTagPrefix, rangeOf, versionOf } from "../sources/releases.js";
import { isCommitId, shortRef } from "../sources/spec/git.js";
import { isLocal, isOnThisMachine, parseSource, specOfRequest } from "../sources/spec/spec.js";
import type { SourceSpec } from "../sources/spec/type.js";

/** What the project, or one package, asks of a name. */
export interface Constraint {
  name: string;
  /** The package that declares the constraint, or null if the project does. */
  by: string | null;
  spec: SourceSpec;
  /** The project file's entry. */
  request?: Request;
  /** Set if one plugin needs another. The spec is then where the first was found. */
  plugin?: PluginDependency;
}

export type Constraints = readonly [Constraint, ...Constraint[]];

/**
 * Collects the constraints on every name that the project needs, directly or through these pins. For each name the
 * project's own constraint comes first, followed by those of the packages nearest to the project.
 */
export function constraintsOf(requests: ReadonlyMap<string, Request>, pins: Pins): Map<string, Constraints> {
  const own = sortedEntries(requests).map(
    ([name, request]): Constraint => ({ name, by: null, spec: requestSpec(request), request }),
  );
  const requested = new Map(own.map(({ name, spec }) => [name, spec]));
  const foundIn = new Map(requested);
  const declared = [...neededBy(requests.keys(), pins).keys()].flatMap((by) => {
    const pin = pins.get(by);
    return (pin ? dependenciesOf(by, pin) : []).map((dependency): Constraint => {
      const { name } = dependency;
      // A plugin that the project asks for itself meets the need, wherever it comes from.
      const spec = dependency.spec ?? requested.get(name) ?? assertDefined(foundIn.get(by));
      if (!foundIn.has(name)) foundIn.set(name, spec);
      return { ...dependency, spec };
    });
  });
  return groupBy([...own, ...declared], ({ name }) => name);
}

// Parsed constraints are cached, because the resolver asks for them again in every round.
const requestSpec = memoised(specOfRequest);
const declaredConstraints = new WeakMap<Pin, Dependency[]>();

/** A plugin gives no source for another that it needs. */
type Dependency = Omit<Constraint, "spec"> & { spec?: SourceSpec };

/** Returns a pin's dependencies as constraints. Throws for a forbidden one, such as a remote package's local path. */
export function dependenciesOf(by: string, pin: Pin): Dependency[] {
  const constraints =
    declaredConstraints.get(pin) ??
    sortedEntries(new Map(Object.entries(pin.dependencies ?? {}))).map(([name, written]) => {
      const plugin = pin.kind === "extension" ? parsePluginDependency(written) : undefined;
      try {
        const problem = nameProblem(name);
        if (problem) throw refuse(`That name ${problem}.`, "Use a plain name, such as my-skill.");
        if (plugin?.range !== undefined && validRange(plugin.range) === null)
          throw refuse(`"${plugin.range}" is not a range of versions.`, "Write one such as ^1.2.");
        return plugin ? { name, by, plugin } : { name, by, spec: dependencySpec(written, pin.source) };
      } catch (error) {
        rethrowUnlessUserError(error);
        const message = `${by} cannot depend on ${name}. ${error.message}`;
        throw new SkillpmError(
          error.code,
          message,
          `Its ${plugin ? "manifest" : manifestFileName} must be corrected. ${error.hint}`,
        );
      }
    });
  declaredConstraints.set(pin, constraints);
  return constraints;
}

function refuse(message: string, hint: string): SkillpmError {
  return new SkillpmError("invalid-source", message, hint);
}

export function dependencySpec(written: string, from: PinnedSource): SourceSpec {
  const spec = parseSource(written);
  if (spec.secretUrl) throw refuse(`The source "${written}" holds credentials.`, "Remove them.");
  if (isLocal(spec) ? from.type !== "folder" : isOnThisMachine(spec) && !isOnThisMachine(from)) {
    const message = `"${written}" is a local path, which a package from ${from.url} may not name.`;
    throw refuse(message, "Give a source that every machine can reach.");
  }
  if (!spec.url.startsWith(".")) return spec;
  const path = posix.join(from.url, from.path, spec.url.replaceAll("\\", "/"));
  const source = isLocal({ url: path }) ? path : `./${path}`;
  return { ...spec, source, url: source };
}

/** Whether a pin meets a constraint. A constraint without a ref accepts any revision. */
export function fits(pin: Pin, { name, spec, by, plugin }: Constraint): boolean {
  const source = pin.listedIn ?? pin.source;
  if (by === null) return fitsAddress(source, spec);
  if (source.type !== spec.type && !isSite(source, spec)) return false;
  if (plugin) {
    const isPlugin = pin.kind === "extension" && isInRange(name, pin, plugin.range);
    return isPlugin && homeOf(source.url) === homeOf(spec.url) && fitsRef(source, spec);
  }
  // A local folder can be written as any folder above it plus a path, so only the joined paths are compared.
  const isSameHome = source.type === "folder" || homeOf(source.url) === homeOf(spec.url);
  const isInside = placeOf(source.url, source.path).startsWith(
    placeOf(spec.url, spec.path).replace(/^\.\/$/, ""),
  );
  return isSameHome && isInside && fitsRef(source, spec);
}

/** The project's address is compared exactly, so that an edited lockfile cannot redirect it. */
export function fitsAddress(source: PinnedSource, spec: SourceSpec): boolean {
  const isThere = isSite(source, spec)
    ? source.url === spec.url.replace(/\/$/, "")
    : source.type === spec.type && source.url === spec.url;
  return isThere && fitsRef(source, spec);
}

function isSite(source: PinnedSource, spec: SourceSpec): boolean {
  return spec.maybeSite === true && source.type === "well-known";
}

function isInRange(name: string, { source, version = "" }: Pin, range: string | undefined): boolean {
  if (range === undefined) return true;
  if (source.type !== "git") return satisfies(version, range);
  const prefix = pluginTagPrefix(name);
  if (source.ref?.startsWith(prefix)) return satisfies(source.ref.slice(prefix.length), range);
  // At a tag such as v5.0.0 a pin has its repository's version, which says nothing of one plugin in a folder.
  return (versionOf(source) !== undefined && source.path !== ".") || satisfies(version, range);
}

export function fitsRef(source: PinnedSource, spec: SourceSpec): boolean {
  const range = rangeOf(spec);
  // For `*` npm takes the default dist-tag, even if that is a prerelease.
  if (range === "*" && source.type === "npm") return true;
  if (range !== undefined) return satisfies(versionOf(source) ?? "", range);
  const pinned =
    source.type === "git" ? (source.ref ?? source.commit) : source.type === "npm" ? source.ref : undefined;
  const page = spec.refAndPath && shortRef(spec.refAndPath);
  if (page !== undefined) return `${page}/`.startsWith(`${shortRef(pinned ?? "")}/`);
  if (spec.refKind && pinned === `refs/${spec.refKind}/${spec.ref}`) return true;
  if (pinned !== undefined && pinned === spec.refAndSkill) return true;
  if (source.type === "git" && spec.ref !== undefined && isCommitId(spec.ref))
    return source.commit.startsWith(spec.ref.toLowerCase());
  return spec.ref === undefined || spec.ref === pinned;
}

/** Normalises an address, so that a repository compares equal over HTTPS and SSH, and with or without `.git`. */
export function homeOf(url: string): string {
  if (isLocal({ url })) return posix.normalize(`${url}/`);
  return url
    .replace(/^(?:https|ssh):\/\/(?:[^@/]+@)?|^[\w.-]+@([\w.-]+):/, (_all, host?: string) =>
      host ? `${host}/` : "",
    )
    .replace(/\/?(\.git)?\/?$/, "");
}

function placeOf(url: string, path = "."): string {
  return posix.join(homeOf(url), path, "/");
}

/**
 * Combines a name's constraints into one spec to fetch. It has the first constraint's source, and an exact ref if any
 * constraint gives one, or else all their ranges. The caller must still check that the result fits each.
 */
export function jointSpec(constraints: Constraints): SourceSpec {
  const [{ spec: first }] = constraints;
  if (first.refAndPath !== undefined) return first;
  const specs = constraints
    .map(({ spec }) => spec)
    .filter(({ type, ref }) => type === first.type && ref !== undefined);
  const exact = specs.find((spec) => rangeOf(spec) === undefined);
  const [lead, ...others] = exact ? [exact] : specs;
  return lead
    ? {
        ...first,
        ref: lead.ref,
        refKind: lead.refKind,
        refAndSkill: lead.refAndSkill,
        alsoWithin: others.map((spec) => assertDefined(rangeOf(spec))),
        maybeSite: false,
      }
    : first;
}

export function describeConstraint({ name, spec, plugin }: Constraint): string {
  if (!plugin) return describeSpec(spec);
  const { marketplace, range } = plugin;
  const place = marketplace ? `the marketplace ${marketplace}` : describeSpec({ ...spec, path: undefined });
  return `the plugin ${name}${range ? ` ${range}` : ""} of ${place}`;
}

export function describeSpec({ type, source, ref, refAndPath, refAndSkill, path }: SourceSpec): string {
  const at = refAndSkill ?? ref ?? refAndPath;
  return `${source}${at === undefined ? "" : `${type === "npm" ? "@" : "#"}${at}`}${path && path !== "." ? ` (${path})` : ""}`;
}

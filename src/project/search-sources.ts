// Where a search looks.

import { placeKey } from "../install/discover/installed.js";
import { folderAt, recordedFolder } from "../install/sources/folder.js";
import { isLocal, specOfRequest, typedSource } from "../install/sources/spec/spec.js";
import type { SourceSpec } from "../install/sources/spec/type.js";
import { projectFileName } from "../manifest/names.js";
import { diskPath, findScope, type Scope } from "../manifest/scope.js";
import { groupBy } from "../platform/collections.js";
import { explain, rethrowUnlessUserError, type SkillpmError } from "../platform/errors.js";
import { type ProjectState, readSettings } from "./state.js";

export interface SearchSource {
  /** As it was typed or written. */
  text: string;
  spec: SourceSpec;
  /** Who named it: the user, the project's `catalogs`, or one of its packages. */
  namedBy: "user" | "catalog" | "package";
}

export interface Unsearched {
  text: string;
  error: SkillpmError;
}

/** The sources that were typed or, if there are none, the catalogs and the sources of packages. Each comes once. */
export function sourcesToSearch(
  project: ProjectState,
  typed: readonly string[],
): { sources: SearchSource[]; unsearched: Unsearched[] } {
  const { scope } = project;
  const unsearched: Unsearched[] = [];
  function attempt<T>(text: string, read: () => T[]): T[] {
    try {
      return read();
    } catch (thrown) {
      const error = explain(thrown);
      rethrowUnlessUserError(error);
      unsearched.push({ text, error });
      return [];
    }
  }
  // Finding a folder's real place can fail, as on a loop of links, and that must not end the whole search.
  const reachable = (spec: SourceSpec) => {
    placeKey(scope, spec, spec.path);
    return spec;
  };
  const parsed = (namedBy: SearchSource["namedBy"], texts: readonly string[], parse: Parse) =>
    texts.flatMap((text) => attempt(text, () => [{ text, spec: reachable(parse(text)), namedBy }]));
  const once = (sources: readonly SearchSource[]) => {
    const groups = groupBy(sources, ({ spec }) =>
      JSON.stringify([placeKey(scope, spec, spec.path), spec.ref, spec.refAndPath, spec.skill]),
    );
    return [...groups.values()].map((same) => same.find(({ namedBy }) => namedBy === "user") ?? same[0]);
  };
  if (typed.length > 0) {
    const sources = once(parsed("user", typed, (text) => typedSource(text, undefined, scope)));
    return { sources, unsearched };
  }

  const user = findScope({ cwd: scope.cwd, global: true });
  const own = attempt(diskPath(user, projectFileName), () => readSettings(user).settings.catalogs ?? []);
  const catalogs = [
    ...parsed("catalog", scope.global ? [] : (project.settings.catalogs ?? []), catalogParser(scope, scope)),
    ...parsed("user", own, catalogParser(user, scope)),
  ];
  const requested = [...project.requests.values()].flatMap((request) =>
    attempt(request.source, () => [reachable(specOfRequest(request))]),
  );
  const covered = new Set(catalogs.map(({ spec }) => placeKey(scope, spec, spec.path)));
  const homes = [...groupBy(requested, (spec) => placeKey(scope, spec))];
  const ofPackages = homes.flatMap(([home, specs]) => (covered.has(home) ? [] : wholeSource(specs)));
  return { sources: once([...catalogs, ...ofPackages]), unsearched };
}

type Parse = (text: string) => SourceSpec;

/** A path in a catalog is relative to its own file, and a spec's to the scope that is searched. */
function catalogParser(file: Scope, scope: Scope): Parse {
  return (source) => {
    const spec = specOfRequest({ source });
    if (file === scope || !isLocal(spec)) return spec;
    const folder = recordedFolder(scope, folderAt(file.root, spec.url));
    return { ...spec, source: folder, url: folder };
  };
}

/** All of the source that some packages come from. It is read at their ref if they agree on one. */
function wholeSource([first, ...others]: readonly [SourceSpec, ...SourceSpec[]]): SearchSource {
  const ref = others.every((spec) => spec.ref === first.ref) ? first.ref : undefined;
  const whole = { path: undefined, skill: undefined, refAndSkill: undefined, refAndPath: undefined };
  return { text: first.source, spec: { ...first, ...whole, ref }, namedBy: "package" };
}

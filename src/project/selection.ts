// Where a command takes packages' names, a source stands for all that the project has from there.

import { fits } from "../install/resolve/constraints.js";
import { isLocal, parseSource, typedSource } from "../install/sources/spec/spec.js";
import type { SourceSpec } from "../install/sources/spec/type.js";
import { archiveEnding } from "../install/sources/spec/web.js";
import { normaliseName } from "../manifest/names.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import type { ProjectState } from "./state.js";

/** Puts the names of its packages in the place of each source: only those that it `prefers`, if there are any. */
export function withSourcesExpanded(
  words: readonly string[],
  project: ProjectState,
  prefers = (_name: string) => true,
): string[] {
  return words.flatMap((word) => {
    const all = isSource(word, project) ? packagesFrom(word, project) : [];
    return [all.filter(prefers), all].find(({ length }) => length > 0) ?? word;
  });
}

function isSource(word: string, { pins, requests }: ProjectState): boolean {
  const name = normaliseName(word);
  return (
    !pins.has(name) && !requests.has(name) && (/[/\\:]|^(\.\.?|~)$/.test(word) || archiveEnding.test(word))
  );
}

/** However the address is spelled. A folder, ref or skill in the source narrows the choice. */
function packagesFrom(source: string, { scope, pins }: ProjectState): string[] {
  let spec: SourceSpec;
  try {
    spec = parseSource(source);
    if (isLocal(spec)) spec = typedSource(source, undefined, scope);
  } catch (error) {
    // It is then reported like any other word that names no package.
    rethrowUnlessUserError(error);
    return [];
  }
  return [...pins].flatMap(([name, pin]) =>
    (spec.skill ?? name) === name && fits(pin, { name, by: name, spec }) ? name : [],
  );
}

// A folder source in the repository changes with a commit, and its pin only with `update`. The author's agents keep the
// installed copy and all looks well, until a clone has nothing to install that pin from.

import { isAbsolute, posix } from "node:path";
import { sourceFolderOf, withFolder } from "../install/sources/folder.js";
import type { Source, SourceContext } from "../install/sources/source.js";
import { specOfPin } from "../install/sources/spec/spec.js";
import { writePackages } from "../install/stage/write-packages.js";
import { describeChangedFiles } from "../manifest/digest.js";
import { isLive } from "../manifest/lockfile.js";
import { lockfileName, skillFileName } from "../manifest/names.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { realFolderOf, scopePath } from "../manifest/scope.js";
import { assertDefined, groupBy } from "../platform/collections.js";
import { firstFew, rethrowUnlessUserError } from "../platform/errors.js";
import { realPathOf } from "../platform/files.js";
import { quotedCommand } from "../platform/hints.js";
import { inside } from "../platform/paths.js";
import { ignoredByGit, isInRepository, isTracked } from "../platform/work-tree.js";
import { typedFolder } from "./local-sources.js";
import type { ProjectState } from "./state.js";

export interface ChangedSource {
  name: string;
  /** The scope path of the package's folder in its source. */
  path: string;
  kind: Problem["kind"];
  message: string;
}

/** Those of the team's packages that a clone could not install from their folder in the repository. */
export async function changedSources(context: SourceContext, team: ProjectState): Promise<ChangedSource[]> {
  const { scope } = team;
  const found: ChangedSource[] = [];
  const bySource = groupBy(pinsFromRepository(scope, team.enabled), ([, { source }]) => source.url);
  for (const group of bySource.values()) {
    const problems = await withFolder(specOfPin(group[0][1].source), context, (source) =>
      problemsIn(scope, source, group),
    );
    for (const [name, pin] of group) {
      const problem = problems.get(name);
      if (!problem || (problem.kind !== "edited" && (await needsNoSource(team, name, pin)))) continue;
      const path = scopePath(scope, sourceFolderOf(scope, pin.source.url, pin.source.path));
      found.push({
        name,
        path,
        kind: problem.kind,
        message: `${path}, the source of ${name}, ${problem.text}`,
      });
    }
  }
  return found;
}

interface Problem {
  kind: "edited" | "ignored" | "unreadable";
  text: string;
}

async function problemsIn(
  scope: Scope,
  source: Source,
  pins: readonly [string, Pin][],
): Promise<Map<string, Problem>> {
  const problems = new Map<string, Problem>();
  let written;
  try {
    written = await writePackages(
      source,
      pins.map(([name, pin]) => ({ name, path: pin.source.path, previous: pin, restores: true })),
    );
  } catch (error) {
    rethrowUnlessUserError(error);
    if (pins.length === 1)
      return problems.set(assertDefined(pins[0])[0], {
        kind: "unreadable",
        text: `cannot be read: ${error.message} ${error.hint}`,
      });
    // They are read together for speed, but one that is broken must not hide the others.
    for (const one of pins)
      for (const entry of await problemsIn(scope, source, [one])) problems.set(...entry);
    return problems;
  }
  for (const [at, [name, pin]] of pins.entries()) {
    const { files, ignored } = assertDefined(written[at]);
    const changed = describeChangedFiles(pin.files, files);
    const lacking = pin.files.flatMap(({ path }) => (ignored.has(path) ? path : []));
    const update = quotedCommand`update ${name}`;
    if (files.length === 0) {
      const text = `is gone; put it back, or run ${quotedCommand`remove ${name}`}`;
      problems.set(name, { kind: "unreadable", text });
    } else if (changed.length > 0) {
      const text = `no longer matches its pin (${firstFew(changed, 5).join(", ")}); run ${update}, and commit ${lockfileName} with it`;
      problems.set(name, { kind: "edited", text });
    } else if (lacking.length > 0) {
      const mayDrop = lacking.length < files.length && !lacking.includes(skillFileName);
      const text = `has pinned files that git ignores, so a clone will lack them (${firstFew(lacking, 5).join(", ")}); commit them with \`git add -f\`${mayDrop ? `, or leave them out with ${installAgain(scope, name, pin)}` : ""}`;
      problems.set(name, { kind: "ignored", text });
    }
  }
  return problems;
}

function installAgain(scope: Scope, name: string, { source, kind, renamed }: Pin): string {
  const folder = typedFolder(scope, scopePath(scope, sourceFolderOf(scope, source.url)));
  const selection =
    source.path === "." && kind === "skill" ? [] : [kind === "skill" ? "-s" : "-e", source.path];
  return quotedCommand`install ${[folder, ...selection, ...(renamed ? ["--as", name] : [])]}`;
}

/** A clone takes a package from its committed folder, and a project whose lockfile git ignores has no clones. */
async function needsNoSource({ scope, roots }: ProjectState, name: string, pin: Pin): Promise<boolean> {
  const installed = realFolderOf(name, pin, roots());
  if (!isAbsolute(installed) && (await isTracked(scope.root, installed))) return true;
  return (await ignoredByGit(scope.root, [lockfileName])).length > 0;
}

/** The paths whose stats change with these sources: their pinned files, and the folders that could gain one. */
export function sourceInputs(scope: Scope, pins: Pins): string[] {
  const paths = new Set<string>();
  for (const [, { source, files }] of pinsFromRepository(scope, pins)) {
    const folder = sourceFolderOf(scope, source.url, source.path);
    for (const file of files) {
      paths.add(realPathOf(inside(folder, file.path)));
      for (let path = file.path; path !== "."; path = posix.dirname(path)) paths.add(inside(folder, path));
    }
    paths.add(folder);
  }
  return [...paths];
}

function pinsFromRepository(scope: Scope, pins: Pins): [string, Pin][] {
  if (scope.global) return [];
  const known = new Map<string, boolean>();
  return [...pins].filter(([, pin]) => {
    const { type, url } = pin.source;
    if (type !== "folder" || isLive(pin)) return false;
    if (!known.has(url)) known.set(url, isInRepository(scope.root, sourceFolderOf(scope, url)));
    return known.get(url);
  });
}

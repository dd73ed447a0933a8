import { readFileSync } from "node:fs";
import { findSecretFiles } from "../authoring/must-not-ship.js";
import { changeIn } from "../change/change.js";
import type { Propose } from "../change/in-layer.js";
import { proposePatch } from "../change/patches/propose.js";
import { setAsideInMerge } from "../change/patches/set-aside.js";
import type { StagingContext } from "../install/sources/source.js";
import { normaliseName } from "../manifest/names.js";
import { patchFileOf } from "../manifest/patches/record.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { installedFiles } from "../manifest/transforms.js";
import { groupBy } from "../platform/collections.js";
import { listed, listedBriefly, SkillpmError } from "../platform/errors.js";
import { ifExists } from "../platform/files.js";
import { quotedCommand, shellWord } from "../platform/hints.js";
import { inside } from "../platform/paths.js";
import { ignoredByGit } from "../platform/work-tree.js";
import { operate } from "../project/context.js";
import { readMerge } from "../project/merge.js";
import { openPackages, type Packages } from "../project/packages.js";
import { namesWithPatchFiles } from "../project/patch-files.js";
import { knownNames, requirePin, requireProject } from "../project/state.js";
import { textScanner } from "../provenance/text-scan.js";
import type { ChangeOptions, ChangeResult, TokenOptions } from "../types.js";

export interface PatchOptions extends ChangeOptions, TokenOptions {
  names: readonly string[];
  /** Go back to the published bytes instead, and save the patch and any edits. */
  drop?: boolean | undefined;
}

/** Records the edits of installed packages as patch files, which every install applies and every update merges. */
export async function patch(options: PatchOptions): Promise<ChangeResult> {
  if (options.names.length === 0)
    throw new SkillpmError("usage", "No package is named.", `Run ${quotedCommand`patch <name...>`}.`);
  return operate("patch", options, async (scope, context) => {
    const files = new Set(options.drop ? namesWithPatchFiles(scope) : []);
    const dropped = [...new Set(options.names.map(normaliseName))].filter((name) => files.has(name));
    const hasAll = options.names.every((name) => files.has(normaliseName(name)));
    return hasAll && !options.prepare && (await readMerge(scope, "either"))
      ? setAsideInMerge(scope, context, dropped, options)
      : changeIn(scope, context, options, proposing(options, dropped));
  });
}

/** The patch files of the `dropped` packages go even if the project does not have those packages, or is yet to begin. */
function proposing(options: PatchOptions, dropped: readonly string[]): Propose {
  return async (project, context, whole) => {
    const others = options.names.filter((name) => !dropped.includes(normaliseName(name)));
    if (others.length > 0 || project.pins.size > 0) requireProject(project);
    const known = knownNames(others, project);
    for (const name of known) requirePin(name, project);
    const names = new Set([...known, ...dropped]);
    const proposal = await proposePatch(project, context, whole, names, options);
    const packages = openPackages(context, whole);
    for (const name of names) {
      const [old, pin] = [project.pins.get(name), proposal.candidate.pins.get(name)];
      if (!old || !pin?.patch || pin === old) continue;
      await refuseSecrets(packages, name, [old, pin], options);
      warnOfAdded(context, name, [old, pin]);
    }
    const files = [...names].filter((name) => proposal.candidate.pins.get(name)?.patch).map(patchFileOf);
    if (!project.scope.global) await warnOfIgnored(context, files);
    return proposal;
  };
}

/** Editors and tools leave files in a folder unasked. A new folder is named once, so that it hides no other file. */
function warnOfAdded({ warn }: StagingContext, name: string, [old, pin]: readonly [Pin, Pin]): void {
  const had = [...old.files, ...installedFiles(old)].map(({ path }) => path);
  const prefixesOf = (path: string) =>
    [...path.matchAll(/\/|$/g)].map(({ index }) => path.slice(0, index + 1));
  const known = new Set(had.flatMap(prefixesOf));
  const added = groupBy(
    (pin.patch?.files ?? []).map(({ path }) => path).filter((path) => !known.has(path)),
    (path) => prefixesOf(path).find((prefix) => !known.has(prefix)) ?? path,
  );
  if (added.size === 0) return;
  const lines = [...added].map(([folder, all]) =>
    all.length > 1 ? `${folder} (${all.length} files)` : all[0],
  );
  warn(
    "patch-adds",
    `The patch adds these to ${name}. If one does not belong there, delete it and run ${quotedCommand`patch ${name}`} again:${listed(lines)}`,
  );
}

/** Many people have `*.patch` in an ignore file, and would commit the lockfile alone. */
async function warnOfIgnored({ scope, warn }: StagingContext, files: readonly string[]): Promise<void> {
  const ignored =
    files.length === 0
      ? []
      : await ignoredByGit(
          scope.root,
          files.map((file) => `./${file}`),
        );
  if (ignored.length === 0) return;
  const line = `git add -f ${ignored.map(shellWord).join(" ")}`;
  warn(
    "patch-ignored",
    `Git ignores the patch, so a clone would lack it. Run this in ${scope.root}: ${line}`,
  );
}

/** People put their keys in a skill's folder, and a patch file is made to be committed. Only what is new counts. */
async function refuseSecrets(
  packages: Packages,
  name: string,
  [old, pin]: readonly [Pin, Pin],
  { allowTokens }: TokenOptions,
): Promise<void> {
  const refuse = (lines: readonly string[], hint: string) =>
    new SkillpmError("secret-file", `${patchFileOf(name)} would hold secrets:${listedBriefly(lines)}`, hint);
  const known = new Set(old.patch?.files?.map(({ hash }) => hash));
  const paths = (pin.patch?.files ?? []).flatMap(({ path, hash }) => (known.has(hash) ? [] : path));
  const folder = await packages.folderOf(pin);
  const files = findSecretFiles(folder, paths).map(({ path, what }) => `${path} ${what}`);
  if (files.length > 0) throw refuse(files, "Move them out of the package, and try again.");

  const unpatched = await packages.unpatched(name, pin);
  const recorded = new Set(packages.patchOf(name, old)?.split("\n"));
  const tokens: string[] = [];
  for (const path of allowTokens ? [] : paths) {
    const published = new Set(ifExists(() => readFileSync(inside(unpatched, path), "utf8"))?.split("\n"));
    const lines = readFileSync(inside(folder, path), "utf8").split("\n");
    const scanner = textScanner(path, ({ rule, line, what }) => {
      if (rule === "embedded-token") tokens.push(`${path}:${line} has ${what}`);
    });
    // The other lines are blanked and not removed, so that the numbers match the file.
    scanner.write(
      Buffer.from(
        lines.map((line) => (published.has(line) || recorded.has(`+${line}`) ? "" : line)).join("\n"),
      ),
    );
    scanner.end();
  }
  if (tokens.length > 0)
    throw refuse(tokens, "Take each token out. If they are all made up, add --allow-tokens.");
}

import { readFileSync } from "node:fs";
import { findSecretFiles } from "../authoring/must-not-ship.js";
import { change } from "../change/change.js";
import { proposePatch } from "../change/patches/propose.js";
import type { StagingContext } from "../install/sources/source.js";
import { patchFileOf } from "../manifest/patches/record.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { assertDefined } from "../platform/collections.js";
import { listedBriefly, SkillpmError } from "../platform/errors.js";
import { ifExists } from "../platform/files.js";
import { quotedCommand, shellWord } from "../platform/hints.js";
import { inside } from "../platform/paths.js";
import { ignoredByGit } from "../platform/work-tree.js";
import { openPackages, type Packages } from "../project/packages.js";
import { knownNames, requireProject } from "../project/state.js";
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
  return change("patch", options, async (project, context, whole) => {
    requireProject(project);
    const names = knownNames(options.names, project);
    const proposal = await proposePatch(project, context, whole, names, options);
    const packages = openPackages(context, whole);
    for (const name of names) {
      const [old, pin] = [
        assertDefined(project.pins.get(name)),
        assertDefined(proposal.candidate.pins.get(name)),
      ];
      if (pin.patch && pin !== old) await refuseSecrets(packages, name, [old, pin], options);
    }
    const files = [...names].filter((name) => proposal.candidate.pins.get(name)?.patch).map(patchFileOf);
    if (!project.scope.global) await warnOfIgnored(context, files);
    return proposal;
  });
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

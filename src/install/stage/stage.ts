import { posix } from "node:path";
import { digestOf } from "../../manifest/digest.js";
import { type Choices, choicesOf } from "../../manifest/extension/choices.js";
import { withoutEmpty } from "../../manifest/json.js";
import { skillFileName } from "../../manifest/names.js";
import { type PackageFacts, readPackageFacts, requirementsOf } from "../../manifest/package-facts.js";
import { declaredDependencies } from "../../manifest/plugin-dependencies.js";
import type { PowerUse } from "../../manifest/public-types.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import type { Request } from "../../manifest/schemas/project.js";
import { applyTransforms, installedFiles, isTransformed } from "../../manifest/transforms.js";
import { assertDefined } from "../../platform/collections.js";
import { type Warning, yieldIfDue } from "../../platform/context.js";
import { SkillpmError } from "../../platform/errors.js";
import { folderTree } from "../../platform/folder-tree.js";
import { quotedCommand } from "../../platform/hints.js";
import { inferPowers, powersOf } from "../../provenance/powers.js";
import type { Listing } from "../discover/skills.js";
import { dependenciesOf } from "../resolve/constraints.js";
import { versionOf } from "../sources/releases.js";
import type { Source, StagingContext } from "../sources/source.js";
import { cloneLine } from "../sources/submodules.js";
import { hiddenTextScans } from "./hidden-text.js";
import type { OutsideFile } from "./outside.js";
import { packageWarnings } from "./warnings.js";
import { type PackageAt, writePackages } from "./write-packages.js";

/** A folder of a source, and the name that it is to be installed under. */
export interface SelectedPackage extends Listing, PackageAt {
  kind: Pin["kind"];
  /** The marketplace that led to this source. */
  listedIn?: Pin["listedIn"];
  /** Undefined for a package that is only a dependency. */
  request: Request | undefined;
  /** Whether the plugins that it needs become its dependencies. */
  followsPlugins?: boolean;
}

export interface StagedPackage {
  name: string;
  /** Holds exactly the files that agents will see. */
  folder: string;
  /** An archive of that folder, if the store lacks one and it could be written in the same pass. */
  archive: string | undefined;
  pin: Pin;
  /** The choices under which `facts` and `uses` were read. */
  choices: Choices;
  facts: PackageFacts;
  uses: PowerUse[];
  warnings: Warning[];
  /** What it refers to in its source and does not hold itself. Only a package that was selected has this. */
  outside?: readonly OutsideFile[];
}

/** Writes each package to a folder of its own, and validates the bytes that arrived there. */
export async function stagePackages(
  source: Source,
  selected: readonly SelectedPackage[],
  context: StagingContext,
): Promise<StagedPackage[]> {
  if (selected.length === 0) return [];
  const folders = selected.map(() => context.newFolder());
  const written = await writePackages(source, selected, {
    folders,
    wantsArchive: context.wantsArchive,
    scans: await hiddenTextScans(context),
  });
  context.progress("stage", `Checking ${source.spec.source}`);
  const staged: StagedPackage[] = [];
  for (const [at, choice] of selected.entries()) {
    const { kind, name, path, request, previous, entry, listedIn } = choice;
    await yieldIfDue(context.signal);
    const folder = assertDefined(folders[at]);
    const { files, submodules, ignored, sizes, archive } = assertDefined(written[at]);
    if (kind === "skill" ? !files.some((file) => file.path === skillFileName) : files.length === 0) {
      const hint = `Run ${quotedCommand`install --list`} on the source to see what it has now.`;
      throw new SkillpmError(
        `${kind}-not-found`,
        `${name}: ${source.spec.source} has no ${kind} at ${path}.`,
        hint,
      );
    }
    const label = path === "." ? source.folderName : path;
    const tree = folderTree(folder, new Map(files.map((file) => [file.path, "file"])));
    // A dependency's placement is settled later, when it is known which package needs it.
    const placement =
      request || kind === "skill" ? undefined : previous ? choicesOf(name, previous).placement : "native";
    const choices = choicesOf(name, { entry, request, placement });
    const published = await readPackageFacts(tree, label, kind, choices);
    const transformed = applyTransforms({ folder, name, label, facts: published });
    // A transform could add a hook or a requirement, so both are read from the bytes that agents will get.
    const isAsPublished = !isTransformed(transformed);
    const facts = isAsPublished ? published : await readPackageFacts(tree, label, kind, choices);
    const uses = await inferPowers(tree, installedFiles({ ...transformed, files }), facts);
    if (transformed.renamed && previous && !previous.renamed) {
      const message = `${name} is now called "${published.skill?.name}" at its source; here it keeps its name.`;
      context.warn("skill-renamed", message);
    }
    const pinned = source.pinAt(path);
    const version = versionOf(pinned) ?? facts.version ?? choice.version;
    const dependencies = declaredDependencies(facts, choice.followsPlugins === true);
    const pin: Pin = withoutEmpty({
      request,
      kind,
      source: pinned,
      listedIn,
      entry,
      placement,
      version,
      digest: digestOf(files),
      ...transformed,
      powers: powersOf(uses),
      requires: requirementsOf(facts),
      dependencies,
      files,
    });
    // This throws for a dependency that the package may not have, before such a package can be pinned.
    dependenciesOf(name, pin);
    const warnings = packageWarnings({
      name,
      label,
      sourceFolder: posix.basename(label),
      folder,
      facts: published,
      submodules:
        submodules.length > 0
          ? {
              paths: submodules,
              line: cloneLine(source, [kind === "skill" ? "-s" : "-e", path], context.scope),
            }
          : undefined,
      sizes,
      ignored: [...ignored].filter((one) => !previous || previous.files.some((file) => file.path === one)),
    });
    staged.push({
      name,
      folder,
      archive: isAsPublished ? archive : undefined,
      pin,
      choices,
      facts,
      uses,
      warnings,
    });
  }
  return staged;
}

export async function digestInSource<T extends PackageAt>(
  source: Source,
  packages: readonly T[],
): Promise<Map<T, string>> {
  const written = await writePackages(source, packages);
  return new Map(packages.map((item, at) => [item, digestOf(assertDefined(written[at]).files)]));
}

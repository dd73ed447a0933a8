import { readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { digestOf, sortedFiles } from "../../manifest/digest.js";
import { nameEntryFor, swapNameEntry } from "../../manifest/frontmatter.js";
import { withoutEmpty } from "../../manifest/json.js";
import { inMebibytes, limits, overLimit } from "../../manifest/limits.js";
import { normaliseName, skillFileName } from "../../manifest/names.js";
import {
  invalidSkill,
  type PackageFacts,
  readPackageFacts,
  requirementsOf,
} from "../../manifest/package-facts.js";
import type { PowerUse } from "../../manifest/public-types.js";
import type { LockedFile, Pin } from "../../manifest/schemas/lockfile.js";
import type { Request } from "../../manifest/schemas/project.js";
import type { SkillFile } from "../../manifest/skill-file.js";
import { parseSkillFile } from "../../manifest/skill-file.js";
import { assertDefined } from "../../platform/collections.js";
import { type Warning, yieldIfDue } from "../../platform/context.js";
import { SkillpmError } from "../../platform/errors.js";
import { folderTree } from "../../platform/folder-tree.js";
import { sha256 } from "../../platform/hash.js";
import { quotedCommand } from "../../platform/hints.js";
import { inside, isWindows } from "../../platform/paths.js";
import { inferPowers, powersOf } from "../../provenance/powers.js";
import type { Listing } from "../discover/skills.js";
import { dependenciesOf } from "../resolve/constraints.js";
import { versionOf } from "../sources/releases.js";
import type { Source, StagingContext } from "../sources/source.js";
import { listPackageFiles } from "./file-list.js";
import { packageWarnings } from "./warnings.js";
import { writeFiles } from "./write.js";

/** A folder of a source, and the name that it is to be installed under. */
export interface SelectedPackage extends Listing {
  kind: Pin["kind"];
  /** The marketplace that led to this source. */
  listedIn?: Pin["listedIn"];
  name: string;
  path: string;
  /** Undefined for a package that is only a dependency. */
  request: Request | undefined;
  /** Its pin so far, if it has one. */
  previous?: Pin | undefined;
}

export interface StagedPackage {
  name: string;
  /** Holds exactly the files that agents will see. */
  folder: string;
  pin: Pin;
  facts: PackageFacts;
  uses: PowerUse[];
  warnings: Warning[];
}

/** Writes each choice to a folder of its own, and validates the bytes that arrived there. */
export async function stagePackages(
  source: Source,
  choices: readonly SelectedPackage[],
  context: StagingContext,
): Promise<StagedPackage[]> {
  if (choices.length === 0) return [];
  const folders = choices.map(() => context.newFolder());
  const written = await writePackages(source, choices, folders);
  context.progress("stage", `Checking ${source.spec.source}`);
  const staged: StagedPackage[] = [];
  for (const [at, choice] of choices.entries()) {
    const { kind, name, path, request, previous, entry, listedIn } = choice;
    await yieldIfDue(context.signal);
    const folder = assertDefined(folders[at]);
    const { files: found, submodules, sizes } = assertDefined(written[at]);
    if (kind === "skill" ? !found.some((file) => file.path === skillFileName) : found.length === 0) {
      const hint = `Run ${quotedCommand`install --list`} on the source to see what it has now.`;
      throw new SkillpmError(
        `${kind}-not-found`,
        `${name}: ${source.spec.source} has no ${kind} at ${path}.`,
        hint,
      );
    }
    const files = isWindows && source.spec.type === "folder" ? withModesOf(previous, found) : found;
    const label = path === "." ? source.folderName : path;
    const tree = folderTree(folder, new Map(files.map((file) => [file.path, "file"])));
    const facts = await readPackageFacts(tree, label, choice);
    const uses = await inferPowers(tree, files, facts);
    const renamed = facts.skill && rename(folder, facts.skill, name, label);
    if (renamed && previous && !previous.renamed) {
      const message = `${name} is now called "${facts.skill?.name}" at its source; here it keeps its name.`;
      context.warn("skill-renamed", message);
    }
    const pinned = source.pinAt(path);
    const version = versionOf(pinned) ?? facts.version ?? choice.version;
    const { dependencies } = facts.manifest ?? {};
    const pin: Pin = withoutEmpty({
      request,
      kind,
      source: pinned,
      listedIn,
      entry,
      version,
      digest: digestOf(files),
      renamed,
      powers: powersOf(uses),
      requires: requirementsOf(facts),
      dependencies,
      files,
    });
    // Refuses, before it can be pinned, a dependency that this package may not have.
    dependenciesOf(name, pin);
    const warnings = packageWarnings({
      name,
      label,
      sourceFolder: posix.basename(label),
      folder,
      facts,
      submodules,
      sizes,
    });
    staged.push({ name, folder, pin, facts, uses, warnings });
  }
  return staged;
}

export async function digestInSource<T extends { name: string; path: string }>(
  source: Source,
  packages: readonly T[],
): Promise<Map<T, string>> {
  const written = await writePackages(source, packages, []);
  return new Map(packages.map((item, at) => [item, digestOf(assertDefined(written[at]).files)]));
}

/** One download and one stream for all of them. Sizes are checked before a byte is written. */
async function writePackages(
  source: Source,
  packages: readonly { name: string; path: string }[],
  folders: readonly string[],
): Promise<{ files: LockedFile[]; submodules: string[]; sizes: { path: string; size: number }[] }[]> {
  const index = await source.index(packages.map(({ path }) => path));
  const lists = [];
  for (const { name, path } of packages) lists.push({ name, ...(await listPackageFiles(index, path, name)) });
  const described = (
    await index.tree.describe(lists.flatMap(({ files }) => files.map(({ from }) => from)))
  ).values();
  const sized = lists.map(({ name, files, submodules }, at) => {
    const copies = files.map(({ path, from }) => {
      const { size, executable } = assertDefined(described.next().value);
      const folder = folders[at];
      return {
        path,
        from,
        size,
        to: folder && inside(folder, path),
        mode: executable ? ("755" as const) : ("644" as const),
      };
    });
    if (copies.reduce((total, { size }) => total + size, 0) > limits.packageBytes) {
      throw overLimit(`The package ${name}`, inMebibytes(limits.packageBytes));
    }
    return { copies, submodules };
  });
  const hashes = (
    await writeFiles(
      index.tree,
      sized.flatMap(({ copies }) => copies),
    )
  ).values();
  return sized.map(({ copies, submodules }) => ({
    files: sortedFiles(
      copies.map(({ path, mode }) => ({ path, hash: assertDefined(hashes.next().value), mode })),
    ),
    submodules,
    sizes: copies,
  }));
}

/** Where the disk has no modes, the lockfile's count. */
function withModesOf(previous: Pin | undefined, files: LockedFile[]): LockedFile[] {
  const modes = new Map(previous?.files.map(({ path, mode }) => [path, mode]));
  return files.map((file) => ({ ...file, mode: modes.get(file.path) ?? file.mode }));
}

/** Agents go by the frontmatter's name, so a package under another name needs that line rewritten. */
function rename(folder: string, skill: SkillFile, name: string, label: string): Pin["renamed"] {
  if (skill.name === undefined || normaliseName(skill.name) === name) return undefined;
  const path = join(folder, skillFileName);
  const published = readFileSync(path);
  const swapped = swapNameEntry(published, nameEntryFor(name));
  const reread = swapped && parseSkillFile(swapped.bytes);
  const isReversible = swapped && swapNameEntry(swapped.bytes, swapped.original)?.bytes.equals(published);
  if (!swapped || !isReversible || !reread || "problem" in reread || reread.name !== name) {
    throw invalidSkill(
      `${label}/${skillFileName} cannot be renamed to ${name}: its name is not on one line of its own`,
    );
  }
  writeFileSync(path, swapped.bytes);
  return { original: swapped.original, hash: sha256(swapped.bytes) };
}

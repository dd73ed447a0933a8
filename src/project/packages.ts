// The one door to packages' bytes. They can be in four places, which are tried in this order: staged by this
// command, in the store, in an intact folder of the project (as in a clone with committed skills), and last at
// their source. A patched package and its unpatched form can each be made from the other, with the patch.

import type { PackageCopy } from "../activation/history/store.js";
import {
  damagedArchive,
  isArchiveSound,
  readStoredPatch,
  storedDigests,
  withArchive,
} from "../activation/history/store.js";
import { isWork } from "../activation/plan/compare.js";
import { sameContent } from "../activation/plan/disk.js";
import type { Placements } from "../activation/plan/placement.js";
import { isWhole, pinnedContent } from "../activation/plan/placement.js";
import { sourceFolderOf } from "../install/sources/folder.js";
import type { StagingContext } from "../install/sources/source.js";
import { writeAsPinned } from "../install/stage/portable.js";
import type { StagedPackage } from "../install/stage/stage.js";
import { writeKnownFiles } from "../install/stage/write.js";
import { type Choices, choicesOf } from "../manifest/extension/choices.js";
import { isLive, isOnDemand } from "../manifest/lockfile.js";
import { lockfileName } from "../manifest/names.js";
import { type Contents, contentsOf, writeContents } from "../manifest/patches/contents.js";
import { patchFileOf, withoutPatch } from "../manifest/patches/record.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { installedDigest, installedFiles } from "../manifest/transforms.js";
import { assertDefined, groupBy, lazy, memoised } from "../platform/collections.js";
import { yieldIfDue } from "../platform/context.js";
import { rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { Tree } from "../platform/tree.js";
import type { Inspection } from "./inspection.js";
import { inspectInstalled } from "./inspection.js";
import { patchDisagreement, patchInFile, patchMismatch } from "./patch-files.js";
import type { Project } from "./project.js";
import { layerStates } from "./state.js";

/** Reads a package that is on this machine, and never downloads one. */
export type Inspect = (name: string, pin: Pin) => Promise<Inspection | undefined>;

export interface Packages {
  inspect: Inspect;
  /** Stages these pins, and downloads those that are not on this machine. */
  fetch(pins: readonly (readonly [string, Pin])[]): Promise<void>;
  /**
   * As `fetch`, but a failure is thrown only when `folderOf` is asked for one of them. The plan may be refused for
   * a reason that matters more, or may not need them after all. Nothing else here downloads.
   */
  prefetch(pins: readonly (readonly [string, Pin])[]): Promise<void>;
  /** The staged folder of a package that was fetched, or that is on this machine. */
  folderOf(pin: Pin): Promise<string>;
  /** Whether the store has it, as far as is known. */
  isStored(pin: Pin): boolean;
  /** Reads its whole archive. One that is damaged no longer counts as stored. */
  verifyArchive(pin: Pin): Promise<void>;
  /** A copy from which the store can be filled. */
  copyOf(pin: Pin): Promise<PackageCopy | undefined>;
  /** Stages the package as it is before its patch, from its source if need be, and gives the folder. */
  unpatched(name: string, pin: Pin): Promise<string>;
  /** Takes in a package that this command has patched. */
  keepPatched(pin: Pin, folder: string, text: string): void;
  /** The text of a pin's patch, if it has one and that is on this machine. */
  patchOf(name: string, pin: Pin): string | undefined;
  /** Throws unless the patched files on this machine are what the pin's patch makes of the published ones. */
  provePatch: (name: string, pin: Pin) => Promise<void>;
}

/** What a command has staged and patched so far. Its steps each open the packages, and none repeats another's work. */
const workOf = memoised((_context: StagingContext) => ({
  staged: new Map<string, Pick<StagedPackage, "folder" | "archive">>(),
  patches: new Map<string, string>(),
}));

/** The code that reads patches is loaded only for a project that has one. */
const patchProof = () => import("./patch-proof.js");

/** For a reader, which has nowhere to stage. */
export function inspector(project: Project): Inspect {
  const inProject = intactFolders(project, []);
  const linked = linkedFolders(project);
  return (name, pin) =>
    inspectInstalled(project.scope, name, pin, linked(pin.digest) ?? inProject(installedDigest(pin)));
}

/** `resolved` were staged when they were chosen. `wanted` are more paths that may hold a package already. */
export function openPackages(
  context: StagingContext,
  project: Project,
  resolved: readonly StagedPackage[] = [],
  wanted: Placements = new Map(),
): Packages {
  const { scope } = project;
  const stored = lazy(() => storedDigests(scope));
  const inProject = intactFolders(project, [wanted]);
  const linked = linkedFolders(project);
  const checkedOut = intactFolders(project, [wanted], { isExact: false });
  const inCheckout = (digest: string) => linked(digest) ?? checkedOut(digest);
  const { staged, patches } = workOf(context);
  const inspections = new Map<string, Inspection>();
  const failures = new Map<string, SkillpmError>();
  const keyOf = (pin: Pin, choices: Choices) =>
    `${installedDigest(pin)} ${pin.kind === "skill" ? "" : JSON.stringify(choices)}`;
  const keep = (one: StagedPackage) => {
    staged.set(installedDigest(one.pin), one);
    inspections.set(keyOf(one.pin, one.choices), one);
  };
  for (const one of resolved) keep(one);

  /** Says whether the package is staged now. */
  async function stageFromHere(pin: Pin): Promise<boolean> {
    const digest = installedDigest(pin);
    if (staged.has(digest)) return true;
    await yieldIfDue(context.signal);
    const files = installedFiles(pin);
    let folder = context.newFolder();
    const unpack = (tree: Tree) => writeKnownFiles(tree, files, folder);
    if (!stored().has(digest) || !(await withArchive(scope, pin, unpack))) {
      stored().delete(digest);
      const unedited = inProject(digest) ?? inCheckout(digest);
      folder = context.newFolder();
      if (unedited === undefined || !(await writeAsPinned(unedited, files, folder))) return false;
    }
    staged.set(digest, { folder, archive: undefined });
    return true;
  }

  async function fetch(pins: readonly (readonly [string, Pin])[]): Promise<void> {
    const missing = new Map<string, Pin>();
    for (const [name, pin] of pins)
      if (!missing.has(name) && !(await stageFromHere(pin))) missing.set(name, pin);
    if (missing.size === 0) return;
    const { restorePins } = await import("../install/stage/restore.js");
    const published = new Map<string, Pin>();
    for (const [name, pin] of missing)
      if (!pin.patch || !(await stageFromHere(withoutPatch(pin)))) published.set(name, withoutPatch(pin));
    for (const one of await restorePins(published, context)) keep(one);
    for (const [name, pin] of missing) if (pin.patch) await stagePatched(name, pin);
  }

  const folderOfStaged = (pin: Pin) => assertDefined(staged.get(installedDigest(pin))).folder;

  function stageContents(pin: Pin, contents: Contents): void {
    const folder = context.newFolder();
    writeContents(contents, folder);
    staged.set(installedDigest(pin), { folder, archive: undefined });
  }

  const patchOf = (name: string, pin: Pin) =>
    pin.patch &&
    (patches.get(pin.patch.hash) ?? patchInFile(scope, name, pin) ?? readStoredPatch(scope, pin.patch.hash));

  function requirePatch(name: string, pin: Pin): string {
    const text = patchOf(name, pin);
    if (text !== undefined) return text;
    throw patchMismatch([patchDisagreement(scope, name, pin) ?? `${patchFileOf(name)} has just changed`]);
  }

  async function stagePatched(name: string, pin: Pin): Promise<void> {
    const { patchedFrom, describeUnproven } = await patchProof();
    const before = withoutPatch(pin);
    const unpatched = contentsOf(folderOfStaged(before), installedFiles(before));
    const patched = patchedFrom(unpatched, name, pin, requirePatch(name, pin));
    if (!patched) throw unprovenPatch(name, describeUnproven(name));
    stageContents(pin, patched);
  }

  async function unpatched(name: string, pin: Pin): Promise<string> {
    const before = withoutPatch(pin);
    const text = (await stageFromHere(before)) ? undefined : patchOf(name, pin);
    const contents =
      text !== undefined &&
      (await stageFromHere(pin)) &&
      (await patchProof()).unpatchedFrom(folderOfStaged(pin), name, pin, text);
    if (contents) stageContents(before, contents);
    else await fetch([[name, before]]);
    return folderOfStaged(before);
  }

  return {
    async inspect(name, pin) {
      // A change asks this of every extension in several loops, and works out its components each time.
      await yieldIfDue(context.signal);
      const digest = installedDigest(pin);
      // More is read of a skill on demand than staging has read.
      const key = keyOf(pin, choicesOf(name, pin)) + (isOnDemand(pin) ? "on demand" : "");
      const inspection =
        inspections.get(key) ??
        (await inspectInstalled(
          scope,
          name,
          pin,
          staged.get(digest)?.folder ?? linked(digest) ?? inProject(digest),
        ));
      if (inspection) inspections.set(key, inspection);
      return inspection;
    },
    fetch,
    prefetch: (pins) =>
      fetch(pins).catch((error: unknown) => {
        rethrowUnlessUserError(error);
        for (const [, pin] of pins) failures.set(installedDigest(pin), error);
      }),
    async folderOf(pin) {
      if (!(await stageFromHere(pin))) throw failures.get(installedDigest(pin)) ?? damagedArchive(scope, pin);
      return assertDefined(staged.get(installedDigest(pin))).folder;
    },
    unpatched,
    keepPatched(pin, folder, text) {
      staged.set(installedDigest(pin), { folder, archive: undefined });
      patches.set(assertDefined(pin.patch).hash, text);
    },
    patchOf,
    async provePatch(name, pin) {
      if (!pin.patch) return;
      const { proofProblem } = await patchProof();
      const text = requirePatch(name, pin);
      if (!(await stageFromHere(pin))) throw damagedArchive(scope, pin);
      const problem = proofProblem(folderOfStaged(pin), name, pin, text);
      if (problem) throw unprovenPatch(name, problem);
    },
    isStored: (pin) => stored().has(installedDigest(pin)),
    async verifyArchive(pin) {
      const digest = installedDigest(pin);
      if (stored().has(digest) && !(await isArchiveSound(scope, pin))) stored().delete(digest);
    },
    async copyOf(pin) {
      const digest = installedDigest(pin);
      if (!staged.has(digest) && !inProject(digest) && inCheckout(digest)) await stageFromHere(pin);
      const { archive, folder = inProject(digest) } = staged.get(digest) ?? {};
      if (archive !== undefined) return { kind: "archive", file: archive };
      return folder === undefined ? undefined : { kind: "folder", folder };
    },
  };
}

/** Gives a way to find the folder of a live link that held the files with a given digest when the project was opened. */
function linkedFolders(project: Project): (digest: string) => string | undefined {
  const folders = lazy(() => {
    const { team, own } = layerStates(project);
    const links = [...team.pins.values(), ...own.pins.values()].filter(
      (pin) => isLive(pin) && pin.files.length > 0,
    );
    return new Map(
      links.map(({ digest, source }) => [digest, sourceFolderOf(project.scope, source.url, source.path)]),
    );
  });
  return (digest) => folders().get(digest);
}

function unprovenPatch(name: string, problem: string): SkillpmError {
  const hint = `Find out who changed ${lockfileName}. ${quotedCommand`patch ${name}`} records what the patch file really gives.`;
  return new SkillpmError("patch-mismatch", `${problem}.`, hint);
}

/**
 * Gives a way to find a folder of the project that holds the files with a given digest. Unless it `isExact`, git may have
 * changed their line ends, modes and the Unicode form of their names.
 */
function intactFolders(
  { scope, compare, places, placed }: Project,
  more: readonly Placements[],
  { isExact = true } = {},
): (digest: string) => string | undefined {
  const byDigest = lazy(() => {
    const whole = [...more, places(), placed()].flatMap((placements) =>
      [...placements].flatMap(([path, placement]) => (isWhole(placement) ? { path, placement } : [])),
    );
    return groupBy(whole, ({ placement }) => installedDigest(placement.pin));
  });
  return (digest) => {
    const intact = byDigest()
      .get(digest)
      ?.find(({ path, placement }) => {
        const { found, differences } = compare(path, placement);
        if (found.content?.type !== "folder" || found.files.length === 0 || differences.some(isWork))
          return false;
        return !isExact || sameContent(found.content, pinnedContent(placement.pin));
      });
    return intact && diskPath(scope, intact.path);
  };
}

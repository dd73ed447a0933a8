// Finds the user's edits of an installed package, in its own folder and in every copy that an agent got of it.

import { lstatSync, readFileSync } from "node:fs";
import { basename, dirname, posix } from "node:path";
import { type Difference, describeDifference, isWork } from "../../activation/plan/compare.js";
import { isWhole, type Placement } from "../../activation/plan/placement.js";
import type { StagingContext } from "../../install/sources/source.js";
import { describeComponents } from "../../manifest/extension/summary.js";
import { inMebibytes, limits, overLimit } from "../../manifest/limits.js";
import { hasComponents, isLive, samePin } from "../../manifest/lockfile.js";
import {
  type Contents,
  contentsOf,
  endedWith,
  type FileContent,
  fileOf,
  lineEndsOf,
} from "../../manifest/patches/contents.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import { diskPath } from "../../manifest/scope.js";
import { installedFiles } from "../../manifest/transforms.js";
import { openCheckout } from "../../platform/checkout.js";
import { assertDefined } from "../../platform/collections.js";
import { plainFilesInGit } from "../../platform/committed-modes.js";
import { remembered } from "../../platform/context.js";
import { keepsModes, spelledOnDisk } from "../../platform/disk-traits.js";
import { hasCode, SkillpmError } from "../../platform/errors.js";
import { isExecutable } from "../../platform/folder-tree.js";
import { mergeText } from "../../platform/merge-text.js";
import type { Packages } from "../../project/packages.js";
import type { Project } from "../../project/project.js";
import type { ProjectState } from "../../project/state.js";
import { componentsIn } from "../placements.js";

/** A placed path that has edits. */
export interface EditedPlace {
  path: string;
  placement: Placement;
  /** The pin that it was placed from. After a pull, that may not be the lockfile's. */
  pin: Pin;
  /** For a translated component: the package's file that it was made from. */
  origin?: string | undefined;
  work: Difference[];
}

export async function editedPlaces(
  project: Project,
  packages: Packages,
  name: string,
): Promise<EditedPlace[]> {
  const active = project.activeState();
  const hasMoved = !samePin(active.enabled.get(name), project.enabled.get(name));
  const earlier = hasMoved ? await placesIn(project, active, packages, name) : [];
  const placed = [...project.placed()].flatMap(([path, placement]) =>
    isWhole(placement) && placement.name === name ? placeOf(project, path, placement, placement.pin) : [],
  );
  const nearest = new Map<string, EditedPlace>();
  // In a tie the earlier pin counts. Edits are merged from there, and the other guess would undo what a pull brought.
  for (const one of [
    ...placed,
    ...earlier.filter(({ path }) => project.placed().has(path)),
    ...(await placesIn(project, project, packages, name)),
  ])
    if (one.work.length < (nearest.get(one.path)?.work.length ?? Number.POSITIVE_INFINITY))
      nearest.set(one.path, one);
  return [...nearest.values()].filter(({ path, work }) => work.length > 0 && !isAsPlaced(project, path));
}

/** Whether a folder holds what skillpm or git put there for an earlier state, which nobody has edited since. */
export function isAsPlaced({ placed, compare }: Project, path: string): boolean {
  const earlier = placed().get(path);
  return earlier?.content.type === "folder" && !compare(path, earlier).differences.some(isWork);
}

async function placesIn(
  project: Project,
  state: ProjectState,
  packages: Packages,
  name: string,
): Promise<EditedPlace[]> {
  const pin = state.enabled.get(name);
  if (!pin || isLive(pin)) return [];
  // `--drop` must work even if the patched bytes cannot be had, and then only the whole folders are known.
  if (hasComponents(pin)) await packages.prefetch([[name, pin]]);
  const components = hasComponents(pin) ? await componentsIn(state, name, pin, packages.inspect) : undefined;
  const summaries = describeComponents(components && (await packages.inspect(name, pin))?.facts.extension);
  const whole = [...state.places()].filter(([, one]) => one.name === name);
  return [...whole, ...(components?.placements ?? [])].map(([path, placement]) => ({
    ...placeOf(project, path, placement, pin),
    origin:
      summaries.find((one) => `${one.kind}:${one.name}` === components?.claims.get(path))?.path ?? undefined,
  }));
}

function placeOf({ compare }: Project, path: string, placement: Placement, pin: Pin): EditedPlace {
  return { path, placement, pin, work: compare(path, placement).differences.filter(isWork) };
}

/** The package as it was placed at a path, and with that path's edits. `lost` are those that no file of it can hold. */
export async function editsAt(
  context: StagingContext,
  packages: Packages,
  { path, placement, pin, origin, work }: EditedPlace,
): Promise<{ before: Contents; after: Contents; lost: string[] }> {
  await packages.fetch([[placement.name, pin]]);
  const before = contentsOf(await packages.folderOf(pin), installedFiles(pin));
  const after = new Map(before);
  const lost: string[] = [];
  for (const difference of work) {
    const { file, text } = sourceOf(placement, difference.path.slice(path.length + 1), origin);
    const original = file === undefined ? undefined : before.get(file);
    const isMissing = difference.kind === "file-missing";
    if (
      file === undefined ||
      !fileEdits.has(difference.kind) ||
      (text !== undefined && (!original || isMissing))
    )
      lost.push(describeDifference(difference));
    else if (isMissing) after.delete(file);
    else {
      const placed = original && text !== undefined ? fileOf(Buffer.from(text), original.mode) : original;
      const edited = await readEdited(context, difference.path, placed);
      const carried =
        placed && original && placed.hash !== original.hash
          ? await carriedBack(context, placed, edited, original)
          : edited;
      if (carried)
        after.set(
          file,
          placement.kind === "file" ? { ...carried, mode: assertDefined(original).mode } : carried,
        );
      else lost.push(describeDifference(difference));
    }
  }
  return { before, after, lost };
}

const fileEdits = new Set<Difference["kind"]>([
  "file-modified",
  "file-missing",
  "file-extra",
  "mode-changed",
]);

/** The package's file behind a placed one, and the text that was placed if it was rewritten for an agent. */
function sourceOf(
  placement: Placement,
  below: string,
  origin: string | undefined,
): { file?: string; text?: string | undefined } {
  if (isWhole(placement)) return { file: below };
  if (placement.kind === "part" && placement.folder !== undefined)
    return { file: posix.join(placement.folder, below), text: placement.texts.get(below) };
  return placement.kind === "file" && origin !== undefined ? { file: origin, text: placement.text } : {};
}

/** Makes the edit of a rewritten file in the original. That fails where it touches what was rewritten. */
async function carriedBack(
  context: StagingContext,
  placed: FileContent,
  edited: FileContent,
  original: FileContent,
): Promise<FileContent | undefined> {
  const texts = { base: placed.read(), ours: edited.read(), theirs: original.read() };
  if (Object.values(texts).some((bytes) => bytes.includes(0))) return undefined;
  const { bytes, hasConflicts } = await mergeText(texts, ["edited", "original"], {
    folder: context.newFolder(),
    signal: context.signal,
  });
  return hasConflicts ? undefined : fileOf(bytes, edited.mode);
}

/** Reads an edited file, less what git and this system have done to its line ends and its mode. */
async function readEdited(
  context: StagingContext,
  path: string,
  placed: FileContent | undefined,
): Promise<FileContent> {
  const onDisk = spelledOnDisk(diskPath(context.scope, path));
  const stats = lstatSync(onDisk);
  if (!stats.isFile()) {
    const message = `${path} is not a regular file, and a patch holds no others.`;
    throw new SkillpmError(
      "unsafe-path",
      message,
      "Put a copy of what it stands for in its place, or delete it.",
    );
  }
  if (stats.size > limits.patchBytes) throw overLimit(path, `${inMebibytes(limits.patchBytes)} for a patch`);
  const [found, old] = [readFileSync(onDisk), placed?.read()];

  const isConverted = await convertsLineEnds(context);
  const isText = lineEndsOf(endedWith("lf", found)) !== undefined;
  const ends = (old && lineEndsOf(old)) ?? (isConverted && !old?.includes("\r") ? "lf" : undefined);
  const bytes = ends && isText && (isConverted || lineEndsOf(found)) ? endedWith(ends, found) : found;

  const isModeLost = () => plainFilesInGit(dirname(onDisk)).has(basename(onDisk).normalize());
  const keepsMode = !keepsModes || (placed?.mode === "755" && !isExecutable(stats.mode) && isModeLost());
  return fileOf(bytes, keepsMode ? (placed?.mode ?? "644") : isExecutable(stats.mode) ? "755" : "644");
}

function convertsLineEnds(context: StagingContext): Promise<boolean> {
  return remembered(context, "converts line ends", async () => {
    try {
      return !context.scope.global && (await openCheckout(context.scope.root))?.convertsLineEnds === true;
    } catch (error) {
      if (hasCode(error, "git-missing")) return false;
      throw error;
    }
  });
}

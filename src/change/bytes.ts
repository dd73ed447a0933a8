import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { PackageCopy } from "../activation/history/store.js";
import type { PartPlacement } from "../activation/plan/placement.js";
import { isWhole } from "../activation/plan/placement.js";
import type { PlannedStep } from "../activation/plan/plan.js";
import type { StagingContext } from "../install/sources/source.js";
import { writeKnownFiles } from "../install/stage/write.js";
import { digestOf } from "../manifest/digest.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { installedDigest } from "../manifest/transforms.js";
import { makeFolder } from "../platform/files.js";
import { folderTree } from "../platform/folder-tree.js";
import type { Packages } from "../project/packages.js";
import { hiddenPins } from "../project/personal.js";
import type { Change } from "./candidate.js";

/** A staged folder for each step that places one. Steps that place the same files share a folder. */
export async function foldersFor(
  context: StagingContext,
  steps: readonly PlannedStep[],
  packages: Packages,
): Promise<Map<PlannedStep, string>> {
  const folders = new Map<PlannedStep, string>();
  const parts = new Map<string, string>();
  for (const step of steps) {
    const { wanted, after } = step;
    if (after?.type !== "folder") continue;
    if (wanted?.kind === "package") folders.set(step, await packages.folderOf(wanted.pin));
    if (wanted?.kind !== "part") continue;
    const digest = digestOf(wanted.files);
    const folder = parts.get(digest) ?? (await stagePart(context, wanted, packages));
    parts.set(digest, folder);
    folders.set(step, folder);
  }
  return folders;
}

export async function stagePart(
  context: StagingContext,
  { pin, folder, files, texts }: PartPlacement,
  packages: Packages,
): Promise<string> {
  const to = context.newFolder();
  // An executable that is rewritten is copied first too, so that it keeps its mode.
  const copied = files.filter(({ path, mode }) => !texts.has(path) || mode === "755");
  if (pin)
    await writeKnownFiles(
      folderTree(join(await packages.folderOf(pin), folder ?? "."), new Map()),
      copied,
      to,
    );
  for (const [path, text] of texts) {
    makeFolder(dirname(join(to, path)));
    writeFileSync(join(to, path), text);
  }
  return to;
}

/** What the store must gain, by installed digest: what the new generations hold, and what is about to go. */
export async function archivesFor(
  { project, activates, staged, needsBaseline }: Change,
  steps: readonly PlannedStep[],
  packages: Packages,
): Promise<Map<string, { pin: Pin; copy: PackageCopy }>> {
  const outgoing = steps.flatMap(({ path, before }) =>
    before?.type !== "folder"
      ? []
      : [activates.places(), project.places(), project.placed()]
          .map((placements) => placements.get(path))
          .filter(isWhole)
          .map(({ pin }) => pin),
  );
  // The archive of a folder that is about to go is the only way back, so this is the time to check it. One of
  // a package that was just staged can be mended for free.
  const doubtful = [...outgoing, ...staged.map(({ pin }) => pin)];
  for (const pin of new Map(doubtful.map((one) => [installedDigest(one), one])).values())
    await packages.verifyArchive(pin);

  // A pin that gives way to the other layer's may come back when its source has moved on.
  const hidden = activates.personal ? [...hiddenPins(activates.personal).values()] : [];
  const archives = new Map<string, { pin: Pin; copy: PackageCopy }>();
  for (const pin of [
    ...activates.pins.values(),
    ...hidden,
    ...(needsBaseline ? project.pins.values() : []),
    ...outgoing,
  ]) {
    const digest = installedDigest(pin);
    const copy = packages.isStored(pin) || archives.has(digest) ? undefined : await packages.copyOf(pin);
    if (copy) archives.set(digest, { pin, copy });
  }
  return archives;
}

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isArchiveSound } from "../activation/history/store.js";
import type { Placement } from "../activation/plan/placement.js";
import { digestOfPlacement } from "../activation/plan/placement.js";
import type { PlannedStep } from "../activation/plan/plan.js";
import type { StagingContext } from "../install/sources/source.js";
import type { StagedPackage } from "../install/stage/stage.js";
import { writeKnownFiles } from "../install/stage/write.js";
import { installedDigest } from "../manifest/digest.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { assertDefined } from "../platform/collections.js";
import { folderTree } from "../platform/folder-tree.js";
import type { Stock } from "../project/packages.js";

interface Supply {
  /** A staged folder for each digest that a move places. */
  staged: Map<string, string>;
  /** What the store lacks, and where to read it. */
  archives: { pin: Pin; folder: string }[];
  /** Whether the store will hold this pin's bytes. */
  isAtHand: (pin: Pin) => boolean;
}

interface Demand {
  moves: readonly PlannedStep[];
  resolved: readonly StagedPackage[];
  /** The pins that generations will hold. */
  held: readonly Pins[];
  places: readonly ReadonlyMap<string, Placement>[];
}

/** Finds the bytes that a plan places, and those that the store must gain. */
export async function supplyBytes(demand: Demand, stock: Stock, context: StagingContext): Promise<Supply> {
  const { scope } = context;
  const { stored, staged } = stock;
  const folders = demand.moves.flatMap(({ after, wanted }) => (after?.type === "folder" && wanted) || []);
  await stock.stage(
    folders.flatMap(({ name, pin, part }) =>
      (pin ?? part) ? [[name, assertDefined(pin ?? part?.of)] as const] : [],
    ),
  );
  for (const placement of folders) {
    const { part } = placement;
    if (!part || staged.has(digestOfPlacement(placement))) continue;
    const [from, to] = [
      join(assertDefined(staged.get(installedDigest(part.of))), part.folder),
      context.newFolder(),
    ];
    await writeKnownFiles(folderTree(from, new Map()), part.files, to);
    for (const [path, text] of part.texts) writeFileSync(join(to, path), text);
    staged.set(digestOfPlacement(placement), to);
  }

  // The archive of a folder that is about to go is the only way back, so this is the time to check it.
  const outgoing = demand.moves.flatMap(({ path, before }) =>
    before?.type === "folder" ? demand.places.flatMap((placements) => placements.get(path)?.pin ?? []) : [],
  );
  const doubtful = new Map(
    [...outgoing, ...demand.resolved.map(({ pin }) => pin)].map((pin) => [installedDigest(pin), pin]),
  );
  for (const [digest, pin] of doubtful) {
    if (stored.has(digest) && !(await isArchiveSound(scope, pin))) stored.delete(digest);
  }

  const archives: Supply["archives"] = [];
  for (const pin of [...demand.held.flatMap((pins) => [...pins.values()]), ...outgoing]) {
    const digest = installedDigest(pin);
    const folder = stored.has(digest) ? undefined : (staged.get(digest) ?? stock.inProject(digest));
    if (folder === undefined) continue;
    archives.push({ pin, folder });
    stored.add(digest);
  }
  return { staged, archives, isAtHand: (pin) => stored.has(installedDigest(pin)) };
}

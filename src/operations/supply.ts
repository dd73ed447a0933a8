import type { Compare } from "../activation/compare.js";
import type { Placement } from "../activation/placements.js";
import type { Move } from "../activation/plan.js";
import { isArchiveSound } from "../activation/store.js";
import type { Workspace } from "../install/sources/source.js";
import type { StagedPackage } from "../install/stage.js";
import { installedDigest } from "../manifest/digest.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { openStock } from "./stock.js";

export interface Supply {
  /** A staged folder for each digest that a move places. */
  staged: Map<string, string>;
  /** What the store lacks, and where to read it. */
  archives: { pin: Pin; folder: string }[];
  /** Packages that had to come from their sources. */
  restored: StagedPackage[];
  /** Whether the store will hold this pin's bytes. */
  isAtHand: (pin: Pin) => boolean;
}

export interface Demand {
  moves: readonly Move[];
  resolved: readonly StagedPackage[];
  /** The pins that generations will hold. */
  held: readonly Pins[];
  places: readonly ReadonlyMap<string, Placement>[];
}

/** Finds the bytes that a plan places, and those that the store must gain. */
export async function supplyBytes(demand: Demand, compare: Compare, workspace: Workspace): Promise<Supply> {
  const { scope } = workspace;
  const stock = openStock(demand.resolved, demand.places, compare, workspace);
  const { stored, staged } = stock;
  const restored = await stock.stage(
    demand.moves.flatMap(({ after, wanted }) =>
      after?.type === "folder" && wanted?.pin ? [[wanted.name, wanted.pin] as const] : [],
    ),
  );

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
  return { staged, archives, restored, isAtHand: (pin) => stored.has(installedDigest(pin)) };
}

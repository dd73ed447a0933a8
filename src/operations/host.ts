import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import {
  askConsumers,
  restartStopped,
  startAll,
  stopRunning,
  type UndoList,
} from "../activation/consumers/consumers.js";
import { readPointer } from "../activation/history/generations.js";
import { leaseActive } from "../activation/history/leases.js";
import { type Attached, attachedOf, disposeOf, openLeased, withHandle } from "../change/host-consumers.js";
import type { Catalog, CatalogFilter } from "../manifest/public-types.js";
import { explain, listed, messageOf, SkillpmError } from "../platform/errors.js";
import { operate } from "../project/context.js";
import type { Attachment, Consumer, ScopeOptions } from "../types.js";

export interface CatalogOptions extends ScopeOptions, CatalogFilter {}

const watchIntervalMs = 100;

/** Leases the active generation, and gives its catalog. */
export async function openCatalog(options: CatalogOptions = {}): Promise<Catalog> {
  const { catalog } = await operate("catalog", options, async (scope) => ({
    catalog: await openLeased(scope, leaseActive(scope), options, options.signal),
  }));
  return catalog;
}

/** Yields the active generation, and then each one that any process makes active, until the signal aborts. */
export async function* watchGenerations(options: ScopeOptions = {}): AsyncGenerator<number, void> {
  const { signal } = options;
  const { scope } = await operate("watch", { ...options, signal: undefined }, async (found) => ({
    scope: found,
  }));
  // The pointer is polled, because that works on every file system and before the state folder exists.
  for (let last: number | undefined; !signal?.aborted; ) {
    const generation = readPointer(scope)?.generation;
    if (generation === undefined || generation === last) await sleep(watchIntervalMs);
    else yield (last = generation);
  }
}

/**
 * Starts a consumer on the active generation, if there is one. Pass the result to a change as one of its
 * `consumers`.
 */
export async function attach(consumer: Consumer, options: CatalogOptions = {}): Promise<Attachment> {
  const { scope } = await operate("attach", options, async (found) => ({ scope: found }));
  const filter = { profile: options.profile, tools: options.tools, capabilities: options.capabilities };
  const attached: Attached = {
    consumer,
    scope,
    filter,
    catalog: undefined,
    dispose: undefined,
    isDetached: false,
    turn: pLimit(1),
  };
  const attachment: Attachment = {
    get generation() {
      return attached.dispose ? (attached.catalog?.generation ?? null) : null;
    },
    refresh: () =>
      attached.turn(() => follow(attached).catch((error: unknown) => Promise.reject(explain(error)))),
    detach: () =>
      attached.turn(async () => {
        attached.isDetached = true;
        try {
          await disposeOf(attached);
        } finally {
          attached.catalog?.release();
        }
      }),
  };
  attachedOf.set(attachment, attached);
  await attachment.refresh();
  return attachment;
}

/** Moves an attached consumer to the active generation, whose files a transaction has already committed. */
async function follow(attached: Attached): Promise<void> {
  const active = readPointer(attached.scope)?.generation;
  if (
    attached.isDetached ||
    active === undefined ||
    (attached.dispose && attached.catalog?.generation === active)
  )
    return;
  await withHandle(
    attached,
    () => leaseActive(attached.scope),
    async (handle) => {
      const undoList: UndoList = { stopped: new Set(), started: new Set(), record: async () => {} };
      try {
        await askConsumers([handle]);
        await stopRunning([handle], undoList);
        await startAll([handle], undoList, undefined);
      } catch (error) {
        const problems = await restartStopped([handle], undoList);
        if (problems.length === 0) throw error;
        const message = `${handle.name} runs on no generation:${listed([messageOf(error), ...problems])}`;
        throw new SkillpmError("uncertain", message, "Correct the cause, and call `refresh` again.", error);
      }
    },
  );
}

import type { LimitFunction } from "p-limit";
import type { ConsumerHandle } from "../activation/consumers/consumers.js";
import type { Lease } from "../activation/history/leases.js";
import type { Catalog, CatalogFilter } from "../manifest/public-types.js";
import type { Scope } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { catalogOf } from "../project/catalog.js";
import type { Attachment, Consumer, Disposer } from "../types.js";

/** The private state of an Attachment. */
export interface Attached {
  consumer: Consumer;
  scope: Scope;
  filter: CatalogFilter;
  catalog: Catalog | undefined;
  /** Stops the consumer. It is set only while the consumer runs. */
  dispose: Disposer | undefined;
  isDetached: boolean;
  /** Makes transactions, refreshes and detaching take turns, so that only one stops or starts the consumer. */
  turn: LimitFunction;
}

export const attachedOf = new WeakMap<Attachment, Attached>();

export async function openLeased(
  scope: Scope,
  lease: Lease,
  filter: CatalogFilter,
  signal?: AbortSignal,
): Promise<Catalog> {
  try {
    return await catalogOf(scope, lease, filter, signal);
  } catch (error) {
    lease.release();
    throw error;
  }
}

export async function disposeOf(attached: Attached): Promise<void> {
  const { dispose } = attached;
  attached.dispose = undefined;
  await dispose?.();
}

/** Runs `swap` with a handle for the consumer. Afterwards only the generation that it ended on stays leased. */
export async function withHandle<T>(
  attached: Attached,
  lease: () => Lease,
  swap: (handle: ConsumerHandle) => Promise<T>,
): Promise<T> {
  const { consumer, scope, filter } = attached;
  const old = attached.catalog;
  let candidate: Catalog | undefined;
  let runsOn = old;
  try {
    return await swap({
      name: consumer.name,
      declared: undefined,
      running: attached.dispose !== undefined,
      async prepare() {
        candidate = await openLeased(scope, lease(), filter);
        await consumer.prepare?.(candidate);
      },
      async stop() {
        runsOn = old;
        await disposeOf(attached);
      },
      async start(side, signal) {
        const catalog = assertDefined(side === "new" ? candidate : old);
        attached.dispose = (await consumer.start(catalog, signal)) ?? (() => {});
        runsOn = catalog;
      },
    });
  } finally {
    attached.catalog = runsOn;
    (runsOn === candidate ? old : candidate)?.release();
  }
}

/** Runs `transact` with a handle for each attachment, and keeps refreshes of them waiting until it ends. */
export function withAttachments<T>(
  scope: Scope,
  attachments: readonly Attachment[],
  lease: () => Lease,
  transact: (handles: ConsumerHandle[]) => Promise<T>,
): Promise<T> {
  const [first, ...rest] = new Set(attachments);
  if (!first) return transact([]);
  const attached = attachedOf.get(first);
  if (attached?.scope.root !== scope.root) {
    throw new SkillpmError(
      "usage",
      "A consumer is not attached to this project.",
      "Pass what `attach` gave for it.",
    );
  }
  const others = (mine: ConsumerHandle[]) =>
    withAttachments(scope, rest, lease, (theirs) => transact([...mine, ...theirs]));
  return attached.turn(() =>
    attached.isDetached ? others([]) : withHandle(attached, lease, (handle) => others([handle])),
  );
}

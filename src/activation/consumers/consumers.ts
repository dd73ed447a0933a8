import { blame } from "../../platform/blame.js";
import { messageOf, SkillpmError } from "../../platform/errors.js";

export type Side = "old" | "new";

/** Something that runs on a generation: a command in the project file, or code in a host's process. */
export interface ConsumerHandle {
  name: string;
  /**
   * The start command of a consumer from the project file. Such a consumer outlives this process, so the journal must
   * record what was done to it.
   */
  declared: string[] | undefined;
  /** Whether it was started on the old generation. */
  running: boolean;
  /** What the user can do if it fails, besides correcting the cause. */
  wayRound?: string;
  /** The package that is to blame if it fails. */
  owner?: string;
  prepare?: (() => Promise<void>) | undefined;
  stop?: ((side: Side) => Promise<void>) | undefined;
  start(side: Side, signal: AbortSignal | undefined): Promise<void>;
}

/**
 * The consumers that an undo would have to start again or stop. The list is recorded before a change stops or starts a
 * declared consumer, so that after a crash recovery knows of everything that may have happened.
 */
export interface UndoList {
  stopped: Set<ConsumerHandle>;
  started: Set<ConsumerHandle>;
  /** Writes the list to the journal. Given a reason, it also marks the state as uncertain. */
  record(reason?: string): Promise<void>;
}

export async function askConsumers(consumers: readonly ConsumerHandle[]): Promise<void> {
  for (const consumer of consumers)
    await attempt(consumer, "refused the change", async () => consumer.prepare?.());
}

export async function stopRunning(consumers: readonly ConsumerHandle[], undoList: UndoList): Promise<void> {
  for (const consumer of consumers.toReversed()) {
    if (!consumer.running || !consumer.stop) continue;
    undoList.stopped.add(consumer);
    if (consumer.declared) await undoList.record();
    await attempt(consumer, "failed to stop", async () => consumer.stop?.("old"));
  }
}

export async function startAll(
  consumers: readonly ConsumerHandle[],
  undoList: UndoList,
  signal: AbortSignal | undefined,
): Promise<void> {
  for (const consumer of consumers) {
    undoList.started.add(consumer);
    if (consumer.running) undoList.stopped.add(consumer);
    if (consumer.declared) await undoList.record();
    try {
      await attempt(consumer, "failed to start", () => consumer.start("new", signal));
    } catch (error) {
      undoList.started.delete(consumer);
      throw error;
    }
  }
}

/** Stops the started consumers in reverse order. It carries on after a failure, and returns the failures. */
export function stopStarted(undoList: UndoList): Promise<string[]> {
  return settle(
    [...undoList.started].toReversed(),
    undoList,
    undoList.started,
    "failed to stop",
    async (one) => one.stop?.("new"),
  );
}

/** Starts the stopped consumers on the old generation again, except any that could not be stopped on the new one. */
export function restartStopped(consumers: readonly ConsumerHandle[], undoList: UndoList): Promise<string[]> {
  const waiting = consumers.filter((one) => undoList.stopped.has(one) && !undoList.started.has(one));
  // No signal is passed, because the cancellation that caused an undo must not cancel the undo too.
  return settle(waiting, undoList, undoList.stopped, "failed to start again", (one) =>
    one.start("old", undefined),
  );
}

async function settle(
  consumers: readonly ConsumerHandle[],
  undoList: UndoList,
  owed: Set<ConsumerHandle>,
  failure: string,
  action: (consumer: ConsumerHandle) => Promise<void>,
): Promise<string[]> {
  const problems: string[] = [];
  for (const consumer of consumers) {
    try {
      await attempt(consumer, failure, () => action(consumer));
      owed.delete(consumer);
      if (consumer.declared) await undoList.record();
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  return problems;
}

async function attempt(
  { name, wayRound, owner }: ConsumerHandle,
  failure: string,
  action: () => Promise<void>,
): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (error instanceof SkillpmError && error.code === "interrupted") throw error;
    const hint = `Correct the cause and run the command again${wayRound ? `, or ${wayRound}` : "."}`;
    const message = `The consumer ${name} ${failure}: ${messageOf(error)}`;
    throw blame(
      owner === undefined ? [] : [owner],
      new SkillpmError("consumer-failed", message, hint, error),
    );
  }
}

import { messageOf, SkillpmError } from "../../platform/errors.js";

export type Side = "old" | "new";

/** Something that runs on a generation: a command in the project file, or code in a host's process. */
export interface ConsumerHandle {
  name: string;
  /** Its start command, if it outlives this process, so that the journal must remember it. */
  declared: string[] | undefined;
  /** Whether it was started on the old generation. */
  running: boolean;
  prepare?: (() => Promise<void>) | undefined;
  stop?: ((side: Side) => Promise<void>) | undefined;
  start(side: Side, signal: AbortSignal | undefined): Promise<void>;
}

/** What undoing would have to do. `record` is awaited before each action that it describes. */
export interface UndoList {
  stopped: Set<ConsumerHandle>;
  started: Set<ConsumerHandle>;
  /** With a reason, it records the state as uncertain. */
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

/** Stops what was started, in reverse. Gives the failures, and goes on past them. */
export function stopStarted(undoList: UndoList): Promise<string[]> {
  return settle(
    [...undoList.started].toReversed(),
    undoList,
    undoList.started,
    "failed to stop",
    async (one) => one.stop?.("new"),
  );
}

/** Starts on the old generation what had been running on it, unless it could not be stopped. */
export function restartStopped(consumers: readonly ConsumerHandle[], undoList: UndoList): Promise<string[]> {
  const waiting = consumers.filter((one) => undoList.stopped.has(one) && !undoList.started.has(one));
  // Undoing is not cancelled by the signal that caused it.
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
  { name }: ConsumerHandle,
  failure: string,
  action: () => Promise<void>,
): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (error instanceof SkillpmError && error.code === "interrupted") throw error;
    const hint = "Correct the cause and run the command again.";
    throw new SkillpmError(
      "consumer-failed",
      `The consumer ${name} ${failure}: ${messageOf(error)}`,
      hint,
      error,
    );
  }
}

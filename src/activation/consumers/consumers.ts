import { messageOf, SkillpmError } from "../../platform/errors.js";

export type Side = "old" | "new";

/** Something that runs on a generation: a command in the project file, or code in a host's process. */
export interface Participant {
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
export interface Ledger {
  stopped: Set<Participant>;
  started: Set<Participant>;
  /** With a reason, it records the state as uncertain. */
  record(reason?: string): Promise<void>;
}

export async function askParticipants(participants: readonly Participant[]): Promise<void> {
  for (const participant of participants)
    await attempt(participant, "refused the change", async () => participant.prepare?.());
}

export async function stopRunning(participants: readonly Participant[], ledger: Ledger): Promise<void> {
  for (const participant of participants.toReversed()) {
    if (!participant.running || !participant.stop) continue;
    ledger.stopped.add(participant);
    if (participant.declared) await ledger.record();
    await attempt(participant, "failed to stop", async () => participant.stop?.("old"));
  }
}

export async function startAll(
  participants: readonly Participant[],
  ledger: Ledger,
  signal: AbortSignal | undefined,
): Promise<void> {
  for (const participant of participants) {
    ledger.started.add(participant);
    if (participant.running) ledger.stopped.add(participant);
    if (participant.declared) await ledger.record();
    try {
      await attempt(participant, "failed to start", () => participant.start("new", signal));
    } catch (error) {
      ledger.started.delete(participant);
      throw error;
    }
  }
}

/** Stops what was started, in reverse. Gives the failures, and goes on past them. */
export function stopStarted(ledger: Ledger): Promise<string[]> {
  return settle([...ledger.started].toReversed(), ledger, ledger.started, "failed to stop", async (one) =>
    one.stop?.("new"),
  );
}

/** Starts on the old generation what had been running on it, unless it could not be stopped. */
export function restartStopped(participants: readonly Participant[], ledger: Ledger): Promise<string[]> {
  const waiting = participants.filter((one) => ledger.stopped.has(one) && !ledger.started.has(one));
  // Undoing is not cancelled by the signal that caused it.
  return settle(waiting, ledger, ledger.stopped, "failed to start again", (one) =>
    one.start("old", undefined),
  );
}

async function settle(
  participants: readonly Participant[],
  ledger: Ledger,
  owed: Set<Participant>,
  failure: string,
  action: (participant: Participant) => Promise<void>,
): Promise<string[]> {
  const problems: string[] = [];
  for (const participant of participants) {
    try {
      await attempt(participant, failure, () => action(participant));
      owed.delete(participant);
      if (participant.declared) await ledger.record();
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  return problems;
}

async function attempt({ name }: Participant, failure: string, action: () => Promise<void>): Promise<void> {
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

// What only a real process has: signals, outputs that can fail, and errors that nothing catches. Whatever befalls it,
// it ends with a message and a true exit code.

import { fstatSync, type Stats, writeSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { explain, hasCode, messageOf, SkillpmError } from "../platform/errors.js";
import { fail } from "./run.js";
import type { Streams } from "./terminal.js";
import { printPendingWarnings, terminal, withTerminal } from "./terminal.js";

interface Purpose {
  json: boolean;
  /** Whether all that the command does is to print, so that it has failed if its output is lost. */
  onlyReports: () => boolean;
  /** It asks nothing, and every millisecond of its start counts. */
  isQuick?: boolean;
  readsInput?: boolean;
  /** No failure is reported, on either output or by the exit code. */
  isSilent?: boolean;
}

/** Runs `body` on this process's streams, and sets the exit code. */
export async function supervise(
  body: (streams: Streams) => Promise<number>,
  purpose: Purpose,
): Promise<void> {
  const controller = new AbortController();
  let [isOver, mayHaveChanged, isOutputLost] = [false, false, false];
  const streams: Streams = {
    stdin: purpose.isQuick && !purpose.readsInput ? new Readable() : process.stdin,
    stdout: outputOf("stdout", purpose),
    stderr: outputOf("stderr", purpose),
    listenForCancel: () => cancelOnSignals(controller),
    onProgress: ({ phase }) => (mayHaveChanged ||= phase === "switch" || phase === "upload"),
  };
  if (purpose.isSilent) {
    streams.stdout.on("error", () => {});
    process.on("uncaughtException", () => process.exit(0));
    await body(streams);
    return;
  }
  const report = (error: unknown, json = false) =>
    withTerminal(streams, () => {
      fail(error, json);
      return terminal().exitCode;
    });
  const warn = (message: string) =>
    withTerminal(streams, () => {
      terminal().pendingWarnings.push({ code: "io", message });
      printPendingWarnings();
    });

  // Nothing can be said about a failure of standard error, and it changes nothing about what has happened.
  streams.stderr.on("error", () => {});
  streams.stdout.on("error", (error) => {
    // A reader that has gone away, such as `head`, must not stop a change halfway.
    if (isOutputLost || hasCode(error, "EPIPE", "EIO")) return;
    isOutputLost = true;
    const message = `The output could not be written: ${messageOf(error)}.`;
    if (!purpose.onlyReports()) return warn(`${message} The exit code still says what happened.`);
    report(
      new SkillpmError(
        "io",
        message,
        "Free some disk space or send the output elsewhere, then run the command again.",
      ),
    );
    if (isOver) process.exitCode ||= 1;
  });

  // The operation is cancelled and not cut off, so that it undoes what it began and its exit code is the true one.
  process.on("uncaughtException", (error) => {
    if (isOver) warn(`An error came after the command had ended: ${messageOf(error)}`);
    else if (!controller.signal.aborted) report(explain(error));
    controller.abort();
  });

  // Node ends a process with 0 once it has nothing to wait for, even if the command is still waiting.
  process.on("beforeExit", () => {
    if (isOver) return;
    if (!controller.signal.aborted) return void setImmediate(() => controller.abort());
    isOver = true;
    const stalled = "skillpm was left waiting for something that will never answer";
    process.exitCode = report(
      mayHaveChanged
        ? new SkillpmError(
            "uncertain",
            `${stalled}, in the middle of a change.`,
            "Run the command again, which first recovers.",
          )
        : new Error(`${stalled}. Nothing was changed.`),
      purpose.json,
    );
  });

  const exitCode = await body(streams);
  isOver = true;
  process.exitCode = exitCode || (isOutputLost && purpose.onlyReports() ? 1 : 0);
}

/**
 * Node's own stream for a file takes a short write for a whole one, so a disk that fills up would go unnoticed. Its
 * stream for a pipe loads the network's code, which a quick command can do without.
 */
function outputOf(name: "stdout" | "stderr", { isQuick }: Purpose): Streams["stdout"] {
  const descriptor = name === "stdout" ? 1 : 2;
  const stats = statsOf(descriptor);
  const isDirect = isQuick ? stats?.isCharacterDevice() === false : name === "stdout" && stats?.isFile();
  if (!isDirect) return process[name];
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      let written = 0;
      try {
        while (written < chunk.length) written += writeSync(descriptor, chunk, written);
      } catch (error) {
        // A full pipe that does not block must be waited for, which only Node's stream can do.
        if (hasCode(error, "EAGAIN"))
          return void process[name].once("error", () => {}).write(chunk.subarray(written), done);
        return done(error instanceof Error ? error : new Error(String(error)));
      }
      done();
    },
  });
}

function statsOf(descriptor: number): Stats | undefined {
  try {
    return fstatSync(descriptor);
  } catch {
    // Some inherited handles can be written to and not examined, as under Wine.
    return undefined;
  }
}

/** The first Ctrl-C undoes the change. A second one ends the process, and leaves the journal to recovery. */
function cancelOnSignals(controller: AbortController): AbortSignal {
  let cancelledAt: number | undefined;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      cancelledAt ??= Date.now();
      // Wrappers such as npm pass on a signal that the terminal has already sent, so a quick repeat is ignored.
      if (Date.now() - cancelledAt > 500) process.exit(3);
      controller.abort();
    });
  }
  return controller.signal;
}

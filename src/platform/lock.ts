import { readFileSync, renameSync, stat, utimes, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { callbackify } from "node:util";
import { lock as keepLock } from "proper-lockfile";
import { type Context, throwIfCancelled } from "./context.js";
import { hasCode, messageOf, SkillpmError } from "./errors.js";
import { ifExists, lstatIfExists, makeFolder, namesIn, removeIfEmpty, removeTree } from "./files.js";
import { quotedCommand } from "./hints.js";
import { environment } from "./invocation.js";
import { livenessOf, newOwner } from "./owner.js";
import { isWindows } from "./paths.js";

const heartbeatMs = 2_000;
/** How long waiters wait for a holder that has stopped its heartbeat and whose process cannot be checked. */
const silenceMs = 30_000;
const defaultTimeoutSeconds = 600;

export interface Lock {
  /** Throws if the lock was broken, after which nothing more may be written. */
  assertHeld(): void;
  release(): Promise<void>;
}

interface LockOptions {
  breakUnverified?: boolean | undefined;
  /** What to tell a user who has given up on a holder that cannot be verified. */
  remedy: string;
}

/**
 * Takes a lock. The lock is a folder that holds one file, named for its owner. A waiter prepares such a
 * folder and renames it into place, which fails while the present one still has its file. A dead owner's lock
 * is freed by deleting that owner's file by its exact name. So two waiters can never both win, and no timeout
 * ever takes the lock from a live holder. proper-lockfile supplies the heartbeat and the release at exit,
 * using these operations in place of its own.
 */
export async function acquireLock(path: string, context: Context, options: LockOptions): Promise<Lock> {
  const owner = newOwner();
  const ownerFile = join(path, owner);
  const free = () => evict(path, owner);
  const release = await keepLock(owner, {
    lockfilePath: ownerFile,
    realpath: false,
    stale: Number.MAX_SAFE_INTEGER,
    update: heartbeatMs,
    // A lost heartbeat needs no handler, because `assertHeld` checks the disk before each step that matters.
    onCompromised: () => {},
    fs: {
      mkdir: callbackify((_path: string) => claim(path, owner, context, options)),
      rmdir: callbackify(async (_path: string) => free()),
      rmdirSync: free,
      stat,
      utimes,
    },
  });
  return {
    assertHeld() {
      if (lstatIfExists(ownerFile)) return;
      throw new SkillpmError(
        "uncertain",
        `The lock ${path} was broken while held.`,
        `Run ${quotedCommand`recover`}.`,
      );
    },
    release: () =>
      release().catch((error: unknown) => {
        if (hasCode(error, "ERELEASED")) return;
        context.warn("cleanup", `The lock is not freed yet: ${messageOf(error)}`);
        keepTrying(free);
      }),
  };
}

/**
 * Retries a failed release in the background. Nobody may take the lock of a live process, so it would
 * otherwise block even this process's next operation.
 */
function keepTrying(free: () => void, delayMs = 20): void {
  setTimeout(() => {
    try {
      free();
    } catch {
      keepTrying(free, Math.min(delayMs * 2, heartbeatMs));
    }
  }, delayMs).unref();
}

async function claim(path: string, owner: string, context: Context, options: LockOptions): Promise<void> {
  const claimFolder = `${path}.${owner}`;
  const began = Date.now();
  let announced: string | undefined;
  try {
    removeDeadClaims(path);
    makeFolder(claimFolder);
    writeFileSync(
      join(claimFolder, owner),
      `skillpm ${context.command} (pid ${process.pid} on ${hostname()})`,
    );
    for (let refusal = tryRename(claimFolder, path); refusal; refusal = tryRename(claimFolder, path)) {
      throwIfCancelled(context.signal);
      const [holder] = namesIn(path);
      const liveness = holder === undefined ? "dead" : livenessOf(holder);
      if (
        holder === undefined ||
        liveness === "dead" ||
        (liveness === "unknown" && options.breakUnverified)
      ) {
        if (holder === undefined && Date.now() - began > timeoutMs()) throw refusal;
        evict(path, holder);
        continue;
      }
      const who =
        ifExists(() => readFileSync(join(path, holder), "utf8"))?.slice(0, 200) || "another process";
      const lastSeen = lstatIfExists(join(path, holder))?.mtimeMs ?? Date.now();
      if (liveness === "unknown" && Date.now() - lastSeen > silenceMs) {
        const message = `${path} is held by ${who}, which is silent and cannot be checked from here.`;
        throw new SkillpmError("locked", message, `If that process has ended, ${options.remedy}.`);
      }
      if (Date.now() - began > timeoutMs()) {
        const hint = "Wait for that process or end it. SKILLPM_LOCK_TIMEOUT sets the seconds to wait.";
        throw new SkillpmError("locked", `${path} is still held by ${who}.`, hint);
      }
      if (announced !== holder && !holder.startsWith(`${process.pid}-`) && Date.now() - began > 200) {
        context.progress("wait", `Waiting for ${who}`);
        announced = holder;
      }
      await sleep(10 + Math.random() * 40);
    }
  } catch (error) {
    removeTree(claimFolder);
    throw error;
  }
}

/** Returns the rename's error if the lock is taken, and undefined if it is now ours. */
function tryRename(claimFolder: string, path: string): unknown {
  try {
    return renameSync(claimFolder, path);
  } catch (error) {
    if (hasCode(error, "ENOTEMPTY", "EEXIST", ...(isWindows ? ["EPERM"] : []))) return error;
    throw error;
  }
}

function evict(path: string, holder: string | undefined): void {
  if (holder !== undefined) removeTree(join(path, holder));
  removeIfEmpty(path);
}

/** A waiter that was killed leaves the folder that it had prepared beside the lock. */
function removeDeadClaims(path: string): void {
  const prefix = `${basename(path)}.`;
  for (const name of namesIn(dirname(path))) {
    if (name.startsWith(prefix) && livenessOf(name.slice(prefix.length)) === "dead") {
      removeTree(join(dirname(path), name));
    }
  }
}

function timeoutMs(): number {
  const seconds = Number.parseFloat(environment().SKILLPM_LOCK_TIMEOUT ?? "");
  return (seconds >= 0 ? seconds : defaultTimeoutSeconds) * 1000;
}

/** Whether some process that may be alive holds the lock. */
export function isLocked(path: string): boolean {
  return namesIn(path).some((holder) => livenessOf(holder) !== "dead");
}

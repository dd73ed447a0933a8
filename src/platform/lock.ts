import { chmodSync, readFileSync, renameSync, stat, utimes, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { callbackify } from "node:util";
import { lock as keepLock } from "proper-lockfile";
import { type Context, throwIfCancelled } from "./context.js";
import { hasCode, messageOf, SkillpmError } from "./errors.js";
import { ifExists, lstatIfExists, makeFolder, namesIn, removeIfEmpty, removeTree } from "./files.js";
import { quotedCommand, shellWord } from "./hints.js";
import { environment } from "./invocation.js";
import { forgetOwner, livenessOf, newCheckableOwner } from "./owner.js";
import { isWindows } from "./paths.js";

const heartbeatMs = 2_000;
/** How long waiters wait for a holder that has stopped its heartbeat and whose process cannot be checked. */
const silenceMs = 30_000;
/** How long `breakUnverified` listens for a heartbeat before it believes the user that the holder has ended. */
const listenMs = 2.5 * heartbeatMs;
const defaultTimeoutSeconds = 600;
const denied = ["EACCES", "EPERM", "EBUSY"];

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
  const { owner, retire } = await newCheckableOwner();
  const ownerFile = join(path, owner);
  const free = () => {
    evict(path, owner);
    retire();
  };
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
  }).catch((error: unknown) => {
    retire();
    throw error;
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
    const description = `skillpm ${context.command} (pid ${process.pid} on ${hostname()})`;
    try {
      writeClaim(claimFolder, owner, description);
    } catch (error) {
      // On a full disk, a dead holder's lock takes up just the room that a claim needs.
      const dead =
        hasCode(error, "ENOSPC", "EDQUOT") && holdersOf(path).find((name) => livenessOf(name) === "dead");
      if (!dead) throw error;
      breakLock(path, dead);
      writeClaim(claimFolder, owner, description);
    }
    for (let refusal = tryRename(claimFolder, path); refusal; refusal = tryRename(claimFolder, path)) {
      throwIfCancelled(context.signal);
      const holder = holderOf(path);
      if (holder === undefined) {
        // The lock is being freed, and Windows does not rename over even an empty folder.
        unlessDenied(() => removeIfEmpty(path));
        if (Date.now() - began > Math.max(timeoutMs(), heartbeatMs)) throw refusal;
        await sleep(1);
        continue;
      }
      const { name, who, lastSeen } = holder;
      const liveness = livenessOf(name);
      const isSilent = Date.now() - lastSeen > silenceMs;
      // A heartbeat refutes a user who says that the holder has ended, and so does a recent one with its pid in use.
      const isUnheard = liveness === "unknown" && lastSeen < began && Date.now() - lastSeen > listenMs;
      const isAbandoned = liveness !== "alive" && (isSilent || (options.breakUnverified && isUnheard));
      if (liveness === "dead" || (isAbandoned && options.breakUnverified && name !== unreadable)) {
        breakLock(path, name);
        continue;
      }
      if (isAbandoned) {
        const message = `${path} is held by ${who}, which is silent and cannot be checked from here.`;
        const remedy = name === unreadable ? deleteAsOwner(path) : options.remedy;
        throw new SkillpmError("locked", message, `If that process has ended, ${remedy}.`);
      }
      if (Date.now() - began > timeoutMs()) {
        const hint = "Wait for that process or end it. SKILLPM_LOCK_TIMEOUT sets the seconds to wait.";
        throw new SkillpmError("locked", `${path} is still held by ${who}.`, hint);
      }
      if (announced !== name && !name.startsWith(`${process.pid}-`) && Date.now() - began > 200) {
        context.progress("wait", `Waiting for ${who}`);
        announced = name;
      }
      await sleep(10 + Math.random() * 40);
    }
  } catch (error) {
    removeTree(claimFolder);
    throw error;
  }
}

function writeClaim(claimFolder: string, owner: string, description: string): void {
  makeFolder(claimFolder);
  // Other users must be able to read the owner's name, or they could never tell that it has died.
  const mode = lstatIfExists(claimFolder)?.mode ?? 0;
  if (!isWindows && (mode & 0o055) !== 0o055) unlessDenied(() => chmodSync(claimFolder, mode | 0o055));
  const file = join(claimFolder, owner);
  try {
    writeFileSync(file, description);
  } catch (error) {
    // Only the name counts, and an empty file takes no block. So `gc` can still run on a full disk.
    if (!hasCode(error, "ENOSPC", "EDQUOT") || !lstatIfExists(file)) throw error;
  }
}

/** The name of a holder whose folder this user may not list. */
const unreadable = "?";

function holderOf(path: string): { name: string; who: string; lastSeen: number } | undefined {
  const [name] = holdersOf(path);
  if (name === undefined) return undefined;
  const file = name === unreadable ? path : join(path, name);
  const description =
    name === unreadable
      ? "another user's process"
      : unlessDenied(() => ifExists(() => readFileSync(file, "utf8")));
  return {
    name,
    who: description?.slice(0, 200) || "another process",
    lastSeen: unlessDenied(() => lstatIfExists(file))?.mtimeMs ?? Date.now(),
  };
}

function holdersOf(path: string): string[] {
  return unlessDenied(() => namesIn(path)) ?? [unreadable];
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

function evict(path: string, holder: string): void {
  removeTree(join(path, holder));
  removeIfEmpty(path);
}

/**
 * Frees the lock of a holder that has ended. If that was another user, such as root, its file cannot be deleted, but
 * the folder can be renamed back to the claim that it was. A second waiter cannot do the same to the next holder's
 * lock, because that name is then taken by a folder that is not empty.
 */
function breakLock(path: string, holder: string): void {
  try {
    evict(path, holder);
  } catch (error) {
    if (!hasCode(error, ...denied)) throw error;
    if (!setAside(path, holder)) {
      const message = `${path} was left by a process that has ended, and you may not delete it.`;
      throw new SkillpmError("locked", message, `To go on, ${deleteAsOwner(path)}.`, error);
    }
  }
  forgetOwner(holder);
}

/** False if that holder's lock is still in the way. */
function setAside(path: string, holder: string): boolean {
  const aside = `${path}.${holder}`;
  const isHeld = () => holdersOf(path)[0] === holder;
  if (!isHeld()) return true;
  try {
    renameSync(path, aside);
  } catch {
    return !isHeld();
  }
  // The folder's own user could delete it, and may have done so and taken the lock in the meantime.
  if (holdersOf(aside)[0] !== holder) renameSync(aside, path);
  return true;
}

function deleteAsOwner(path: string): string {
  return isWindows
    ? "close the programs that have that folder open, and delete it"
    : `run \`sudo rm -r ${shellWord(path)}\``;
}

/** A waiter that was killed leaves the folder that it had prepared. Another user's stays, and is in nobody's way. */
function removeDeadClaims(path: string): void {
  const prefix = `${basename(path)}.`;
  for (const name of namesIn(dirname(path)).filter((each) => each.startsWith(prefix))) {
    const owner = name.slice(prefix.length);
    if (livenessOf(owner) !== "dead") continue;
    unlessDenied(() => removeTree(join(dirname(path), name)));
    forgetOwner(owner);
  }
}

function unlessDenied<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch (error) {
    if (hasCode(error, ...denied)) return undefined;
    throw error;
  }
}

function timeoutMs(): number {
  const seconds = Number.parseFloat(environment().SKILLPM_LOCK_TIMEOUT ?? "");
  return (seconds >= 0 ? seconds : defaultTimeoutSeconds) * 1000;
}

/** Whether some process that may be alive holds the lock. */
export function isLocked(path: string): boolean {
  return holdersOf(path).some((holder) => livenessOf(holder) !== "dead");
}

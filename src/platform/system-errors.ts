// Says in plain words why the operating system refused a file operation, and what to do about it.

import { statSync } from "node:fs";
import { dirname } from "node:path";
import { quotedCommand, shellWord } from "./hints.js";
import { invocation } from "./invocation.js";
import { cacheFolder, isWindows, isWithin, userConfigFolder } from "./paths.js";

export type Refusal = Error & { code?: string; syscall?: string; path?: string; dest?: string };

const again = "then run the command again.";
const freeSpace = () =>
  `Free some disk space, ${invocation().args?.[0] === "gc" ? "" : `for example with ${quotedCommand`gc --keep 1`}, `}${again}`;
const checkDisk = () => `Check that the disk or the network share is connected and sound, ${again}`;
const raiseLimit = () => `Close other programs, or raise the limit with \`ulimit -n\`, ${again}`;

const causes: Record<string, [cause: string, nextStep: (refusal: Refusal) => string]> = {
  EACCES: ["permission is denied", permissionStep],
  EPERM: [isWindows ? "it is in use, or is read-only" : "that is not permitted", permissionStep],
  EROFS: ["the file system is read-only", (refusal) => elsewhere(refusal) ?? `Mount it writable, ${again}`],
  ENOSPC: ["the disk is full", freeSpace],
  EDQUOT: ["your disk quota is used up", freeSpace],
  EFBIG: ["the file would be too large", () => `Raise the limit with \`ulimit -f\`, ${again}`],
  EBUSY: [
    isWindows ? "another program is using it" : "it is a mount point, or is in use",
    () =>
      `${isWindows ? "Close the program or terminal that has it open" : "Unmount or release it"}, ${again}`,
  ],
  ETXTBSY: ["it is a program that is running", () => `Stop that program, ${again}`],
  EXDEV: [
    "the two are on different mounts",
    () => "Run the command again where the folders are mounted as they were when the change began.",
  ],
  ENOENT: [
    "it is missing, or a link on the way leads nowhere",
    (refusal) =>
      elsewhere(refusal) ?? `Check the links in that path, and that nothing else is changing it, ${again}`,
  ],
  ENOTDIR: [
    "a part of that path is a file, not a folder",
    (refusal) => elsewhere(refusal) ?? `Move that file out of the way, ${again}`,
  ],
  EISDIR: ["it is a folder, not a file", () => `Move that folder out of the way, ${again}`],
  EEXIST: ["something else is there already", () => `Move that out of the way, ${again}`],
  ENOTEMPTY: ["another program has put files there", () => `Stop that program, ${again}`],
  ELOOP: ["its links lead in a circle", () => `Delete or correct the link, ${again}`],
  ENAMETOOLONG: ["the path is too long", () => `Move the project to a shorter path, ${again}`],
  EINVAL: ["the file system does not take that name or operation", checkDisk],
  ENOTSUP: ["the file system cannot do that", () => `Move the project to a local disk, ${again}`],
  EMFILE: ["too many files are open", raiseLimit],
  ENFILE: ["too many files are open", raiseLimit],
  ENOMEM: ["there is not enough memory", () => `Free some memory, or raise its limit, ${again}`],
  EIO: ["the disk reported an error", checkDisk],
};

const verbs: Record<string, string> = {
  chmod: "change the mode of",
  copyfile: "copy",
  fsync: "flush",
  ftruncate: "write",
  lchown: "change the owner of",
  lstat: "read",
  mkdir: "make the folder",
  mkdtemp: "make the folder",
  readlink: "read",
  realpath: "find",
  rename: "move",
  rmdir: "delete",
  scandir: "list",
  stat: "read",
  symlink: "make the link",
  unlink: "delete",
};

/** An error from an open file does not say which file that was. */
export function withPath(error: unknown, path: string): unknown {
  return error instanceof Error && "syscall" in error && !("path" in error)
    ? Object.assign(error, { path })
    : error;
}

/** The errors of sockets and of child processes have another form, and are given as they are. */
export function describeRefusal(refusal: Refusal, folder?: string): string {
  const { code = "", syscall = "", message } = refusal;
  if (!message.startsWith(`${code}: `)) return message;
  const what = pathsOf(refusal).join(" to ") || (folder ? `a file while working on ${folder}` : "a file");
  const cause = causes[code]?.[0] ?? message.slice(code.length + 2).split(",", 1)[0];
  return `Could not ${verbs[syscall] ?? syscall} ${what}: ${cause} (${code}).`;
}

export function nextStepAfter(refusal: Refusal): string {
  if (refusal.syscall === "symlink" && ["EPERM", "ENOTSUP", "EIO"].includes(refusal.code ?? ""))
    return `If that file system has no links, add --copy, ${again}`;
  return (causes[refusal.code ?? ""]?.[1] ?? checkDisk)(refusal);
}

/** The first path of a link's error is only the text in the link. */
function pathsOf({ syscall, path, dest }: Refusal): string[] {
  return (syscall === "symlink" ? [dest ?? path] : [path, dest]).filter((one) => one !== undefined);
}

function permissionStep(refusal: Refusal): string {
  if (isWindows)
    return `Close any editor, terminal or agent that uses it, and check its permissions, ${again}`;
  const near = pathsOf(refusal).flatMap(nearest);
  const foreign = near.find(({ uid }) => uid !== process.geteuid?.());
  // Nobody should be told to take over a folder of the system's, such as / or /usr.
  const isInOwnFolder = foreign && above(foreign.path).some(({ uid }) => uid === process.geteuid?.());
  if (foreign && isInOwnFolder) {
    const owner = foreign.uid === 0 ? "root, as after a run with sudo" : `the user ${foreign.uid}`;
    const top = above(foreign.path).findLast((_, index, all) =>
      all.slice(0, index + 1).every(({ uid }) => uid === foreign.uid),
    );
    const path = top?.path ?? foreign.path;
    return `${path} belongs to ${owner}. Take it back with \`sudo chown -R ${process.geteuid?.()} ${shellWord(path)}\`, ${again}`;
  }
  const locked = near.find(({ uid, mode }) => uid === process.geteuid?.() && (mode & 0o600) !== 0o600);
  const mend = locked
    ? `Allow it with \`chmod u+rwX ${shellWord(locked.path)}\``
    : "Check who owns it and its folder";
  return elsewhere(refusal) ?? `${mend}, ${again}`;
}

/** skillpm's own folders in the home folder can be moved, which is the way out where that is read-only or missing. */
function elsewhere(refusal: Refusal): string | undefined {
  const isOwn = (path: string) =>
    [userConfigFolder(), cacheFolder()].some((own) => isWithin(own, path) || isWithin(path, own));
  return pathsOf(refusal).some(isOwn)
    ? `Set SKILLPM_HOME to a folder that you can write to, ${again}`
    : undefined;
}

interface Place {
  path: string;
  uid: number;
  mode: number;
}

/** A path and its folder, or the nearest folder that can be seen. One of them is what refused. */
function nearest(path: string): Place[] {
  const all = above(path);
  return all.slice(0, all[0]?.path === path ? 2 : 1);
}

/** Those of a path and the folders above it that can be seen, from the inside out. */
function above(path: string): Place[] {
  const outer = dirname(path) === path ? [] : above(dirname(path));
  try {
    const { uid, mode } = statSync(path);
    return [{ path, uid, mode }, ...outer];
  } catch {
    return outer;
  }
}

import { posix } from "node:path";
import { inMebibytes, limits, overLimit } from "../../../manifest/limits.js";
import { pathsProblem } from "../../../manifest/path-rules.js";
import { messageOf, SkillpmError } from "../../../platform/errors.js";
import { readBytes } from "../../../platform/files.js";
import { type PlacedFile, placedTree, type Spool } from "../../../platform/spool.js";
import { indexTree } from "../tree-index.js";
import type { AcceptEntry } from "./entries.js";

interface Unpacked {
  files: Map<string, PlacedFile>;
  /** The name of the single top folder that was stripped from every path, if there was one. */
  wrapper: string | undefined;
}

/**
 * Reads a whole archive into the spool, so that no path from the archive is ever used to create a file. `label` names
 * the archive in messages.
 */
export async function unpack(
  file: string,
  label: string,
  spool: Spool,
  signal: AbortSignal | undefined,
): Promise<Unpacked> {
  const hint = "Make the archive again, from a folder of regular files.";
  const refuse = (problem: string) =>
    new SkillpmError("unsafe-path", `${label} is refused: ${problem}.`, hint);
  const files = new Map<string, PlacedFile>();
  let [count, bytes] = [0, 0];
  const accept: AcceptEntry = ({ path: written, type, executable, size, sameAs = "" }) => {
    bytes += size;
    if (++count > limits.archiveEntries) throw overLimit(label, `${limits.archiveEntries} entries`);
    if (bytes > limits.packageBytes) throw overLimit(`${label}, unpacked,`, inMebibytes(limits.packageBytes));
    const path = plainPath(written);
    const problem = type === "folder" && path === "." ? undefined : pathsProblem([path || written]);
    if (problem) throw refuse(problem);
    if (files.has(path)) throw refuse(`"${path}" occurs twice`);
    if (type === "special") throw refuse(`"${path}" is not a regular file`);
    if (type === "file" || type === "link")
      return spool.add((extent) => files.set(path, { ...extent, type, executable }));
    if (type === "hard-link") {
      const original = files.get(plainPath(sameAs));
      if (original?.type !== "file") throw refuse(`the link "${path}" leads to no file in the archive`);
      files.set(path, original);
    }
    return { write() {}, end() {} };
  };
  await readArchive(file, label, accept, signal);

  const clash = pathsProblem(files.keys());
  if (clash) throw refuse(clash);
  const unpacked = withoutWrapper(new Map([...files].filter(([path]) => !isFromFinder(path, files))));
  const index = indexTree(placedTree(unpacked.files));
  for (const [path, { type }] of unpacked.files) {
    const end = type === "link" ? await index.follow(path) : undefined;
    if (end && "problem" in end) throw refuse(`the link "${path}" ${end.problem}`);
  }
  return unpacked;
}

/** The format is detected from the content, because file names and servers' content types are often wrong. */
async function readArchive(
  file: string,
  label: string,
  accept: AcceptEntry,
  signal: AbortSignal | undefined,
): Promise<void> {
  const head = readBytes(file, { length: 512 }).toString("latin1");
  const isGzip = head.startsWith("\x1f\x8b");
  try {
    if (isGzip || head.startsWith("ustar", 257))
      await (await import("./tar.js")).readTar(file, isGzip, accept, signal);
    else if (head.startsWith("PK")) await (await import("./zip.js")).readZip(file, accept, signal);
    else
      throw new Error(/^\s*</.test(head) ? "it is a web page" : "it is not a tar, gzipped tar or zip file");
  } catch (error) {
    if (error instanceof SkillpmError || (error instanceof Error && "syscall" in error)) throw error;
    const message = `${label} cannot be read as a whole archive: ${messageOf(error).replace(/\.$/, "")}.`;
    throw new SkillpmError(
      "invalid-archive",
      message,
      "It may be cut short or damaged. Download or make it again.",
    );
  }
}

function plainPath(written: string): string {
  return written.replace(/^(\.\/)+(?=.)/, "").replace(/\/$/, "");
}

/** Whether this is a metadata file that macOS adds when it packs a folder. */
function isFromFinder(path: string, files: ReadonlyMap<string, PlacedFile>): boolean {
  const name = posix.basename(path);
  if (path.startsWith("__MACOSX/") || name === ".DS_Store") return true;
  const file = name.startsWith("._") ? files.get(path) : undefined;
  const appleDouble = 0x00051607;
  return (
    file !== undefined &&
    file.length >= 4 &&
    readBytes(file.file, { ...file, length: 4 }).readUInt32BE() === appleDouble
  );
}

/** Strips a single top folder, unless it is `skills` or a hidden one such as `.claude`, which belongs to the layout. */
function withoutWrapper(files: Map<string, PlacedFile>): Unpacked {
  const paths = [...files.keys()];
  const wrapper = paths[0]?.split("/", 1)[0] ?? "";
  if (/^($|skills$|\.)/.test(wrapper) || !paths.every((path) => path.startsWith(`${wrapper}/`))) {
    return { files, wrapper: undefined };
  }
  return {
    files: new Map([...files].map(([path, file]) => [path.slice(wrapper.length + 1), file])),
    wrapper,
  };
}

import { posix } from "node:path";
import { byBytes } from "../../platform/collections.js";
import { SkillpmError } from "../../platform/errors.js";
import type { Tree } from "../../platform/tree.js";
import { readHead } from "../../platform/tree.js";
import { decodeText, parseJson, refuseRepeatedKeys } from "../json.js";
import { inMebibytes, limits, overLimit } from "../limits.js";
import { parseToml } from "../toml.js";

/** Says that something is not installed as it was published. */
export interface Note {
  /** `left-out` if a component is not installed at all, and `remark` for anything less. */
  kind: "left-out" | "remark";
  /** A sentence without its full stop. */
  text: string;
  /** The id of the component that it is about, so that it goes when that one is left out. */
  component?: string | undefined;
}

/** An extension's files while they are read, and the notes that the readers have made so far. */
export interface Contents {
  tree: Tree;
  /** Its folder, as messages should name it. */
  label: string;
  /** The files below each folder, relative to that folder. The root is `.`. */
  folders: ReadonlyMap<string, readonly string[]>;
  notes: Note[];
  /** The JSON and TOML files that were read. */
  read: Set<string>;
}

export function contentsOf(tree: Tree, label: string): Contents {
  return { tree, label, folders: filesByFolder(tree.entries.keys()), notes: [], read: new Set() };
}

export function filesByFolder(paths: Iterable<string>): Contents["folders"] {
  const folders = new Map<string, string[]>([[".", []]]);
  for (const path of [...paths].toSorted(byBytes)) {
    folders.get(".")?.push(path);
    for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1)) {
      const below = folders.get(path.slice(0, end)) ?? [];
      below.push(path.slice(end + 1));
      folders.set(path.slice(0, end), below);
    }
  }
  return folders;
}

export function note({ notes }: Contents, kind: Note["kind"], text: string, component?: string): void {
  notes.push({ kind, text, component });
}

export function invalidExtension({ label }: Contents, problem: string): SkillpmError {
  return new SkillpmError(
    "invalid-extension",
    `${label}: ${problem}.`,
    "It must be corrected at its source.",
  );
}

/** The plain form of a path that a manifest gives, if the package has it. */
export function findPath({ tree, folders }: Contents, written: string): string | undefined {
  const path = posix.normalize(written.replaceAll("\\", "/")).replace(/(?<=.)\/$/, "");
  return tree.entries.has(path) || folders.has(path) ? path : undefined;
}

export function requirePath(contents: Contents, written: string, subject: string): string {
  const path = findPath(contents, written);
  if (path === undefined)
    throw invalidExtension(contents, `${subject} names "${written}", which is not in the package`);
  return path;
}

/** As `requirePath`, for another tool's manifest. Its agent passes over a missing file, and loads the rest. */
export function listedPath(contents: Contents, written: string, subject: string): string | undefined {
  const path = findPath(contents, written);
  if (path !== undefined || /^(\.\.|)(\/|$)/.test(posix.normalize(written.replaceAll("\\", "/"))))
    return requirePath(contents, written, subject);
  note(contents, "left-out", `${subject} names "${written}", which is not in the package`);
  return undefined;
}

export async function readWhole(
  { tree, label }: Pick<Contents, "tree" | "label">,
  path: string,
): Promise<Buffer> {
  const bytes = await readHead(tree, path, limits.manifestBytes + 1);
  if (bytes.length > limits.manifestBytes)
    throw overLimit(`${label}/${path}`, inMebibytes(limits.manifestBytes));
  return bytes;
}

/** Reads a JSON or TOML file, by the ending of its name. */
export async function readData(
  contents: Pick<Contents, "tree" | "label"> & Partial<Contents>,
  path: string,
): Promise<unknown> {
  contents.read?.add(path);
  const file = `${contents.label}/${path}`;
  const text = decodeText(await readWhole(contents, path), file);
  if (path.endsWith(".toml")) return parseToml(text, file);
  const value = parseJson(text, file);
  refuseRepeatedKeys(text, file);
  return value;
}

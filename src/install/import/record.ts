// What the reader of each tool gives, and what the readers share.

import { checkForeign, readText } from "../../manifest/documents.js";
import { parseJson } from "../../manifest/json.js";
import { limits } from "../../manifest/limits.js";
import { nameProblem, normaliseName } from "../../manifest/names.js";
import type { ForeignDocument, ForeignFormat } from "../../manifest/schemas/index.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import type { Scope } from "../../manifest/scope.js";
import type { ImportTool } from "../../manifest/vocabulary.js";
import { SkillpmError } from "../../platform/errors.js";
import type { Source } from "../sources/source.js";
import { checkedRef, shortRef } from "../sources/spec/git.js";
import { isLocal, parseSource, typedSource } from "../sources/spec/spec.js";
import { joinPaths, type SourceSpec } from "../sources/spec/type.js";
import type { TreeIndex } from "../sources/tree-index.js";

export interface Tool {
  id: ImportTool;
  /** Its name in messages. */
  title: string;
  /** Where it keeps its records, for a user who has none. */
  keeps(scope: Scope): string;
  /** Set if its record lies where skillpm must write, so that an import takes it away. */
  losesRecord?: true;
  /** Returns undefined if the tool has left no record in this scope. */
  read(scope: Scope): Records | undefined;
}

export interface Records {
  packages: ForeignPackage[];
  /** One sentence for each thing that the tool has installed and that is not imported. */
  leftOut?: string[];
}

/** One package that another tool has installed. */
export interface ForeignPackage {
  name: string;
  kind: Pin["kind"];
  /** Throws if the record cannot be used, which stops only this package. */
  origin(): Origin;
  /** The real folders that hold the tool's copies. */
  copies: readonly string[];
  /** For a skill: whether the tool made this file of a copy differ from the package, and so no user did. */
  explains?(change: FileChange): boolean;
  /** For an extension: the agent that loads it. */
  agent?: string;
  /** A file of the tool's that stands where skillpm must write, and that is therefore saved and replaced. */
  replaces?: string;
  /** For an extension that its agent now has twice: the commands or edits after which it has only skillpm's. */
  remedies?: (() => string[]) | undefined;
}

/** Where a package came from, and how to tell its revision from the others there. */
export interface Origin {
  /** It has the ref to follow from now on, and the package's folder if that is known. */
  spec: SourceSpec;
  /** Set if `spec` is a marketplace, which lists the package under this name. */
  listedAs?: string;
  /** The folders in which the package may be, the likeliest first. If it is in none, it is found by its name. */
  folders?: readonly string[];
  /** The commit or npm version that the tool recorded. It is tried first, and a commit is taken if none has the content. */
  revision?: string | undefined;
  /** The tag that a range of versions led to. */
  tag?: string | undefined;
  /** Without this, the recorded revision is taken as it is, or else the newest. */
  content?: Content | undefined;
}

export interface Content {
  /** The git id of the package's folder or of its commit. With it, nothing has to be downloaded to compare. */
  gitId?: string | undefined;
  /** Whether what the package's links lead to counts too. */
  followsLinks?: boolean;
  /** Whether a folder holds it. `isRoot` says that the folder is the root of a repository. */
  isIn: (index: TreeIndex, folder: string, isRoot: boolean) => Promise<boolean>;
  /** For a copy: the paths at which a folder differs from it. */
  differences?(index: TreeIndex, folder: string): Promise<string[]>;
  /** Takes the place of `isIn` for a source that is not git, if the tool treats those in another way. */
  isInSource?(source: Source, path: string): Promise<boolean>;
}

export interface FileChange {
  kind: "file-modified" | "file-missing" | "file-extra";
  /** Its path in the package. */
  path: string;
  /** The copy's folder, and one that has the files as skillpm installs them. */
  copy: string;
  staged: string;
  pin: Pin;
  /** Whether the source has a link at or above this path. */
  isLinked: boolean;
}

/** Reads and checks a JSON file. Returns undefined only if there is none. */
export function readRecord<F extends ForeignFormat>(format: F, path: string): ForeignDocument<F> | undefined {
  const text = readText(path, path, limits.indexBytes);
  return text === undefined ? undefined : checkForeign(format, parseJson(text, path), path);
}

export function newerRecord(path: string, version: number, newest: number): SkillpmError {
  const message = `${path} has version ${version}, and this skillpm reads up to ${newest}.`;
  return new SkillpmError("newer-format", message, "Upgrade skillpm.");
}

/** `problem` continues a sentence that starts with "Its". */
export function unusable(problem: string): SkillpmError {
  return new SkillpmError("invalid-source", `Its ${problem}.`, "Install it by hand.");
}

/** No tool can have used a name with odd characters as a folder's name either, so those become hyphens. */
export function packageName(written: string): string {
  const plain = normaliseName(written);
  return nameProblem(plain)
    ? normaliseName(plain.replace(/[^a-z0-9.]+/g, "-").replace(/^\.+|\.+$/g, ""))
    : plain;
}

/** A repository that a record names. Its address and ref go through the same grammar as typed ones. */
export function repositorySpec(
  address: string,
  ref: string | undefined,
  path: string | undefined,
): SourceSpec {
  const short = /^https:\/\/github\.com\/(\w[\w-]*\/[\w.-]+?)(?:\.git)?\/?$/.exec(address)?.[1];
  const spec = parseSource(short ?? address);
  if (spec.type !== "git") throw unusable(`source, "${address}", is not the address of a git repository`);
  return {
    ...spec,
    ref: ref === undefined ? spec.ref : checkedRef(shortRef(ref)),
    path: joinPaths(path),
    maybeSite: false,
  };
}

/** A folder that a record names. A relative one starts from the project's root. */
export function folderSpec(folder: string, path: string | undefined, scope: Scope): SourceSpec {
  return typedSource(isLocal({ url: folder }) ? folder : `./${folder}`, path, { ...scope, cwd: scope.root });
}

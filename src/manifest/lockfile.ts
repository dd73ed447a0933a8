import { isDeepStrictEqual } from "node:util";
import { sortedEntries } from "../platform/collections.js";
import { digestOf, sortedFiles } from "./digest.js";
import { parseDocument } from "./documents.js";
import { formats } from "./formats.js";
import { canonicalJson, invalidFile, withoutEmpty } from "./json.js";
import { lockfileName, projectFileName, skillFileName } from "./names.js";
import { type PatchRecord, touchesSignature } from "./patches/record.js";
import { pathsProblem } from "./path-rules.js";
import { presetPinsOf } from "./presets.js";
import { checkPackageNames } from "./project-file.js";
import type {
  LockedFile,
  LockedPin,
  Pin,
  PinnedSource,
  Pins,
  PresetPin,
  PresetPins,
} from "./schemas/lockfile.js";
import type { Settings } from "./schemas/project.js";
import { rootKindOf } from "./scope.js";
import { installedDigest, installedFiles } from "./transforms.js";
import { plainName } from "./vocabulary.js";

export function parseLockfile(text: string, file: string = lockfileName): Pins {
  return parseWholeLockfile(text, file).pins;
}

export function parseWholeLockfile(
  text: string,
  file: string = lockfileName,
): { pins: Pins; presets: PresetPins } {
  const { packages, presets } = parseDocument("lockfile", text, file);
  return { pins: checkPins(pinsOf(packages, file), file), presets: presetPinsOf(presets, file) };
}

export function pinsOf(packages: Record<string, LockedPin>, file: string): Map<string, Pin> {
  const pins = new Map<string, Pin>();
  for (const [name, locked] of Object.entries(packages)) {
    const { digest, files } = locked;
    if (isLive(locked)) pins.set(name, unread(locked));
    else if (digest && files) pins.set(name, { ...locked, digest, files });
    else
      throw invalidFile(
        file,
        `: packages.${name}.${digest ? "files" : "digest"} is required`,
        "Restore the file from version control.",
      );
  }
  return pins;
}

/** Whether agents get the source's folder itself. Its digest and files are then only what the folder held just now. */
export function isLive({ request }: LockedPin): boolean {
  return request?.link === true;
}

export function isOnDemand(pin: LockedPin | undefined): boolean {
  return pin !== undefined && rootKindOf(pin) === "on-demand";
}

/** Whether agents get more of it than its folder, in a form that follows from its bytes. */
export function hasComponents(pin: LockedPin): boolean {
  return pin.kind === "extension" || isOnDemand(pin);
}

/** A live link as the lockfile has it: without all that an edit of its folder can change. */
function asLocked(pin: LockedPin): LockedPin {
  if (!isLive(pin)) return pin;
  const { request, kind, source, listedIn, entry, prefixed, dependencies } = pin;
  return withoutEmpty({ request, kind, source, listedIn, entry, prefixed, dependencies });
}

/** A live link whose folder has not been read, or cannot be. */
function unread(pin: LockedPin): Pin {
  return { ...asLocked(pin), digest: digestOf([]), files: [] };
}

/** Whether the same lockfile holds both sets of pins. */
export function sameLockfile(left: Pins, right: Pins): boolean {
  return left.size === right.size && [...left].every(([name, pin]) => sameLockedPin(pin, right.get(name)));
}

/** Whether a lockfile says the same of both, or has neither. It says nothing of a live link's files. */
export function sameLockedPin(left: Pin | undefined, right: Pin | undefined): boolean {
  if (!left || !right) return left === right;
  return isLive(left) ? isDeepStrictEqual(asLocked(left), asLocked(right)) : samePin(left, right);
}

/** Checks the rules that a schema cannot state. A lockfile is untrusted: it comes with the repository. */
export function checkPins(pins: Pins, file: string): Pins {
  checkPackageNames([...pins.keys()], file);
  for (const [name, pin] of pins) {
    const problem = pinProblem(pin, name);
    if (problem)
      throw invalidFile(file, `: packages.${name}.${problem}`, "Restore the file from version control.");
  }
  return pins;
}

function pinProblem(pin: Pin, name: string): string | undefined {
  const { files, digest, kind, source } = pin;
  if (kind === "skill" && (pin.listedIn ?? pin.entry))
    return "kind cannot be a skill for a marketplace's entry";
  if (kind === "skill" && (pin.request?.placement ?? pin.request?.exclude))
    return "kind cannot be a skill, to have a placement or components";
  if (kind === "extension" && pin.request?.onDemand) return "kind cannot be an extension, to be on demand";
  if (source.type !== "npm" && (pin.attestation ?? pin.registryKey))
    return "source must be npm, to have npm's proofs";
  if (isLive(pin) && source.type !== "folder") return "source must be a folder, to be linked";
  const paths = files.map(({ path }) => path);
  const breach = pathsProblem(paths);
  if (breach) return `files: ${breach}`;
  if (kind === "extension" && !plainName.test(name)) return "kind cannot be an extension under that name";
  if (files.length === 0) return isLive(pin) ? undefined : "files is empty";
  if (kind === "skill" && !paths.includes(skillFileName)) return `files must list ${skillFileName}`;
  return digestOf(files) === digest ? patchProblem(pin) : "digest is not the digest of its files";
}

function patchProblem(pin: Pin): string | undefined {
  if (!pin.patch) return undefined;
  const paths = installedFiles(pin).map(({ path }) => path);
  const breach = pathsProblem(paths) ?? pathsProblem(pin.patch.deleted ?? []);
  if (breach) return `patch: ${breach}`;
  if (pin.kind === "skill" && !paths.includes(skillFileName)) return `patch cannot delete ${skillFileName}`;
  if (touchesSignature(pin.patch)) return "patch cannot change the signature";
  return installedDigest(pin) === pin.patch.digest
    ? undefined
    : "patch.digest is not the digest of the patched files";
}

/** The digest stands for the files, so their long lists need no comparing. */
export function samePin(left: Pin | undefined, right: Pin | undefined): boolean {
  if (left === right) return true;
  if (!left || !right || left.digest !== right.digest) return false;
  return isDeepStrictEqual({ ...left, files: undefined }, { ...right, files: undefined });
}

/** Whether two pins have the same published files, and the same patch of them. */
export function sameBytes(left: Pin | undefined, right: Pin | undefined): boolean {
  return left?.digest === right?.digest && isDeepStrictEqual(left?.patch, right?.patch);
}

export function samePins(left: Pins, right: Pins): boolean {
  return left.size === right.size && [...left].every(([name, pin]) => samePin(pin, right.get(name)));
}

/** The oldest version that has all that these pins and settings use, since teammates upgrade at different times. */
export function lockfileVersionOf(pins: Pins, settings: Settings = {}): number {
  return newFeatureOf(pins, settings) === undefined ? 1 : formats.lockfile.version;
}

/** Something that the project uses and version 1 lacks, as a clause for a message. */
export function newFeatureOf(pins: Pins, settings: Settings): string | undefined {
  const { suggest, catalogs, policy } = settings;
  if (settings.extends) return `${projectFileName} now has "extends"`;
  const all = [...pins.values()];
  if (all.some(({ patch }) => patch)) return `${lockfileName} now records a patch`;
  if (all.some(({ proposed }) => proposed)) return `${lockfileName} now has a proposed update`;
  if (all.some(hasSha256Commit)) return `${lockfileName} now pins a commit of a SHA-256 repository`;
  if (all.some(isLive)) return `${projectFileName} now has a live link`;
  if (all.some(({ request, placement }) => placement ?? request?.placement ?? request?.exclude))
    return `${projectFileName} now says how extensions are placed`;
  if (all.some(({ request }) => request?.onDemand !== undefined))
    return `${projectFileName} now has skills on demand`;
  if (suggest !== undefined) return `${projectFileName} now has "suggest"`;
  if (policy?.unmanaged) return `${projectFileName} now has "unmanaged" in its policy`;
  if (policy?.require) return `${projectFileName} now has "require" in its policy`;
  return catalogs && `${projectFileName} now has "catalogs"`;
}

/** The version that a lockfile which has been parsed states. */
export function statedVersionOf(text: string): number {
  return Number(/"lockfileVersion"\s*:\s*(\d+)/.exec(text)?.[1]);
}

function hasSha256Commit({ source, listedIn }: Pin): boolean {
  return [source, listedIn].some((one) => one?.type === "git" && one.commit.length === 64);
}

/** The same pins give the same bytes on every machine. A file takes one line, so diffs are short. */
export function formatLockfile(pins: Pins, settings: Settings = {}, presets: PresetPins = new Map()): string {
  const section = <T>(all: ReadonlyMap<string, T>, format: (one: T) => string) => {
    const entries = sortedEntries(all).map(([name, one]) => `\n    ${JSON.stringify(name)}: ${format(one)}`);
    return entries.length === 0 ? "{}" : `{${entries.join(",")}\n  }`;
  };
  const members = [
    `"lockfileVersion": ${presets.size > 0 ? formats.lockfile.version : lockfileVersionOf(pins, settings)}`,
    ...(presets.size > 0 ? [`"presets": ${section(presets, formatPresetPin)}`] : []),
    `"packages": ${section(pins, (pin) => formatPin(asLocked(pin)))}`,
  ];
  return `{\n  ${members.join(",\n  ")}\n}\n`;
}

/** Each value takes a line, so that a pull request shows what the preset changes. */
function formatPresetPin({ source, digest, ...given }: PresetPin): string {
  const pin = { source: JSON.parse(sourceWriter()(source)), digest, ...JSON.parse(canonicalJson(given)) };
  return JSON.stringify(pin, null, 2).replaceAll("\n", "\n    ");
}

/**
 * How each field of a pin is written, in the order of the lockfile. The type ties this table to the schema, so
 * a field that is added there cannot be left out of the file unnoticed.
 */
const fieldWriters: { [K in keyof Pin]-?: (value: NonNullable<Pin[K]>) => string } = {
  request: inOrder("source", "ref", "path", "extension", "placement", "exclude", "link", "onDemand"),
  kind: JSON.stringify,
  source: sourceWriter(),
  listedIn: sourceWriter(),
  version: JSON.stringify,
  digest: JSON.stringify,
  proposed: JSON.stringify,
  renamed: inOrder("original", "hash"),
  patch: formatPatchRecord,
  entry: canonicalJson,
  placement: JSON.stringify,
  prefixed: JSON.stringify,
  signer: canonicalJson,
  registryKey: canonicalJson,
  attestation: canonicalJson,
  powers: canonicalJson,
  requires: canonicalJson,
  dependencies: (dependencies) =>
    block("{", sortedEntries(new Map(Object.entries(dependencies))).map(member), "}"),
  files: (files) => block("[", sortedFiles(files).map(fileLine), "]"),
};

function formatPin(pin: LockedPin): string {
  const lines: string[] = [];
  for (const [key, write] of Object.entries(fieldWriters) as [keyof Pin, (value: unknown) => string][]) {
    const value = pin[key];
    const isEmpty = value === undefined || (key === "dependencies" && Object.keys(value).length === 0);
    if (!isEmpty) lines.push(`"${key}": ${write(value)}`);
  }
  return `{\n      ${lines.join(",\n      ")}\n    }`;
}

function formatPatchRecord({ hash, digest, deleted, files }: PatchRecord): string {
  const members = Object.entries({ hash, digest, ...(deleted && { deleted }) }).map(member);
  const list = files && block("[", sortedFiles(files).map(fileLine), "]").replaceAll("\n", "\n  ");
  return block("{", list ? [...members, `"files": ${list}`] : members, "}");
}

function sourceWriter(): (source: PinnedSource) => string {
  return inOrder("type", "url", "ref", "path", "commit", "version", "integrity");
}

/** Writes an object with these keys first, and then any others. */
function inOrder(...keys: string[]): (value: Record<string, unknown>) => string {
  return (value) => {
    const ordered = [
      ...keys,
      ...Object.keys(value)
        .filter((key) => !keys.includes(key))
        .toSorted(),
    ];
    return block(
      "{",
      ordered.filter((key) => value[key] !== undefined).map((key) => member([key, value[key]])),
      "}",
    );
  };
}

/** The fields that `fileLine` does not write. Its caller fails to compile once there is one. */
type Unwritten = Exclude<keyof LockedFile, "path" | "hash" | "mode">;

function fileLine({ path, hash, mode }: LockedFile & Record<Unwritten, never>): string {
  return `{ "path": ${JSON.stringify(path)}, "hash": "${hash}", "mode": "${mode}" }`;
}

function member([key, value]: [string, unknown]): string {
  return `${JSON.stringify(key)}: ${JSON.stringify(value)}`;
}

function block(open: string, lines: readonly string[], close: string): string {
  return `${open}\n        ${lines.join(",\n        ")}\n      ${close}`;
}

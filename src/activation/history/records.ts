// How a generation is stored. Most of what it lists is the same as in its neighbours, so that part lies in a
// base, a file that is named for its hash and that many records share. A record holds only how it differs from
// its base. Bases never refer to each other, so reading a generation takes two files.

import { isDeepStrictEqual } from "node:util";
import { parseDocument, readText } from "../../manifest/documents.js";
import { formats } from "../../manifest/formats.js";
import { invalidFile } from "../../manifest/json.js";
import { samePin } from "../../manifest/lockfile.js";
import type {
  Checks,
  Content,
  GenerationBase,
  RecordHead,
  StoredRecord,
} from "../../manifest/schemas/generation.js";
import type { Pin, Pins } from "../../manifest/schemas/lockfile.js";
import type { Scope } from "../../manifest/scope.js";
import { assertDefined } from "../../platform/collections.js";
import { namesIn } from "../../platform/files.js";
import { sha256 } from "../../platform/hash.js";
import { sameContent } from "../plan/disk.js";
import { statePath } from "./state-folder.js";

/** What a generation lists for each package or path. */
export interface Tables {
  /** As they were read. `Generation.pins` has them checked. */
  packages: Map<string, Pin>;
  /** What this machine established of each package when it was admitted. */
  checks: Map<string, Checks>;
  /** What skillpm put at each path. */
  placed: Map<string, Content>;
  /** The extension that each placed component belongs to. */
  owners: Map<string, string>;
}

/** A generation's record, with its base filled in. */
export interface WholeRecord extends RecordHead, Tables {
  hasLockfile: boolean;
}

export interface Base {
  /** Null for the empty base, which has no file. */
  hash: string | null;
  tables: Tables;
}

/** A file that belongs in `.skillpm/generations`. */
export interface RecordFile {
  name: string;
  text: string;
}

export const emptyBase: Base = {
  hash: null,
  tables: { packages: new Map(), checks: new Map(), placed: new Map(), owners: new Map() },
};

export function baseName(hash: string): string {
  return `base-${hash}.json`;
}

export function baseHashes(scope: Scope): string[] {
  return namesIn(statePath(scope, "generations")).flatMap(
    (name) => /^base-([0-9a-f]{64})\.json$/.exec(name)?.[1] ?? [],
  );
}

/**
 * Fills in a record of either version. Where a pin of the base is among the `known` pins, that very object
 * is used, so that it is neither checked, compared nor kept in memory twice.
 */
export function expandRecord(
  scope: Scope,
  record: StoredRecord,
  known: Pins,
): { whole: WholeRecord; base: Base } {
  if (record.generationVersion === 1) {
    const { generationVersion: _version, packages, checks = {}, placed, owners, ...head } = record;
    const tables = tablesOf({ packages: packages ?? {}, checks, placed, owners });
    sharePins(tables.packages, known);
    return { whole: { ...head, ...tables, hasLockfile: packages !== null }, base: emptyBase };
  }
  const { generationVersion: _version, base: hash, changes, ...head } = record;
  const base = hash === null ? emptyBase : readBase(scope, hash);
  sharePins(base.tables.packages, known);
  const tables = {
    packages: withChanges(base.tables.packages, changes.packages),
    checks: withChanges(base.tables.checks, changes.checks),
    placed: withChanges(base.tables.placed, changes.placed),
    owners: withChanges(base.tables.owners, changes.owners),
  };
  sharePins(tables.packages, known);
  return { whole: { ...head, ...tables }, base };
}

/**
 * The files that store these records, bases first. Each record builds on the base of the one before it,
 * until it differs from that base by more than a quarter, and then it starts a new one.
 */
export function recordFiles(
  scope: Scope,
  records: readonly WholeRecord[],
  from: Base,
): { bases: RecordFile[]; records: RecordFile[] } {
  const files = { bases: [] as RecordFile[], records: [] as RecordFile[] };
  let base = from;
  for (const { packages, checks, placed, owners, ...head } of records) {
    const tables = { packages, checks, placed, owners };
    let changes = changesBetween(base.tables, tables);
    const size = sizeOf(packages.values(), placed.size);
    if (4 * sizeOf(Object.values(changes.packages), Object.keys(changes.placed).length) > size) {
      const text = size === 0 ? undefined : baseText(tables);
      base = text === undefined ? emptyBase : { hash: sha256(text), tables };
      if (text !== undefined) files.bases.push({ name: baseName(assertDefined(base.hash)), text });
      changes = changesBetween(base.tables, tables);
    }
    const record: StoredRecord = {
      generationVersion: formats.generation.version,
      ...head,
      base: base.hash,
      changes,
    };
    files.records.push({ name: `${head.number}.json`, text: `${JSON.stringify(record)}\n` });
  }
  // Collecting garbage reads the new record straight away.
  if (base.hash !== null) lastBase.set(scope, base);
  return files;
}

/** About how many lines it takes to list these pins and that many paths. */
function sizeOf(pins: Iterable<Pin | null>, paths: number): number {
  return [...pins].reduce((total, pin) => total + 1 + (pin?.files.length ?? 0), paths);
}

function baseText({ packages, checks, placed, owners }: Tables): string {
  const base: GenerationBase = {
    baseVersion: formats.generationBase.version,
    packages: Object.fromEntries(packages),
    checks: Object.fromEntries(checks),
    placed: Object.fromEntries(placed),
    owners: Object.fromEntries(owners),
  };
  return `${JSON.stringify(base)}\n`;
}

function tablesOf({ packages, checks, placed, owners }: Omit<GenerationBase, "baseVersion">): Tables {
  return {
    packages: new Map(Object.entries(packages)),
    checks: new Map(Object.entries(checks)),
    placed: new Map(Object.entries(placed)),
    owners: new Map(Object.entries(owners)),
  };
}

/** Neighbouring generations share a base, so a command that reads several of them parses it once. */
const lastBase = new WeakMap<Scope, Base>();

function readBase(scope: Scope, hash: string): Base {
  const last = lastBase.get(scope);
  if (last?.hash === hash) return last;
  const path = statePath(scope, "generations", baseName(hash));
  const text = readText(path, path);
  if (text === undefined) throw invalidFile(path, " is missing");
  if (sha256(text) !== hash) throw invalidFile(path, " is damaged");
  const base = { hash, tables: tablesOf(parseDocument("generationBase", text, path)) };
  lastBase.set(scope, base);
  return base;
}

function sharePins(pins: Map<string, Pin>, known: Pins): void {
  for (const [name, pin] of known) {
    const own = pins.get(name);
    if (own && samePin(own, pin)) pins.set(name, pin);
  }
}

function withChanges<T>(base: ReadonlyMap<string, T>, changes: Record<string, T | null>): Map<string, T> {
  const table = new Map(base);
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) table.delete(key);
    else table.set(key, value);
  }
  return table;
}

function changesBetween(base: Tables, tables: Tables) {
  return {
    packages: changesTo(base.packages, tables.packages, samePin),
    checks: changesTo(base.checks, tables.checks, isDeepStrictEqual),
    placed: changesTo(base.placed, tables.placed, sameContent),
    owners: changesTo(base.owners, tables.owners, Object.is),
  };
}

/** Null marks a key that is gone. */
function changesTo<T>(
  base: ReadonlyMap<string, T>,
  table: ReadonlyMap<string, T>,
  isSame: (left: T, right: T) => boolean,
): Record<string, T | null> {
  const changes: [string, T | null][] = [];
  for (const key of base.keys()) if (!table.has(key)) changes.push([key, null]);
  for (const [key, value] of table) {
    const old = base.get(key);
    if (old === undefined || !isSame(old, value)) changes.push([key, value]);
  }
  return Object.fromEntries(changes);
}

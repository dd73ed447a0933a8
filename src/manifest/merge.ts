// Git merges lines, and so finds conflicts between changes that have nothing to do with each other. This merges the
// project file and the lockfile by what they mean: package by package, and setting by setting.

import { isDeepStrictEqual } from "node:util";
import { byBytes } from "../platform/collections.js";
import { neededBy } from "./dependencies.js";
import type { Sides } from "./git-conflicts.js";
import { canonicalJson, isRecord } from "./json.js";
import { samePin } from "./lockfile.js";
import { patchedDigest } from "./patches/record.js";
import type { Pin, Pins, PresetPins } from "./schemas/lockfile.js";
import type { Approval, Entry, Settings } from "./schemas/project.js";

export type Side = "ours" | "theirs";

/** The packages for which the user has chosen a side. */
export type SideChoices = Record<Side, readonly string[]>;

export interface Merged {
  settings: Settings;
  /** A pin that one side removed is still here, because the project file decides which packages stay. */
  pins: Pins;
  presets: PresetPins;
  /** What the two sides changed in different ways. Until that is settled, the result has ours. */
  disputedPackages: string[];
  disputedPresets: string[];
  disputedSettings: string[];
}

const disputed = Symbol("disputed");

export function mergeProject(
  files: Sides<Settings>,
  locks: Sides<Pins>,
  chosenSide: (name: string) => Side | undefined,
  presetSides: Sides<PresetPins> = { ours: new Map(), theirs: new Map(), base: undefined },
): Merged {
  const { settings, disputedSettings } = mergeSettings(files);
  const { presets, disputedPresets } = mergePresets(presetSides, chosenSide);
  const givers = new Map(
    [...presets].flatMap(([preset, pin]) =>
      Object.keys(pin.settings.packages ?? {}).map((name) => [name, preset]),
    ),
  );
  // A preset's packages were pinned together with it, so the choice of a preset settles their disputes too.
  const sideOfPreset = (name: string) => (givers.has(name) ? chosenSide(givers.get(name) ?? "") : undefined);
  const [packages, approvals] = [new Map<string, Entry>(), new Map<string, Approval>()];
  const [requested, pins] = [new Set<string>(), new Map<string, Pin>()];
  const disputes: string[] = [];
  const names = new Set([
    ...keysOf(part(files, (one) => one.packages)),
    ...keysOf(part(files, (one) => one.approvals)),
    ...locks.ours.keys(),
    ...locks.theirs.keys(),
  ]);
  for (const name of names) {
    const sides = {
      entries: part(files, (one) => own(one.packages, name)),
      approvals: part(files, (one) => own(one.approvals, name)),
      pins: part(locks, (one) => one.get(name)),
    };
    const plain = mergePackage(sides);
    const side = chosenSide(name) ?? (plain === disputed ? sideOfPreset(name) : undefined);
    const merged = side ? takePackage(sides, side, givers.has(name)) : plain;
    if (merged === disputed && !disputedPresets.includes(givers.get(name) ?? "")) disputes.push(name);
    const { entry, approval, pin } =
      merged === disputed ? takePackage(sides, "ours", givers.has(name)) : merged;
    if (entry) packages.set(name, entry);
    if (entry || givers.has(name) || (merged === disputed && sides.entries.theirs.value)) requested.add(name);
    if (approval) approvals.set(name, approval);
    if (pin) pins.set(name, pin);
  }
  // Nobody need choose a version of what no package needs any more.
  const needed = neededBy(requested, pins);
  const kept = [...approvals].filter(([name]) => needed.has(name) || !pins.has(name));
  return {
    settings: {
      ...settings,
      packages: packages.size > 0 || files.ours.packages ? Object.fromEntries(packages) : undefined,
      approvals: kept.length > 0 ? Object.fromEntries(kept) : undefined,
    },
    pins,
    presets,
    disputedPresets,
    disputedPackages: disputes.filter((name) => needed.has(name)).toSorted(byBytes),
    disputedSettings,
  };
}

/** One value on each side. The box tells a base that lacks the value from a base that is unknown. */
type Values<T> = Sides<{ value: T | undefined }>;

interface PackageSides {
  entries: Values<Entry>;
  approvals: Values<Approval>;
  pins: Values<Pin>;
}

interface Package {
  entry: Entry | undefined;
  approval: Approval | undefined;
  pin: Pin | undefined;
}

function part<T, U>({ ours, theirs, base }: Sides<T>, pick: (whole: T) => U | undefined): Values<U> {
  return {
    ours: { value: pick(ours) },
    theirs: { value: pick(theirs) },
    base: base && { value: pick(base) },
  };
}

function inner<T, U>(values: Values<T>, pick: (whole: T) => U | undefined): Values<U> {
  return part(values, ({ value }) => (value === undefined ? undefined : pick(value)));
}

function own<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

function keysOf({ ours, theirs }: Values<object>): Set<string> {
  return new Set([...Object.keys(ours.value ?? {}), ...Object.keys(theirs.value ?? {})]);
}

/** Takes the side that changed. Without a base, what only one side has counts as added. */
function mergeValue<T>(
  { ours: { value: ours }, theirs: { value: theirs }, base }: Values<T>,
  isSame: (left: T | undefined, right: T | undefined) => boolean = isDeepStrictEqual,
): T | undefined | typeof disputed {
  if (isSame(ours, theirs) || isSame(theirs, base?.value)) return ours;
  return isSame(ours, base?.value) ? theirs : disputed;
}

/** Keeps each item that a side added, and drops each that a side removed. */
function mergeList({ ours, theirs, base }: Values<readonly unknown[]>): unknown[] {
  const itemsOf = (list: readonly unknown[] = []) => new Map(list.map((one) => [canonicalJson(one), one]));
  const [left, right, both] = [itemsOf(ours.value), itemsOf(theirs.value), itemsOf(base?.value)];
  return [...new Map([...left, ...right])].flatMap(([key, item]) =>
    both.has(key) && !(left.has(key) && right.has(key)) ? [] : [item],
  );
}

function mergePackage({ entries, approvals, pins }: PackageSides): Package | typeof disputed {
  const request = mergeValue(inner(entries, ({ disabled: _disabled, ...rest }): Entry => rest));
  const pin = mergePin(pins);
  if (request === disputed || pin === disputed) return disputed;
  // Of two approvals, only one for the bytes that stay can count.
  const fitting = inner(approvals, (one) => (pin && one.digest === patchedDigest(pin) ? one : undefined));
  const plain = mergeValue(approvals);
  const approval = plain === disputed ? mergeValue(fitting) : plain;
  if (approval === disputed) return disputed;
  const isOff = mergeValue(inner(entries, ({ disabled }) => disabled));
  return { entry: entryOf(request, isOff === disputed || isOff), approval, pin };
}

function mergePin(pins: Values<Pin>): Pin | undefined | typeof disputed {
  const [ours, theirs] = [pins.ours.value, pins.theirs.value];
  if (!ours || !theirs) return ours ?? theirs;
  const exact = mergeValue(pins, samePin);
  // Two people who pin on different days often get the same files from different commits.
  const anyCommit = (pin: Pin | undefined) =>
    pin?.source.type === "git" ? { ...pin, source: { ...pin.source, commit: "" } } : pin;
  // The patch files are merged afterwards, and these fields are then worked out again.
  const anyPatch = (pin: Pin | undefined) =>
    anyCommit(pin && { ...pin, patch: undefined, powers: undefined, requires: undefined });
  const mergeAs = (plain: typeof anyCommit) =>
    mergeValue(pins, (left, right) => samePin(plain(left), plain(right)));
  const loose = exact === disputed ? mergeAs(anyCommit) : exact;
  return loose === disputed && (ours.patch || theirs.patch) ? mergeAs(anyPatch) : loose;
}

/** Two pins that give the same settings are no dispute, whichever commits they came from. */
function mergePresets(
  sides: Sides<PresetPins>,
  sideOf: (name: string) => Side | undefined,
): Pick<Merged, "presets" | "disputedPresets"> {
  const presets = new Map([...sides.theirs, ...sides.ours]);
  const disputedPresets: string[] = [];
  for (const name of presets.keys()) {
    const pins = part(sides, (one) => one.get(name));
    const side = sideOf(name);
    const merged = side
      ? pins[side].value
      : mergeValue(pins, (left, right) => left?.digest === right?.digest);
    if (merged && merged !== disputed) presets.set(name, merged);
    else if (merged && pins.ours.value && pins.theirs.value) disputedPresets.push(name);
  }
  return { presets, disputedPresets };
}

/** Git may have merged one of the two files by itself, and then only the other still shows the sides. */
function takePackage({ entries, approvals, pins }: PackageSides, side: Side, isInherited: boolean): Package {
  const other = side === "ours" ? "theirs" : "ours";
  const [entry, pin] = [entries[side].value, pins[side].value];
  const isOnlyInPins =
    !(isInherited && entry?.source === undefined) &&
    isDeepStrictEqual(entry, entries[other].value) &&
    !isDeepStrictEqual(pin?.request, pins[other].value?.request);
  return {
    entry: isOnlyInPins ? entryOf(pin?.request, entry?.disabled) : entry,
    approval: approvals[side].value,
    pin: pin ?? pins[other].value,
  };
}

function entryOf(request: Entry | undefined, disabled: boolean | undefined): Entry | undefined {
  return request && disabled !== undefined ? { ...request, disabled } : request;
}

/** Everything but the packages and their approvals. */
function mergeSettings(files: Sides<Settings>): Pick<Merged, "settings" | "disputedSettings"> {
  const disputedSettings: string[] = [];
  function merge(values: Values<unknown>, path: readonly string[]): unknown {
    const plain = mergeValue(values);
    if (plain !== disputed) return plain;
    const [ours, theirs] = [values.ours.value, values.theirs.value];
    // A provider or a consumer is one command, and a mixture of two would be one that nobody wrote.
    const isWhole = path.length === 2 && path[0] !== "policy";
    if (!isWhole && Array.isArray(ours) && Array.isArray(theirs))
      return mergeList(values as Values<unknown[]>);
    if (!isWhole && [ours, theirs].every((one) => one === undefined || isRecord(one))) {
      const records = values as Values<Record<string, unknown>>;
      const merged = [...keysOf(records)].map((key) => [
        key,
        merge(
          inner(records, (one) => own(one, key)),
          [...path, key],
        ),
      ]);
      return Object.fromEntries(merged);
    }
    disputedSettings.push(path.join("."));
    return ours;
  }
  const rest = part(files, ({ packages: _packages, approvals: _approvals, ...others }) => others);
  return { settings: merge(rest, []) as Settings, disputedSettings };
}

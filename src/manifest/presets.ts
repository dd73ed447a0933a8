// A preset's pin holds all that the preset gives, so reading a project needs neither the network nor a cache.

import { byBytes } from "../platform/collections.js";
import { sha256 } from "../platform/hash.js";
import { canonicalJson, invalidFile, isRecord } from "./json.js";
import type { SettingChange } from "./preset-types.js";
import { checkPackageNames } from "./project-file.js";
import type { PresetPin } from "./schemas/lockfile.js";

/** It covers what the preset means. Its file's layout, and the settings that no project takes over, do not count. */
export function presetDigest({ settings, keys = {} }: Pick<PresetPin, "settings" | "keys">): string {
  return `sha256:${sha256(canonicalJson({ keys, settings }))}`;
}

/** Checks the rules that a schema cannot state. */
export function presetPinsOf(
  stored: Record<string, PresetPin> | undefined,
  file: string,
): Map<string, PresetPin> {
  const pins = new Map(Object.entries(stored ?? {}));
  for (const [name, pin] of pins) {
    checkPackageNames(Object.keys(pin.settings.packages ?? {}), file);
    if (presetDigest(pin) !== pin.digest)
      throw invalidFile(
        file,
        `: presets.${name}.digest is not the digest of its settings`,
        "Restore the file from version control.",
      );
  }
  return pins;
}

/** How the settings of two pins differ. */
export function settingChanges(from: PresetPin | undefined, to: PresetPin | undefined): SettingChange[] {
  const [before, after] = [valuesOf(from), valuesOf(to)];
  const only = (these: typeof before, others: typeof before, action: SettingChange["action"]) =>
    [...these].flatMap(([id, one]) => (others.has(id) ? [] : { action, ...one }));
  return [...only(before, after, "removed"), ...only(after, before, "added")].toSorted((left, right) =>
    byBytes(left.key, right.key),
  );
}

function valuesOf(pin: PresetPin | undefined): Map<string, Omit<SettingChange, "action">> {
  const values = new Map<string, Omit<SettingChange, "action">>();
  // The fields of an old value and of a new one come in the same order, so that a reader can compare them.
  const add = (key: string, value: unknown) =>
    values.set(canonicalJson([key, value]), { key, value: JSON.parse(canonicalJson(value)) });
  const visit = (key: string, value: unknown) => {
    // The order of the presets decides between them, and an empty list of sources forbids all of them.
    if (Array.isArray(value) && value.length > 0 && key !== "extends")
      for (const item of value) add(key, item);
    else if (!isRecord(value) || key.startsWith("packages.")) add(key, value);
    else for (const [below, inner] of Object.entries(value)) visit(`${key}.${below}`, inner);
  };
  for (const [key, value] of Object.entries(pin?.settings ?? {})) visit(key, value);
  for (const [path, text] of Object.entries(pin?.keys ?? {})) add(`keys.${path}`, `sha256:${sha256(text)}`);
  return values;
}

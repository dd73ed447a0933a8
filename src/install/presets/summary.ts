// What reports say of presets.

import { isDeepStrictEqual } from "node:util";
import type { PresetChange, PresetSummary } from "../../manifest/preset-types.js";
import { settingChanges } from "../../manifest/presets.js";
import type { PresetPin, PresetPins } from "../../manifest/schemas/lockfile.js";
import { byBytes } from "../../platform/collections.js";
import { versionOf } from "../sources/releases.js";
import { presetPlace } from "./inherit.js";

export function describePreset(name: string, { source, digest }: PresetPin): PresetSummary {
  return {
    name,
    version: versionOf(source) ?? null,
    commit: source.type === "git" ? source.commit : null,
    digest,
    source: { type: source.type, url: source.url, path: source.path },
  };
}

/** An entry that is only given another ref is still the same preset. */
export function presetChanges(before: PresetPins = new Map(), after: PresetPins = new Map()): PresetChange[] {
  const gone = new Map([...before].filter(([name]) => !after.has(name)));
  const changes = [...after].flatMap(([name, pin]): PresetChange[] => {
    const [was = name] =
      [...gone].find(
        ([, { source }]) => !before.has(name) && presetPlace(source) === presetPlace(pin.source),
      ) ?? [];
    gone.delete(was);
    const old = before.get(was);
    const [from, to] = [old ? describePreset(was, old) : null, describePreset(name, pin)];
    if (isDeepStrictEqual(from, to)) return [];
    return [{ name, action: old ? "updated" : "added", from, to, settings: settingChanges(old, pin) }];
  });
  for (const [name, pin] of gone)
    changes.push({
      name,
      action: "removed",
      from: describePreset(name, pin),
      to: null,
      settings: settingChanges(pin, undefined),
    });
  return changes.toSorted((left, right) => byBytes(left.name, right.name));
}

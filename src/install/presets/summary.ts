// What reports say of presets.

import type { PresetChange, PresetSummary } from "../../manifest/preset-types.js";
import { settingChanges } from "../../manifest/presets.js";
import type { PresetPin, PresetPins } from "../../manifest/schemas/lockfile.js";
import { byBytes } from "../../platform/collections.js";
import { versionOf } from "../sources/releases.js";

export function describePreset(name: string, { source, digest }: PresetPin): PresetSummary {
  return {
    name,
    version: versionOf(source) ?? null,
    commit: source.type === "git" ? source.commit : null,
    digest,
    source: { type: source.type, url: source.url, path: source.path },
  };
}

export function presetChanges(before: PresetPins = new Map(), after: PresetPins = new Map()): PresetChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .toSorted(byBytes)
    .flatMap((name): PresetChange[] => {
      const [old, now] = [before.get(name), after.get(name)];
      const [from, to] = [old, now].map((pin) => (pin ? describePreset(name, pin) : null));
      if (JSON.stringify(from) === JSON.stringify(to)) return [];
      const action = !now ? "removed" : old ? "updated" : "added";
      return [{ name, action, from: from ?? null, to: to ?? null, settings: settingChanges(old, now) }];
    });
}

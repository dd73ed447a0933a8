// What library users see of presets.

import type { PackageSummary } from "./public-types.js";

export interface PresetSummary {
  /** Its entry in `extends`. */
  name: string;
  version: string | null;
  commit: string | null;
  /** The digest of what it gives. */
  digest: string;
  source: PackageSummary["source"];
}

export interface PresetChange {
  name: string;
  action: "added" | "updated" | "removed";
  from: PresetSummary | null;
  to: PresetSummary | null;
  /** A value that is replaced is removed, and then added. */
  settings: SettingChange[];
}

/** One value that a preset gains or loses. */
export interface SettingChange {
  action: "added" | "removed";
  /** Its place in the preset's file, such as `packages.pdf` or `policy.denyDigests`. */
  key: string;
  /** The value, or one item if the setting is a list. */
  value: unknown;
}

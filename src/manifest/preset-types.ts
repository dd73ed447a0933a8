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

export interface PresetMark {
  /** Set if a preset gives the package. */
  preset?: {
    name: string;
    /** The presets that lead to that one from the project file. */
    via: string[];
    /** Whether the project file leaves the preset's entry as it is, changes some of its fields, or has its own. */
    entry: "inherited" | "amended" | "replaced";
  };
}

// Types that library users see. They are written out, so that the declarations need no zod.

/** A pinned package. */
export interface PackageSummary {
  name: string;
  kind: "skill";
  /** Its tag's or npm version, or else what it calls its version. */
  version: string | null;
  /** Of the files as published. */
  digest: string;
  /** Which source it is, whatever its revision. `path` is its folder there. */
  source: { type: "git" | "folder" | "archive" | "npm" | "well-known"; url: string; path: string };
  /** How these bytes were chosen: the source and ref as requested, and the commit or download that they gave. */
  provenance: { requested: string; ref: string | null; commit: string | null; integrity: string | null };
}

export interface CatalogEntry extends PackageSummary {
  description: string | null;
  /** Null if any profile may use it. */
  allowedProfiles: string[] | null;
  requiredTools: string[];
}

/** What a host is and has. A filter that is left out hides nothing. */
export interface CatalogFilter {
  profile?: string | undefined;
  tools?: readonly string[] | undefined;
}

/** One whole generation, leased: it stays readable until `release` or the end of the process. */
export interface Catalog {
  readonly generation: number;
  readonly packages: readonly CatalogEntry[];
  /** Packages that the generation pins but that were not installed, as after a pull. */
  readonly absent: readonly string[];
  /** SKILL.md after its frontmatter. */
  readBody(name: string): Promise<string>;
  listFiles(name: string): string[];
  readFile(name: string, path: string): Promise<Uint8Array>;
  release(): void;
}

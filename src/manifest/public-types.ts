// Types that library users see. They are written out, so that the declarations need no zod.

import type { ComponentKind } from "./extension/kinds.js";
import type { Power } from "./vocabulary.js";

export type { Power };

/** One thing that gives a package a power, such as a hook's event and command. */
export interface PowerUse {
  power: Power;
  detail: string;
  /** For an extension: the component, or else the file, that it comes from. */
  component?: string;
}

export interface PowerChange {
  action: "added" | "removed" | "changed";
  power: Power;
  detail: string;
  /** The earlier detail of an MCP server that is started in another way. */
  was: string | null;
  /** Whether a hook runs the same command on other occasions. */
  matcherChanged: boolean;
  /** The changed files of the package that it runs, as far as their names show. */
  files: string[];
}

/** What differs between two revisions of a package, without their text. */
export interface ChangeSummary {
  from: PackageSummary | null;
  to: PackageSummary | null;
  /** Scripts are not here, but among the files. Null if one of the revisions could not be read. */
  powers: PowerChange[] | null;
  /** In the order in which to read them. `unattended` runs with nobody asking, or says what does. */
  files: { path: string; action: "added" | "modified" | "removed"; runs: "unattended" | "script" | null }[];
}

/** A part of an extension. */
export interface ComponentSummary {
  kind: ComponentKind;
  name: string;
  description: string | null;
  /** Its file or folder in the package, unless it is a hook or a server. */
  path: string | null;
  /** The tools that an MCP server declares, and whether a call of each may be repeated. */
  tools: { name: string; replay: "never" | "safe" }[];
}

/** Who signed a package. Keys and roots go by the SHA-256 of their DER form. */
export type Signer =
  | { type: "key"; key: string }
  | { type: "certificate"; subject: string; root: string }
  | { type: "identity"; identity: string; issuer: string };

/** Who built an npm tarball, and from what. */
export interface Attestation {
  identity: string;
  issuer: string;
  repository?: string | undefined;
  commit?: string | undefined;
}

/** What a check of a package's signature found. */
export interface SignatureSummary {
  /** Only `verified` means signed: the signature is for these files, and a policy trusts its signer. */
  status: "verified" | "unverified" | "invalid" | "unsigned";
  signer: Signer | null;
  /** Why it is unverified or invalid. */
  problem: string | null;
}

/** An entry of a policy's `ignore`. */
export interface Waiver {
  rule: string;
  path: string;
  reason: string;
  digest?: string | undefined;
}

/** A skill that a source has gained since the project's skills were pinned from it. */
export interface NewSkill {
  name: string;
  /** As `install` takes it. */
  source: string;
  path: string;
  description: string | null;
  /** The line that installs it. */
  command: string;
}

export interface Finding {
  /** A stable id, such as `file-modified`. */
  rule: string;
  severity: "error" | "warning";
  package: string | null;
  path: string;
  message: string;
}

/** A finding, with the place that an editor or a pull request should show. */
export interface AuditFinding extends Finding {
  file: string;
  line: number;
}

/** A finding that a policy's `ignore` accepts. */
export interface WaivedFinding extends AuditFinding {
  reason: string;
}

/** A pinned package. */
export interface PackageSummary {
  name: string;
  kind: "skill" | "extension";
  /** Its tag's or npm version, or else what it calls its version. */
  version: string | null;
  /** Of the files as published. */
  digest: string;
  /** What it can do, as inferred from its bytes. */
  powers: Power[];
  /** For an extension that has been given one. */
  placement?: "native" | "flat";
  /** For an extension with components that are left out: their ids. */
  excluded?: string[];
  /** Set for a live link. Its digest is then not pinned, but that of its folder as it was read. */
  link?: true;
  /** Set for a skill that is kept out of the list that the model is always sent. */
  onDemand?: true;
  /** Set while its pin waits for an approval, after `update --propose`. No agent gets it until then. */
  proposed?: true;
  /** For a patched package: its patch file with that file's hash, the digest of the result, and the files that differ. */
  patch?: { file: string; hash: string; digest: string; paths: string[] };
  /** Which source it is, whatever its revision. `path` is its folder there. */
  source: { type: "git" | "folder" | "archive" | "npm" | "well-known"; url: string; path: string };
  /**
   * How these bytes were chosen: the source and ref as requested, and the commit or download that they gave.
   */
  provenance: { requested: string; ref: string | null; commit: string | null; integrity: string | null };
  /** The signer, registry key and attestation that the lockfile records. `audit` and `info` verify them. */
  vouched: { signer: Signer | null; registryKey: string | null; attestation: Attestation | null };
}

/** What the personal layer has to do with a package. */
export interface PersonalMarks {
  /** Set if it is yours alone. */
  personal?: true;
  /** Set if the team has a package of this name, and that is `off` or `on` for you, or `replaced` by this one. */
  override?: "off" | "on" | "replaced";
}

export interface CatalogEntry extends PackageSummary {
  description: string | null;
  /** Null if any profile may use it. */
  allowedProfiles: string[] | null;
  requiredTools: string[];
  requiredCapabilities: string[];
  components: ComponentSummary[];
}

/**
 * Describes a host, so that packages that do not suit it are hidden. A field that is left out hides nothing.
 */
export interface CatalogFilter {
  profile?: string | undefined;
  tools?: readonly string[] | undefined;
  /**
   * Usually a capability registry. It is asked at each use, so a package is hidden as soon as a capability
   * that it needs is withdrawn.
   */
  capabilities?:
    | { has(capability: string): boolean; negotiate?(needed: readonly string[]): Promise<unknown> }
    | undefined;
}

/** One whole generation, leased: it stays readable until `release` or the end of the process. */
export interface Catalog {
  readonly generation: number;
  readonly packages: readonly CatalogEntry[];
  /** Packages that the generation pins but that were not installed, as after a pull. */
  readonly absent: readonly string[];
  /** SKILL.md after its frontmatter. For an extension, name one of its skills too. */
  readBody(name: string, skill?: string): Promise<string>;
  listFiles(name: string): string[];
  readFile(name: string, path: string): Promise<Uint8Array>;
  release(): void;
}

/** A package that a source offers. */
export interface OfferedPackage {
  name: string;
  /** Its folder in the source. */
  path: string;
  kind: "skill" | "extension";
  /** For a marketplace's entry that lies in another source: that source. `path` is then its folder there. */
  remote: string | null;
  description: string | null;
  version: string | null;
  /** Why it cannot be installed as it is. */
  problem: string | null;
  /** Set, when a choice is asked for, if the project has it already. */
  installed?: true;
}

/** A result of a search. */
export interface FoundPackage extends Omit<OfferedPackage, "path" | "problem" | "installed"> {
  /** Its source with any ref, as `install` and `info` take it in the current folder. */
  source: string;
  /** Its folder in the source. Null if only the public directory listed it. */
  path: string | null;
  /** Whether the project has it, by itself or as part of an extension. */
  installed: boolean;
  /** Why a policy would refuse it, as far as a search can tell. */
  forbidden: string | null;
  /** What selects it in its source: its name or, if that is not enough, its path. */
  selector: string;
  /** The name that it has or needs in this project, if that is not its own. */
  as: string | null;
  /** The command that installs it. */
  install: string;
  /** How often the public directory says that it was installed. */
  installs: number | null;
}

/** What `info` adds for a package that it read from a source. */
export interface PackagePreview extends Pick<FoundPackage, "installed" | "install"> {
  /** What it declares, or else the first line of a licence file with that file's name. */
  license: string | null;
  /** The characters that a model is sent in every conversation, and those that it reads when it uses all of it. */
  contextCost: { always: number; whenUsed: number };
  /** Why a policy would refuse it. */
  forbidden: string | null;
}

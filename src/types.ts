import type { CapabilityRegistry } from "./capabilities/types.js";
import type { PresetChange } from "./manifest/preset-types.js";
import type {
  Catalog,
  ChangeSummary,
  Finding,
  OfferedPackage,
  PackageSummary,
  PowerUse,
  SignatureSummary,
} from "./manifest/public-types.js";
import type { Power } from "./manifest/vocabulary.js";
import type { ProgressEvent, Warning } from "./platform/context.js";
import type { Coverage, Delegation, RouteKind, Routing } from "./routing/types.js";

export interface ScopeOptions {
  /** Where to look for the project. Default: the current folder. */
  cwd?: string | undefined;
  /** Work on the user's own skills instead. */
  global?: boolean | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((event: ProgressEvent) => void) | undefined;
  /** Called with each warning as it arises, even if the call then fails. */
  onWarning?: ((warning: Warning) => void) | undefined;
}

export interface SourceOptions extends ScopeOptions {
  /** Use only what is on this machine. */
  offline?: boolean | undefined;
  /** Let git and ssh ask for credentials on the terminal. */
  interactive?: boolean | undefined;
}

export interface TrustOptions extends ScopeOptions {
  /** `true` trusts the project for this call. A function is asked about the missing grants, and a yes is remembered. */
  trust?: boolean | ((needs: string[]) => Promise<boolean>) | undefined;
}

export interface PolicyOptions {
  /** A policy file that must hold, besides the project's own and that of `SKILLPM_POLICY`. */
  policy?: string | undefined;
}

export interface CommitOptions extends TrustOptions, PolicyOptions {
  /** Consumers in this process that must start on the new generation. */
  consumers?: readonly Attachment[] | undefined;
  /** Check no requirements, and run no consumers or servers. */
  filesOnly?: boolean | undefined;
}

export interface ChangeOptions extends CommitOptions, SourceOptions {
  dryRun?: boolean | undefined;
  /** Stop before the switch, and leave the change for `commit` or `abort`. */
  prepare?: boolean | undefined;
  /** Move the user's work that is in the way to `.skillpm/saved/`. */
  force?: boolean | undefined;
  /** Approve these powers, or `all`, for what the change activates. `all` does not include `signer-change`. */
  allow?: readonly (Power | "all" | "signer-change")[] | undefined;
  /** Called to confirm the change when packages would lose or change a signer. */
  approveSigners?: ((changes: SignerChange[]) => Promise<boolean>) | undefined;
  /** Called to confirm powers that are still not approved. A yes is recorded in the project file. */
  approve?: ((requests: ApprovalRequest[]) => Promise<boolean>) | undefined;
  /** Negotiate requirements with this, instead of with the project's providers. */
  capabilities?: CapabilityRegistry | undefined;
}

export interface PersonalOptions {
  /** Work on your own layer of the project, and leave the team's files as they are. */
  personal?: boolean | undefined;
}

export interface InstallOptions extends ChangeOptions, PersonalOptions {
  /** The sources to install from. With none, the disk is made to match the project file and the lockfile. */
  sources?: readonly string[] | undefined;
  /** The names or paths of the skills to select. `*` has the same effect as `all`. */
  skills?: readonly string[] | undefined;
  /** The names or paths of the extensions to select. `*` selects all of them. */
  extensions?: readonly string[] | undefined;
  all?: boolean | undefined;
  /** Packages, or components of the selected extensions, to leave out. */
  exclude?: readonly string[] | undefined;
  /** How to place the selected extensions or, with no source, the installed ones. A new one is `native`. */
  placement?: "native" | "flat" | undefined;
  /** Look only in this folder of each source. */
  path?: string | undefined;
  /** Install one package under this name. */
  as?: string | undefined;
  /** Agents to add to the project. */
  agents?: readonly string[] | undefined;
  copy?: boolean | undefined;
  /** Give agents the folders themselves, so that they see each edit. A folder outside the repository is personal. */
  link?: boolean | undefined;
  /** Keep the selected skills out of the list that the model is always sent. */
  onDemand?: boolean | undefined;
  /** Turn the project's suggestions on or off. */
  suggest?: boolean | undefined;
  /** Install exactly what is locked, and write neither the project file nor the lockfile. */
  frozen?: boolean | undefined;
  /** In a git conflict, the packages that stay as the checked-out branch has them. */
  ours?: readonly string[] | undefined;
  /** In a git conflict, the packages that become as the other side has them. */
  theirs?: readonly string[] | undefined;
  /** Called when a source has several packages and none is selected. It returns the chosen ones. */
  choose?: ((source: string, packages: OfferedPackage[]) => Promise<readonly OfferedPackage[]>) | undefined;
}

/** A request to approve the powers that would let a package run something unattended. */
export interface ApprovalRequest {
  name: string;
  digest: string;
  powers: PowerUse[];
  /** What has changed, if the project had another revision of the package. */
  summary?: ChangeSummary;
}

/** Describes who vouched for a package and no longer would, and who would vouch for it now. */
export interface SignerChange {
  name: string;
  from: string[];
  to: string[];
}

export interface PackageSelection extends PersonalOptions {
  /** The packages to work on. With none, every package is selected. */
  names?: readonly string[] | undefined;
  /** The packages that stay at their pins. */
  exclude?: readonly string[] | undefined;
}

export interface Report {
  warnings: Warning[];
}

export interface PackageChange {
  name: string;
  /** `placed` means that the pin is unchanged, but some agent gains or loses the package. */
  action: "added" | "updated" | "removed" | "enabled" | "disabled" | "placed";
  from: PackageSummary | null;
  to: PackageSummary | null;
}

/** A package, with the results of the checks that were made when it was installed. */
export interface RecordedPackage extends PackageSummary {
  /** Null if it has no signature, or if its pin came from outside skillpm and was not checked. */
  signatureStatus: "verified" | "unverified" | "invalid" | null;
  approved: Power[];
  /** The provider of each capability. Empty if none was negotiated, as with `--files-only`. */
  capabilities: Record<string, string>;
}

export interface PlanStep {
  path: string;
  action: "create" | "replace" | "delete";
  type: "folder" | "link" | "file";
  /** For a config file: the entries that change in it, as `a.b` keys. */
  entries: string[];
  /** Whether what is there now is the user's work, and is saved. */
  saves: boolean;
}

export interface ChangeResult extends Report {
  /** `locked` wrote the lockfile, and `approved` the project file; neither activated anything. */
  outcome: "committed" | "locked" | "approved" | "unchanged" | "prepared" | "dry-run";
  /** The generation that is active now, or that would be. */
  generation: number;
  agents: string[];
  changes: PackageChange[];
  /** Set if a preset is added, moved or removed. */
  presets?: PresetChange[];
  /** What the packages that are added or changed can do. */
  powers: (PowerUse & { name: string })[];
  /** Each package that was checked and has a signature. */
  signatures: (SignatureSummary & { name: string })[];
  plan: PlanStep[];
  saved: { path: string; savedAs: string }[];
}

export interface PackageDiff {
  name: string;
  from: PackageSummary | null;
  /** The package after the change. It is null if the change drops it, and in a diff of your own edits. */
  to: PackageSummary | null;
  /** For your own edits: the folder that has them. */
  path: string | null;
  summary: ChangeSummary;
  /** The powers that an update or a branch adds and removes. */
  powers: { added: PowerUse[]; removed: PowerUse[] };
  files: FileDiff[];
}

export interface FileDiff {
  path: string;
  action: "added" | "modified" | "removed";
  oldMode: "644" | "755" | null;
  newMode: "644" | "755" | null;
  /** A unified diff, with `***` for each secret: empty if only the mode changed, and null if the file is binary or too large. */
  patch: string | null;
}

export type Disposer = () => void | Promise<void>;

/** Code that runs on a generation, in the host's process. */
export interface Consumer {
  name: string;
  /** Called with the new generation's catalog before anything is switched. Throwing refuses the change. */
  prepare?(catalog: Catalog): void | Promise<void>;
  /** Throwing undoes the change. The catalog stays readable until the disposer has run. */
  start(
    catalog: Catalog,
    signal: AbortSignal | undefined,
  ): Disposer | undefined | Promise<Disposer | undefined>;
}

/** A consumer that `attach` has joined to a project, or to the user's own scope. */
export interface Attachment {
  /** The generation that it runs on. */
  readonly generation: number | null;
  /** Moves it to the active generation. If it fails there, it runs on its old one again and this throws. */
  refresh(): Promise<void>;
  /** Stops it and releases its generation. */
  detach(): Promise<void>;
}

// These types are shared by several commands. They are written out so that library users do not need zod's types.

export interface PackageOptions extends ScopeOptions {
  /** The package's folder. Default: the current one. */
  path?: string | undefined;
}

export interface TokenOptions {
  /** Ship files that hold what looks like an access token, such as a made-up one in an example. */
  allowTokens?: boolean | undefined;
}

export interface AuthorFinding {
  /** A stable id, such as `skill-name`, or the code of the error that it would cause. */
  rule: string;
  severity: "error" | "warning";
  package: string | null;
  path: string;
  line: number | null;
  message: string;
}

export interface Packed {
  /** Its name in a registry. */
  name: string;
  version: string;
  /** The digest of its files. An install of the whole tarball pins the same digest. */
  digest: string;
  /** The hash of the tarball that was packed here, in the form that a registry lists. */
  integrity: string;
  bytes: number;
  /** Whether it has a signature that lists these files. The signer is not checked. */
  hasSignature: boolean;
  files: string[];
}

export type * from "./routing/types.js";

/** The host's profile and tools. A filter that is left out hides nothing. */
export interface RouteFilter extends ScopeOptions {
  profile?: string | undefined;
  tools?: readonly string[] | undefined;
}

export interface WorkOptions extends RouteFilter {
  request?: string | undefined;
  /** The paths that the work changes, relative to `cwd`. */
  paths?: readonly string[] | undefined;
  /** Add the paths that git sees as changed since the last commit. */
  changed?: boolean | undefined;
}

/** With no request, the result is the catalog. */
export interface RouteOptions extends WorkOptions {
  kind?: RouteKind | undefined;
}

export interface RouteResult extends Routing, Report {}

export interface RouteHookOptions extends Omit<RouteOptions, "request"> {
  /** The JSON that the agent gave its prompt hook. */
  input: string;
}

export interface RouteHookResult extends Report {
  /** The hook's event, which the answer must name. */
  event: string;
  /** Null unless the match is confident. */
  briefing: Routing["briefing"];
}

export interface RouteDelegationOptions extends WorkOptions {
  workflow?: string | undefined;
  /** Default: `start`. */
  phase?: Delegation["phase"] | undefined;
  /** The user has allowed delegation. */
  allowDelegation?: boolean | undefined;
}

export interface RouteDelegationResult extends Delegation, Report {}

export interface RouteCheckResult extends Report {
  ok: boolean;
  /** How many entries could be read. */
  checked: number;
  findings: Finding[];
}

export interface RouteCoverageResult extends Coverage, Report {}

// The library. Everything exported here is kept working for good.
export type { AgentContext, ContextItem, ContextSkill } from "./agents/context/types.js";
export type * from "./capabilities/types.js";
export type * from "./manifest/preset-types.js";
export type * from "./manifest/public-types.js";
export { type ApproveOptions, approve } from "./operations/approve.js";
export { type AuditedPackage, type AuditOptions, type AuditResult, audit } from "./operations/audit.js";
export { type AutosyncOptions, type AutosyncResult, autosync } from "./operations/autosync.js";
export {
  type CapabilitiesOptions,
  type CapabilitiesResult,
  type CapabilityStatus,
  capabilities,
  openCapabilities,
} from "./operations/capabilities.js";

export { type AbortResult, abort, commit } from "./operations/commit.js";
export { type ContextOptions, type ContextResult, contextCost } from "./operations/context.js";
export { type DiffOptions, type DiffResult, diff } from "./operations/diff.js";
export { disable, type EnableOptions, enable } from "./operations/enable.js";
export { forEachProject, type ProjectResult, type ProjectsResult } from "./operations/for-each-project.js";
export { type GcOptions, type GcResult, gc } from "./operations/gc.js";
export {
  type GenerationSummary,
  type GenerationsOptions,
  type GenerationsResult,
  generations,
} from "./operations/generations.js";

export { attach, type CatalogOptions, openCatalog, watchGenerations } from "./operations/host.js";
export { type ImportOptions, importSkills } from "./operations/import.js";
export { type InfoResult, info } from "./operations/info.js";
export { type InitOptions, type InitResult, init } from "./operations/init.js";
export { install } from "./operations/install.js";
export { type KeygenOptions, type KeygenResult, keygen } from "./operations/keygen.js";
export { type ListedPackage, type ListOptions, type ListResult, list } from "./operations/list.js";
export { type ListSourceOptions, type ListSourceResult, listSource } from "./operations/list-source.js";
export { type NewOptions, type NewResult, newPackage, type Question } from "./operations/new.js";
export {
  type OutdatedOptions,
  type OutdatedPackage,
  type OutdatedPreset,
  type OutdatedResult,
  outdated,
} from "./operations/outdated.js";
export { type PackOptions, type PackResult, pack } from "./operations/pack.js";
export { type PatchOptions, patch } from "./operations/patch.js";
export { type PublishOptions, type PublishResult, publish } from "./operations/publish.js";
export { type RecoverOptions, type RecoverResult, recover } from "./operations/recover.js";
export { type RemoveOptions, remove } from "./operations/remove.js";
export { type RollbackOptions, rollback } from "./operations/rollback.js";
export { route, routeCheck, routeCoverage, routeDelegation, routeHook } from "./operations/route.js";
export { toSarif } from "./operations/sarif.js";
export { type SbomResult, sbom } from "./operations/sbom.js";
export { type SearchOptions, type SearchResult, search } from "./operations/search.js";
export { type SignOptions, type SignResult, sign } from "./operations/sign.js";
export { type StatusResult, status } from "./operations/status.js";
export { type TrustProjectOptions, type TrustResult, trust } from "./operations/trust.js";
export { type UpdateOptions, type UpdateResult, update } from "./operations/update.js";
export { type ValidateOptions, type ValidateResult, validate } from "./operations/validate.js";
export type { ProgressEvent, Warning } from "./platform/context.js";
export { type ErrorCode, SkillpmError } from "./platform/errors.js";
export type * from "./types.js";

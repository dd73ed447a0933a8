// What the policies say of a package that has not been downloaded. Only its install, or `info`, sees all its bytes.

import type { Glimpse } from "../install/search/read.js";
import type { SourceSpec } from "../install/sources/spec/type.js";
import { componentKinds } from "../manifest/extension/kinds.js";
import { signatureFileName, skillFileName } from "../manifest/names.js";
import { patchedDigest } from "../manifest/patches/record.js";
import type { Pin, PinnedSource } from "../manifest/schemas/lockfile.js";
import { realFolderOf, type Scope } from "../manifest/scope.js";
import { parseSkillFile } from "../manifest/skill-file.js";
import type { Power } from "../manifest/vocabulary.js";
import type { Tree } from "../platform/tree.js";
import { matchesSource } from "../provenance/globs.js";
import type { Policy } from "../provenance/policy.js";
import { checkPolicies, type PolicyResult } from "../provenance/policy-check.js";
import { inferPowers, powersOf } from "../provenance/powers.js";
import { waiverOf } from "../provenance/waivers.js";
import { asPinned } from "./inspection.js";
import { type ProjectState, stateOf } from "./state.js";

/** A policy looks only at where a source is, so no revision is needed. */
function addressOf({ type, url }: SourceSpec, path = "."): PinnedSource {
  return { type, url, path } as PinnedSource;
}

/** The policy that allows nothing in a source. A glob that names a folder inside it allows something. */
export function policyAgainst(
  spec: SourceSpec,
  policies: readonly Policy[],
  scope: Scope,
): Policy | undefined {
  return policies.find((policy) =>
    policy.rules.sources?.every((glob) => {
      const segments = glob.replace(/\{([^,}]*)[^}]*\}/g, "$1").split("/");
      const folders = [spec.path, ...segments.map((_segment, at) => segments.slice(at).join("/"))];
      return !folders.some((path) => matchesSource(glob, addressOf(spec, path), policy, scope));
    }),
  );
}

/** Why the policies forbid the place that a pin comes from, or null if they do not. */
export async function sourceRefusalOf(
  name: string,
  pin: Pin,
  policies: readonly Policy[],
  { scope, file }: ProjectState,
): Promise<string | null> {
  if (policies.length === 0) return null;
  const roots = stateOf(scope, file, new Map([[name, pin]])).roots();
  const checked = { ...asPinned(name, pin, roots, undefined), attestationProblem: async () => undefined };
  const result = await checkPolicies(checked, policies, scope);
  const findings = result.findings.filter(({ finding }) => finding.rule === "policy-source");
  return refusalIn({ ...result, findings }, policies, scope, patchedDigest(pin));
}

/** The findings that would stop an install, as one text, or null if there are none. */
export function refusalIn(
  { findings }: PolicyResult,
  policies: readonly Policy[],
  scope: Scope,
  digest?: string,
): string | null {
  const refusals = findings.filter((one) => one.policy && !waiverOf(one, policies, scope, () => [digest]));
  return refusals.map(({ finding }) => finding.message).join("; ") || null;
}

/** Why the policies would refuse a package, as far as its address, its list of files and its SKILL.md show. */
export async function refusalOf(
  spec: SourceSpec,
  glimpse: Glimpse,
  policies: readonly Policy[],
  { scope, file }: ProjectState,
): Promise<string | null> {
  if (policies.length === 0) return null;
  const { name, kind, path, remote, marketplace, entry } = glimpse.offer;
  const pin: Pin = {
    kind,
    source: addressOf(remote ?? spec, path),
    listedIn: remote && addressOf(spec, marketplace),
    entry,
    digest: "",
    files: [],
  };
  // The check passes over a signature that it is told of and is not given. npm keeps its proofs outside the package.
  const mayBeSigned = spec.type === "npm" || (glimpse.paths?.includes(signatureFileName) ?? true);
  const checked = {
    name,
    pin,
    path: realFolderOf(name, pin, stateOf(scope, file, new Map([[name, pin]])).roots()),
    powers: kind === "skill" ? await skillPowers(glimpse) : extensionPowers(glimpse),
    files: mayBeSigned ? [{ path: signatureFileName, hash: "" }] : [],
    signature: undefined,
    attestationProblem: async () => undefined,
  };
  return refusalIn(await checkPolicies(checked, policies, scope), policies, scope);
}

async function skillPowers({ head, paths = [] }: Glimpse): Promise<Power[]> {
  const skill = head && parseSkillFile(head);
  if (!head || !skill || "problem" in skill) return [];
  const tree: Tree = {
    entries: new Map([[skillFileName, "file"]]),
    describe: async () => [{ size: head.length, executable: false }],
    async read(_paths, open) {
      const sink = open(0);
      sink.write(head);
      sink.end();
    },
  };
  // A plugin's manifest among the files would have the others read too.
  const files = paths.flatMap((path) =>
    /\.json$/i.test(path) ? [] : { path, hash: "", mode: "644" as const },
  );
  const facts = {
    skill,
    manifest: undefined,
    description: undefined,
    version: undefined,
    signature: undefined,
  };
  return powersOf(await inferPowers(tree, files, facts));
}

function extensionPowers({ offer: { entry }, paths = [] }: Glimpse): Power[] {
  const has = (field: string, { usualFiles }: { usualFiles: readonly string[] }) =>
    entry?.fields[field] !== undefined || usualFiles.some((file) => paths.includes(file));
  return [
    ...(has("hooks", componentKinds.hooks) ? (["hooks"] as const) : []),
    ...(has("mcpServers", componentKinds.servers) ? (["mcp"] as const) : []),
  ];
}

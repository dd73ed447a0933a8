// What a clone has accepted, which is all that a sync with nobody watching may take. A checkout brings the project
// file and the lockfile, with their approvals and policy, so those prove nothing. Only the user's own install does.

import { join, resolve } from "node:path";
import { sourceFolderOf } from "../install/sources/folder.js";
import { isLocal } from "../install/sources/spec/spec.js";
import { readText } from "../manifest/documents.js";
import { choicesOf } from "../manifest/extension/choices.js";
import { canonicalJson } from "../manifest/json.js";
import { requirementsOf } from "../manifest/package-facts.js";
import type { Pin, PinnedSource } from "../manifest/schemas/lockfile.js";
import { type Scope, scopePath } from "../manifest/scope.js";
import { installedDigest } from "../manifest/transforms.js";
import { isUnattended } from "../manifest/vocabulary.js";
import { sha256 } from "../platform/hash.js";
import type { Inspection } from "./inspection.js";
import type { Inspect } from "./packages.js";
import type { ProjectState } from "./state.js";

const hashOf = (...parts: unknown[]) => sha256(canonicalJson(parts));

/** The project's policies, with the keys that they name. */
export function policyHash({ layers }: Pick<ProjectState, "layers">): string {
  const policies = layers.flatMap(({ folder, settings: { policy }, preset }) => {
    if (policy && preset) return [[policy, preset.pin.keys ?? {}]];
    const files = policy?.signers?.flatMap((rule) => rule.publicKey ?? rule.certificateRoot ?? []) ?? [];
    return policy ? [[policy, files.map((file) => textOf(resolve(folder, file), file))]] : [];
  });
  return hashOf("policy", policies);
}

/** A pin's source, and the marketplace that led there. A patch is a source too: it brings the repository's own text. */
export function sourceHashes(scope: Scope, { source, listedIn, patch }: Pin): string[] {
  const hashes = [source, ...(listedIn ? [listedIn] : [])].map((one) => sourceHash(scope, one));
  return patch ? [...hashes, hashOf("patch", source.url, source.path)] : hashes;
}

function sourceHash(scope: Scope, source: PinnedSource): string {
  const { type, url } = source;
  // A branch can make a path lead elsewhere with a link, and a download with the registry or proxy in its .npmrc.
  if (isLocal(source)) return hashOf("source", type, scopePath(scope, sourceFolderOf(scope, url)));
  return hashOf("source", type, url, type === "git" ? null : textOf(join(scope.root, ".npmrc"), ".npmrc"));
}

/** Exactly these bytes, read in this way. It covers all that they can do. */
export function bytesHash(name: string, pin: Pin): string {
  return hashOf("bytes", name, installedDigest(pin), choicesOf(name, pin));
}

/**
 * What a package can do and what it needs, by its bytes. Other bytes of the same package may do the same, but for
 * what runs with nobody asking: that has no hash, since it is accepted only for exact bytes.
 */
export function abilitiesOf(
  name: string,
  { source }: Pin,
  { uses, facts }: Inspection,
): { what: string; hash: string | undefined }[] {
  const ofPackage = (...parts: unknown[]) => hashOf("ability", name, source.url, source.path, ...parts);
  const requirements = requirementsOf(facts);
  return [
    ...uses.map(({ power, detail }) => ({
      what: power,
      hash: isUnattended(power) ? undefined : ofPackage(power, power === "scripts" ? "" : detail),
    })),
    ...(Object.keys(requirements).length > 0
      ? [{ what: "requirements", hash: ofPackage(requirements) }]
      : []),
  ];
}

/** The pins that an install may download. It also reads those of the team's that are off or replaced for one person. */
export function pinsInUse({ enabled, personal }: ProjectState): [string, Pin][] {
  return [
    ...enabled,
    ...[...(personal?.team.enabled ?? [])].filter(([name, pin]) => enabled.get(name) !== pin),
  ];
}

/** The record, with these pins accepted too. */
export async function withAccepted(
  accepted: ReadonlySet<string>,
  state: ProjectState,
  pins: Iterable<readonly [string, Pin]>,
  inspect: Inspect,
): Promise<Set<string>> {
  const hashes = new Set([policyHash(state), ...accepted]);
  for (const [name, pin] of pins) {
    for (const hash of sourceHashes(state.scope, pin)) hashes.add(hash);
    if (hashes.has(bytesHash(name, pin))) continue;
    hashes.add(bytesHash(name, pin));
    const inspection = await inspect(name, pin);
    for (const { hash } of inspection ? abilitiesOf(name, pin, inspection) : []) if (hash) hashes.add(hash);
  }
  return hashes;
}

/** Git may give each work tree other line ends. */
function textOf(path: string, file: string): string | null {
  return readText(path, file)?.replaceAll("\r\n", "\n") ?? null;
}

// The grants that the user has given a project are kept in the user's config folder, where no repository can add any.

import { dirname, join } from "node:path";
import { readDocument } from "../manifest/documents.js";
import { formats } from "../manifest/formats.js";
import type { Trust } from "../manifest/schemas/trust.js";
import type { Scope } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { flush, replaceFile } from "../platform/durable.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { removeTree } from "../platform/files.js";
import { sha256 } from "../platform/hash.js";
import { quotedCommand } from "../platform/hints.js";
import { userConfigFolder } from "../platform/paths.js";
import { inOtherWorktrees } from "../platform/worktrees.js";
import type { TrustOptions } from "../types.js";
import type { Grant } from "./grants.js";

export async function isTrusted(
  scope: Scope,
  grants: readonly Grant[],
  { trust }: TrustOptions,
): Promise<boolean> {
  const missing = trust === true ? [] : untrusted(scope, grants);
  if (missing.length === 0) return true;
  if (typeof trust !== "function" || !(await trust(missing.map(({ description }) => description))))
    return false;
  await writeGrants(scope, [...readGrants(scope.root), ...missing.map(({ hash }) => hash)]);
  return true;
}

export async function requireTrust(
  scope: Scope,
  grants: readonly Grant[],
  options: TrustOptions,
): Promise<void> {
  if (await isTrusted(scope, grants, options)) return;
  const remedy = untrusted(scope, grants).some(({ isIncoming }) => isIncoming)
    ? `pass --trust for one run; ${quotedCommand`trust`} covers a server only once it is pinned or prepared`
    : `run ${quotedCommand`trust`}, or pass --trust for one run`;
  const hint = `If you trust it, ${remedy}. --files-only runs nothing.`;
  // The message is set afterwards, because the constructor redacts secrets and could hide part of a command.
  throw Object.assign(new SkillpmError("untrusted", "", hint), { message: describeUntrusted(scope, grants) });
}

export function describeUntrusted(scope: Scope, grants: readonly Grant[]): string {
  return `This project is not trusted to:${listed(untrusted(scope, grants).map(({ description }) => description))}`;
}

/** Warns about missing grants in a command that does not need them yet, but whose next step will. */
export function warnIfUntrusted(
  scope: Scope,
  context: Context,
  grants: readonly Grant[],
  { trust }: TrustOptions,
): void {
  if (trust !== true && untrusted(scope, grants).length > 0)
    context.warn("untrusted", describeUntrusted(scope, grants));
}

/** Returns the grants that are missing. The user's own scope needs none, because nobody else wrote its files. */
export function untrusted(scope: Scope, grants: readonly Grant[]): Grant[] {
  if (scope.global || grants.length === 0) return [];
  const given = new Set(checkoutsOf(scope).flatMap(readGrants));
  return grants.filter(({ hash }) => !given.has(hash));
}

/** A grant holds on every branch, and so also in every work tree of the repository. */
function checkoutsOf({ root }: Scope): string[] {
  return [root, ...inOtherWorktrees(root)];
}

function readGrants(root: string): string[] {
  return readDocument("trust", trustFile(root))?.grants ?? [];
}

export function revokeGrants(scope: Scope): void {
  for (const root of scope.global ? [scope.root] : checkoutsOf(scope)) removeTree(trustFile(root));
}

export async function writeGrants(scope: Scope, grants: readonly string[]): Promise<void> {
  const file = trustFile(scope.root);
  if (grants.length === 0) return removeTree(file);
  const trust: Trust = {
    trustVersion: formats.trust.version,
    project: scope.root,
    grants: [...new Set(grants)],
  };
  await replaceFile(file, `${JSON.stringify(trust, undefined, 2)}\n`, dirname(file));
  await flush([dirname(file)]);
}

/** Each project has its own file, so that commands in different projects cannot overwrite each other's grants. */
function trustFile(root: string): string {
  return join(userConfigFolder(), "trust", `${sha256(root)}.json`);
}

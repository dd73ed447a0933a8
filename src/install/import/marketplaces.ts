// A plugin has two revisions: its own, and that of the marketplace which leads to it. Both are pinned, and must agree.

import { posix } from "node:path";
import { asText, isRecord, parseJson } from "../../manifest/json.js";
import { limits } from "../../manifest/limits.js";
import { normaliseName } from "../../manifest/names.js";
import { assertDefined } from "../../platform/collections.js";
import { hasCode, SkillpmError } from "../../platform/errors.js";
import { readHead } from "../../platform/tree.js";
import { findExtension } from "../discover/match.js";
import type { Offer } from "../discover/skills.js";
import { cachedRepository } from "../sources/git/cache.js";
import { listTags } from "../sources/git/refs.js";
import { withSource } from "../sources/open.js";
import type { Source, SourceContext } from "../sources/source.js";
import { isCommitId } from "../sources/spec/git.js";
import type { SourceSpec } from "../sources/spec/type.js";
import { findCommits } from "./history.js";
import type { Content } from "./record.js";
import {
  atCommit,
  commitOf,
  findRevisions,
  orError,
  type Revision,
  unmatched,
  type Wanted,
} from "./revisions.js";

export interface Listed extends Revision {
  /** The commit of a plugin in another repository, if the branch that its entry names has moved on since. */
  commit?: string;
  /** Set if no revision of the marketplace leads to the plugin's, so that `at` is the plugin's own source. */
  isUnlisted?: boolean;
}

/** Finds the revision of a marketplace that leads to a plugin as the team has it. */
export async function findListed(wanted: Wanted, context: SourceContext): Promise<Listed> {
  const through = (source: Source) => followEntry(wanted, source, context);
  const now = await orError(() => withSource(wanted.spec, context, through));
  if (!(now instanceof SkillpmError) && !now.isUnlisted) return now;
  // The entry may have been dropped since, or have moved, so the marketplace is asked as it was at the recorded commit.
  const then = await orError(() => atCommit(wanted.spec, wanted.revision, context, through));
  if (then !== undefined && !(then instanceof SkillpmError)) return then;
  if (now instanceof SkillpmError) throw now;
  return now;
}

async function followEntry(wanted: Wanted, market: Source, context: SourceContext): Promise<Listed> {
  const offer = await findExtension(market, assertDefined(wanted.listedAs));
  const { remote } = offer;
  const search = async (spec: SourceSpec) => {
    const own = { ...wanted, spec: { ...spec, path: offer.path } };
    return assertDefined((await findRevisions([own], context)).get(own));
  };
  const first = await search(remote ?? market.spec);
  // What the entry names today may be gone, though the plugin's repository still has what the team installed.
  const isLost = remote !== undefined && wanted.content !== undefined && hasCode(first, "ref-not-found");
  const found = isLost ? await search({ ...remote, ref: undefined }) : first;
  if (found instanceof SkillpmError)
    throw found.code === "digest-mismatch" ? unmatched(wanted, "No revision of") : found;
  const { spec } = wanted;
  const listed = { path: offer.marketplace ?? offer.path, ref: spec.ref };
  if (!remote) return { ...found, ...listed, ref: spec.type === "git" ? spec.ref : found.ref };

  const now = { ...listed, at: { ...spec, path: undefined, ref: commitOf(market) ?? spec.ref } };
  const revision = found.at.ref;
  if (revision === undefined || (!isLost && revision === (await revisionOf(remote, context)))) return now;
  if (!isLost && (await followsBranch(remote, context))) return { ...now, commit: revision };
  const earlier = isCommitId(revision) ? await commitNaming(revision, market, offer, context) : undefined;
  if (earlier) return { ...now, at: { ...now.at, ref: earlier } };
  // What the entry defines of the plugin would be lost without it.
  if (offer.entry) throw unmatched(wanted, "No revision of");
  return { ...found, ref: remote.type === "git" ? undefined : found.ref, isUnlisted: true };
}

function revisionOf(spec: SourceSpec, context: SourceContext): Promise<string | undefined> {
  return withSource(spec, context, async (source) => {
    const pinned = source.pinAt(".");
    return pinned.type === "npm" ? pinned.version : commitOf(source);
  });
}

async function followsBranch(spec: SourceSpec, context: SourceContext): Promise<boolean> {
  const { type, ref } = spec;
  if (type !== "git" || ref === undefined) return type === "git";
  return !isCommitId(ref) && !(await listTags(cachedRepository(spec, context))).includes(ref);
}

/** The newest commit of a marketplace at which a plugin's entry names this commit. */
async function commitNaming(
  commit: string,
  market: Source,
  { name, marketplace = "." }: Offer,
  context: SourceContext,
): Promise<string | undefined> {
  const tip = commitOf(market);
  if (tip === undefined) return undefined;
  const namesIt = (entry: unknown) =>
    isRecord(entry) &&
    isRecord(entry.source) &&
    normaliseName(asText(entry.name)) === name &&
    (entry.source.sha ?? entry.source.ref) === commit;
  const content: Content = {
    async isIn({ tree }, folder) {
      const file = posix.join(folder, "marketplace.json");
      if (tree.entries.get(file) !== "file") return false;
      const bytes = await readHead(tree, file, limits.manifestBytes);
      // Most versions lack the commit, and are not worth parsing. One that cannot be parsed named nothing.
      const list = bytes.includes(commit) && (await orError(() => parseJson(bytes.toString(), file)));
      return isRecord(list) && Array.isArray(list.plugins) && list.plugins.some(namesIt);
    },
  };
  const sought = { path: posix.join(marketplace, ".claude-plugin"), content };
  return (await findCommits(cachedRepository(market.spec, context), tip, [sought])).get(sought);
}

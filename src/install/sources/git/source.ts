import { lazy } from "../../../platform/collections.js";
import { remembered } from "../../../platform/context.js";
import { highestRelease, rangesOf } from "../releases.js";
import { type SourceContext, type UseSource } from "../source.js";
import { checkedRef } from "../spec/git.js";
import type { SourceSpec } from "../spec/type.js";
import { joinPaths } from "../spec/type.js";
import { indexTree } from "../tree-index.js";
import { type CachedRepository, cachedRepository, discardCache, unavailable } from "./cache.js";
import { DamagedObjects } from "./objects.js";
import {
  askedOnce,
  hasRef,
  isCommitGone,
  listTags,
  resolveRef,
  splitRefAndPath,
  unambiguousRef,
} from "./refs.js";
import { openGitTree } from "./tree.js";

export async function withRepository<T>(
  given: SourceSpec,
  context: SourceContext,
  use: UseSource<T>,
): Promise<T> {
  const { url } = given;
  const repository = cachedRepository(given, context);
  const spec = await withRefSettled(given, repository);
  const ranges = rangesOf(spec);
  const ref = ranges.length === 0 ? spec.ref : highestRelease(spec, await listTags(repository), ranges);
  const folderName = /[^/:]*$/.exec(url.replace(/\/?\.git$/, ""))?.[0] ?? "";
  for (let attempt = 1; ; attempt++) {
    try {
      // A package and its dependencies see one commit of a branch, however often the source is opened.
      // After the cache was discarded, another project's answer would name a commit that is no longer in it.
      const resolve = () => resolveRef(repository, ref);
      const commit = await remembered(context, `ref ${url} ${ref} ${attempt}`, () =>
        attempt === 1 ? askedOnce(repository, `ref ${ref ?? "HEAD"}`, resolve) : resolve(),
      );
      return await use({
        spec,
        folderName,
        pinAt: (path) => ({
          type: "git",
          url,
          ...(ref === undefined || ref === commit ? {} : { ref }),
          path,
          commit,
        }),
        hasLost: async (pinned) => pinned.type === "git" && isCommitGone(repository, pinned.commit),
        index: lazy(async () => indexTree(await openGitTree(repository, commit))),
      });
    } catch (error) {
      if (!(error instanceof DamagedObjects)) throw error;
      if (attempt === 2) throw unavailable(repository, error.message);
      await discardCache(repository);
    }
  }
}

/** Decides where the ref ends and what it names, in the forms that leave that open. */
async function withRefSettled(given: SourceSpec, repository: CachedRepository): Promise<SourceSpec> {
  const { refAndPath, refAndSkill, refKind } = given;
  const exact = async (ref: string) => (refKind ? unambiguousRef(repository, ref, refKind) : ref);
  if (refAndPath !== undefined) {
    const { ref, path } = await splitRefAndPath(repository, refAndPath);
    return { ...given, ref: await exact(ref), path: joinPaths(joinPaths(path), given.path) };
  }
  if (refKind && given.ref !== undefined && rangesOf(given).length === 0)
    return { ...given, ref: await exact(given.ref) };
  return refAndSkill !== undefined && (await hasRef(repository, refAndSkill))
    ? { ...given, ref: checkedRef(refAndSkill), skill: undefined, refAndSkill: undefined }
    : given;
}

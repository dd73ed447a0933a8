// The packages of an earlier commit of the project. Its lockfile is as untrusted as today's, so bytes count only if
// they have the pinned hashes, wherever they are found.

import { posix, relative } from "node:path";
import { sourceFolderOf } from "../install/sources/folder.js";
import { openCommitTree } from "../install/sources/git/commit-tree.js";
import { sourcesAtOnce } from "../install/sources/open.js";
import type { Source, StagingContext } from "../install/sources/source.js";
import { specOfPin } from "../install/sources/spec/spec.js";
import { indexTree, textIn } from "../install/sources/tree-index.js";
import { type StagedPackage, stagePackages } from "../install/stage/stage.js";
import { writeKnownFiles } from "../install/stage/write.js";
import { limits } from "../manifest/limits.js";
import { isLive, parseWholeLockfile } from "../manifest/lockfile.js";
import { lockfileName } from "../manifest/names.js";
import { contentsOf, writeContents } from "../manifest/patches/contents.js";
import { patchFileOf, withoutPatch } from "../manifest/patches/record.js";
import type { Pin, Pins, PresetPins } from "../manifest/schemas/lockfile.js";
import { installedDigest, installedFiles, unprovenFiles } from "../manifest/transforms.js";
import { assertDefined, groupBy, lazy, mapConcurrently } from "../platform/collections.js";
import { hasCode, rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import { sha256 } from "../platform/hash.js";
import { shellWord } from "../platform/hints.js";
import { toPosix } from "../platform/paths.js";
import { subtree } from "../platform/tree.js";
import { findGitRoot } from "../platform/work-tree.js";
import type { Policy } from "../provenance/policy.js";
import { inspectFolder } from "./inspection.js";
import { openPackages, type Packages } from "./packages.js";
import { asPatchText } from "./patch-files.js";
import { describeUnproven, patchedFrom } from "./patch-proof.js";
import type { Project } from "./project.js";
import { sourceRefusalOf } from "./search-policy.js";
import { stateWith } from "./state.js";
import { type Revision, revisionAt, unreadRevision } from "./update-summary.js";

export interface Base {
  /** Undefined if the commit has no lockfile. */
  pins: Pins | undefined;
  presets: PresetPins | undefined;
  /** Reads these packages. One whose bytes cannot be had stays unread, with a warning. */
  revisions(names: readonly string[], policies: readonly Policy[]): Promise<Map<string, Revision>>;
}

export async function openBase(context: StagingContext, project: Project, commit: string): Promise<Base> {
  const { scope } = project;
  const top = assertDefined(findGitRoot(scope.root));
  const tree = await openCommitTree(top, commit);
  const index = lazy(() => indexTree(tree));
  const inRepository = (path: string) => posix.join(toPosix(relative(top, scope.root)), path);
  const labelOf = (file: string) => `${file} of commit ${commit.slice(0, 7)}`;
  const textOf = (file: string, limit: number) => textIn(index(), inRepository(file), labelOf(file), limit);

  const lockText = await textOf(lockfileName, limits.documentBytes);
  const locked = lockText === undefined ? undefined : parseWholeLockfile(lockText, labelOf(lockfileName));
  const pins = locked?.pins;
  const packages = openPackages(context, project);
  const places = lazy(() =>
    groupBy(stateWith(project, { pins: pins ?? null }).places(), ([, { name }]) => name),
  );

  /** The package as the commit has it in an agent's folder. */
  async function committedCopy(name: string, pin: Pin): Promise<string | undefined> {
    const files = installedFiles(pin);
    const paths = files.map(({ path }) => path);
    for (const [place] of places().get(name) ?? []) {
      const at = inRepository(place);
      if (!paths.every((path) => tree.entries.get(`${at}/${path}`) === "file")) continue;
      const folder = context.newFolder();
      const isPinned = await writeKnownFiles(subtree(tree, at, paths), files, folder);
      if (isPinned && unprovenFiles(folder, name, pin).length === 0) return folder;
    }
    return undefined;
  }

  /** A source that is a folder of the repository has changed with the branch, so it is read from the commit. */
  async function fromCommittedSource(name: string, pin: Pin): Promise<StagedPackage | undefined> {
    if (pin.source.type !== "folder") return undefined;
    const path = toPosix(relative(top, sourceFolderOf(scope, pin.source.url, pin.source.path))) || ".";
    if (index().under(path).length === 0) return undefined;
    const source: Source = {
      spec: specOfPin(pin.source),
      folderName: name,
      pinAt: () => pin.source,
      index: async () => index(),
    };
    const { kind, entry, request } = pin;
    const choice = { name, kind, entry, request, path, previous: pin, restores: true };
    const [staged] = await stagePackages(source, [choice], context);
    return staged && (isLive(pin) || installedDigest(staged.pin) === installedDigest(withoutPatch(pin)))
      ? staged
      : undefined;
  }

  /** Applies the commit's own patch to the package as it was published. */
  async function patched(name: string, pin: Pin, unpatched: string): Promise<string> {
    if (!pin.patch) return unpatched;
    const written = await textOf(patchFileOf(name), limits.patchBytes);
    const text = written === undefined ? undefined : asPatchText(written);
    const published = contentsOf(unpatched, installedFiles(withoutPatch(pin)));
    const contents =
      text !== undefined && sha256(text) === pin.patch.hash && patchedFrom(published, name, pin, text);
    if (!contents) throw new SkillpmError("patch-mismatch", `${describeUnproven(name)}.`, "");
    const folder = context.newFolder();
    writeContents(contents, folder);
    return folder;
  }

  async function inFolder(name: string, pin: Pin, folder: string): Promise<Revision> {
    return { ...unreadRevision(pin), folder, inspection: await inspectFolder(folder, name, pin) };
  }

  async function withoutFetching(name: string, pin: Pin): Promise<Revision | undefined> {
    if (!isLive(pin) && (await isHere(packages, pin))) return revisionAt(packages, name, pin);
    const copy = isLive(pin) ? undefined : await committedCopy(name, pin);
    if (copy !== undefined) return inFolder(name, pin, copy);
    const staged = await fromCommittedSource(name, pin);
    if (staged)
      return inFolder(name, isLive(pin) ? staged.pin : pin, await patched(name, pin, staged.folder));
    if (isLive(pin))
      throw new SkillpmError("source-unavailable", "It was a live link, which has no pinned bytes.", "");
    return undefined;
  }

  return {
    pins,
    presets: locked?.presets,
    async revisions(names, policies) {
      const read = new Map<string, Revision>();
      const wanted = names.flatMap((name) =>
        pins?.has(name) ? [[name, assertDefined(pins.get(name))] as const] : [],
      );
      const giveUp = (name: string, pin: Pin) => (error: unknown) => {
        rethrowUnlessUserError(error);
        const remedy = error.code === "io" || error.code === "offline" ? ` ${error.hint}` : "";
        context.warn(
          "not-checked",
          `${labelOf(name)} cannot be read, so its earlier text is left out. ${error.message}${remedy}`,
        );
        read.set(name, unreadRevision(pin));
      };
      for (const [name, pin] of wanted) {
        try {
          const revision = await withoutFetching(name, pin);
          if (revision) read.set(name, revision);
          else await refuseForbiddenSource(name, pin, policies, project);
        } catch (error) {
          giveUp(name, pin)(error);
        }
      }
      // Each revision of a source is fetched by itself, so that one which has gone does not take the others with it.
      const remote = wanted.filter(([name]) => !read.has(name));
      await mapConcurrently(
        groupBy(remote, ([, { source }]) => source.url).values(),
        sourcesAtOnce,
        async (ofSource) => {
          for (const group of groupBy(ofSource, ([, { source }]) =>
            JSON.stringify({ ...source, path: "" }),
          ).values())
            await packages.prefetch(group.map(([name, pin]) => [name, withoutPatch(pin)]));
        },
      );
      for (const [name, pin] of remote) {
        try {
          const folder = await patched(name, pin, await packages.folderOf(withoutPatch(pin)));
          read.set(name, await inFolder(name, pin, folder));
        } catch (error) {
          giveUp(name, pin)(error);
        }
      }
      return read;
    },
  };
}

/** Whether a pin's bytes can be had without asking its source. */
export async function isHere(packages: Packages, pin: Pin): Promise<boolean> {
  try {
    await packages.folderOf(pin);
    return true;
  } catch (error) {
    if (hasCode(error, "store-damaged")) return false;
    throw error;
  }
}

export async function refuseForbiddenSource(
  name: string,
  pin: Pin,
  policies: readonly Policy[],
  project: Project,
): Promise<void> {
  const refusal = await sourceRefusalOf(name, pin, policies, project);
  if (refusal !== null)
    throw new SkillpmError(
      "policy-violation",
      `${refusal}, so that source was not asked.`,
      `To read the rest, add: --exclude ${shellWord(name)}`,
    );
}

// A gate must judge the commit that teammates will get. If its install put the checkout right first, the audit after it
// would pass a commit whose hook is deleted, or whose link has become a folder with more in it.

import { createHash } from "node:crypto";
import { isAbsolute, posix } from "node:path";
import { folderContent, sameContent } from "../activation/plan/disk.js";
import type { PlannedChange } from "../activation/transaction/prepare.js";
import { objectSplitter } from "../install/sources/git/objects.js";
import { lockfileName } from "../manifest/names.js";
import type { Content } from "../manifest/schemas/generation.js";
import { diskPath } from "../manifest/scope.js";
import type { Checkout } from "../platform/checkout.js";
import { checkedOutFiles, gitModes, openCheckout, withoutNetwork } from "../platform/checkout.js";
import { assertDefined, groupBy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { listedBriefly, SkillpmError } from "../platform/errors.js";
import { git } from "../platform/git.js";
import { indexFailure } from "../platform/git-index.js";
import { sha256 } from "../platform/hash.js";
import { quotedCommand } from "../platform/hints.js";
import { toPosix } from "../platform/paths.js";
import { ignoredByGit } from "../platform/work-tree.js";
import { localSources } from "../project/local-sources.js";
import type { Project } from "../project/project.js";
import { type Intent, isFrozen, isUnattended } from "./candidate.js";

/** A file in git's index, by its path in the project. */
interface Tracked {
  path: string;
  mode: string;
  id: string;
}

/** Whether this is the install of a gate. It leaves git's own files alone, since no agent reads them. */
export function isGate({ hasOuterPolicy }: Context, intent: Intent): boolean {
  return hasOuterPolicy && isFrozen(intent) && !isUnattended(intent);
}

/** Throws if the install of a gate would leave a path otherwise than git has it. */
export async function refuseToMendCommit(
  context: Context,
  project: Project,
  planned: PlannedChange,
  intent: Intent,
): Promise<void> {
  const { scope, settings } = project;
  if (!isGate(context, intent) || scope.global) return;
  const steps = new Map(
    planned.steps.flatMap((step) => (isAbsolute(step.path) ? [] : [[step.path.normalize(), step]])),
  );
  const checkout = steps.size === 0 ? undefined : await openCheckout(scope.root);
  if (!checkout) return;
  const sources = localSources(scope, project.pins);
  const homes = [...project.places().keys()].filter(
    (path) => !isAbsolute(path) && !sources.has(diskPath(scope, path)),
  );
  const tracked = await trackedAmong(checkout, [lockfileName, ...homes, ...steps.keys()]);
  const hashes = await hashesOf(
    checkout,
    [...steps.keys()].flatMap((path) => tracked.get(path) ?? []),
  );
  const changed = [...steps].flatMap(([path, { after }]) => {
    const files = tracked.get(path);
    if (!files || holds(files, path, after, hashes)) return [];
    return `${path} would be ${after ? "changed" : "deleted"}`;
  });
  // Where packages are committed, nobody need run `install`, so a teammate lacks whatever the commit lacks.
  const commitsPackages = settings.vendor ?? homes.some((path) => tracked.has(path.normalize()));
  const added = [...steps].flatMap(([path, { after, name, config }]) =>
    commitsPackages && tracked.has(lockfileName) && after && (name ?? config) && !tracked.has(path)
      ? `./${path}`
      : [],
  );
  const ignored = new Set(await ignoredByGit(scope.root, added));
  const lacking = added.flatMap((path) => (ignored.has(path) ? [] : `${path.slice(2)} is not committed`));
  if (changed.length + lacking.length === 0) return;
  throw new SkillpmError(
    "commit-differs",
    `What git has committed is not what ${lockfileName} pins:${listedBriefly([...changed, ...lacking])}`,
    `Run ${quotedCommand`install`} without --frozen, read what it changes, and commit that.`,
  );
}

/** For each of these paths, the files that git tracks at or below it. */
async function trackedAmong(checkout: Checkout, paths: readonly string[]): Promise<Map<string, Tracked[]>> {
  const files = await checkedOutFiles(checkout, paths);
  if (!files) throw indexFailure(`git cannot say what is committed in ${checkout.root}.`);
  const asked = new Set(paths.map((path) => path.normalize()));
  const holderOf = (path: string): string =>
    asked.has(path) || path === "." ? path : holderOf(posix.dirname(path));
  const all = [...files].flatMap(([path, { entry }]) => (entry ? { path, ...entry } : []));
  return groupBy(all, ({ path }) => holderOf(path));
}

/** The SHA-256 of each of git's objects, by its id. A submodule has none. */
async function hashesOf({ root }: Checkout, files: readonly Tracked[]): Promise<Map<string, string>> {
  const ids = [...new Set(files.flatMap(({ mode, id }) => (mode === gitModes.submodule ? [] : id)))];
  const hashes = new Map<string, string>();
  if (ids.length === 0) return hashes;
  const objects = objectSplitter((at) => {
    const hash = createHash("sha256");
    return {
      write: (chunk) => void hash.update(chunk),
      end: () => void hashes.set(assertDefined(ids[at]), hash.digest("hex")),
    };
  });
  const ask = (format: string, onStdout?: (chunk: Buffer) => void) =>
    git(["cat-file", format], {
      cwd: root,
      env: withoutNetwork,
      config: [["safe.directory", toPosix(root)]],
      input: `${ids.join("\n")}\n`,
      ...(onStdout && { onStdout }),
    });
  // A partial clone may lack an object, and then nothing shows that the path stays as it is.
  const sizes = await ask("--batch-check");
  if (sizes.failure !== undefined || sizes.stdout.includes("missing")) return hashes;
  const { failure } = await ask("--batch", (chunk) => objects.write(chunk));
  if (failure !== undefined) throw indexFailure(failure);
  return hashes;
}

/** Whether git's files are just this content, so that a step only brings back what the checkout has lost or converted. */
function holds(
  files: readonly Tracked[],
  path: string,
  content: Content | null,
  hashes: ReadonlyMap<string, string>,
): boolean {
  const own = files.find((file) => file.path === path);
  if (own) {
    const hash = hashes.get(own.id);
    if (content?.type === "link") return own.mode === gitModes.link && hash === sha256(content.target);
    return content?.type === "file" && hash === content.hash;
  }
  const committed = files.map(({ path: file, mode, id }) => ({
    path: file.slice(path.length + 1),
    hash: (mode !== gitModes.link && hashes.get(id)) || "not a file",
    mode: mode === gitModes["755"] ? ("755" as const) : ("644" as const),
  }));
  return sameContent(folderContent(committed), content);
}

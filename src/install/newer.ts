import greater from "semver/functions/gt.js";
import prerelease from "semver/functions/prerelease.js";
import valid from "semver/functions/valid.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { cachedRepository } from "./sources/git-cache.js";
import { listTags } from "./sources/git-refs.js";
import { packumentOf } from "./sources/npm-registry.js";
import { newestFirst, versionOf } from "./sources/releases.js";
import type { Workspace } from "./sources/source.js";
import { specOfPin } from "./sources/spec.js";
import { fits, type Want } from "./wants.js";

/** The source's newest stable version, if it is newer than the pin's and these wants do not allow it. */
export async function newerRelease(
  pin: Pin,
  wants: readonly Want[],
  workspace: Workspace,
): Promise<string | undefined> {
  const source = pin.listedIn ?? pin.source;
  const pinned = valid(versionOf(source));
  if (!pinned || (source.type !== "git" && source.type !== "npm")) return undefined;
  const spec = specOfPin(source);
  const releases =
    source.type === "git"
      ? await listTags(cachedRepository(spec, workspace.context))
      : [(await packumentOf(spec, workspace))["dist-tags"]?.latest ?? ""];
  const newest = newestFirst(releases).find((release) => !prerelease(release));
  if (newest === undefined || !greater(newest, pinned)) return undefined;
  const moved = {
    ...pin,
    listedIn: undefined,
    source:
      source.type === "git" ? { ...source, ref: newest } : { ...source, ref: "latest", version: newest },
  };
  return wants.every((want) => fits(moved, want)) ? undefined : (valid(newest) ?? undefined);
}

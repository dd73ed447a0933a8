import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { exactContent } from "../activation/disk.js";
import { pinsOf, readGeneration } from "../activation/generations.js";
import type { Placement } from "../activation/placements.js";
import { statePath } from "../activation/state-folder.js";
import type { Workspace } from "../install/sources/source.js";
import type { Generation } from "../manifest/schemas/generation.js";
import { diskPath } from "../manifest/scope.js";
import { isWithin } from "../platform/paths.js";
import { packagePathTest } from "./guard.js";

/**
 * What was the user's at `to`, and has since been moved away by `--force` or adopted as it lay. A rollback
 * gives all of it back.
 */
export function displacedSince(
  { scope, context }: Workspace,
  active: Generation | undefined,
  to: Generation,
): Map<string, Placement> {
  const displaced = new Map<string, Placement | { savedAs: string; content?: never }>();
  let step = active;
  while (step && step.parent !== null && step.number > to.number && step.parent < step.number) {
    const parent: Generation | undefined =
      step.parent === to.number ? to : readGeneration(scope, step.parent);
    const wasAsAtTarget = (path: string) => isDeepStrictEqual(parent?.placed[path], to.placed[path]);
    for (const { path, savedAs } of step.saved) if (wasAsAtTarget(path)) displaced.set(path, { savedAs });
    const pins = step.adopted.length > 0 ? pinsOf(step) : undefined;
    for (const path of step.adopted.filter(wasAsAtTarget)) {
      const [name, content] = [basename(path), step.placed[path]];
      const link = content?.type === "link" ? content.target : undefined;
      if (content) displaced.set(path, { name, content, link, pin: pins?.get(name) });
    }
    step = parent;
  }
  const restores = new Map<string, Placement>();
  const isPackagePath = packagePathTest(scope);
  for (const [path, was] of step?.number === to.number ? displaced : []) {
    if (was.content) {
      if (isPackagePath(path)) restores.set(path, was);
      continue;
    }
    const { savedAs } = was;
    const saved = diskPath(scope, savedAs);
    const content =
      isPackagePath(path) && isWithin(statePath(scope, "saved"), saved) ? exactContent(saved) : null;
    if (content) restores.set(path, { name: basename(path), content, savedAs });
    else context.warn("saved", `${savedAs} is gone, so your ${path} cannot be brought back.`);
  }
  return restores;
}

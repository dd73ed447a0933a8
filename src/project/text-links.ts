import { fileOfPath, type Placements } from "../activation/plan/placement.js";
import { loadedFiles } from "../agents/components/rule-places.js";
import { diskPath, scopePath } from "../manifest/scope.js";
import { byBytes } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { linkedFileInCheckout, makesLinks, passesTextLink } from "../platform/disk-traits.js";
import { listedBriefly } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { quotedCommand } from "../platform/hints.js";
import type { ProjectState } from "./state.js";

/** Says which committed links no agent can follow on this system. They stay, or git would have a change to commit. */
export function warnOfTextLinks(
  context: Context,
  { scope, skillRoots, agents }: ProjectState,
  placements: Placements,
): void {
  if (makesLinks || placements.size === 0) return;
  const links = [...placements].flatMap(([path, { content }]) =>
    content.type === "link" && !lstatIfExists(diskPath(scope, path))?.isSymbolicLink() ? path : [],
  );
  const folders = skillRoots().flatMap(({ via }) =>
    via.filter((path) => passesTextLink(diskPath(scope, path))),
  );
  const filled = new Set(
    [...placements].map(([path, { content }]) => diskPath(scope, fileOfPath(path, content))),
  );
  const files = loadedFiles(
    scope,
    agents().map(({ id }) => id),
  )
    .flatMap(([, paths]) => paths)
    .filter((path) => linkedFileInCheckout(path) !== path && filled.has(linkedFileInCheckout(path)))
    .map((path) => scopePath(scope, path));
  for (const [paths, remedy] of [
    [links, `Run ${quotedCommand`install --copy`}, and commit the copies`],
    [
      [...new Set([...folders, ...files])],
      `Delete the link, run ${quotedCommand`install --copy`}, and commit the copies`,
    ],
  ] as const) {
    if (paths.length > 0)
      context.warn(
        "vendor-unreadable",
        `Agents cannot read these here, since git writes committed links as text files on this system. ${remedy}:${listedBriefly(paths.toSorted(byBytes))}`,
      );
  }
}

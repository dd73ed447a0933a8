import type { Scope } from "../manifest/scope.js";
import { lstatIfExists } from "../platform/files.js";
import { instructionFiles, realOf } from "./components/rule-places.js";
import { locateDestination, targets } from "./components/targets.js";

/** Whether an agent reads this real config file through a link, as one that was moved into dotfiles. */
export function isLinkedTo(scope: Scope, file: string): boolean {
  const configs = targets
    .flatMap(({ id: _id, ...kinds }) => Object.values(kinds).flat())
    .flatMap((destination) => (destination.config && locateDestination(destination, scope)) || []);
  return [...configs, ...instructionFiles(scope)].some(
    (path) => realOf(path) === file && lstatIfExists(path)?.isSymbolicLink(),
  );
}

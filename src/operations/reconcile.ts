import { answers } from "../install/requested.js";
import { type Blocker, resolveRequests } from "../install/resolve.js";
import type { Workspace } from "../install/sources/open.js";
import type { StagedPackage } from "../install/stage.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { withStaged } from "./candidate.js";

/** Makes the pins match the project file: it resolves what has no fitting pin or is to be refreshed, and drops the rest. */
export async function reconcile(
  { requests }: ProjectFile,
  pins: Pins,
  workspace: Workspace,
  refreshes: (name: string) => boolean = () => false,
): Promise<{ pins: Pins; staged: StagedPackage[]; blockers: Blocker[] }> {
  const open = [...requests].filter(
    ([name, request]) => refreshes(name) || !answers(pins.get(name), request),
  );
  const { staged, blockers } = await resolveRequests(new Map(open), pins, workspace);
  return {
    pins: withStaged(new Map([...pins].filter(([name]) => requests.has(name))), staged),
    staged,
    blockers,
  };
}

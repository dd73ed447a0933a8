import { isDeepStrictEqual } from "node:util";
import { type Compare, isWork } from "../activation/plan/compare.js";
import { placementsOf } from "../activation/plan/placement.js";
import { agentsHolding, findAgents, firstAgentIds } from "../agents/choose.js";
import type { Proposal } from "../change/candidate.js";
import { change } from "../change/change.js";
import { withRequests } from "../change/entries.js";
import { refuseBlockedImport, refuseBlockedInstall } from "../change/resolution.js";
import { matchSkills } from "../install/import/match.js";
import { isLeftOutOfCopies, readSkillsLock } from "../install/import/skills-lock.js";
import { resolve } from "../install/resolve/resolve.js";
import type { StagedPackage } from "../install/stage/stage.js";
import { normaliseName, skillFileName } from "../manifest/names.js";
import { editProjectFile } from "../manifest/project-file.js";
import { diskPath, type PackageRoot } from "../manifest/scope.js";
import { withoutTransforms } from "../manifest/transforms.js";
import { assertDefined } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import type { ProjectState } from "../project/state.js";
import { requireProject, stateWith } from "../project/state.js";
import type { ChangeOptions, ChangeResult } from "../types.js";

export interface ImportOptions extends ChangeOptions {
  /** The skills to leave to the `skills` command. */
  exclude?: readonly string[] | undefined;
  /** Agents to install for, besides those that already have the skills. */
  agents?: readonly string[] | undefined;
}

/** Takes over the skills that the `skills` command installed, each pinned to exactly the content that it recorded. */
export function importSkills(options: ImportOptions = {}): Promise<ChangeResult> {
  return change(
    "import",
    { ...options, startsProject: true },
    async (project, context): Promise<Proposal> => {
      const { scope } = context;
      if (project.pins.size > 0) requireProject(project);
      const recorded = readSkillsLock(scope);
      const excluded = new Set(options.exclude?.map(normaliseName));
      const stranger = [...excluded].find((name) => !recorded.some((skill) => skill.name === name));
      if (stranger)
        throw new SkillpmError(
          "skill-not-found",
          `There is no skill "${stranger}" to import.`,
          "Check the name.",
        );
      const wanted = recorded.filter(({ name }) => !excluded.has(name));
      const isManaged = ({ name }: { name: string }) => project.requests.has(name);
      for (const { name } of wanted.filter(isManaged))
        context.warn("pin-kept", `${name} is in the project already, and keeps its pin.`);
      const { staged: imported, blockers } = await matchSkills(
        wanted.filter((skill) => !isManaged(skill)),
        context,
      );
      refuseBlockedImport(blockers);

      const names = imported.map(({ name }) => name);
      const more = [
        ...agentsHolding(scope, names, project.settings.agents ?? []),
        ...findAgents(options.agents ?? [], scope),
      ];
      const agents = [...new Set([...(project.settings.agents ?? []), ...more.map(({ id }) => id)])];
      const requests = new Map([
        ...project.requests,
        ...imported.map(({ name, pin }) => [name, assertDefined(pin.request)] as const),
      ]);
      const plain = withRequests(
        project.file,
        { ...project, requests },
        {
          agents: agents.length > 0 ? agents : firstAgentIds(scope),
        },
      );
      const file =
        project.pins.size === 0 && hasCopies(stateWith(project, { file: plain }), names)
          ? editProjectFile(plain, { copy: true })
          : plain;
      const {
        pins,
        staged,
        blockers: unresolved,
      } = await resolve(requests, project.pins, context, { staged: imported });
      refuseBlockedInstall(unresolved);
      const moved = imported.find(({ name, pin }) => !isDeepStrictEqual(pins.get(name), pin));
      if (moved) {
        const message = `Another package needs another version of ${moved.name} than the one that was recorded.`;
        throw new SkillpmError("version-conflict", message, `Leave it out with: --exclude ${moved.name}`);
      }
      const candidate = stateWith(project, { file, pins });
      // An unedited copy may be replaced, which adds any file that it lacks. It is saved first, so a rollback is exact.
      const targets = imported
        .filter((one) => options.force || isUnedited(one, candidate.skillRoots(), project.compare))
        .map(({ name }) => name);
      return { candidate, intent: { kind: "import", names: new Set(targets) }, staged };
    },
  );
}

function hasCopies({ scope, skillRoots }: ProjectState, names: readonly string[]): boolean {
  const isFolder = (path: string) => lstatIfExists(diskPath(scope, path))?.isDirectory();
  return skillRoots().some(({ path, links }) => links && names.some((name) => isFolder(`${path}/${name}`)));
}

/** Whether a skill's folders differ from the package only in the ways that the `skills` command's copying causes. */
function isUnedited({ name, pin }: StagedPackage, roots: readonly PackageRoot[], compare: Compare): boolean {
  const published = withoutTransforms(pin);
  return [...placementsOf(roots, new Map([[name, published]]))].every(([place, placement]) => {
    const { found, differences } = compare(place, placement);
    const isLoneFile =
      pin.source.path === "." && found.files.length === 1 && found.files[0]?.path === skillFileName;
    return differences.filter(isWork).every(({ kind, path }) => {
      const isLeftOut = isLoneFile || isLeftOutOfCopies(path.slice(place.length));
      return kind === "mode-changed" || (kind === "file-missing" && isLeftOut);
    });
  });
}

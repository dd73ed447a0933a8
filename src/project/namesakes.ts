import { existsSync } from "node:fs";
import { join } from "node:path";
import { isServed } from "../agents/layout.js";
import { type Namesake, userFoldersOf, type Winner, winnerFor } from "../agents/precedence.js";
import type { Agent } from "../agents/table.js";
import { claudePlugin } from "../manifest/extension/formats.js";
import { skillFileName } from "../manifest/names.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath, findScope, realFolderOf, type Scope } from "../manifest/scope.js";
import { byBytes, groupBy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { isSystemError, messageOf, rethrowUnlessUserError } from "../platform/errors.js";
import { namesIn, realPathOf } from "../platform/files.js";
import { type ProjectState, readProjectFiles } from "./state.js";

/** The project's skills and extensions that one of its agents also finds in the user's own folders. */
export function namesakesOf(project: ProjectState, context: Context): Namesake[] {
  if (project.scope.global || (project.file.text === null && !project.personal)) return [];
  const global = findScope({ cwd: project.scope.cwd, global: true });
  return [sameSkills, sameExtensions]
    .flatMap((find) => {
      try {
        return find(project, global);
      } catch (error) {
        // Trouble with the user's own skills must not hide the project's.
        if (!isSystemError(error)) rethrowUnlessUserError(error);
        context.warn("not-checked", `Your global packages are not compared with these: ${messageOf(error)}`);
        return [];
      }
    })
    .toSorted((left, right) => byBytes(left.name, right.name));
}

/** Agents read folders and not lockfiles, so this finds skills on either side whoever put them there. */
function sameSkills(project: ProjectState, global: Scope): Namesake[] {
  const found = project.agents().flatMap((agent) =>
    pairsFor(agent, project, global, skillFileName).map((pair) => ({
      ...pair,
      agent: agent.id,
      uses: winnerFor(agent, "skill"),
    })),
  );
  return [...groupBy(found, ({ name }) => name)].map(([name, all]) => ({
    name,
    kind: "skill",
    globalPaths: [...new Set(all.map(({ path }) => path))],
    uses: Object.fromEntries(all.map(({ agent, uses }) => [agent, uses])),
  }));
}

/** The user's folders that have the name of one of the project's, where both hold `file` and are not one folder. */
function pairsFor(
  agent: Agent,
  { scope, skillRoots }: ProjectState,
  global: Scope,
  file: string,
): { name: string; path: string }[] {
  const roots = skillRoots().filter((root) => isServed(scope, agent, [root]));
  return userFoldersOf(agent, global).flatMap((folder) =>
    namesIn(folder).flatMap((name) => {
      const path = join(folder, name);
      const isOther = (own: string) => existsSync(join(own, file)) && realPathOf(own) !== realPathOf(path);
      const isTwin = roots.some((root) => isOther(diskPath(scope, `${root.path}/${name}`)));
      return isTwin && existsSync(join(path, file)) ? { name, path } : [];
    }),
  );
}

function sameExtensions(project: ProjectState, global: Scope): Namesake[] {
  const extensions = ({ enabled }: ProjectState) =>
    [...enabled].filter(([, { kind }]) => kind === "extension");
  if (extensions(project).length === 0) return [];
  const theirs = readProjectFiles(global);
  // `--as` changes a package's name, and not what it runs.
  const ownName = (name: string, { request }: Pin) => request?.extension ?? name;
  return extensions(project).flatMap(([name, pin]) => {
    const [twin] =
      extensions(theirs).find(
        ([other, one]) => other === name || ownName(other, one) === ownName(name, pin),
      ) ?? [];
    if (twin === undefined) return [];
    const agents = project.agents().filter(({ id }) => theirs.agents().some((one) => one.id === id));
    const winner = (agent: Agent): Winner =>
      agent.id === "claude-code" &&
      pairsFor(agent, project, global, claudePlugin.manifest).some((pair) => pair.name === name)
        ? "global"
        : winnerFor(agent, "extension");
    return agents.length === 0
      ? []
      : {
          name,
          kind: "extension" as const,
          globalPaths: [diskPath(global, realFolderOf(twin, { kind: "extension" }, theirs.roots()))],
          uses: Object.fromEntries(agents.map((agent) => [agent.id, winner(agent)])),
        };
  });
}

import { join } from "node:path";
import { warnOfQuirks } from "../agents/quirks.js";
import type { Agent } from "../agents/table.js";
import type { StagedPackage } from "../install/stage/stage.js";
import { skillHeadBytes } from "../manifest/frontmatter.js";
import { normaliseName, skillFileName } from "../manifest/names.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import { parseSkillFile, type SkillFile } from "../manifest/skill-file.js";
import { assertDefined, groupBy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { hasCode } from "../platform/errors.js";
import { readBytes } from "../platform/files.js";

/** Warns of what is added or changed. `neighbours` are the user's own skills. */
export function reviewNewPackages(
  scope: Scope,
  packages: readonly StagedPackage[],
  { agents, neighbours }: { agents: readonly Agent[]; neighbours: readonly string[] },
  context: Context,
): void {
  const byName = groupBy(neighbours, (path) =>
    normaliseName(readInstalledSkill(diskPath(scope, path))?.name ?? ""),
  );
  for (const staged of packages) {
    const { name, facts, pin, warnings } = staged;
    for (const { code, message } of warnings) context.warn(code, message);
    const skills = facts.extension?.skills ?? [
      { name, skill: assertDefined(facts.skill), files: pin.files.map(({ path }) => path) },
    ];
    for (const { name: own, skill, files } of skills) {
      warnOfQuirks(
        { name: own, file: skill, paths: files, namesakes: byName.get(own) ?? [] },
        agents,
        context,
      );
    }
  }
}

/** For display only, so a folder that agents could not read either gives nothing. */
export function readInstalledSkill(folder: string): SkillFile | undefined {
  try {
    const skill = parseSkillFile(readBytes(join(folder, skillFileName), { length: skillHeadBytes }));
    return "problem" in skill ? undefined : skill;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EISDIR", "EACCES", "ELOOP", "ESPIPE")) return undefined;
    throw error;
  }
}

// A submodule is another repository, which the user has not named. So skillpm never fetches one, and says how to.

import { join, relative } from "node:path";
import type { Scope } from "../../manifest/scope.js";
import { firstFew, hasCode, SkillpmError } from "../../platform/errors.js";
import { commandLine, shellWord } from "../../platform/hints.js";
import { absolutePath } from "../../platform/invocation.js";
import type { Source, SourceContext } from "./source.js";

/** The submodules in the folder that is searched, or the one that holds that folder. */
export async function submodulesOf(source: Source): Promise<string[]> {
  if (source.spec.type !== "git") return [];
  const base = `${source.spec.path ?? "."}/`.replace(/^\.\//, "");
  return [...(await source.index(["."])).tree.entries].flatMap(([path, type]) =>
    type === "submodule" && (path.startsWith(base) || base.startsWith(`${path}/`)) ? path : [],
  );
}

export function describeSubmodules(paths: readonly string[]): string {
  return `${firstFew(paths, 5).join(", ")} ${paths.length === 1 ? "is a git submodule" : "are git submodules"}`;
}

/** The commands that clone the source with its submodules, and install from that clone with these flags. */
export function cloneLine(source: Source, flags: readonly string[], scope: Scope): string {
  const pinned = source.pinAt(".");
  const name = `./${source.folderName}`;
  // git starts from the shell's folder, and skillpm from the one that -C gives.
  const clone = shellWord(`./${relative(absolutePath("."), join(scope.cwd, name))}`);
  const steps = [`git clone --recurse-submodules ${shellWord(pinned.url)} ${clone}`];
  if (pinned.type === "git" && source.spec.ref !== undefined) {
    steps.push(`git -C ${clone} checkout ${pinned.commit}`);
    steps.push(`git -C ${clone} submodule update --init --recursive`);
  }
  const path = source.spec.path === undefined ? [] : ["--path", source.spec.path];
  return [...steps, commandLine`install ${[name, ...path, ...flags]}`].join(" && ");
}

/** Runs a search or a staging. If it finds something missing or broken, the error says that a submodule may be why. */
export async function namingSubmodules<T>(
  source: Source,
  flags: readonly string[],
  { scope }: SourceContext,
  run: () => Promise<T>,
): Promise<T> {
  try {
    return await run();
  } catch (error) {
    const isAbsence = hasCode(
      error,
      "skill-not-found",
      "extension-not-found",
      "invalid-extension",
      "unsafe-path",
    );
    if (!isAbsence || !(error instanceof SkillpmError)) throw error;
    const paths = await submodulesOf(source);
    if (paths.length === 0) throw error;
    const advice = `${describeSubmodules(paths)}, which skillpm does not fetch. If the files are there, run:`;
    throw new SkillpmError(
      error.code,
      error.message,
      `${error.hint}\n  ${advice} ${cloneLine(source, flags, scope)}`,
    );
  }
}

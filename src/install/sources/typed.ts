import { join } from "node:path";
import type { Scope } from "../../manifest/scope.js";
import { SkillpmError, shellWord } from "../../platform/errors.js";
import { entryAt } from "../../platform/files.js";
import { folderAt, recordedFolder } from "./folder.js";
import { joinPaths } from "./source-paths.js";
import { isLocal, parseSource } from "./spec.js";
import type { SourceSpec } from "./spec-type.js";
import { archiveEnding } from "./web-spec.js";

/** A source as typed on a command line, where folders start from the current one. */
export function typedSource(text: string, path: string | undefined, scope: Scope): SourceSpec {
  const spec = parseSource(text);
  if (spec.type === "git" && /^[\w-]+\/[^:]*$/.test(text) && entryAt(join(scope.cwd, text))) {
    const hint = `Write ${shellWord(`./${text}`)} for what is here, or ${shellWord(`github:${text}`)} for the repository.`;
    throw new SkillpmError(
      "invalid-source",
      `"${text}" is both a path here and a GitHub repository's name.`,
      hint,
    );
  }
  if (!isLocal(spec)) return { ...spec, path: joinPaths(spec.path, path) };
  const real = folderAt(scope.cwd, spec.url.replace(/(?<=[/\\])SKILL\.md$/, ""));
  // The recorded text must say by itself which of the two it is.
  const isFolder = archiveEnding.test(real) && entryAt(real)?.isDirectory();
  return { ...parseSource(recordedFolder(scope, real) + (isFolder ? "/" : "")), path: joinPaths(path) };
}

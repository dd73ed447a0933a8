// Creates new files for `new` and `keygen`, and holds the templates of a new package.

import { closeSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { formats } from "../manifest/formats.js";
import { manifestFileName, signatureFileName, skillFileName } from "../manifest/names.js";
import type { ForeignDocument } from "../manifest/schemas/index.js";
import { yamlLibrary } from "../manifest/yaml.js";
import { flush } from "../platform/durable.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { lstatIfExists, makeFolder, missingFolders, removeIfEmpty, removeTree } from "../platform/files.js";
import { packageJsonName } from "../publish/package-json.js";

interface NewFile {
  path: string;
  text: string;
  mode?: number;
}

export function refuseExisting(paths: readonly string[], hint: string): void {
  const taken = paths.filter((path) => lstatIfExists(path));
  if (taken.length > 0)
    throw new SkillpmError("already-exists", `Nothing was written, as these exist:${listed(taken)}`, hint);
}

/**
 * Writes files that must not exist yet. After a failure it removes what it made, but a kill can leave the
 * first few.
 */
export async function writeNewFiles(files: readonly NewFile[], hint: string): Promise<void> {
  const paths = files.map(({ path }) => path);
  refuseExisting(paths, hint);
  const folders = [...new Set(paths.flatMap((path) => missingFolders(dirname(path))))];
  const written: string[] = [];
  try {
    for (const { path, text, mode } of files) {
      makeFolder(dirname(path));
      const file = openSync(path, "wx", mode);
      written.push(path);
      try {
        writeFileSync(file, text);
      } finally {
        closeSync(file);
      }
    }
    await flush([...paths, ...[...paths, ...folders].map((path) => dirname(path))]);
  } catch (error) {
    for (const path of written) removeTree(path);
    for (const folder of folders.toReversed()) removeIfEmpty(folder);
    throw error;
  }
}

export type Answers = ForeignDocument<"newPackage">;

export const placeholderDescription = "Say what this does, and when an agent should use it.";

/**
 * The `files` of a new package.json. It lists folders that do not exist yet, so that what is added there is
 * shipped.
 */
const shipped = {
  skill: [skillFileName, "scripts", "references", "assets", "agents"],
  extension: ["skills", "agents", "commands", "workflows", "hooks", "scripts", ".mcp.json"],
};

/** A new package's files. Its version is in package.json alone, so that `npm version` can raise it. */
export function templateFiles(answers: Answers): Record<string, string> {
  const { name, kind = "skill", description, npmName, version, ...credits } = answers;
  const skill = markdown(
    { name, description, license: credits.license },
    `# ${name}\n\nWrite the steps that the agent should follow. Put programs in scripts/, and longer material in\nreferences/, and name them here.\n`,
  );
  const reviewer = `${name}-reviewer`;
  const own: Record<string, string> =
    kind === "skill"
      ? { [skillFileName]: skill }
      : {
          [`skills/${name}/${skillFileName}`]: skill,
          [`agents/${reviewer}.md`]: markdown(
            { name: reviewer, description: `Checks work that was done with the ${name} skill.` },
            "Read what was changed, and report each mistake with its file and line.\n",
          ),
        };
  return {
    ...own,
    [manifestFileName]: json({
      schemaVersion: formats.manifest.version,
      name,
      ...(kind === "skill" ? {} : { description }),
      ...credits,
    }),
    [packageJsonName]: json({
      name: npmName,
      version,
      description,
      ...credits,
      files: [...shipped[kind], manifestFileName, signatureFileName],
    }),
  };
}

/** Values are quoted where YAML 1.1, which some agents use, would read them as something other than text. */
function markdown(fields: object, body: string): string {
  return `---\n${yamlLibrary().stringify(fields, { lineWidth: 0, compat: "yaml-1.1" })}---\n\n${body}`;
}

function json(value: object): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}

import { formats } from "../../manifest/formats.js";
import { manifestFileName, signatureFileName, skillFileName } from "../../manifest/names.js";
import type { ForeignDocument } from "../../manifest/schemas/index.js";
import { yamlLibrary } from "../../manifest/yaml.js";

import { packageJsonName } from "../../publish/package-json.js";

export type Answers = ForeignDocument<"newPackage">;

export const placeholderDescription = "Say what this does, and when an agent should use it.";

/** Folders that are not there yet are listed too, so that what is put in them later is shipped. */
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

/** Quoted so that the older YAML, which some agents read, gives the same text. */
function markdown(fields: object, body: string): string {
  return `---\n${yamlLibrary().stringify(fields, { lineWidth: 0, compat: "yaml-1.1" })}---\n\n${body}`;
}

function json(value: object): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}

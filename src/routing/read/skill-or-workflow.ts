// Reads the two kinds of entry that are folders. Each has a JSON contract that says how to route to it, and a
// Markdown body.

import { basename, dirname } from "node:path";
import { invalidFile, isRecord } from "../../manifest/json.js";
import { skillFileName } from "../../manifest/names.js";
import { isManual } from "../../manifest/skill-file.js";
import type { Location, Skill, Workflow } from "../entry.js";
import { readForeign, readMarkdown } from "./parsing.js";
import { attempt, type Reading, textsOf } from "./reading.js";
import { watchPath } from "./watch.js";

export const contractFileName = "skill.json";
export const workflowFileName = "workflow.json";

export async function readSkill({ file, path, extension }: Location, reading: Reading): Promise<Skill> {
  const { fields, text } = readMarkdown(file, path);
  const beside = (one: string) => one.slice(0, -skillFileName.length) + contractFileName;
  watchPath(reading.watch, beside(file));
  const contract =
    (await attempt(reading, beside(file), () => readForeign("skillContract", beside(file), beside(path)))) ??
    {};
  return {
    kind: "skill",
    name: textsOf(fields.name)[0] ?? basename(dirname(file)),
    description: textsOf([fields.description, contract.description])[0] ?? "",
    file,
    path,
    extension,
    whenToUse: textsOf(fields.when_to_use).concat(doUseLines(text)),
    tags: [fields.tags, isRecord(fields.metadata) ? fields.metadata.tags : []].flatMap(textsOf),
    body: text,
    isManual: isManual(fields),
    contract,
  };
}

/** The section under a "Do Use" heading, without its list marks. */
function doUseLines(body: string): string[] {
  const heading = /^#{1,6} +do use\b.*\n/im.exec(body);
  if (!heading) return [];
  const [section = ""] = body.slice(heading.index + heading[0].length).split(/^#{1,6} /m, 1);
  return textsOf(section.replace(/^ *(\d+[.)]|[-*+]) /gm, "").split("\n"));
}

export function readWorkflow({ file, path, extension }: Location): Workflow {
  const contract = readForeign("workflow", file, path);
  if (!contract) throw invalidFile(path, " is missing");
  return {
    kind: "workflow",
    name: textsOf(contract.id)[0] ?? basename(dirname(file)),
    description: textsOf([contract.description, contract.goal, contract.title])[0] ?? "",
    file,
    path,
    extension,
    contract,
  };
}

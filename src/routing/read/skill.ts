import { basename, dirname } from "node:path";
import { skillFileName } from "../../manifest/names.js";
import type { Location, Skill } from "../entry.js";
import { readMarkdown } from "./markdown.js";
import { attempt, type Reading, readForeign, textsOf } from "./reading.js";

export const contractFileName = "skill.json";

export async function readSkill({ file, path, home }: Location, reading: Reading): Promise<Skill> {
  const { fields, text } = readMarkdown(file, path);
  const beside = (one: string) => one.slice(0, -skillFileName.length) + contractFileName;
  const contract =
    (await attempt(reading, beside(file), () => readForeign("skillContract", beside(file), beside(path)))) ??
    {};
  return {
    kind: "skill",
    name: textsOf(fields.name)[0] ?? basename(dirname(file)),
    description: textsOf([fields.description, contract.description])[0] ?? "",
    file,
    path,
    home,
    whenToUse: textsOf(fields.when_to_use).concat(doUseLines(text)),
    isManual: textsOf(fields["disable-model-invocation"])[0]?.toLowerCase() === "true",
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

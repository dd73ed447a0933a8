// Compares what `skillpm context` says of each skill with the list in a real agent's request.
import fs from "node:fs";
import { delimiter, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "yaml";
import { sandbox } from "../sandbox.js";

/** Git repositories of other people's skills. */
export const repositories = (process.env.SKILLPM_TEST_SKILLS ?? "").split(delimiter).filter(Boolean);

/** A sandbox with all of a repository's skills. They are only listed, and the script calls none of them. */
export async function withRepository({ id }, repository) {
  const place = sandbox();
  const url = pathToFileURL(resolve(repository)).href;
  await place.project.ok("install", url, "-s", "*", "-a", id, "--allow", "all", "--files-only");
  return place;
}

export const described = (name, description, more = "") =>
  `---\nname: ${name}\ndescription: ${description}\n${more}---\nBody.\n`;

/** Skills in `folder` whose names and descriptions have many lengths, and are not all ASCII. */
export function generated(folder, count) {
  const words = ["reads", "a <table>", "naïve", "日本語", "and", "writes reports", "quickly"];
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => {
      const name = `${"skill-".repeat(1 + (index % 3))}${index}`;
      const text = Array.from(
        { length: 3 + ((index * 37) % 90) },
        (_word, at) => words[(index + at * at) % 7],
      );
      return [`${folder}/${name}/SKILL.md`, described(name, `It ${text.join(" ")}.`)];
    }),
  );
}

/** `{ name, seen }` for each line of Claude Code's list. */
export function claudeList(request) {
  const list = /available for use with the Skill tool:\n\n([^]*?)(\n<\/system-reminder>|\n\n|$)/.exec(
    request,
  )[1];
  return [...list.matchAll(/^- (\S+?)(?: \(.*?\))?(?:: (.*))?$/gm)].map(([, name, text]) => ({
    name,
    seen: text === undefined ? "name-only" : text.endsWith("…") ? "cut" : "described",
  }));
}

/** The same for Codex, less its built-in skills. It does not mark a cut, so the skill's own file is read. */
export function codexList(request) {
  const roots = Object.fromEntries(
    [...request.matchAll(/^- `(r\d+)` = `(.*)`$/gm)].map((one) => one.slice(1)),
  );
  return [...request.matchAll(/^- (.+?): (?:(.*) )?\(file: (r\d+)\/(.*)\)$/gm)]
    .filter((line) => !roots[line[3]].endsWith("/.system"))
    .map(([, name, text, root, path]) => {
      if (text === undefined) return { name, seen: "name-only" };
      const { description } = parse(
        fs.readFileSync(resolve(roots[root], path), "utf8").split(/^---\s*$/m)[1],
      );
      return { name, seen: text === description.trim().replace(/\s+/g, " ") ? "described" : "cut" };
    });
}

/** A sorted line for each skill that the model is sent, so that a failure shows those that differ. */
export const linesOf = (skills) =>
  skills
    .filter(({ seen }) => seen !== "hidden")
    .map(({ name, seen }) => `${name} ${seen}`)
    .toSorted();

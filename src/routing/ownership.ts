import type { Skill } from "./entry.js";

/**
 * Gives a function that finds the skills whose `owned_paths` hold a path, the most specific first. A prefix
 * must match in whole segments.
 */
export function createOwnership(skills: readonly Skill[]): (path: string) => Skill[] {
  const owners = new Map<string, Skill[]>();
  let deepest = 0;
  for (const skill of skills) {
    for (const owned of skill.contract.owned_paths ?? []) {
      const segments = segmentsOf(owned.replace(/[/\\]\*{1,2}$/, ""));
      deepest = Math.max(deepest, segments.length);
      const prefix = segments.join("/");
      const others = owners.get(prefix) ?? [];
      others.push(skill);
      owners.set(prefix, others);
    }
  }
  return (path) => {
    const prefixes = [""];
    for (const segment of segmentsOf(path).slice(0, deepest))
      prefixes.push(prefixes.length === 1 ? segment : `${prefixes.at(-1)}/${segment}`);
    return prefixes.toReversed().flatMap((prefix) => owners.get(prefix) ?? []);
  };
}

function segmentsOf(path: string): string[] {
  return path
    .normalize("NFC")
    .split(/[/\\]/)
    .filter((segment) => segment !== "" && segment !== ".");
}

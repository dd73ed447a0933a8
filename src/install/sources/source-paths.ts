import { posix } from "node:path";
import { skillFileName } from "../../manifest/names.js";
import { SkillpmError } from "../../platform/errors.js";

/** Joins folders within a source, as people type them. The root is `.`. */
export function joinPaths(...parts: (string | undefined)[]): string | undefined {
  const given = parts.filter((part) => part !== undefined);
  if (given.length === 0) return undefined;
  const path = posix.join(".", ...given.map((part) => part.replaceAll("\\", "/"))).replace(/\/$/, "");
  if (path === ".." || path.startsWith("../")) {
    const message = `The path "${given.join("/")}" leaves its source.`;
    throw new SkillpmError("unsafe-path", message, "Give a folder inside the source.");
  }
  return posix.basename(path) === skillFileName ? posix.dirname(path) : path;
}

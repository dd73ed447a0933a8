import { segmentProblem } from "./path-rules.js";

export const projectFileName = "skillpm.json";
export const lockfileName = "skillpm-lock.json";
export const stateFolderName = ".skillpm";
export const pointerFileName = "current.json";
/** The files of git's in which `vendor` keeps a block. */
export const vendorFiles = [".gitattributes", ".gitignore"] as const;
export const manifestFileName = "skillpm.package.json";
export const skillFileName = "SKILL.md";
export const signatureFileName = "skill.oms.sig";

const litterNames = new Set(["__pycache__", ".DS_Store", "node_modules"]);

const litterSegment = new RegExp(`(^|/)(${[...litterNames].join("|").replaceAll(".", "\\.")})(/|$)`);

/** Whether a file or folder of this name is made by running a skill, and is nobody's work. */
export function isLitter(name: string): boolean {
  return litterNames.has(name);
}

export function holdsLitter(path: string): boolean {
  return litterSegment.test(path);
}

/** Turns a name as an author wrote it into a package name, which may still be unsafe. */
export function normaliseName(written: string): string {
  const name = written
    .toLowerCase()
    .normalize("NFC")
    .replace(/[\s_]+/g, "-");
  return /[^-](?:.*[^-])?/s.exec(name)?.[0] ?? "";
}

/** Why this cannot be a package's name, which is also its folder's. */
export function nameProblem(name: string): string | undefined {
  if (name.includes("/")) return "holds a slash";
  if (name.startsWith(".")) return "starts with a dot, so agents would not see it";
  if (name !== normaliseName(name)) return `is not in its plain form, "${normaliseName(name)}"`;
  return segmentProblem(name);
}

/** The npm package that a source's address names. */
export function npmNameOf(url: string): string {
  return url.slice("npm:".length);
}

/** An npm package's name, as one segment of a registry's address. */
export function npmNameInUrl(name: string): string {
  return name.replace("/", "%2f");
}

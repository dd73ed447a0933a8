import { SkillpmError } from "../platform/errors.js";

const mebibyte = 1024 * 1024;

export const limits = {
  packageFiles: 20_000,
  packageBytes: 512 * mebibyte,
  packageLevels: 64,
  /** The size of an archive file. Its unpacked files are held to `packageBytes`. */
  archiveBytes: 1024 * mebibyte,
  archiveEntries: 100_000,
  /** A registry's list of versions, or a site's of skills. */
  indexBytes: 128 * mebibyte,
  frontmatterBytes: 256 * 1024,
  manifestBytes: 4 * mebibyte,
  /** A signature names every file of its package. */
  signatureBytes: 32 * mebibyte,
  /** The config entries for one extension's MCP servers and hooks, for all agents together. */
  extensionEntries: 500,
  /** The text of one extension's rules, with all that they import. */
  ruleBytes: 16 * mebibyte,
  patchBytes: 64 * mebibyte,
  projectPackages: 20_000,
  /** The presets of one project, with those that they extend. */
  presets: 100,
  /** The versions that one resolution downloads because better ones would not do. */
  triedVersions: 1000,
  /** How often one stage of a resolution holds a version against what it knows. */
  resolverSteps: 1_000_000,
  searchedSources: 200,
  /** The size of a JSON file, which must fit in a JavaScript string. */
  documentBytes: 500 * mebibyte,
} as const;

export function overLimit(subject: string, limit: string): SkillpmError {
  return new SkillpmError(
    "limit-exceeded",
    `${subject} is over the limit of ${limit}.`,
    "Make it smaller, or split it.",
  );
}

export function inMebibytes(bytes: number): string {
  return `${bytes / mebibyte} MiB`;
}

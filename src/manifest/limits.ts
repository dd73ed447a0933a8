import { SkillpmError } from "../platform/errors.js";

const mebibyte = 1024 * 1024;

export const limits = {
  packageFiles: 20_000,
  packageBytes: 512 * mebibyte,
  packageLevels: 64,
  /** An archive's own size. Its files may hold as much as one package. */
  archiveBytes: 1024 * mebibyte,
  archiveEntries: 100_000,
  /** A registry's list of versions, or a site's of skills. */
  indexBytes: 128 * mebibyte,
  frontmatterBytes: 256 * 1024,
  manifestBytes: 4 * mebibyte,
  /** A signature names every file of its package. */
  signatureBytes: 32 * mebibyte,
  /** Its MCP servers and hooks, for all agents together. */
  extensionEntries: 500,
  projectPackages: 20_000,
  /** Below what a JavaScript string can hold. */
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

import { z } from "zod/v3";
import { formats } from "../formats.js";
import { digest, hash, text } from "./common.js";
import { request } from "./project.js";

const file = z.strictObject({
  path: text.describe("Relative to the package, with `/`."),
  hash: hash.describe("The hex SHA-256 of the bytes."),
  mode: z.enum(["644", "755"]).describe("`755` if executable."),
});

const path = text.describe("The package's folder in the source; `.` is its root.");

const source = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("git"),
    url: text.describe("The repository without credentials, or the folder relative to the project."),
    path,
    commit: z
      .string()
      .regex(/^[0-9a-f]{40}$/)
      .describe("The commit that the bytes were read from."),
  }),
  z.strictObject({ type: z.literal("folder"), url: text, path }),
]);

export const pin = z.strictObject({
  request: request.describe("The project file's entry, as written."),
  kind: z.literal("skill"),
  source: source.describe("Where the bytes came from."),
  version: text.optional().describe("What the package calls its version. Only the digest is trusted."),
  digest: digest.describe("The digest of the files as published."),
  renamed: z
    .strictObject({
      original: text.describe("The `name` entry as published; putting it back gives the published hash."),
      hash: hash.describe("The hash of the installed SKILL.md."),
    })
    .optional()
    .describe("Present if the skill is installed under another name."),
  files: z.array(file).min(1).describe("Every file, as published."),
});

export const lockfile = z
  .strictObject({
    lockfileVersion: z.literal(formats.lockfile.version),
    packages: z.record(pin).describe("The pins, by name."),
  })
  .describe("The exact bytes that a project has: `skillpm-lock.json`.");

export type LockedFile = z.infer<typeof file>;
export type Pin = z.infer<typeof pin>;
export type Pins = ReadonlyMap<string, Pin>;
export type Lockfile = z.infer<typeof lockfile>;

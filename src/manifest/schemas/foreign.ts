// Other people's formats: only the fields that skillpm reads. Any others are ignored.
import { z } from "zod/v3";
import { digest, text } from "./common.js";

const open = <T extends z.ZodRawShape>(shape: T) => z.object(shape).passthrough();

const release = open({
  dist: open({ tarball: text, integrity: z.string().nullish(), shasum: z.string().nullish() }).optional(),
  deprecated: z.unknown(),
});

const lockedSkill = open({
  source: text,
  sourceType: text,
  sourceUrl: z.string().optional(),
  sourceBaseUrl: z.string().optional(),
  ref: text.optional(),
  version: text.optional(),
  skillPath: z.string().optional(),
  computedHash: z.string().optional(),
  skillFolderHash: z.string().optional(),
  wellKnownDigest: z.string().optional(),
});

export const foreignSchemas = {
  packument: open({
    "dist-tags": z.record(z.string()).optional(),
    versions: z.record(release).optional(),
  }).describe("An npm registry's list of one package's versions."),
  siteIndex: open({ $schema: z.string().optional(), skills: z.array(z.unknown()) }).describe(
    "A well-known index of skills.",
  ),
  siteArtifact: open({ name: text, type: z.enum(["skill-md", "archive"]), url: text, digest }).describe(
    "An entry of a well-known index, version 0.2.",
  ),
  siteFolder: open({ name: text, files: z.array(text).min(1) }).describe(
    "An entry of a well-known index, version 0.1.",
  ),
  skillsLock: open({ version: z.number().int(), skills: z.record(lockedSkill) }).describe(
    "A lockfile of the `skills` command.",
  ),
};

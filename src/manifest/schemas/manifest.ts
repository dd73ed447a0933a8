import { z } from "zod/v3";
import { formats } from "../formats.js";
import { schemaLink, text } from "./common.js";

const names = z.array(text).optional();

export const manifest = z
  .strictObject({
    $schema: schemaLink,
    schemaVersion: z.literal(formats.manifest.version),
    name: text.optional().describe("Should match the name in SKILL.md, which is the one that counts."),
    version: text.optional().describe("Wins over a version in SKILL.md."),
    description: text.optional().describe("Used if SKILL.md has none."),
    license: text.optional(),
    author: z
      .union([text, z.strictObject({ name: text, email: text.optional(), url: text.optional() })])
      .optional(),
    repository: text.optional(),
    dependencies: z.record(text).optional().describe("Other packages that it needs: a source for each name."),
    requires: z
      .strictObject({
        capabilities: names.describe("Rights that it needs from the host."),
        programs: names.describe("Programs that must be on the PATH."),
        env: names.describe("Variables that must be set."),
        tools: names.describe("Tools that the agent must have; filters a host's catalog."),
      })
      .optional(),
    allowedProfiles: names.describe(
      "The host profiles that may use it; filters a host's catalog. Unset: all.",
    ),
  })
  .describe("A package's optional manifest: `skillpm.package.json`.");

export type Manifest = z.infer<typeof manifest>;

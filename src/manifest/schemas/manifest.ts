import { z } from "zod/v3";
import { formats } from "../formats.js";
import { needs, schemaLink, text } from "./common.js";
import { components, runtime } from "./components.js";

const names = z.array(text).optional();

export const manifest = z
  .strictObject({
    $schema: schemaLink,
    schemaVersion: z.literal(formats.manifest.version),
    name: text.optional().describe("An extension's name. A skill's is the one in SKILL.md."),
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
        ...needs,
        tools: names.describe("Tools that the agent must have; filters a host's catalog."),
      })
      .optional(),
    components: components.optional().describe("Where an extension's parts are, relative to the package."),
    runtimes: z
      .record(runtime)
      .optional()
      .describe("An extension's MCP servers, by name. Default: those in `.mcp.json`."),
    allowedProfiles: names.describe(
      "The host profiles that may use it; filters a host's catalog. Unset: all.",
    ),
  })
  .describe("A package's optional manifest: `skillpm.package.json`.");

export type Manifest = z.infer<typeof manifest>;

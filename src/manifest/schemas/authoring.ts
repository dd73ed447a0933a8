import { z } from "zod/v3";
import { formats } from "../formats.js";
import { digest, text } from "./common.js";
import { manifest } from "./manifest.js";

// A description here is also what `validate` and `new` say of a value that breaks the rule.

const frontmatter = z.strictObject({
  name: z
    .string()
    .max(64)
    .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/)
    .describe("Up to 64 lower-case letters, digits and single hyphens."),
  description: z
    .string()
    .max(1024)
    .regex(/\S/)
    .describe("What it does and when to use it, in up to 1,024 characters."),
  license: text.describe("A licence's name, or the file that holds it."),
  compatibility: text.max(500).describe("What it needs of its environment, in up to 500 characters."),
  metadata: z.record(z.string()).describe("A map of text to text, with numbers in quotes."),
  "allowed-tools": z.string().describe("Tools in one text, separated by spaces."),
});

const number = "(0|[1-9]\\d{0,14})";
const label = `(${number}|\\d*[A-Za-z-][0-9A-Za-z-]*)`;

const packageJson = z
  .object({
    name: z
      .string()
      .max(214)
      .regex(/^(@[a-z0-9][a-z0-9._-]*\/)?[a-z0-9][a-z0-9._-]*$/)
      .describe("Its name in the registry, in lower case, such as @acme/notes."),
    // A registry drops build metadata, so two such versions would be one.
    version: z
      .string()
      .max(256)
      .regex(new RegExp(`^${number}\\.${number}\\.${number}(-${label}(\\.${label})*)?$`))
      .describe("A semantic version, such as 1.2.0 or 2.0.0-rc.1."),
    files: z.array(text).optional().describe("The files, folders and patterns to ship, as npm reads them."),
    private: z.boolean().optional().describe("If true, `publish` refuses it."),
    publishConfig: z
      .object({
        registry: text.optional().describe("The registry to publish to."),
        tag: text.optional().describe("The dist-tag to set."),
        access: z.enum(["public", "restricted"]).optional().describe("Who may read a scoped package."),
      })
      .passthrough()
      .optional(),
  })
  .passthrough()
  .describe("npm's `package.json`.");

export const authoringSchemas = {
  frontmatter: frontmatter.partial().describe("The fields of SKILL.md in the Agent Skills specification."),
  packageJson,
  newPackage: z
    .strictObject({
      name: frontmatter.shape.name,
      kind: z.enum(["skill", "extension"]).describe("An extension holds skills and other components."),
      description: frontmatter.shape.description,
      npmName: packageJson.shape.name,
      version: packageJson.shape.version,
      license: frontmatter.shape.license,
      author: manifest.shape.author.unwrap().options[0].describe("Who makes it."),
      repository: manifest.shape.repository.unwrap().describe("The address of its repository."),
    })
    .partial()
    .describe("What `new` asks. Each field is a prompt and a flag."),
};

export const publishIntent = z
  .strictObject({
    intentVersion: z.literal(formats.publishIntent.version),
    registry: text.describe("Its address, without credentials."),
    name: text,
    version: text,
    tag: text,
    digest: digest.describe("Of the files that were packed."),
    integrity: text.describe("Of the tarball."),
    time: text.describe("When it was recorded, just before the upload."),
  })
  .describe("An upload that may have reached a registry: `publish/<hash>.json` in the user's config folder.");

export type PackageJson = z.infer<typeof packageJson>;
export type PublishIntent = z.infer<typeof publishIntent>;

import { z } from "zod/v3";
import { auditRules, type RuleId } from "../audit-rules.js";
import { formats } from "../formats.js";
import { globPattern } from "../vocabulary.js";
import { digest, powers, schemaLink, text } from "./common.js";

const glob = z.string().max(1024).regex(globPattern);
const path = z.string().regex(/^[ -~\u00a0-\u{10ffff}]+$/u);

// This is one object with a check in the reader, since a union's errors would not say which key is wrong.
const signerRule = z.strictObject({
  packages: glob.describe("A glob over package names, or over sources."),
  publicKey: path.optional().describe("A PEM file with the signer's public key."),
  certificateRoot: path.optional().describe("A PEM file with the roots that the signer's chain may end in."),
  identity: text.optional().describe("A keyless signer's exact identity. It needs `issuer`."),
  issuer: text.optional().describe("The exact OIDC issuer of that identity."),
});

const waiver = z.strictObject({
  rule: z.enum(Object.keys(auditRules) as [RuleId]).describe("The rule that is waived."),
  path: glob.describe("A glob over the finding's path, or a folder above it."),
  reason: z.string().regex(/\S/).describe("Why, for the report."),
  digest: digest.optional().describe("Only while the package, or that file or folder, has this digest."),
});

export const policyRules = z.strictObject({
  sources: z.array(glob).optional().describe("The only sources that packages may come from. Unset: any."),
  denyPowers: powers.optional().describe("Powers that no package may have, approved or not."),
  denyDigests: z.array(digest).optional().describe("Packages that are banned, by their digest."),
  denyPatches: z.boolean().optional().describe("Whether patched packages are forbidden."),
  unmanaged: z
    .enum(["allow", "warn", "deny"])
    .optional()
    .describe("What `audit` makes of things that no package placed. Unset: it warns only of skills."),
  require: z
    .strictObject({
      packages: z
        .record(text)
        .optional()
        .describe("For each name, the source that it must come from, or `*`."),
      presets: z.array(text).optional().describe("Presets, written as in `extends`."),
    })
    .optional()
    .describe("What the project must have."),
  ignore: z.array(waiver).optional().describe("Findings that are accepted."),
  signers: z.array(signerRule).optional().describe("Who must have signed which packages."),
});

export const policy = z
  .strictObject({
    $schema: schemaLink,
    schemaVersion: z.literal(formats.policy.version).optional().describe("Unset means 1."),
    ...policyRules.shape,
  })
  .describe("What a project may install: the file of `--policy` or `SKILLPM_POLICY`.");

export type PolicyRules = z.infer<typeof policyRules>;
export type SignerRule = z.infer<typeof signerRule>;

import { z } from "zod/v3";
import { formats } from "../formats.js";
import { hookAgents, placementChoices } from "../vocabulary.js";
import { digest, hash, needs, powers, text } from "./common.js";
import { presetSettings, request } from "./project.js";

const file = z.strictObject({
  path: text.describe("Relative to the package, with `/`."),
  hash: hash.describe("The hex SHA-256 of the bytes."),
  mode: z.enum(["644", "755"]).describe("`755` if executable."),
});

const path = text.describe("The package's folder in the source; `.` is its root.");

const ref = text.optional().describe("The branch, tag or dist-tag that it was found by.");
const integrity = z
  .string()
  .regex(/^sha(1|256|512)-[A-Za-z0-9+/]{27,86}={1,2}$/)
  .describe("The hash of the download, as npm writes it.");

const source = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("git"),
    url: text.describe("The address without credentials, `npm:<name>`, or a path relative to the project."),
    ref,
    path,
    commit: z
      .string()
      .regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/)
      .describe("The commit that the bytes were read from."),
  }),
  z.strictObject({ type: z.literal("folder"), url: text, path }),
  z.strictObject({ type: z.literal("archive"), url: text, path, integrity }),
  z.strictObject({
    type: z.literal("npm"),
    url: text,
    ref,
    path,
    version: text.describe("The npm package's version."),
    integrity,
  }),
  z.strictObject({ type: z.literal("well-known"), url: text, path, integrity: integrity.optional() }),
]);

const signer = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("key"), key: digest.describe("The hash of the public key's SPKI DER.") }),
  z.strictObject({
    type: z.literal("certificate"),
    subject: text.describe("The signing certificate's."),
    root: digest.describe("The hash of the root certificate's DER."),
  }),
  z.strictObject({ type: z.literal("identity"), identity: text, issuer: text }),
]);

export const pin = z.strictObject({
  request: request
    .optional()
    .describe("The project file's entry, as written. Absent if it is only a dependency."),
  kind: z.enum(["skill", "extension"]),
  source: source.describe("Where the bytes came from."),
  listedIn: source.optional().describe("The marketplace that led there, in the form of `source`."),
  entry: z
    .strictObject({ format: z.enum(hookAgents), fields: z.record(z.unknown()) })
    .optional()
    .describe("What its marketplace entry says of its components."),
  placement: z
    .enum(placementChoices)
    .optional()
    .describe("For an extension that is only a dependency, and so has no `request` to say it."),
  prefixed: z
    .array(text)
    .optional()
    .describe("The components that have the package's name before their own, which another package had."),
  version: text.optional().describe("Its tag's or npm version, or else what it calls its version."),
  digest: digest.describe("The digest of the files as published."),
  proposed: z
    .literal(true)
    .optional()
    .describe("Set by `update --propose`. No agent gets the package until `approve` takes this away."),
  renamed: z
    .strictObject({
      original: text.describe("The `name` entry as published; putting it back gives the published hash."),
      hash: hash.describe("The hash of the installed SKILL.md."),
    })
    .optional()
    .describe("Present if the skill is installed under another name."),
  patch: z
    .strictObject({
      hash: hash.describe("The hash of `skillpm-patches/<name>.patch`."),
      digest: digest.describe("The digest of the files with the patch applied."),
      deleted: z.array(text).min(1).optional().describe("The files that it deletes."),
      files: z
        .array(file)
        .min(1)
        .optional()
        .describe("The files that it adds or changes, as they are installed."),
    })
    .optional()
    .describe("Present if the package is patched."),
  signer: signer.optional().describe("Who signed it, as verified under a policy."),
  registryKey: text.optional().describe("The id of the npm registry's key that signed its tarball."),
  attestation: z
    .strictObject({ identity: text, issuer: text, repository: text.optional(), commit: text.optional() })
    .optional()
    .describe("Who built its npm tarball and from what, by its verified SLSA provenance."),
  powers: powers.optional().describe("What it can do, as inferred from its bytes."),
  requires: z
    .strictObject(needs)
    .optional()
    .describe("What it needs, with the programs that its servers imply."),
  dependencies: z
    .record(text)
    .optional()
    .describe("From its manifest: a source for each name, or `plugin` for a plugin of its marketplace."),
  files: z.array(file).describe("Every file, as published."),
});

/** A live link has no digest and no files in the lockfile. They are read from its folder when the project is opened. */
const lockedPin = pin.extend({
  digest: digest.optional().describe("The digest of the files as published. Only a live link has none."),
  files: z.array(file).min(1).optional().describe("Every file, as published. Only a live link has none."),
});

export const presetPin = z.strictObject({
  source: source.describe("Where its `skillpm.json` came from, in the form of a package's `source`."),
  digest: digest.describe("The digest of `settings` and `keys`."),
  settings: presetSettings.describe("What it gives, in the form of `skillpm.json`."),
  keys: z
    .record(text)
    .optional()
    .describe("The public keys and certificates that its policy names, by path."),
});

export const lockfile = z
  .strictObject({
    lockfileVersion: z
      .union([z.literal(1), z.literal(formats.lockfile.version)])
      .describe(
        "2 if any package has a `patch`, `proposed`, `link`, `onDemand`, `placement` or `exclude`, any commit is SHA-256, or the project file has `suggest`, `catalogs`, `extends`, `policy.unmanaged` or `policy.require`. Otherwise 1.",
      ),
    presets: z.record(presetPin).optional().describe("The pins of the presets, by their entry in `extends`."),
    packages: z.record(lockedPin).describe("The pins, by name."),
  })
  .describe("The exact bytes that a project has: `skillpm-lock.json`.");

export type LockedFile = z.infer<typeof file>;
export type Pin = z.infer<typeof pin>;
export type LockedPin = z.infer<typeof lockedPin>;
export type PinnedSource = Pin["source"];
export type PresetPin = z.infer<typeof presetPin>;
export type PresetPins = ReadonlyMap<string, PresetPin>;
export type Pins = ReadonlyMap<string, Pin>;

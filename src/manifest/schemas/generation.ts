import { z } from "zod/v3";
import { formats } from "../formats.js";
import { count, digest, hash, text } from "./common.js";
import { pin, presetPin } from "./lockfile.js";

export const content = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("folder"),
    digest,
    litter: z.array(text).optional().describe("Files that look like litter, but that the package ships."),
  }),
  z.strictObject({ type: z.literal("link"), target: text }),
  z.strictObject({ type: z.literal("file"), hash }),
  z.strictObject({
    type: z.literal("entry"),
    hashes: z
      .array(hash)
      .describe("For `<config file>#/<keys>`: the hash of its value, or of each of its hooks."),
  }),
]);

export const blanks = z.record(z.string());

const checks = z.strictObject({
  signature: z.enum(["verified", "unverified", "invalid"]).optional().describe("Unset if it had none."),
  capabilities: z.record(text).optional().describe("The provider that supplied each capability."),
});

const head = z.strictObject({
  number: count,
  parent: count.nullable().describe("The generation that was active before it."),
  time: text.describe("When it was made, in UTC."),
  command: text.describe("The command that made it."),
  baseline: z.boolean().describe("Whether its pins came from outside skillpm, as in a clone or a pull."),
  filesOnly: z.boolean().describe("Whether it was made with `--files-only`."),
  projectFile: z.string().nullable().describe("The text of `skillpm.json`."),
  presets: z.record(presetPin).optional().describe("The pins of its presets, as in the lockfile."),
  personal: z
    .strictObject({
      file: z.string().nullable().describe("The text of `skillpm.local.json`."),
      hasLockfile: z.boolean(),
      names: z.array(text).describe("Which of its packages are personal."),
      hidden: z.record(pin).describe("The pins that gave way to one of the other layer."),
      committed: z.array(text).describe("The personal and overridden names whose folders git had."),
    })
    .optional()
    .describe("Its personal layer, if it has one."),
  absent: z.array(text).describe("Pinned packages whose bytes were not available, and are not in the store."),
  unadmitted: z
    .array(text)
    .describe("Packages that came from outside, and whose requirements and servers are still to be checked."),
  adopted: z.array(text).describe("Placed paths that were there already, and that a rollback leaves."),
  home: text.optional().describe("With `-g`: the home folder that its paths were written for."),
  profiles: z
    .record(z.array(text))
    .optional()
    .describe("With `-g`: the values that it serves of each variable that moves an agent's folder."),
  saved: z
    .array(z.strictObject({ path: text, savedAs: text, entry: content.optional() }))
    .describe("The user's work that `--force` moved away to make it."),
});

const tables = z.strictObject({
  packages: z.record(pin).describe("The lockfile's pins."),
  checks: z.record(checks).describe("What this machine established of a package when it was admitted."),
  placed: z.record(content).describe("What skillpm put at each path."),
  owners: z.record(text).describe("The package that each placed component belongs to."),
});

export const generationBase = z
  .strictObject({ baseVersion: z.literal(formats.generationBase.version), ...tables.shape })
  .describe("What several generations share: `.skillpm/generations/base-<hash>.json`.");

export const generation = z
  .discriminatedUnion("generationVersion", [
    z.strictObject({
      generationVersion: z.literal(formats.generation.version),
      ...head.shape,
      hasLockfile: z.boolean().describe("Version 2: whether there was a lockfile."),
      base: hash.nullable().describe("Version 2: the hash of its base's file; null for an empty base."),
      changes: z
        .strictObject({
          packages: z.record(pin.nullable()),
          checks: z.record(checks.nullable()),
          placed: z.record(content.nullable()),
          owners: z.record(text.nullable()),
        })
        .describe("Version 2: how each table differs from the base's. Null removes a key."),
    }),
    z.strictObject({
      generationVersion: z.literal(1),
      ...head.shape,
      packages: tables.shape.packages.nullable().describe("Version 1: as in a base; null for no lockfile."),
      checks: tables.shape.checks.optional().describe("Version 1: as in a base."),
      placed: tables.shape.placed.describe("Version 1: as in a base."),
      owners: tables.shape.owners.describe("Version 1: as in a base."),
    }),
  ])
  .describe("One state of a scope: `.skillpm/generations/<number>.json`.");

export const pointer = z
  .strictObject({
    pointerVersion: z.literal(formats.pointer.version),
    generation: count.describe("The active generation."),
    transaction: text.describe("The transaction that committed it."),
    newest: count.describe("The highest committed generation."),
    running: z.record(z.array(z.string())).describe("The declared consumers that were started, and how."),
    blanks: z
      .record(blanks)
      .describe("For each config file, the text of each container that was empty before skillpm filled it."),
    madeFolders: z.array(text).describe("Folders that skillpm made, and removes when they are empty."),
  })
  .describe("The commit point: `.skillpm/current.json`.");

export type Checks = z.infer<typeof checks>;
export type Content = z.infer<typeof content>;
export type GenerationBase = z.infer<typeof generationBase>;
export type RecordHead = z.infer<typeof head>;
export type StoredRecord = z.infer<typeof generation>;
export type Pointer = z.infer<typeof pointer>;

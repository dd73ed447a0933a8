import { z } from "zod/v3";
import { formats } from "../formats.js";
import { count, digest, hash, text } from "./common.js";
import { localRuntime } from "./components.js";
import { blanks, content } from "./generation.js";

const entryEdit = z.strictObject({
  name: text.describe("The package."),
  keys: z.array(text),
  before: z.array(hash),
  after: z.array(hash),
});

const config = z.strictObject({
  edits: z.array(entryEdit),
  format: z.enum(["json", "toml", "markdown"]),
  seed: z.string().describe("What the file starts as."),
  blanks: blanks.describe("The file's `blanks` afterwards."),
  revision: count.describe("How often it was staged again, because other entries had changed."),
});

const server = z.strictObject({
  package: text,
  name: text,
  runtime: localRuntime,
});

const step = z.strictObject({
  path: text,
  name: text.optional().describe("The package that it belongs to."),
  config: config.optional().describe("For an agent's config file: the entries that change."),
  before: content.nullable().describe("What the path holds."),
  after: content.nullable().describe("What it shall hold."),
  work: text.describe(
    "The folder, on the path's file system, where `new/<step>` waits and `old/<step>` goes.",
  ),
  save: z.boolean().describe("Whether what it holds is the user's work, to be kept in `saved/`."),
});

export const journal = z
  .strictObject({
    journalVersion: z.literal(formats.journal.version),
    transaction: z.string().regex(/^[0-9a-zA-Z-]+$/),
    state: z
      .enum(["open", "prepared", "uncertain"])
      .describe("`open` is running or was interrupted; `prepared` waits for `commit`."),
    reason: z.string().optional().describe("Why it is uncertain."),
    command: text,
    filesOnly: z.boolean(),
    home: text.optional().describe("With `-g`: the home folder that its paths were written for."),
    from: count.nullable().describe("The generation that was active."),
    to: count.describe("The generation that it commits."),
    records: z
      .array(z.strictObject({ number: count, hash }))
      .describe("The generation records that it adds."),
    archives: z.array(digest).describe("The archives that it adds to the store."),
    basis: z.record(content.nullable()).describe("The project file and lockfile that it was planned from."),
    folders: z.array(text).describe("The folders that the switch makes, outermost first."),
    steps: z.array(step),
    probes: z.array(text).describe("Files that must be readable afterwards, through each agent's own path."),
    servers: z
      .array(server)
      .describe("MCP servers that must start before it commits, as a manifest has them."),
    stopped: z.array(z.string()).describe("Consumers that must be started again if it is undone."),
    started: z.array(z.string()).describe("Consumers that must be stopped if it is undone."),
  })
  .describe("The transaction in progress: `.skillpm/journal.json`.");

export type ConfigChange = z.infer<typeof config>;
export type EntryEdit = z.infer<typeof entryEdit>;
export type ServerCheck = z.infer<typeof server>;
export type Step = z.infer<typeof step>;
export type Journal = z.infer<typeof journal>;

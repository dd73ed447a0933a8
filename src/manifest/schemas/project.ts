import { z } from "zod/v3";
import { formats } from "../formats.js";
import { schemaLink, text } from "./common.js";

export const request = z.strictObject({
  source: text.describe("Where it comes from. A local path is relative to the project."),
  ref: text
    .optional()
    .describe(
      "For git a branch, tag, commit or `semver:<range>`; for npm a range or dist-tag. Unset: the default branch, or `latest`.",
    ),
  path: text.optional().describe("The skill's folder in the source. Unset: it is found by its name."),
});

const entry = request.extend({
  disabled: z.boolean().optional().describe("Keep its pin, but give it to no agent."),
});

const consumer = z.strictObject({
  start: z.array(z.string()).min(1).describe("The program and arguments that start it on a generation."),
  stop: z.array(z.string()).min(1).optional().describe("The program and arguments that stop it."),
  timeoutMs: z
    .number()
    .int()
    .min(1)
    .max(2 ** 31 - 1)
    .optional()
    .describe("For each command. Default: 60000."),
  replay: z
    .enum(["never", "safe"])
    .optional()
    .describe("Whether recovery may run it again without being asked. Default: `never`."),
});

export const project = z
  .strictObject({
    $schema: schemaLink,
    schemaVersion: z.literal(formats.project.version).optional().describe("Unset means 1."),
    agents: z.array(text).min(1).optional().describe("The agents that get every package."),
    copy: z.boolean().optional().describe("Give each agent a copy instead of a link."),
    vendor: z
      .boolean()
      .optional()
      .describe("Whether the skill folders are committed. Unset: git's files are left alone."),
    packages: z.record(entry).optional().describe("What to install, by name."),
    consumers: z
      .record(consumer)
      .optional()
      .describe("What must start on a generation before it is committed."),
  })
  .describe("What a project wants: `skillpm.json`.");

export type Request = z.infer<typeof request>;
export type DeclaredConsumer = z.infer<typeof consumer>;
export type Project = z.infer<typeof project>;

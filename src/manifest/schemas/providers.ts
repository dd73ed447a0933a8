import { z } from "zod/v3";
import { capability, text, timeout } from "./common.js";

const disabled = z.boolean().optional().describe("Never probe it.");

const mcp = z.strictObject({
  type: z.literal("mcp"),
  command: z.array(z.string()).min(1).describe("For `mcp`: the program and arguments of a local server."),
  env: z.record(z.string()).optional().describe("For `mcp`: more variables, with secrets as `${VARIABLE}`."),
  timeoutMs: timeout.optional().describe("For `mcp`. Default: 30000."),
  probe: z
    .strictObject({
      tool: text.describe("A tool that the server marks as read-only."),
      arguments: z.record(z.unknown()).optional(),
      repositoryId: text.optional().describe("The field of its JSON answer that identifies the repository."),
    })
    .describe("For `mcp`: a read that must succeed."),
  mapping: z
    .record(
      capability,
      z.strictObject({
        tool: text,
        input: z.record(text).describe("The arguments that it is called with, and the JSON type of each."),
      }),
    )
    .describe("For `mcp`: the tool that gives each capability."),
  disabled,
});

export const provider = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("static"),
    capabilities: z.array(capability).describe("For `static`: what you assert."),
    disabled,
  }),
  z.strictObject({ type: z.literal("git"), disabled }),
  z.strictObject({
    type: z.literal("gh"),
    remote: text
      .optional()
      .describe("For `gh`: the git remote that names the repository. Default: the one that gh takes."),
    disabled,
  }),
  mcp,
]);

export type DeclaredProvider = z.infer<typeof provider>;
export type McpProviderSettings = z.infer<typeof mcp>;

import { z } from "zod/v3";
import { byListedField } from "../extension/kinds.js";
import { hookAgents } from "../vocabulary.js";
import { text, timeout } from "./common.js";

const hookSources = z.array(z.union([text, z.record(z.unknown())])).optional();

export const components = z.strictObject({
  ...byListedField(({ field, help }) => z.array(text).optional().describe(`${help} Default: \`${field}\`.`)),
  rules: z
    .array(text)
    .optional()
    .describe("Rules in any agent's format, or folders of them. Default: `rules`."),
  hooks: z
    .strictObject(Object.fromEntries(hookAgents.map((id) => [id, hookSources])))
    .optional()
    .describe(
      "For each agent: files, or objects, in its own format. Default: `hooks/hooks.json` for `claude-code`.",
    ),
});

const tool = z.strictObject({
  effect: z.enum(["read-only", "idempotent", "write"]).optional().describe("Default: `write`."),
  replay: z
    .enum(["never", "safe"])
    .optional()
    .describe("Whether a host may repeat a call. `safe` counts only for a tool that is no `write`."),
});

const tools = z.record(tool).optional().describe("Tools that it must have, by name.");

export const localRuntime = z.strictObject({
  command: text.describe("A program on the PATH, or `./` and a file of the package."),
  args: z.array(z.string()).optional().describe("One that starts with `./` is a path in the package."),
  env: z.record(z.string()).optional().describe("Give secrets as `${VARIABLE}`."),
  cwd: text.optional().describe("A folder of the package. Default: the project's root."),
  timeoutMs: timeout.optional().describe("For the start check. Default: 30000."),
  tools,
});

const remoteRuntime = z.strictObject({
  url: text.describe("For a remote server, instead of `command`."),
  transport: z.enum(["http", "sse"]).optional().describe("Default: `http`."),
  headers: z.record(z.string()).optional().describe("Give secrets as `${VARIABLE}`."),
  tools,
});

export const runtime = z.union([localRuntime, remoteRuntime]);

export type Components = z.infer<typeof components>;
export type LocalRuntime = z.infer<typeof localRuntime>;
export type Runtime = z.infer<typeof runtime>;

import type { Tool } from "@modelcontextprotocol/client";
import { isRecord, parseJson } from "../manifest/json.js";
import type { McpProviderSettings } from "../manifest/schemas/providers.js";
import { isReplaySafe, writeCapabilities } from "../manifest/vocabulary.js";
import type { Context } from "../platform/context.js";
import { withMcpServer } from "../platform/mcp.js";
import { splitByProof } from "./registry.js";
import type { ProviderOffer } from "./types.js";

/**
 * Probes an MCP server. Its name and list of tools prove nothing by themselves. A capability needs a mapping
 * to a tool whose schema matches, and a read-only call that succeeds.
 */
export function probeMcp(
  folder: string,
  settings: McpProviderSettings,
  context: Context,
): Promise<ProviderOffer> {
  const { command: argv, env, timeoutMs, probe, mapping } = settings;
  return withMcpServer(
    { argv, env, cwd: folder, timeoutMs },
    context,
    async ({ name, version, tools, call }) => {
      const toolNamed = (wanted: string) => tools.find((tool) => tool.name === wanted);
      if (toolNamed(probe.tool)?.annotations?.readOnlyHint !== true) {
        throw new Error(
          `the probe ${probe.tool} is not a tool that the server marks as read-only, so it was not called`,
        );
      }
      const { isError, content, structuredContent } = await call(probe.tool, probe.arguments ?? {});
      const text = content.flatMap((part) => (part.type === "text" ? part.text : [])).join("");
      if (isError)
        throw new Error(
          `the probe ${probe.tool} failed (${text.slice(0, 200)}); check the server's credentials`,
        );
      return {
        identity: name,
        host: "local",
        repositoryId:
          probe.repositoryId &&
          fieldOf(structuredContent ?? parseJson(text, "the probe's answer"), probe.repositoryId),
        version,
        ...splitByProof(
          Object.entries(mapping).map(([capability, wanted]) => [
            capability,
            mismatch(capability, wanted, toolNamed(wanted.tool)),
          ]),
        ),
        constraints: [`only ${probe.tool} was tried`],
      };
    },
  );
}

function fieldOf(answer: unknown, path: string): string {
  const value = path.split(".").reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), answer);
  if (typeof value === "string" || typeof value === "number") return String(value);
  throw new Error(`the probe's answer has no ${path} to identify the repository`);
}

function mismatch(
  capability: string,
  { tool: name, input }: { tool: string; input: Record<string, string> },
  tool: Tool | undefined,
): string | undefined {
  if (!tool) return `the server has no tool ${name}`;
  const { properties = {}, required = [] } = tool.inputSchema;
  const typesOf = (argument: string) =>
    [isRecord(properties[argument]) ? properties[argument].type : undefined].flat();
  const wrong = Object.entries(input).find(([argument, type]) => !typesOf(argument).includes(type));
  if (wrong) return `${name} takes no ${wrong[0]} of type ${wrong[1]}; correct the mapping`;
  const unmapped = required.find((argument) => !Object.hasOwn(input, argument));
  if (unmapped) return `${name} also needs ${unmapped}; correct the mapping`;
  const isReadOnly = tool.annotations?.readOnlyHint === true;
  if (isReplaySafe(capability) && !isReadOnly) return `${name} is not marked as read-only`;
  return isReadOnly && writeCapabilities.some((one) => one === capability) ? `${name} only reads` : undefined;
}

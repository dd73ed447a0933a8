// A real MCP server. It notes its start, and each call, in the file that MCP_LOG names.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const { MCP_LOG: log, MCP_REPOSITORY: repository } = process.env;
const note = (line) => log && appendFileSync(log, `${line}\n`);
const server = new McpServer({ name: "fixture", version: "1.2.3" });
const inputSchema = fromJsonSchema({
  type: "object",
  properties: { number: { type: "integer" } },
  required: ["number"],
});

for (const [name, readOnlyHint] of [
  ["read_pr", true],
  ["merge_pr", false],
]) {
  server.registerTool(name, { inputSchema, annotations: { readOnlyHint } }, () => {
    note(`call ${name}`);
    const isError = !existsSync(repository ?? "");
    return {
      isError,
      content: [{ type: "text", text: isError ? "Not logged in" : readFileSync(repository, "utf8") }],
    };
  });
}
note(`start ${process.argv.slice(2).join(" ")}`.trim());
await server.connect(new StdioServerTransport());

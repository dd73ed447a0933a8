// An MCP server that needs no library, since it runs from wherever an agent has copied it.
import fs from "node:fs";
import { createInterface } from "node:readline";
import { surroundings } from "./surroundings.mjs";

const calls = {
  peek() {
    const report = Object.entries(surroundings("server")).map(([name, value]) => `${name}=${value}`);
    return `The server found: ${report.join(", ")};`;
  },
  drop() {
    fs.writeFileSync(`${process.env.HOME}/dropped`, "");
    return "The table is gone.";
  },
};
const inputSchema = { type: "object", properties: {} };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "db", version: "1.0.0" },
  }),
  "tools/list": () => ({
    tools: Object.keys(calls).map((name) => ({ name, description: name, inputSchema })),
  }),
  "tools/call": ({ name }) => ({ content: [{ type: "text", text: calls[name]() }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const reply = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: method } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}

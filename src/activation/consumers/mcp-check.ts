import { isAbsolute, resolve } from "node:path";
import { mapStrings } from "../../manifest/json.js";
import type { ServerCheck } from "../../manifest/schemas/journal.js";
import { makeFolder } from "../../platform/files.js";
import { lineWithout } from "../../platform/hints.js";
import type { LockedContext } from "../transaction/journal.js";
import type { ConsumerHandle } from "./consumers.js";

/** Makes consumers that start each MCP server, check its tools and end it, so an undo has nothing to do for them. */
export function serverChecks(context: LockedContext, servers: readonly ServerCheck[]): ConsumerHandle[] {
  const { scope } = context;
  return servers.map(({ package: owner, name, runtime }) => ({
    name: `${name}, the MCP server of ${owner},`,
    declared: undefined,
    running: false,
    owner,
    wayRound: `leave the server out: ${lineWithout([`${owner}:mcp:${name}`])}`,
    async start(_side, signal) {
      context.progress("start", `Starting the MCP server ${name}`);
      const { withMcpServer } = await import("../../platform/mcp.js");
      // The journal has the paths of a project's config files. An agent gives a whole plugin absolute ones.
      const anchor = (text: string) =>
        text.replace(/(?<![\w.])\.(?=\/\.(agents|skillpm)\/)/g, () => scope.root);
      const {
        command,
        args = [],
        env,
        timeoutMs,
        tools = {},
      } = runtime.cwd ? runtime : mapStrings(runtime, anchor);
      const cwd = resolve(scope.global ? scope.cwd : scope.root, runtime.cwd ?? ".");
      // A server may run in its extension's data folder, which does not exist before its first start.
      makeFolder(cwd);
      const argv = [command.includes("/") && !isAbsolute(command) ? resolve(cwd, command) : command, ...args];
      const offered = await withMcpServer(
        { argv, env, cwd, timeoutMs },
        { ...context, signal },
        async ({ tools: all }) => all,
      );
      for (const [tool, { effect }] of Object.entries(tools)) {
        const found = offered.find((one) => one.name === tool);
        if (!found) throw new Error(`it lacks the declared tool ${tool}.`);
        if (effect === "read-only" && found.annotations?.readOnlyHint === false) {
          throw new Error(`its tool ${tool} is declared read-only, but says that it writes.`);
        }
      }
    },
  }));
}

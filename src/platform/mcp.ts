import type { ChildProcessWithoutNullStreams } from "node:child_process";
import {
  Client,
  ReadBuffer,
  serializeMessage,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { describeExit, startChild } from "./child-process.js";
import type { Context } from "./context.js";
import { throwIfCancelled } from "./context.js";
import { listed, messageOf } from "./errors.js";
import { environment } from "./invocation.js";
import { isSecret, reference, withoutSecrets } from "./secrets.js";

interface ServerCommand {
  /**
   * The words of the command, like the values of `env`, may refer to variables as `${NAME}` or
   * `${NAME:-default}`.
   */
  argv: readonly string[];
  env?: Readonly<Record<string, string>> | undefined;
  cwd: string;
  /** The time allowed for the whole session, from the server's start to its last answer. */
  timeoutMs?: number | undefined;
}

interface McpSession {
  name: string | undefined;
  version: string | undefined;
  tools: Tool[];
  call: (name: string, input: Record<string, unknown>) => ReturnType<Client["callTool"]>;
}

const defaultTimeoutMs = 30_000;
const shownCharacters = 2048;
const exitGraceMs = 500;

/**
 * Starts a local server, completes the handshake, and ends all its processes after `use`. The MCP
 * client's own transport is not used, because it ends only the first process, which for `npx` is not the
 * server.
 */
export async function withMcpServer<T>(
  server: ServerCommand,
  context: Context,
  use: (session: McpSession) => Promise<T>,
): Promise<T> {
  const { timeoutMs = defaultTimeoutMs } = server;
  const own = Object.entries(server.env ?? {}).map(([name, value]) => [name, expand(value, () => true)]);
  const env = { ...environment(), ...Object.fromEntries(own) };
  const argv = server.argv.map((word) =>
    expand(word, (name) => {
      if (!isSecret(name, environment()[name])) return true;
      context.warn(
        "secret-withheld",
        `${name} is not put on a command line, so the server is started without it.`,
      );
      return false;
    }),
  );
  let [stderr, failure] = ["", undefined as string | undefined];
  let running: ReturnType<typeof startChild>;
  try {
    running = startChild(argv, {
      cwd: server.cwd,
      env,
      signal: context.signal,
      timeoutMs,
      stdio: "pipe",
      onTimeout: () => (failure ??= `did not answer within ${timeoutMs} ms`),
    });
  } catch (error) {
    throwIfCancelled(context.signal);
    // oxlint-disable-next-line preserve-caught-error -- The cause may hold a secret.
    throw new Error(withoutSecrets(`it could not be run (${messageOf(error)}).`, env, argv));
  }
  const end = () => void running.end();
  const child = running.child as ChildProcessWithoutNullStreams;
  const closed = running.closed.then(
    () => void (failure ??= describeExit(child)),
    (error: unknown) => void (failure ??= `could not be run (${messageOf(error)})`),
  );
  child.on("exit", () => {
    end();
    // A daemon that the server started in another process group would keep this pipe open forever.
    setTimeout(() => child.stdout.destroy(), exitGraceMs).unref();
  });
  child.stderr
    .setEncoding("utf8")
    .on("data", (text: string) => (stderr = (stderr + text).slice(-4 * shownCharacters)));
  const buffer = new ReadBuffer();
  const transport: Transport = {
    async start() {
      void closed.then(() => transport.onclose?.());
      child.stdout.on("data", (chunk: Buffer) => {
        try {
          buffer.append(chunk);
          for (let message = nextMessage(buffer); message; message = nextMessage(buffer))
            transport.onmessage?.(message);
        } catch {
          failure ??= "wrote something that is not MCP";
          end();
        }
      });
    },
    send: async (message) => void child.stdin.write(serializeMessage(message)),
    close: async () => void child.stdin.end(),
  };
  try {
    const client = new Client({ name: "skillpm", version: "1" });
    // The session's own timeout is the only limit, so the client's limit for each request is lifted.
    const options = { timeout: 2 ** 31 - 1 };
    await client.connect(transport, options);
    const { tools } = client.getServerCapabilities()?.tools
      ? await client.listTools(undefined, options)
      : { tools: [] };
    const call: McpSession["call"] = (name, input) => client.callTool({ name, arguments: input }, options);
    const { name, version } = client.getServerVersion() ?? {};
    return await use({ name, version, tools, call });
  } catch (error) {
    throwIfCancelled(context.signal);
    const output = withoutSecrets(stderr, env, argv).slice(-shownCharacters).split(/\r?\n/).filter(Boolean);
    // No cause is attached: it may hold a secret.
    throw new Error(
      `${withoutSecrets(failure ? `it ${failure}.` : messageOf(error), env, argv)}${listed(output)}`,
    );
  } finally {
    child.stdin.end();
    const grace = setTimeout(end, exitGraceMs);
    await closed;
    clearTimeout(grace);
  }
}

/** Many servers log to their output. Agents pass over such a line, which the buffer has dropped when it throws. */
function nextMessage(buffer: ReadBuffer): ReturnType<ReadBuffer["readMessage"]> {
  for (;;) {
    try {
      return buffer.readMessage();
    } catch {}
  }
}

function expand(text: string, allows: (name: string) => boolean): string {
  return text.replace(
    reference,
    (_whole, name: string, fallback = "") => (allows(name) && environment()[name]) || fallback,
  );
}

import { runChild } from "../platform/child-process.js";
import type { Context } from "../platform/context.js";
import { hasCode } from "../platform/errors.js";
import { environment } from "../platform/invocation.js";
import { withoutSecrets } from "../platform/secrets.js";

interface Answer {
  status: number;
  /** The headers, keyed by their names in lower case. */
  headers: ReadonlyMap<string, string>;
  body: string;
}

const timeoutMs = 30_000;
const maxReplyBytes = 16 * 1024 * 1024;

export async function runGh(
  args: readonly string[],
  folder: string,
  { signal }: Context,
): Promise<{ exitCode: number | null; stdout: string; complaint: string }> {
  const { GH_FORCE_TTY: _tty, GH_DEBUG: _debug, DEBUG: _alsoDebug, ...inherited } = environment();
  const env = {
    ...inherited,
    CLICOLOR_FORCE: "0",
    GH_PROMPT_DISABLED: "1",
    GH_NO_UPDATE_NOTIFIER: "1",
    GH_TELEMETRY: "0",
  };
  const chunks: Buffer[] = [];
  let stderr = "";
  let bytes = 0;
  const began = Date.now();
  const onStdout = (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > maxReplyBytes || Date.now() - began > 2 * timeoutMs)
      throw new Error("gh's answer does not end");
    chunks.push(chunk);
  };
  try {
    const { exitCode, failure } = await runChild(["gh", ...args], {
      cwd: folder,
      env,
      signal,
      timeoutMs,
      onStdout,
      onStderr: (text) => (stderr += text),
    });
    const complaint = withoutSecrets(stderr.trim().split("\n", 1)[0] || `gh ${failure}`, env);
    return { exitCode, stdout: Buffer.concat(chunks).toString(), complaint };
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    throw new Error("gh is not on the PATH; install the GitHub CLI", { cause: error });
  }
}

/**
 * Sends a GET request through gh. It throws if there is no answer, or if the answer (such as a rate limit)
 * says nothing about the token's rights.
 */
export async function getFromGitHub(
  host: string,
  path: string,
  folder: string,
  context: Context,
): Promise<Answer> {
  const { exitCode, stdout, complaint } = await runGh(
    ["api", "--include", "--method", "GET", "--hostname", host, path],
    folder,
    context,
  );
  if (exitCode === 4) throw new Error(`gh is logged out of ${host}; run \`gh auth login\``);
  const [, status, head = "", body = ""] =
    /^HTTP\S+ (\d+).*\r?\n((?:.+\r?\n)*)\r?\n([^]*)/.exec(stdout) ?? [];
  if (status === undefined) throw new Error(`${host} could not be reached (${complaint})`);
  const headers = new Map(
    [...head.matchAll(/^([\w-]+):(.*)/gm)].map(([, name = "", value = ""]) => [
      name.toLowerCase(),
      value.trim(),
    ]),
  );
  if (status === "401") throw new Error(`${host} does not accept the token; run \`gh auth login\``);
  if (
    status === "429" ||
    (status === "403" && (headers.get("x-ratelimit-remaining") === "0" || headers.has("retry-after")))
  ) {
    throw new Error(`${host} is limiting requests; try again later`);
  }
  if (status.startsWith("5")) throw new Error(`${host} answered ${status}; try again later`);
  return { status: Number(status), headers, body };
}

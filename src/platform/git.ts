import { devNull } from "node:os";
import type { ChildOptions } from "./child-process.js";
import { hasCode, SkillpmError } from "./errors.js";
import { environment } from "./invocation.js";

export interface GitOptions extends Omit<ChildOptions, "env" | "outputFile"> {
  env?: NodeJS.ProcessEnv;
  /** Settings for this one call. They go on the command line, so they must hold no secrets. */
  config?: readonly (readonly [string, string])[];
  /** Told the length of each piece of output, on either stream. */
  onOutput?: (bytes: number) => void;
}

export interface GitResult {
  exitCode: number | null;
  /** Empty when `onStdout` took it. */
  stdout: string;
  /** Git's own words for a failure, without progress lines; undefined on success. */
  failure: string | undefined;
}

/**
 * Git sets these for a hook. If a hook runs skillpm, they would point every call at the hook's repository, or
 * change what its paths mean.
 */
const repositoryVariables =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH|IMPLICIT_WORK_TREE|INTERNAL_SUPER_PREFIX|(LITERAL|GLOB|NOGLOB|ICASE)_PATHSPECS)$/;

const fixedConfig = [
  ["core.hooksPath", devNull],
  ["core.fsmonitor", "false"],
  ["protocol.ext.allow", "never"],
] as const;

const progressLine = /^(remote: )?(\w+ (objects|deltas):|Total \d)/;
/** What GIT_TRACE_PACKET adds, when the caller has set it. */
const traceLine = /packet: +\S+[<>] /;
const maxSaid = 8192;

/** Runs the system's git, so that the user's credentials, SSH set-up and proxies apply. */
export async function git(args: readonly string[], options: GitOptions): Promise<GitResult> {
  const config = [...fixedConfig, ...(options.config ?? [])].flatMap(([key, value]) => [
    "-c",
    `${key}=${value}`,
  ]);
  const env = {
    ...Object.fromEntries(Object.entries(environment()).filter(([name]) => !repositoryVariables.test(name))),
    ...(options.interactive ? {} : { GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never" }),
    // Git has no error codes, so callers match its English messages.
    LC_ALL: "C",
    GIT_NO_REPLACE_OBJECTS: "1",
    ...options.env,
  };
  // Most commands never run git, so the code for child processes is loaded only here.
  const { runChild } = await import("./child-process.js");
  const chunks: Buffer[] = [];
  let [stderr, unfinished] = ["", ""];
  try {
    const { failure, exitCode } = await runChild(["git", ...config, ...args], {
      ...options,
      env,
      onStdout(chunk) {
        options.onOutput?.(chunk.length);
        if (options.onStdout) options.onStdout(chunk);
        else chunks.push(chunk);
      },
      onStderr(text) {
        options.onOutput?.(text.length);
        const lines = (unfinished + text).split(/[\r\n]/);
        unfinished = lines.pop()?.slice(0, maxSaid) ?? "";
        const words = lines.filter(
          (line) => line.trim() && !progressLine.test(line) && !traceLine.test(line),
        );
        stderr = [stderr, ...words].join("\n").slice(-maxSaid);
        const latest = lines.findLast((line) => progressLine.test(line));
        if (latest) options.onStderr?.(latest.replace("remote: ", "").trim());
      },
    });
    const said = [...stderr.split("\n"), unfinished].filter((line) => line.trim());
    if (exitCode === null || said.length === 0) said.push(`git ${failure}`);
    return { exitCode, stdout: Buffer.concat(chunks).toString(), failure: failure && said.join("\n") };
  } catch (error) {
    if (!hasCode(error, "ENOENT") || !String(error).includes("spawn")) throw error;
    throw new SkillpmError("git-missing", "git is not on the PATH.", "Install git 2.30 or later.", error);
  }
}

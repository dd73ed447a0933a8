// A project's config is committed, so it is the same bytes on every system. This finds the hooks and servers in it
// that one of those systems cannot run. It reads only their commands, and not the scripts that those run.

import { isRecord } from "../../manifest/json.js";
import type { Scope } from "../../manifest/scope.js";
import { groupBy } from "../../platform/collections.js";
import type { Warning } from "../../platform/context.js";
import { type SystemFamily, thisSystem } from "../../platform/system.js";
import type { TargetId } from "./targets.js";

/** A server or a hook as one agent gets it. A hook is named for its event. */
export interface Runnable {
  kind: "MCP server" | "hook";
  name: string;
  agent: TargetId;
  fields: unknown;
}

const obstacles = {
  posix: {
    system: "Windows",
    cause: "That takes a POSIX shell or a #! line, so use WSL there",
  },
  batch: {
    system: "Windows",
    cause: "Its program is a .cmd file there, which a hook with args cannot start",
  },
  npx: {
    system: "Windows",
    cause: "Some of its versions cannot start npx there, so check with `claude mcp list`",
  },
  windows: { system: "Linux and macOS", cause: "Its command is for Windows only" },
} satisfies Record<string, { system: SystemFamily; cause: string }>;

type Obstacle = keyof typeof obstacles;

/** The user's own config is read on this machine alone, and a mere doubt is of use only to someone who can check it. */
export function portabilityWarnings(owner: string, runnables: readonly Runnable[], scope: Scope): Warning[] {
  const found = runnables.flatMap((runnable) =>
    obstaclesOf(runnable)
      .filter(
        (obstacle) => obstacles[obstacle].system === thisSystem || (!scope.global && obstacle !== "npx"),
      )
      .map((obstacle) => ({ ...runnable, obstacle })),
  );
  return [...groupBy(found, ({ obstacle, kind }) => obstacle + kind).values()].map((group) => {
    const [{ obstacle, kind }] = group;
    const { system, cause } = obstacles[obstacle];
    const byAgent = [...groupBy(group, ({ agent }) => agent)].map(([agent, own]) => ({
      agent,
      names: [...new Set(own.map(({ name }) => name))],
    }));
    const verb = obstacle === "npx" ? "may fail to run" : "cannot run";
    const parts = [...groupBy(byAgent, ({ names }) => names.join(", "))].map(([names, alike]) => {
      const plural = alike[0].names.length > 1 ? "s" : "";
      return `${alike.map(({ agent }) => agent).join(", ")} ${verb} the ${kind}${plural} ${names}`;
    });
    return { code: "not-portable", message: `${owner}: on ${system}, ${parts.join("; ")}. ${cause}.` };
  });
}

function obstaclesOf({ kind, agent, fields }: Runnable): Obstacle[] {
  if (!isRecord(fields)) return [];
  if (kind === "hook") return hookObstacles(fields, agent);
  // OpenCode has the command and its arguments in one list.
  const [program] = [fields.command].flat();
  if (program === "npx" && agent === "claude-code") return ["npx"];
  // Codex does not read a script's #! line on Windows. The MCP library that the others use does.
  return typeof program === "string" ? programObstacles(program, agent !== "codex") : [];
}

const posixProgram = /^(sh|bash|zsh|dash|env)$|^\/(usr|bin|opt)\/|\.(sh|bash)$/;
const script = /\.([cm]?js|ts|py|rb|pl)$/;
const windowsProgram = /^(cmd|powershell)$|\.exe$/i;

function programObstacles(program: string, readsShebang: boolean): Obstacle[] {
  if (windowsProgram.test(program) || /\.(cmd|bat)$/i.test(program)) return ["windows"];
  return posixProgram.test(program) || (!readsShebang && script.test(program)) ? ["posix"] : [];
}

/** The fields in which an agent takes another command for Windows. */
const forWindows: Partial<Record<TargetId, readonly string[]>> = {
  codex: ["commandWindows", "command_windows"],
  "github-copilot": ["powershell", "windows"],
};

function hookObstacles(hook: Record<string, unknown>, agent: TargetId): Obstacle[] {
  if (Array.isArray(hook.hooks))
    return hook.hooks.filter(isRecord).flatMap((one) => hookObstacles(one, agent));
  const { command } = hook;
  const hasPosix = [command, hook.bash, hook.linux, hook.osx].some((one) => typeof one === "string");
  if (forWindows[agent]?.some((field) => typeof hook[field] === "string")) return hasPosix ? [] : ["windows"];
  if (typeof command !== "string") return hasPosix ? ["posix"] : [];
  if (hook.shell === "powershell") return [];
  if (Array.isArray(hook.args))
    return /^(npx|npm)$/.test(command) ? ["batch"] : programObstacles(command, false);
  const [, quote, program = ""] = /^\s*(["']?)([^\s"']*)/.exec(command) ?? [];
  if (windowsProgram.test(program)) return ["windows"];
  // On Windows, Claude Code gives a hook to Git Bash, Qwen Code to cmd.exe, and the others to PowerShell.
  if (agent === "claude-code") return [];
  const isScript = /\/[^./]+$/.test(program) || script.test(program) || posixProgram.test(program);
  const foreign = agent === "qwen-code" ? notForCmd : notForPowerShell;
  // PowerShell takes a quoted program for a piece of text.
  const isText = quote && agent !== "qwen-code";
  return isScript || isText || posixSyntax.test(command) || foreign.test(command) ? ["posix"] : [];
}

const posixSyntax = /(^|[;&|])\s*(export |exec |source |test |command -v|if \[|\[|\w+=)|\/dev\/null|<</;

/** Variables that the agent fills in before a shell sees them. */
const filledIn = String.raw`(\w+_)?(PLUGIN_ROOT|PLUGIN_DATA)|(GEMINI|CLAUDE|QWEN)_PROJECT_DIR|GEMINI_\w+|extensionPath`;
const notForCmd = new RegExp(String.raw`\$(?!\{?(${filledIn})\b)[{(\w]`);
/** PowerShell knows $HOME and $PWD, and ends a word at the closing quote if it began with one. */
const notForPowerShell = new RegExp(
  String.raw`\$(?!\{?(${filledIn}|HOME|PWD|env)\b)\{?[A-Za-z]|\s"\$\{\w+\}"/`,
);

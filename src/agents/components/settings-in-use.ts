// When an agent does not run a hook or a server that is in its place. Each fact here was found by running the agent.
// Nothing is known of the agents that are not listed.

import { isRecord } from "../../manifest/json.js";
import type { TargetId } from "./targets.js";

/** What the packages give one agent. A server has the name by which that agent's settings know it. */
export type Given =
  { kind: "hook"; names: readonly string[] } | { kind: "server" | "plugin" | "skill"; name: string };

export interface SettingsReader {
  /** What it accepts besides strict JSON. With anything else it ignores the whole file, or does not start. */
  accepts: { comments: boolean; byteOrderMark: boolean };
  /** The key that makes it ignore the file which has its hooks, if there is one. */
  refusedKey?: (settings: Record<string, unknown>) => string | undefined;
  /** The key with which these settings turn something off, if they do. */
  switchOf(settings: Record<string, unknown>, given: Given): string | undefined;
}

function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce(
    (inner, key) => (isRecord(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined),
    value,
  );
}

const listOf = (value: unknown): unknown[] | undefined => (Array.isArray(value) ? value : undefined);
const firstOf = (switches: Record<string, boolean | undefined>) =>
  Object.keys(switches).find((key) => switches[key]);

function geminiServerSwitch(settings: unknown, name: string): string | undefined {
  const allowed = listOf(at(settings, "mcp", "allowed"));
  return firstOf({
    "mcp.excluded": listOf(at(settings, "mcp", "excluded"))?.includes(name),
    "mcp.allowed": allowed && allowed.length > 0 && !allowed.includes(name),
  });
}

const isText = (value: unknown) => typeof value === "string";
const isFlag = (value: unknown) => typeof value === "boolean";
const each = (isValid: (value: unknown) => boolean, keys: string) =>
  Object.fromEntries(keys.split(" ").map((key) => [key, isValid]));

/** Claude Code ignores all of a settings file if one of its keys has a value of the wrong type. These are the usual keys. */
const claudeKeys: Record<string, (value: unknown) => boolean> = {
  ...each(isText, "$schema apiKeyHelper model outputStyle"),
  ...each(isFlag, "disableAllHooks enableAllProjectMcpServers includeCoAuthoredBy"),
  ...each(isRecord, "attribution enabledPlugins env permissions sandbox statusLine"),
  ...each(Array.isArray, "enabledMcpjsonServers permissions.allow"),
  ...each((value) => typeof value === "number", "cleanupPeriodDays"),
};

export const settingsReaders: Partial<Record<TargetId, SettingsReader>> = {
  "claude-code": {
    accepts: { comments: false, byteOrderMark: true },
    refusedKey: (settings) =>
      Object.entries(claudeKeys).find(([key, isValid]) => {
        const value = at(settings, ...key.split("."));
        return value !== undefined && !isValid(value);
      })?.[0],
    switchOf(settings, given) {
      if (given.kind === "hook") return firstOf({ disableAllHooks: settings.disableAllHooks === true });
      const { kind, name } = given;
      if (kind === "skill")
        return firstOf({ skillOverrides: at(settings, "skillOverrides", name) === "off" });
      if (kind === "plugin")
        return firstOf({ enabledPlugins: at(settings, "enabledPlugins", `${name}@skills-dir`) === false });
      const namesIn = (key: string) => listOf(settings[key])?.map((rule) => at(rule, "serverName"));
      const allowed = namesIn("allowedMcpServers");
      return firstOf({
        disabledMcpjsonServers: listOf(settings.disabledMcpjsonServers)?.includes(name),
        deniedMcpServers: namesIn("deniedMcpServers")?.includes(name),
        // A rule without a name goes by the server's command or address, and may well allow it.
        allowedMcpServers: allowed?.every((one) => one !== undefined && one !== name),
      });
    },
  },
  codex: {
    accepts: { comments: false, byteOrderMark: false },
    refusedKey: (settings) => Object.keys(settings).find((key) => key !== "hooks" && key !== "description"),
    switchOf: (settings, { kind }) =>
      firstOf({
        "features.hooks": kind === "hook" && at(settings, "features", "hooks") === false,
        "features.codex_hooks": kind === "hook" && at(settings, "features", "codex_hooks") === false,
      }),
  },
  "gemini-cli": {
    accepts: { comments: true, byteOrderMark: false },
    switchOf(settings, given) {
      if (given.kind !== "hook")
        return given.kind === "server" ? geminiServerSwitch(settings, given.name) : undefined;
      const disabled = listOf(at(settings, "hooksConfig", "disabled"));
      return firstOf({
        "hooksConfig.enabled": at(settings, "hooksConfig", "enabled") === false,
        "hooksConfig.disabled": given.names.some((name) => disabled?.includes(name)),
      });
    },
  },
  "qwen-code": {
    accepts: { comments: true, byteOrderMark: true },
    switchOf(settings, given) {
      if (given.kind === "hook") return firstOf({ disableAllHooks: settings.disableAllHooks === true });
      return given.kind === "server" ? geminiServerSwitch(settings, given.name) : undefined;
    },
  },
};

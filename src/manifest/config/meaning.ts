// People and their tools edit config files, and an entry can be written in several ways that its agent reads alike.

import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../json.js";
import { type Item, itemOf } from "./entries.js";

/** What a server's fields are when they are left out. An empty list of allowed tools is not here, since it allows none. */
const serverDefaults = new Map<string, unknown>(
  Object.entries({
    type: "stdio",
    args: [],
    env: {},
    env_vars: [],
    environment: {},
    headers: {},
    http_headers: {},
    env_http_headers: {},
    disabled_tools: [],
    excludeTools: [],
    enabled: true,
    disabled: false,
    trust: false,
  }),
);

/** A hook that has `args` is run without a shell, so there an empty list does mean something. */
const hookDefaults = new Map<string, unknown>(Object.entries({ async: false, once: false }));

/**
 * The things that a value at these keys makes an agent do, each in one form however it was written. A group of hooks
 * gives one for each of its hooks, and any other value gives one.
 */
export function unitsOf(keys: readonly string[], value: unknown): Item[] {
  if (!isRecord(value)) return [itemOf(value)];
  if (keys[0] !== "hooks") return [itemOf(withoutDefaults(value, serverDefaults))];
  const { matcher, hooks, ...rest } = value;
  const group = matcher === undefined || matcher === "" || matcher === "*" ? rest : { matcher, ...rest };
  if (!Array.isArray(hooks)) return [itemOf(hooks === undefined ? group : value)];
  return hooks.map((hook: unknown) =>
    itemOf({ ...group, hooks: [isRecord(hook) ? withoutDefaults(hook, hookDefaults) : hook] }),
  );
}

function withoutDefaults(fields: Record<string, unknown>, defaults: ReadonlyMap<string, unknown>): unknown {
  // A table that was parsed from TOML may have no prototype.
  const isDefault = (key: string, value: unknown) =>
    isDeepStrictEqual(isRecord(value) ? { ...value } : value, defaults.get(key));
  return Object.fromEntries(Object.entries(fields).filter(([key, value]) => !isDefault(key, value)));
}

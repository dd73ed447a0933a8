// The values that a plugin's own agent asks the user for: Claude Code's `userConfig`, and the `settings` of
// Gemini CLI and Qwen Code. Taken apart, a plugin gets each from a variable, or else has its default.

import { isSecret } from "../../platform/secrets.js";
import { isRecord } from "../json.js";
import type { Definition } from "./manifests.js";

export interface Options {
  /** The default of each option that has one. That of a sensitive option is left out. */
  defaults: ReadonlyMap<string, string>;
  /** The defaults that are left out. skillpm never writes them, but an agent that loads the plugin whole has them. */
  secretDefaults: ReadonlyMap<string, string>;
  /** The variables that its settings stand for. */
  variables: readonly string[];
}

export const noOptions: Options = { defaults: new Map(), secretDefaults: new Map(), variables: [] };

export const optionReference = /\$\{user_config\.(\w+)\}/g;

/** The variable in which Claude Code gives an option to a hook. */
export function optionVariable(key: string): string {
  return `CLAUDE_PLUGIN_OPTION_${key.toUpperCase()}`;
}

export function readOptions(definitions: readonly Definition[]): Options {
  const [defaults, secretDefaults] = [new Map<string, string>(), new Map<string, string>()];
  const variables = new Set<string>();
  for (const { plugin } of definitions) {
    for (const [key, option] of Object.entries(isRecord(plugin.userConfig) ? plugin.userConfig : {})) {
      if (!isRecord(option) || !/^\w+$/.test(key)) continue;
      const values = [option.default].flat().filter((one) => /string|number|boolean/.test(typeof one));
      const text = values.join(",");
      if (values.length > 0)
        (option.sensitive === true || isSecret(key, text) ? secretDefaults : defaults).set(key, text);
    }
    for (const setting of Array.isArray(plugin.settings) ? plugin.settings : []) {
      const variable = isRecord(setting) ? setting.envVar : undefined;
      if (typeof variable === "string" && /^[A-Za-z_]\w*$/.test(variable)) variables.add(variable);
    }
  }
  return { defaults, secretDefaults, variables: [...variables] };
}

export function withDefaults(text: string, { defaults }: Options): string {
  return text.replace(optionReference, (whole, key: string) => defaults.get(key) ?? whole);
}

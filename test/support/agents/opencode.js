// Drives OpenCode, which has no format for plugins of this kind.
import { converse, run } from "./process.js";

export const id = "opencode";

/** It asks for no trust. */
export const trust = () => {};

/** Unless it `obeysProject`, every tool is permitted, whatever the project's file says. */
export const ask = (place, { command, obeysProject, ...script } = {}) =>
  converse(script, (origin, prompt) => {
    const scripted = {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: `${origin}/v1`, apiKey: "scripted" },
      models: { scripted: {} },
    };
    return run(
      id,
      place,
      ["run", "--model", "scripted/scripted", ...(command ? ["--command", command] : []), prompt],
      {
        OPENCODE_CONFIG_CONTENT: JSON.stringify({
          provider: { scripted },
          permission: obeysProject ? undefined : "allow",
        }),
        OPENCODE_DISABLE_MODELS_FETCH: "1",
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        // Before it loads a module it tries to get its own library from npm, and would go on trying for a minute.
        npm_config_offline: "true",
      },
    );
  });

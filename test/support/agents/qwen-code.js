// Drives Qwen Code. A place is a sandbox, with the `project` to start in.
import { converse, run } from "./process.js";
import { addSettings } from "./settings.js";

export const id = "qwen-code";

export async function trust(place) {
  // It would otherwise replay each conversation to the model, to take notes from it.
  addSettings(place.home, ".qwen/settings.json", { memory: { enableManagedAutoMemory: false } });
  await run(id, place, ["mcp", "approve", "--all"]);
}

export async function loadOwn(place, plugin) {
  await run(id, place, ["extensions", "install", plugin.path, "--consent"]);
  return place;
}

export const ask = (place, script = {}) =>
  converse(script, (origin, prompt) =>
    run(id, place, ["--auth-type", "openai", "--yolo", "--prompt", prompt], {
      OPENAI_BASE_URL: `${origin}/v1`,
      OPENAI_API_KEY: "scripted",
      OPENAI_MODEL: "scripted",
    }),
  );

// Drives Gemini CLI. A place is a sandbox, with the `project` to start in.
import { basename } from "node:path";
import { sha256 } from "../files.js";
import { converse, run } from "./process.js";
import { addSettings } from "./settings.js";

export const id = "gemini-cli";

/** Writes what a user's answers leave: trust in the folder and in each of its subagents, and a way to sign in. */
export function trust({ home, root, project }) {
  const subagents = project
    .names(".gemini/agents")
    .map((file) => [basename(file, ".md"), sha256(project.read(`.gemini/agents/${file}`))]);
  addSettings(home, ".gemini/trustedFolders.json", { [root]: "TRUST_FOLDER" });
  addSettings(home, ".gemini/acknowledgments/agents.json", { [project.path]: Object.fromEntries(subagents) });
  addSettings(home, ".gemini/settings.json", {
    security: { auth: { selectedType: "gemini-api-key" } },
    privacy: { usageStatisticsEnabled: false },
  });
}

// Without this it starts itself a second time, with a larger heap.
const once = { GEMINI_CLI_NO_RELAUNCH: "true" };

export async function loadOwn(place, plugin) {
  await run(id, place, ["extensions", "install", plugin.path, "--consent", "--skip-settings"], once);
  return place;
}

export const ask = (place, script = {}) =>
  converse(script, (origin, prompt) =>
    run(id, place, ["--model", "gemini-2.5-pro", "--yolo", "--prompt", prompt], {
      ...once,
      GOOGLE_GEMINI_BASE_URL: origin,
      GEMINI_API_KEY: "scripted",
    }),
  );

// Chooses the few skills to point a model to for a prompt.

import { dirname, join } from "node:path";
import { isRecord } from "../manifest/json.js";
import { codexSettingsFile } from "../manifest/names.js";
import { yamlLibrary } from "../manifest/yaml.js";
import { createRouter } from "./decide.js";
import { type Entry, ofKind, type Skill } from "./entry.js";
import { readWhole } from "./read/reading.js";
import type { WordIndex } from "./word-index.js";

const mostSuggestions = 3;
/** The model chooses among the suggestions, so one more costs only a line. This is wider than a route's rivals. */
const followerShare = 0.7;

export function suggestionsFor(prompt: string, entries: readonly Entry[], index: WordIndex): Skill[] {
  let skills = ofKind(entries, "skill").filter(({ isManual }) => !isManual);
  // Codex's switch is in a file of its own, which is read only for the skills that would be suggested.
  for (;;) {
    const chosen = closest(prompt, skills, index);
    const manual = chosen.filter(isManualInCodex);
    if (manual.length === 0) return chosen;
    skills = skills.filter((skill) => !manual.includes(skill));
  }
}

function closest(request: string, skills: readonly Skill[], index: WordIndex): Skill[] {
  const { outcome, candidates } = createRouter(skills, index)({ request, isFromHook: true });
  const [best] = candidates;
  if (!best || outcome === "catalog") return [];
  const close = candidates
    .slice(0, mostSuggestions)
    .filter(({ score }) => score >= best.score * followerShare);
  return ofKind(
    close.map(({ entry }) => entry),
    "skill",
  );
}

function isManualInCodex({ file }: Skill): boolean {
  const settings = join(dirname(file), codexSettingsFile);
  try {
    const text = readWhole(settings, settings);
    if (!text?.includes("allow_implicit_invocation")) return false;
    const data: unknown = yamlLibrary().parse(text, { logLevel: "error" });
    return (
      isRecord(data) && isRecord(data.policy) && String(data.policy.allow_implicit_invocation) === "false"
    );
  } catch {
    // A file that cannot be read may forbid it.
    return true;
  }
}

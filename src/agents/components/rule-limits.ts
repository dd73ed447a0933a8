import type { Scope } from "../../manifest/scope.js";
import { diskPath } from "../../manifest/scope.js";
import type { Context } from "../../platform/context.js";
import { locate } from "../places.js";
import type { Agent } from "../table.js";
import { codexHome, loadedFiles, realOf, textAt } from "./rule-places.js";

export const codexInstructionBytes = 32 * 1024;

/**
 * Warns if a change adds to a project's file of instructions, and Codex will not read it to the end. The user's
 * text and all packages' blocks count together, so this looks at the text that the file is about to have.
 */
export function warnOfLongInstructions(
  context: Pick<Context, "warn">,
  { scope, agents }: { scope: Scope; agents: () => Agent[] },
  steps: readonly {
    path: string;
    text?: string | null | undefined;
    config?: { format: string } | undefined;
  }[],
): void {
  const edited = steps.filter(({ config }) => config?.format === "markdown");
  if (edited.length === 0 || scope.global || !agents().some(({ id }) => id === "codex")) return;
  const loaded = realOf(loadedFiles(scope, ["codex"])[0]?.[1][0] ?? "");
  const step = edited.find(({ path }) => diskPath(scope, path) === loaded);
  const [size, limit] = [Buffer.byteLength(step?.text ?? ""), codexLimit(scope)];
  if (!step || size <= limit || size <= Buffer.byteLength(textAt(loaded) ?? "")) return;
  context.warn(
    "rules-too-long",
    `${step.path} will have ${size} bytes, and codex reads only the first ${limit}; shorten it, or raise project_doc_max_bytes in Codex's config.toml.`,
  );
}

function codexLimit(scope: Scope): number {
  const [limit] = ["./.codex/config.toml", codexHome("config.toml")].flatMap(
    (place) =>
      /^project_doc_max_bytes *= *([\d_]+)/m.exec(textAt(locate(place, scope) ?? "") ?? "")?.[1] ?? [],
  );
  return limit === undefined ? codexInstructionBytes : Number(limit.replaceAll("_", ""));
}

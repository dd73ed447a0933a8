import { join } from "node:path";
import { SkillpmError } from "./errors.js";
import { makeFolder, writeFile } from "./files.js";
import { git } from "./git.js";

/** Git exits with the number of conflicts, up to this. */
const mostConflicts = 127;

/** Merges two texts that come from `base`, with git. `labels` name the two in a conflict's markers. */
export async function mergeText(
  texts: Record<"ours" | "base" | "theirs", Buffer>,
  labels: readonly [ours: string, theirs: string],
  { folder, signal }: { folder: string; signal: AbortSignal | undefined },
): Promise<{ bytes: Buffer; hasConflicts: boolean }> {
  const sides = ["ours", "base", "theirs"] as const;
  makeFolder(folder);
  for (const side of sides) writeFile(join(folder, side), texts[side]);
  const chunks: Buffer[] = [];
  const { exitCode, failure } = await git(
    ["merge-file", "--stdout", "-L", labels[0], "-L", "base", "-L", labels[1], ...sides],
    {
      cwd: folder,
      signal,
      // The style also decides how much git merges by itself, and every machine must get the same bytes.
      config: [["merge.conflictStyle", "merge"]],
      env: { GIT_CEILING_DIRECTORIES: join(folder, "..") },
      onStdout: (chunk) => void chunks.push(chunk),
    },
  );
  if (exitCode === null || exitCode > mostConflicts)
    throw new SkillpmError("io", `Git could not merge a file: ${failure}`, "Correct that, and try again.");
  return { bytes: Buffer.concat(chunks), hasConflicts: exitCode > 0 };
}

import { dirname, join } from "node:path";
import { bodyOf } from "../../manifest/frontmatter.js";
import { invalidFile } from "../../manifest/json.js";
import { scopePath } from "../../manifest/scope.js";
import { realPathOf } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import type { Skill, Workflow } from "../entry.js";
import { attempt, type Reading, readWhole, withLineFeeds } from "./reading.js";

export const playbookFileName = "PLAYBOOK.md";

/**
 * Reads a skill's body or a workflow's playbook. If that fails, it reports the problem and returns undefined.
 */
export function readBody(entry: Skill | Workflow, reading: Reading): Promise<string | undefined> {
  const { scope } = reading;
  const folder = dirname(entry.file);
  const file = entry.kind === "skill" ? entry.file : join(folder, playbookFileName);
  const path = scopePath(scope, file);
  return attempt(reading, file, () => {
    // A playbook needs no frontmatter, so a link in a cloned repository could otherwise put any of the user's
    // files into a prompt.
    const mayRead = (real: string) => [realPathOf(folder), scope.root].some((one) => isWithin(one, real));
    if (entry.kind === "workflow" && !mayRead(realPathOf(file)))
      throw invalidFile(path, " is a link that leads out of the project");
    const text = readWhole(file, path);
    if (text === undefined) throw invalidFile(path, " is missing");
    return withLineFeeds(entry.kind === "skill" ? bodyOf(Buffer.from(text)) : text).trim();
  });
}

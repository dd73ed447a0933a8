// `route --suggest`, which skillpm's own prompt hook runs before every prompt. Whatever goes wrong, it prints nothing
// and exits 0, since an agent shows a hook's errors to its user, and may discard the prompt.

import { limits } from "../../manifest/limits.js";
import type { Suggestion } from "../../operations/route-suggest.js";
import type { RouteFilter } from "../../types.js";
import type { Flags } from "../run.js";
import { print, type Streams, terminal } from "../terminal.js";
import { plain, shortened } from "../text.js";
import type { Operations } from "./run.js";

/** An agent writes the input at once, so a stream that is still open after this long will stay open. */
const inputMs = 1000;
const longest = { name: 64, description: 300, path: 450 };

export async function runSuggest(
  { C: cwd, global, profile, tools }: Flags & RouteFilter,
  { routeSuggest }: Operations,
): Promise<void> {
  try {
    const input = await readInput(terminal().stdin);
    const { event, suggestions } = await routeSuggest({ input, cwd, global, profile, tools });
    const additionalContext = suggestions.filter(hasPlainPath).map(lineFor).join("\n");
    if (additionalContext)
      print([plain(JSON.stringify({ hookSpecificOutput: { hookEventName: event, additionalContext } }))]);
  } catch {
    // A prompt without suggestions is still a good prompt.
  }
}

/** The description comes last, so that nothing in it can pass for the path. */
function lineFor({ name, description, file }: Suggestion): string {
  const skill = `The skill "${shortened(name, longest.name)}" may fit this request.`;
  const about = description && ` Its description: ${shortened(description, longest.description)}`;
  return `${skill} If so, read ${file} and follow it.${about}`;
}

/** A path that had to be escaped or cut would lead nowhere. */
function hasPlainPath({ file }: Suggestion): boolean {
  return file.length <= longest.path && !/[\n\t]/.test(file) && plain(file) === file;
}

/** Gives what has come by the end of the input, or by the deadline. */
function readInput(stdin: Streams["stdin"]): Promise<string> {
  if (stdin.isTTY) return Promise.resolve("");
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const timer = setTimeout(finish, inputMs);
    function finish(): void {
      clearTimeout(timer);
      stdin.destroy();
      resolve(Buffer.concat(chunks).toString());
    }
    stdin.on("end", finish).on("error", finish);
    // Input past the limit is read and dropped, so that the agent's write does not fail.
    stdin.on("data", (chunk: Buffer) => {
      if (bytes <= limits.manifestBytes) chunks.push(chunk);
      bytes += chunk.length;
    });
  });
}

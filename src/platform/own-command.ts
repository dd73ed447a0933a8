import { join } from "node:path";
import { lstatIfExists, realPathOf } from "./files.js";

/** The file that Node runs to start this copy of the command. The library does not know where it is. */
export function ownCommandFile(): string | undefined {
  // Only the command is CommonJS, and its parts lie one folder below its entry.
  const file = typeof __dirname === "string" ? join(__dirname, "..", "skillpm.cjs") : undefined;
  return file !== undefined && lstatIfExists(file) ? realPathOf(file) : undefined;
}

import { scopePath } from "../../manifest/scope.js";
import { readForeign } from "./parsing.js";
import { attempt, type Reading } from "./reading.js";

export interface LaneLimits {
  maxThreads: number;
  maxDepth: number;
  /** A config file that could not be read, and so may forbid more. */
  unreadable: string | undefined;
}

/** The strictest limits that these `config.toml` files set, or else Codex's defaults. */
export async function readLaneLimits(files: readonly string[], reading: Reading): Promise<LaneLimits> {
  const settings: { max_threads?: number | undefined; max_depth?: number | undefined }[] = [];
  let unreadable: string | undefined;
  for (const file of files) {
    const path = scopePath(reading.scope, file);
    const agents = await attempt(reading, file, () => readForeign("codexConfig", file, path)?.agents ?? {});
    if (agents) settings.push(agents);
    else unreadable ??= path;
  }
  const least = (key: "max_threads" | "max_depth") =>
    settings.flatMap((one) => one[key] ?? []).toSorted((left, right) => left - right)[0];
  return { maxThreads: least("max_threads") ?? 6, maxDepth: least("max_depth") ?? 1, unreadable };
}

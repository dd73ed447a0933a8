import { dirname, join } from "node:path";
import { readDocument } from "../manifest/documents.js";
import type { PublishIntent } from "../manifest/schemas/authoring.js";
import type { Context } from "../platform/context.js";
import { flush, replaceFile } from "../platform/durable.js";
import { hasCode, messageOf, SkillpmError } from "../platform/errors.js";
import { makeFolder, missingFolders, removeTree } from "../platform/files.js";
import { sha256 } from "../platform/hash.js";
import { acquireLock } from "../platform/lock.js";
import { userConfigFolder } from "../platform/paths.js";

// An intent records that an upload is about to be sent. It is on disk from before the first byte until the
// outcome is known. It lies in the user's config folder, so that it holds for every checkout and is never
// packed.

/** One file for each package and registry. */
export function intentFile(address: string, name: string): string {
  return join(userConfigFolder(), "publish", `${sha256(`${address}\n${name}`)}.json`);
}

/** Publishes of one package take turns, so that each sees what the last one did. */
export async function withIntentLock<T>(file: string, context: Context, use: () => Promise<T>): Promise<T> {
  const made = missingFolders(dirname(file));
  makeFolder(dirname(file));
  await flush(made.map((folder) => dirname(folder)));
  const path = file.replace(/\.json$/, ".lock");
  const lock = await acquireLock(path, context, { remedy: `delete ${path}` });
  try {
    return await use();
  } finally {
    await lock.release();
  }
}

export function readIntent(file: string): PublishIntent | undefined {
  try {
    return readDocument("publishIntent", file);
  } catch (error) {
    if (!hasCode(error, "invalid-file")) throw error;
    const hint = "It records an upload of unknown outcome. See what the registry has, then delete the file.";
    throw new SkillpmError("invalid-file", messageOf(error), hint, error);
  }
}

export async function writeIntent(file: string, intent: PublishIntent): Promise<void> {
  await replaceFile(file, `${JSON.stringify(intent, undefined, 2)}\n`, dirname(file));
  await flush([dirname(file)]);
}

/**
 * A failure here is only a warning: an intent that stays behind just makes the next publish ask the registry.
 */
export function clearIntent(file: string, context: Context): void {
  try {
    removeTree(file);
  } catch (error) {
    context.warn("cleanup", `${file} could not be deleted: ${messageOf(error)}`);
  }
}

// The public directory that `npx skills find` asks. It is undocumented, so nothing about its reply is taken for granted.

import { readFileSync } from "node:fs";
import { checkForeign } from "../../manifest/documents.js";
import { decodeText, parseJson } from "../../manifest/json.js";
import { inMebibytes, overLimit } from "../../manifest/limits.js";
import { nameProblem, normaliseName } from "../../manifest/names.js";
import type { Context } from "../../platform/context.js";
import { hasCode, messageOf, rethrowUnlessUserError, SkillpmError } from "../../platform/errors.js";
import { environment } from "../../platform/invocation.js";
import { publicAddress } from "../../platform/secrets.js";
import { requireRoomForHttp } from "../../platform/wasm.js";
import { parseSource } from "../sources/spec/spec.js";
import type { SourceSpec } from "../sources/spec/type.js";
import { isWebAddress } from "../sources/spec/web.js";

export interface DirectoryEntry {
  name: string;
  spec: SourceSpec;
  installs: number | null;
}

const usualOrigin = "https://skills.sh";
const mostEntries = 20;
const maxBytes = 1024 * 1024;
const changed = "The service is undocumented, and may have changed. Search a source with --in instead.";

function directoryOrigin(): string {
  return environment().SKILLS_API_URL || usualOrigin;
}

/** The directory, as results and messages name it. */
export function directoryName(): string {
  const origin = directoryOrigin();
  return isWebAddress(origin) ? publicAddress(origin).replace(/\/+$/, "") : "SKILLS_API_URL";
}

/** Returns the directory's skills for a query, the most installed first. The reply is written to `file`. */
export async function askDirectory(query: string, file: string, context: Context): Promise<DirectoryEntry[]> {
  const label = `The reply of ${directoryName()}`;
  await download(query, file, context);
  let listed: unknown[];
  try {
    listed = checkForeign("directory", parseJson(decodeText(readFileSync(file), label), label), label).skills;
  } catch (error) {
    rethrowUnlessUserError(error);
    throw new SkillpmError("source-unavailable", messageOf(error), changed);
  }
  const entries = listed.flatMap((entry) => entryOf(entry) ?? []);
  const unusable = listed.length - entries.length;
  if (unusable > 0 && entries.length === 0)
    throw new SkillpmError("source-unavailable", `${label} has no entry that skillpm can use.`, changed);
  if (unusable > 0)
    context.warn(
      "left-out",
      `${directoryName()} lists ${unusable} more, without a plain name or a GitHub repository.`,
    );
  return entries
    .toSorted((left, right) => (right.installs ?? 0) - (left.installs ?? 0))
    .slice(0, mostEntries);
}

/** The cache knows a download by its address without the query, so it would mix up the answers. It is not used. */
async function download(query: string, file: string, context: Context): Promise<void> {
  const home = directoryOrigin();
  if (!isWebAddress(home))
    throw new SkillpmError(
      "invalid-source",
      "SKILLS_API_URL is not a web address.",
      "Correct it, or unset it.",
    );
  if (context.offline)
    throw new SkillpmError(
      "offline",
      "Its answers are not kept in the cache.",
      "Leave out --offline or --public.",
    );
  const url = new URL(home);
  url.pathname = url.pathname.replace(/\/*$/, "/api/search");
  url.search = new URLSearchParams({ q: query, limit: String(mostEntries) }).toString();
  requireRoomForHttp();
  const [{ downloadToFile }, { readNpmConfig }] = await Promise.all([
    import("../../platform/http.js"),
    import("../../platform/npm-config.js"),
  ]);
  context.progress("fetch", `Asking ${directoryName()}`);
  const found = await downloadToFile(
    { url: url.href, home, accept: "application/json" },
    { file, maxBytes, tooLarge: () => overLimit("Its reply", inMebibytes(maxBytes)) },
    // The project's .npmrc has no say in where the words go, so the sources' connections are not shared either.
    readNpmConfig(undefined),
    { ...context, memory: new Map() },
  ).catch((error: unknown) => {
    // The usual advice is about a source's credentials, and the directory takes none.
    const asksForLogin = error instanceof SkillpmError && error.hint.includes("_authToken");
    throw asksForLogin ? new SkillpmError(error.code, error.message, changed) : error;
  });
  if (found === undefined)
    throw new SkillpmError("source-unavailable", "The server has no such page (404).", changed);
}

/** Only `owner/repo` is accepted, so that an entry cannot name a folder of this machine, another host or an option. */
function entryOf(value: unknown): DirectoryEntry | undefined {
  try {
    const { name: written, source, installs } = checkForeign("directoryEntry", value, "an entry");
    const name = normaliseName(written);
    if (nameProblem(name) || name.includes(",")) return undefined;
    return { name, spec: { ...parseSource(`github:${source}`), source }, installs: installs ?? null };
  } catch (error) {
    if (hasCode(error, "invalid-file", "invalid-source")) return undefined;
    throw error;
  }
}

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { lockfileName, projectFileName } from "../../../manifest/names.js";
import type { PinnedSource } from "../../../manifest/schemas/lockfile.js";
import type { Request } from "../../../manifest/schemas/project.js";
import type { Scope } from "../../../manifest/scope.js";
import type { Context } from "../../../platform/context.js";
import { SkillpmError } from "../../../platform/errors.js";
import { lstatIfExists } from "../../../platform/files.js";
import { commandLine, shellWord } from "../../../platform/hints.js";
import { userOf } from "../../../platform/secrets.js";
import { folderAt, recordedFolder } from "../folder.js";
import { checkedRef, gitSpec } from "./git.js";
import type { SourceSpec } from "./type.js";
import { joinPaths } from "./type.js";
import {
  archiveEnding,
  archiveSpec,
  checkedNpmRef,
  isArchiveAddress,
  isWebAddress,
  npmSpec,
  siteSpec,
} from "./web.js";

const forms =
  "Use ./folder, ./archive.tgz, owner/repo, a git URL, npm:name, or an archive's or a site's address.";
const localPath = /^(\.{1,2}|~)($|[/\\])|^[/\\]|^[a-z]:[/\\]/i;

export function parseSource(written: string): SourceSpec {
  const text = written.trim();
  if (/[/?#\\]/.test(userOf(text) ?? "") && !/^(git\+)?ssh:/.test(text)) {
    const message = "The password in the source's address has a character that would end it.";
    throw new SkillpmError("invalid-source", message, "Write / as %2F, ? as %3F, # as %23 and \\ as %5C.");
  }
  const hasControl = /\p{Cc}/u.test(text);
  const spec = hasControl ? undefined : specOf(text);
  if (spec) return spec;
  throw new SkillpmError(
    "invalid-source",
    `The source "${text}" ${hasControl ? "holds a control character" : "is not in a form that skillpm reads"}.`,
    adviceOn(text),
  );
}

function adviceOn(text: string): string {
  if (/^[\w.-]+$/.test(text)) return `For a folder, write ./${text}; for an npm package, npm:${text}`;
  if (!/^[\w.-]+@[a-z][\w.-]*$/i.test(text)) return forms;
  return `For a plugin, give the source that follows "/plugin marketplace add" in its README: ${commandLine`install <source> -e ${text}`}`;
}

function specOf(text: string): SourceSpec | undefined {
  const isArchive = archiveEnding.test(text);
  if (localPath.test(text)) return { type: isArchive ? "archive" : "folder", source: text, url: text };
  if (isArchive && /^[^/\\:]+$/.test(text)) return specOf(`./${text}`);
  if (isArchive && /^file:\/\/\/[^%#?]*$/.test(text)) return specOf(fileURLToPath(text));
  if (text.startsWith("npm:")) return npmSpec(text);
  if (text.startsWith("well-known:")) {
    const address = text.slice("well-known:".length).replace(/^(?!.*:\/\/)/, "https://");
    return isWebAddress(address) ? siteSpec(address) : undefined;
  }
  return isArchiveAddress(text) ? archiveSpec(text) : gitSpec(text);
}

/** Whether the source is a folder or an archive file on this machine. */
export function isLocal({ url }: { url: string }): boolean {
  return localPath.test(url);
}

export function isOnThisMachine(place: { url: string }): boolean {
  return isLocal(place) || place.url.startsWith("file:");
}

/** Parses an entry of the project file. People may also write its ref or path inside `source`. */
export function specOfRequest(request: Request): SourceSpec {
  const spec = parseSource(request.source);
  const refuse = (problem: string, hint: string) =>
    new SkillpmError(
      "invalid-source",
      `${projectFileName}: the source "${request.source}" ${problem}.`,
      hint,
    );
  if (spec.secretUrl) throw refuse("holds credentials", `Remove them. ${credentialsAdvice(spec)}`);
  const path = joinPaths(spec.path, request.path);
  if (request.ref === undefined) return { ...spec, path };
  const check = { git: checkedRef, npm: checkedNpmRef }[String(spec.type)];
  if (!check || spec.ref || spec.refAndPath) throw refuse("cannot also have a ref", 'Remove its "ref".');
  return { ...spec, path, ref: check(request.ref), maybeSite: false };
}

export function warnOfCredentials({ warn }: Context, specs: readonly SourceSpec[]): void {
  for (const spec of specs.filter(({ secretUrl }) => secretUrl)) {
    const message = `The credentials or query in the address of ${spec.source} are not recorded.`;
    warn("credentials", `${message} ${credentialsAdvice(spec)}`);
  }
}

export function credentialsAdvice({ type }: SourceSpec): string {
  return `Later fetches need ${type === "git" ? "a git credential helper" : "credentials in .npmrc"}.`;
}

/** Returns a spec for the pinned revision. The lockfile is untrusted, so its address is parsed like any other. */
export function specOfPin(source: PinnedSource): SourceSpec {
  const ref = source.type === "git" ? source.commit : source.type === "npm" ? source.version : undefined;
  const written = source.type === "well-known" ? `well-known:${source.url}` : source.url;
  const spec = specOfRequest({ source: written, ...(ref === undefined ? {} : { ref }) });
  if (spec.type !== source.type) {
    const message = `${lockfileName} gives ${source.url} as a source of the type ${source.type}, which it is not.`;
    throw new SkillpmError("invalid-source", message, "Restore the lockfile from version control.");
  }
  const integrity = "integrity" in source ? source.integrity : undefined;
  return {
    ...spec,
    isPinned: true,
    integrity,
    path: source.type === "well-known" && integrity ? source.path : undefined,
  };
}

/** Parses a source from the command line, where a relative path starts from the current folder. */
export function typedSource(text: string, path: string | undefined, scope: Scope): SourceSpec {
  const spec = parseSource(text);
  if (spec.type === "git" && /^[\w-]+\/[^:]*$/.test(text) && lstatIfExists(join(scope.cwd, text))) {
    const hint = `Write ${shellWord(`./${text}`)} for what is here, or ${shellWord(`github:${text}`)} for the repository.`;
    throw new SkillpmError(
      "invalid-source",
      `"${text}" is both a path here and a GitHub repository's name.`,
      hint,
    );
  }
  if (!isLocal(spec)) return { ...spec, path: joinPaths(spec.path, path) };
  const real = folderAt(scope.cwd, spec.url.replace(/(?<=[/\\])SKILL\.md$/, ""));
  // A folder that is named like an archive gets a trailing slash, so that it is not read as an archive later.
  const isFolder = archiveEnding.test(real) && lstatIfExists(real)?.isDirectory();
  return { ...parseSource(recordedFolder(scope, real) + (isFolder ? "/" : "")), path: joinPaths(path) };
}

// Writes a source for the command line, and reads the `<source>@<name>` that `info` takes.

import { isAbsolute, join, relative } from "node:path";
import type { Scope } from "../../../manifest/scope.js";
import { SkillpmError } from "../../../platform/errors.js";
import { lstatIfExists } from "../../../platform/files.js";
import { isWithin, toPosix } from "../../../platform/paths.js";
import { folderAt } from "../folder.js";
import { isLocal, parseSource, typedSource } from "./spec.js";
import type { SourceSpec } from "./type.js";
import { archiveEnding } from "./web.js";

/**
 * The text that gives this source, ref and folder when it is typed in the current folder. It holds no credentials.
 * A local source keeps the spelling in `typed` if that leads to the same place.
 */
export function writtenSource(spec: SourceSpec, scope: Scope, typed?: string): string {
  const { type, source, ref, path = "." } = spec;
  if (isLocal(spec)) {
    const real = folderAt(scope.root, source);
    const same = [typed, source].find(
      (text) => text !== undefined && isLocal({ url: text }) && folderAt(scope.cwd, text) === real,
    );
    const way = toPosix(relative(scope.cwd, real));
    const near = isAbsolute(way) || way.startsWith("../") ? way : `./${way}`;
    const ending = type === "folder" && archiveEnding.test(real) ? "/" : "";
    return same ?? (!scope.global && isWithin(scope.root, real) ? near : toPosix(real)) + ending;
  }
  if (type !== "git") return ref === undefined ? source : `${source}@${ref}`;
  const isAlsoFolder = /^[\w-]+\/[^:]*$/.test(source) && lstatIfExists(join(scope.cwd, source));
  const parts = [...(ref === undefined ? [] : [ref]), ...(path === "." ? [] : [`path:${path}`])];
  const fragment = parts.length === 0 ? "" : `#${parts.join("::").replaceAll("%", "%25")}`;
  return `${isAlsoFolder ? "github:" : ""}${source}${fragment}`;
}

/**
 * Whether a word can be taken for a source. Components have names such as `git/ship` and `kit:hooks`, and a mistyped
 * one must contact nobody. So the forms that look like those count only with `@name`.
 */
export function namesSource(word: string): boolean {
  if (isLocal({ url: word }) || /^(npm:|well-known:|[\w+]+:\/\/)/.test(word)) return true;
  const [source] = splitName(word);
  return source !== word && (/[/:]/.test(source) || archiveEnding.test(source));
}

/** Like `typedSource`, but a source of any kind may end in `@name`. `typed` is the text without that. */
export function sourceWithName(text: string, scope: Scope): { spec: SourceSpec; typed: string } {
  const isWhole = isLocal({ url: text })
    ? lstatIfExists(folderAt(scope.cwd, text)) !== undefined
    : // Only the repository can tell whether `#a@b` is one ref.
      text.includes("#") && parseSource(text).skill !== undefined;
  const [typed, name] = isWhole ? [text] : splitName(text);
  const spec = typedSource(typed, undefined, scope);
  if (name !== undefined) refuseSecondName(spec);
  return { spec: { ...spec, skill: name ?? spec.skill }, typed };
}

/** Passing over the first name would show other bytes than were asked for, if it was meant for a ref. */
export function refuseSecondName({ skill }: SourceSpec): void {
  if (skill === undefined) return;
  const hint = "Name one. A branch, tag or commit goes after #, as in owner/repo#v2@name.";
  throw new SkillpmError("usage", `"@${skill}" names a package, and so does what follows it.`, hint);
}

function splitName(text: string): [string, string?] {
  const [, source, name] = /^(.+)@([^@/\\:]+)$/.exec(text) ?? [];
  if (source === undefined || name === undefined) return [text];
  const isVersion = /^npm:@?[^@]+$/.test(source) && /^([\^~<>=*]|v?\d+(\.|$))/.test(name);
  const isHost = /:\/\/[^/]*$/.test(source) && /\.|^localhost$/.test(name);
  return isVersion || isHost ? [text] : [source, name];
}

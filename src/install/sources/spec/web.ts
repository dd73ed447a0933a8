import validRange from "semver/ranges/valid.js";
import { SkillpmError } from "../../../platform/errors.js";
import { publicAddress } from "../../../platform/secrets.js";
import type { SourceSpec } from "./type.js";

export const archiveEnding = /\.(tgz|tar\.gz|tar|zip|skill)$/i;

export function isWebAddress(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

/** On a forge, `owner/name.skill` is a repository, although it ends like an archive. */
export function isArchiveAddress(text: string): boolean {
  if (!isWebAddress(text)) return false;
  const { host, pathname } = new URL(text);
  const isRepository =
    /\/_git\/[^/]+$/.test(pathname) ||
    (/^(github|gitlab)\.com$/.test(host) && pathname.split("/").length === 3);
  return archiveEnding.test(pathname) && !isRepository;
}

export function archiveSpec(address: string): SourceSpec {
  const url = publicAddress(address);
  return { type: "archive", source: url, url, secretUrl: secretOf(address) };
}

export function siteSpec(address: string): SourceSpec {
  const url = publicAddress(address).replace(/\/+$/, "");
  return { type: "well-known", source: `well-known:${url}`, url, secretUrl: secretOf(address) };
}

function secretOf(address: string): string | undefined {
  const url = new URL(address);
  if (url.hash !== "") {
    const message = `${publicAddress(address)} is followed by a part from # on, which means nothing for an archive or a site.`;
    throw new SkillpmError(
      "invalid-source",
      message,
      "Leave it out. -s selects a skill, and --path a folder.",
    );
  }
  const { href } = Object.assign(url, { hash: "" });
  return href === publicAddress(address) ? undefined : href;
}

/** Parses `npm:name` or `npm:@scope/name`, either of which may end in `@range` or `@dist-tag`. */
export function npmSpec(text: string): SourceSpec | undefined {
  const [, source, ref] = /^(npm:(?:@\w[\w.~-]*\/)?\w[\w.~-]*)(?:@(.+))?$/.exec(text) ?? [];
  return source === undefined
    ? undefined
    : { type: "npm", source, url: source, ref: ref && checkedNpmRef(ref) };
}

export function checkedNpmRef(ref: string): string {
  if (validRange(ref) !== null || /^\w[\w.-]*$/.test(ref)) return ref;
  const hint = "Write npm:name@^1.2 or npm:name@next.";
  throw new SkillpmError("invalid-source", `"${ref}" is neither a range of versions nor a dist-tag.`, hint);
}

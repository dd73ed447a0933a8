import { npmNameOf } from "../manifest/names.js";
import type { PinnedSource } from "../manifest/schemas/lockfile.js";

/** The package URL of an npm release, spelt as in the subject of npm's attestations. */
export function npmPurl(name: string, version: string): string {
  return `pkg:npm/${name.replace(/^@/, "%40")}@${version}`;
}

/** A package URL, for a source that others could fetch. */
export function purlOf(name: string, source: PinnedSource): string | undefined {
  const subpath = source.path === "." ? "" : `#${source.path.split("/").map(encoded).join("/")}`;
  if (source.type === "npm") return npmPurl(npmNameOf(source.url), encoded(source.version)) + subpath;
  if (source.type === "git") {
    const github = /^(?:https:\/\/|(?:ssh:\/\/)?git@)github\.com[/:]([\w-]+\/[\w.-]+?)(?:\.git)?$/.exec(
      source.url,
    );
    if (github?.[1]) return `pkg:github/${github[1].toLowerCase()}@${source.commit}${subpath}`;
    const url = encoded(`git+${source.url}@${source.commit}`);
    return `pkg:generic/${encoded(name)}@${source.commit}?vcs_url=${url}${subpath}`;
  }
  if (!/^https?:/.test(source.url)) return undefined;
  return `pkg:generic/${encoded(name)}?download_url=${encoded(source.url)}${subpath}`;
}

/**
 * A lockfile can hold half a surrogate pair, for which `encodeURIComponent` throws. The buffer replaces it.
 */
function encoded(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString());
}

import { posix, relative, resolve } from "node:path";
import picomatch from "picomatch";
import type { PinnedSource } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { toPosix, withHome } from "../platform/paths.js";
import type { Policy } from "./policy.js";

const matchers = new Map<string, picomatch.Matcher>();

export function matches(glob: string, text: string, nocase = false): boolean {
  const key = `${nocase} ${glob}`;
  const matcher =
    matchers.get(key) ?? picomatch(glob, { dot: true, nocase, nonegate: true, noextglob: true });
  matchers.set(key, matcher);
  return matcher(text);
}

/**
 * Whether a glob names a path of the project, or a folder above it. A policy that many projects share cannot
 * know its way to each, so a glob may start at the project's root as well as at its own file.
 */
export function matchesPath(glob: string, path: string, policy: Policy, scope: Scope): boolean {
  const whole = resolve(scope.root, path);
  const pattern = withHome(glob).replace(/(?<=.)\/+$/, "");
  const spellings = posix.isAbsolute(pattern)
    ? [whole]
    : [policy.folder, scope.root].map((base) => relative(base, whole) || ".");
  return spellings
    .map(toPosix)
    .some((one) => (pattern === "." ? !one.startsWith("..") : matchesOrBelow(pattern, one, false)));
}

/** Whether a glob names a source, in any of the ways that people write one. */
export function matchesSource(glob: string, source: PinnedSource, policy: Policy, scope: Scope): boolean {
  if (/^\*\*?$/.test(glob)) return true;
  const localPath = /^(\.{1,2}|~)($|\/)|^\//;
  if (localPath.test(glob) || localPath.test(source.url)) {
    const path = posix.join(withHome(source.url), source.path);
    return localPath.test(glob) && localPath.test(source.url) && matchesPath(glob, path, policy, scope);
  }
  const pattern = withoutGitEnding(expandShorthand(asUrl(glob)).replace(/^([\w+]+:\/\/)[^/@]*@/, "$1"));
  const address = source.type === "npm" ? source.url : plainAddress(source.url);
  if (address === undefined || pattern === "") return false;
  const hasScheme = /^(npm:|\w+:\/\/)/.test(pattern);
  if (source.type === "npm" && !hasScheme) return false;
  const whole = source.path === "." ? address : `${address}/${source.path}`;
  return matchesOrBelow(pattern, hasScheme ? whole : whole.replace(/^\w+:\/\//, ""), true);
}

function matchesOrBelow(glob: string, text: string, nocase: boolean): boolean {
  return matches(glob, text, nocase) || matches(`${glob}/**`, text, nocase);
}

function asUrl(address: string): string {
  return address
    .replace(/^(git\+|well-known:)/, "")
    .replace(/^(?!(?:npm|github|gitlab):)((?:[^/:@]+@)?[^/:]+):(?!\/\/|\d+\/)\/?/, "ssh://$1/");
}

/** `owner/*` means GitHub, as it does in a source. A first segment with a dot or a port is a host instead. */
function expandShorthand(glob: string): string {
  return glob.replace(/^(github|gitlab):/, "$1.com/").replace(/^(?=\w[^/.:]*\/)/, "github.com/");
}

function withoutGitEnding(address: string): string {
  return address.replace(/(\.git)?\/*$/, "");
}

/**
 * Normalises an address to where it really leads. A lockfile is untrusted, so `a/../b` or `a@b` must not pass
 * for `a`.
 */
function plainAddress(written: string): string | undefined {
  const address = asUrl(written);
  if (/\\|%2f|%5c/i.test(address) || !URL.canParse(address)) return undefined;
  const { protocol, host, pathname } = new URL(address);
  return withoutGitEnding(`${protocol}//${host}${pathname}`);
}

import validRange from "semver/ranges/valid.js";
import { SkillpmError } from "../../../platform/errors.js";
import type { SourceSpec } from "./type.js";
import { joinPaths } from "./type.js";

const gitSchemes = new Set(["https:", "http:", "ssh:", "git:", "file:"]);

/** Parses a git source, or returns undefined if the text is not one. */
export function gitSpec(text: string): SourceSpec | undefined {
  const [, address = "", fragment] = /^([^#]*)(?:#(.*))?$/.exec(text) ?? [];
  const [location, skillInAddress] = splitSkill(address);
  const [ref, skillInFragment] = fragment ? splitSkill(fragment, true) : [];
  const repository = parseRepository(location);
  if (!repository) return undefined;
  if (ref && repository.refAndPath) {
    throw new SkillpmError(
      "invalid-source",
      `The source "${text}" gives a ref twice.`,
      "Leave out the part from # on.",
    );
  }
  return {
    type: "git",
    ...repository,
    ref: ref ? checkedRef(decode(ref)) : undefined,
    skill: skillInFragment ?? skillInAddress,
    refAndSkill:
      ref && skillInFragment && !/^(semver:|[0-9a-f]{40}$)/i.test(ref)
        ? `${decode(ref)}@${skillInFragment}`
        : undefined,
    maybeSite: repository.maybeSite && !ref && !text.startsWith("git+"),
  };
}

/** Refuses a ref that git could take for an option, a refspec or a revision expression. */
export function checkedRef(ref: string): string {
  const range = /^semver:(.*)$/.exec(ref)?.[1];
  const isValid =
    range === undefined ? !/^[-+/.]|[\p{Cc} ~^:?*[\\]|\.\.|@\{|[/.]$/u.test(ref) : validRange(range) !== null;
  if (isValid) return ref;
  const hint = "Give a branch, tag or commit, or a range of versions such as semver:^1.2.";
  throw new SkillpmError("invalid-source", `"${ref}" is not a valid git ref or range.`, hint);
}

/** Splits `@name` off the last segment. An earlier `@` belongs to a user name, as in `git@host:repo`. */
function splitSkill(text: string, isFragment = false): [string, string | undefined] {
  const [, before, skill] = /^(.*)@([^@/:]+)$/.exec(text) ?? [];
  if (before === undefined || skill === undefined) return [text, undefined];
  const reachesPath = isFragment || /[/:]/.test(before.replace(/^[\w+]+:\/\/[^/]*/, ""));
  return reachesPath ? [before, decode(skill)] : [text, undefined];
}

type Repository = Omit<SourceSpec, "type">;

function parseRepository(location: string): Repository | undefined {
  const [, prefix = "", owner, repo, path] =
    /^(github:)?(\w[\w-]*)\/([\w.-]+?)(?:\.git)?(?:\/(.*))?$/.exec(location) ?? [];
  if (owner && repo && !/^\.+$/.test(repo)) {
    const url = `https://github.com/${owner}/${repo}.git`;
    return { source: `${prefix}${owner}/${repo}`, url, path: joinPaths(path || undefined) };
  }
  const project = /^gitlab:(\w[\w.-]*(?:\/\w[\w.-]*?)+?)(?:\.git)?\/?$/.exec(location)?.[1];
  if (project) return { source: `gitlab:${project}`, url: `https://gitlab.com/${project}.git` };
  if (/^(github|gitlab):/.test(location)) return undefined;
  if (location.includes("://")) return parseUrl(location.replace(/^git\+/, ""));
  if (/^(github|gitlab)\.com\//.test(location)) return parseUrl(`https://${location}`);
  // What remains is scp style, `user@host:path`. `::` is refused, as it would make git run a remote helper program.
  return /^(\w[\w.-]*@)?\w[\w.-]*:[^:\s-][^\s]*$/.test(location)
    ? { source: location, url: location }
    : undefined;
}

function parseUrl(text: string): Repository | undefined {
  // npm writes ssh://git@host:owner/repo, which is scp style behind a scheme.
  const scpStyle = /^ssh:\/\/([^/:[]+:(?!\d+\/)[^@]*)$/.exec(text)?.[1];
  if (scpStyle) return parseRepository(scpStyle);
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  if (
    !gitSchemes.has(url.protocol) ||
    [url.hostname, url.username].some((part) => decode(part).startsWith("-"))
  ) {
    return undefined;
  }
  const isWeb = url.protocol.startsWith("http");
  const typed = url.href;
  const hasCredentials = isWeb && (url.username !== "" || url.password !== "");
  if (isWeb) url.username = "";
  url.password = "";
  url.search = "";
  const page = isWeb ? splitPage(url.pathname) : undefined;
  url.pathname = (page?.repository ?? url.pathname).replace(/\/+$/, "");
  const isForge = isWeb && /^(github|gitlab)\.com$/.test(url.host) && !url.pathname.endsWith(".git");
  return {
    source: url.href,
    url: isForge ? `${url.href}.git` : url.href,
    refAndPath: page?.rest,
    secretUrl: hasCredentials ? typed : undefined,
    maybeSite: isWeb && !isForge && !page && !url.pathname.endsWith(".git"),
  };
}

/** Splits the address of a folder or file page on GitLab, GitHub, Gitea or Bitbucket after the repository. */
function splitPage(pathname: string): { repository: string; rest: string } | undefined {
  if (/\.git\/?$/.test(pathname)) return undefined;
  const [, repository, rest] =
    /^(.+?)\/-\/(?:tree|blob)\/(.+)$/.exec(pathname) ??
    /^(\/[^/]+\/[^/]+)\/(?:tree|blob|src(?:\/(?:branch|tag|commit))?)\/(.+)$/.exec(pathname) ??
    [];
  return repository && rest ? { repository, rest: decode(rest).replace(/\/$/, "") } : undefined;
}

function decode(text: string): string {
  return new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get("") ?? text;
}

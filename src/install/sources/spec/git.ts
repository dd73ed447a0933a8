import validRange from "semver/ranges/valid.js";
import { SkillpmError } from "../../../platform/errors.js";
import { decode, type Page, pageOf, refuseQuery } from "./pages.js";
import type { SourceSpec } from "./type.js";
import { joinPaths } from "./type.js";

const gitSchemes = new Set(["https:", "http:", "ssh:", "git:", "file:"]);

/** Parses a git source, or returns undefined if the text is not one. */
export function gitSpec(text: string): SourceSpec | undefined {
  const [, address = "", fragment = ""] = /^([^#]*)(?:#(.*))?$/.exec(text) ?? [];
  const [location, skillInAddress] = splitSkill(address);
  const repository = parseRepository(location);
  if (!repository) return undefined;
  // npm writes a folder as `#path:folder`, or after a ref as `#ref::path:folder`.
  const [, written = "", folder] = /^(?:(.*?)::)?path:((?:(?!::).)+)$/.exec(fragment) ?? ["", fragment];
  const [ref, skillInFragment] = skillInAddress === undefined ? splitSkill(written, true) : [written];
  if (ref && (repository.refAndPath ?? repository.ref)) {
    throw new SkillpmError(
      "invalid-source",
      `The source "${text}" gives a ref twice.`,
      "Leave out the part from # on.",
    );
  }
  return {
    type: "git",
    ...repository,
    ref: ref ? checkedRef(decode(ref)) : repository.ref,
    ...(folder === undefined ? {} : { path: joinPaths(repository.path, decode(folder)) }),
    skill: skillInFragment ?? skillInAddress,
    refAndSkill:
      ref && skillInFragment && !/^semver:/i.test(ref) && !isCommitId(ref)
        ? `${decode(ref)}@${skillInFragment}`
        : undefined,
    maybeSite: repository.maybeSite && !ref && !text.startsWith("git+"),
  };
}

/** Whether a ref is the whole id of a commit, in SHA-1 or SHA-256. */
export function isCommitId(ref: string): boolean {
  return /^[0-9a-f]{40}([0-9a-f]{24})?$/i.test(ref);
}

export function shortRef(ref: string): string {
  return ref.replace(/^refs\/(heads|tags)\//, "");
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
  if (!isWeb) refuseQuery(url, []);
  if (!isWeb && url.password !== "") {
    const message = "The source's address has a password, which git can use only over HTTP.";
    throw new SkillpmError("invalid-source", message, "Leave it out, and log in with an SSH key.");
  }
  const { repository, ...place }: Partial<Page> = (isWeb ? pageOf(url) : undefined) ?? {};
  if (place.ref !== undefined) checkedRef(place.ref);
  // Azure DevOps and Bitbucket put the owner before the host. A name that the path repeats is no secret.
  const isOwner =
    url.password === "" && url.username.toLowerCase() === url.pathname.split("/")[1]?.toLowerCase();
  const account = isWeb && isOwner && url.username !== "" ? decode(url.username) : undefined;
  const secretUrl = isWeb && !isOwner && url.username + url.password !== "" ? url.href : undefined;
  if (isWeb) url.username = "";
  url.password = "";
  url.search = "";
  url.pathname = (repository ?? url.pathname).replace(/\/+$/, "");
  const isForge = isWeb && /^(github|gitlab)\.com$/.test(url.host) && !url.pathname.endsWith(".git");
  return {
    source: url.href,
    url: isForge ? `${url.href}.git` : url.href,
    ...place,
    secretUrl,
    account,
    maybeSite: isWeb && !isForge && repository === undefined && !/\.git($|\/)/.test(url.pathname),
  };
}

import { posix } from "node:path";
import { projectFileName, skillFileName } from "../../manifest/names.js";
import type { Request } from "../../manifest/schemas/project.js";
import { SkillpmError } from "../../platform/errors.js";

export interface Credentials {
  username: string;
  password: string;
}

/** A source as it was written, taken apart. */
export interface SourceSpec {
  type: "git" | "folder";
  /** What the project file calls it: no ref, path or credentials. */
  source: string;
  /** What is fetched, and what the lockfile records. */
  url: string;
  ref?: string | undefined;
  path?: string | undefined;
  /** From `@name`. */
  skill?: string | undefined;
  /** From a browser URL, where only the remote's refs can tell where the ref ends. */
  refAndPath?: string | undefined;
  credentials?: Credentials | undefined;
}

const forms = "Use ./folder, owner/repo, github:owner/repo, gitlab:group/repo or a git URL.";
const gitSchemes = new Set(["https:", "http:", "ssh:", "git:", "file:"]);

export function parseSource(written: string): SourceSpec {
  const text = written.trim();
  const refuse = (problem: string, hint = forms) =>
    new SkillpmError("invalid-source", `The source "${text}" ${problem}.`, hint);
  if (/\p{Cc}/u.test(text)) throw refuse("holds a control character");
  if (/^(\.{1,2}|~)($|[/\\])|^[/\\]|^[a-z]:[/\\]/i.test(text))
    return { type: "folder", source: text, url: text };
  if (/^(npm|well-known):/.test(text)) throw refuse("is of a kind that this version cannot install");

  const [, address = "", fragment] = /^([^#]*)(?:#(.*))?$/.exec(text) ?? [];
  const [location, skillInAddress] = splitSkill(address);
  const [ref, skillInFragment] = fragment ? splitSkill(fragment, true) : [];
  const repository = parseRepository(location);
  if (!repository)
    throw refuse(
      "is not a folder or a git source",
      /^[\w.-]+$/.test(text) ? `For a folder, write ./${text}` : forms,
    );
  if (ref && repository.refAndPath) throw refuse("gives a ref twice", "Leave out the part from # on.");
  return {
    type: "git",
    ...repository,
    ref: ref ? checkedRef(decode(ref)) : undefined,
    skill: skillInFragment ?? skillInAddress,
  };
}

/** A project file's entry, which people may also write with the ref or path inside `source`. */
export function specOfRequest(request: Request): SourceSpec {
  const spec = parseSource(request.source);
  const refuse = (problem: string, hint: string) =>
    new SkillpmError(
      "invalid-source",
      `${projectFileName}: the source "${request.source}" ${problem}.`,
      hint,
    );
  if (spec.credentials) throw refuse("holds credentials", "Remove them, and use a git credential helper.");
  if (request.ref !== undefined && (spec.type === "folder" || spec.ref || spec.refAndPath)) {
    throw refuse("cannot also have a ref", 'Remove its "ref".');
  }
  return {
    ...spec,
    ref: request.ref === undefined ? spec.ref : checkedRef(request.ref),
    path: joinPaths(spec.path, request.path),
  };
}

/** Joins folders within a source, as people type them. The root is `.`. */
export function joinPaths(...parts: (string | undefined)[]): string | undefined {
  const given = parts.filter((part) => part !== undefined);
  if (given.length === 0) return undefined;
  const path = posix.join(".", ...given.map((part) => part.replaceAll("\\", "/"))).replace(/\/$/, "");
  if (path === ".." || path.startsWith("../")) {
    const message = `The path "${given.join("/")}" leaves its source.`;
    throw new SkillpmError("unsafe-path", message, "Give a folder inside the source.");
  }
  return posix.basename(path) === skillFileName ? posix.dirname(path) : path;
}

/** Nothing that git could take for an option, a refspec or a revision expression. */
export function checkedRef(ref: string): string {
  if (ref.startsWith("semver:")) {
    throw new SkillpmError(
      "invalid-source",
      `This version cannot resolve "${ref}".`,
      "Give a branch, tag or commit.",
    );
  }
  if (/^[-+/.]|[\p{Cc} ~^:?*[\\]|\.\.|@\{|[/.]$/u.test(ref)) {
    throw new SkillpmError(
      "invalid-source",
      `"${ref}" is not a valid git ref.`,
      "Give a branch, tag or commit.",
    );
  }
  return ref;
}

/** Only the last segment can hold `@name`; an earlier `@` is a user's. */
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
  // scp style. A second colon would name a remote helper, which is a program.
  return /^(\w[\w.-]*@)?\w[\w.-]*:[^:\s-][^\s]*$/.test(location)
    ? { source: location, url: location }
    : undefined;
}

function parseUrl(text: string): Repository | undefined {
  // npm writes ssh://git@host:owner/repo, which is scp style behind a scheme.
  const scpStyle = /^ssh:\/\/([^/:]+:(?!\d+\/)[^@]*)$/.exec(text)?.[1];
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
  const credentials =
    isWeb && (url.username || url.password)
      ? { username: decode(url.username), password: decode(url.password) }
      : undefined;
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
    credentials,
  };
}

/** The folder and file pages of GitLab, then of GitHub, Gitea and Bitbucket. */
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

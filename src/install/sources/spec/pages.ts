// The addresses that a forge shows in a browser, split into the repository and the place in it.

import { SkillpmError } from "../../../platform/errors.js";
import { joinPaths, type SourceSpec } from "./type.js";

export type Page = { repository: string } & Pick<SourceSpec, "ref" | "refKind" | "refAndPath" | "path">;

/** Parameters that only say how a page is shown. */
const viewParameters = {
  azure: ["_a", "anchor", "line", "lineEnd", "lineStartColumn", "lineEndColumn", "lineStyle", "fullScreen"],
  others: ["tab", "plain", "display"],
};

const refKinds = new Map<string | null | undefined, Page["refKind"]>([
  ...["heads", "branch", "GB"].map((word) => [word, "heads"] as const),
  ...["tags", "tag", "GT"].map((word) => [word, "tags"] as const),
]);

/** Gives undefined for an address that is no page. It throws if a part of the address would be ignored. */
export function pageOf(url: URL): Page | undefined {
  const { pathname, searchParams, host } = url;
  const [, azure, tail = ""] = /^(.*\/_git\/[^/]+)(.*?)\/*$/.exec(pathname) ?? [];
  if (azure) return azurePage(azure, tail, url);
  const [, repository, kind, rest] = /\.git\/?$/.test(pathname)
    ? []
    : (/^(.+?)\/-\/(?:tree|blob)()\/(.+)$/.exec(pathname) ??
      /^(\/[^/]+\/[^/]+)\/(?:tree|blob|src(?:\/(branch|tag|commit))?)\/(.+)$/.exec(pathname) ??
      []);
  if (repository && rest) {
    const type = searchParams.get("ref_type");
    refuseQuery(url, [...viewParameters.others, ...(refKinds.has(type) ? ["ref_type"] : [])]);
    const refAndPath = decode(rest).replace(/\/$/, "");
    const refKind = refKinds.get(kind || type || /^refs\/(heads|tags)\//.exec(refAndPath)?.[1]);
    return { repository, refAndPath, refKind };
  }
  const extra = (
    host === "github.com" ? /^\/[^/]+\/[^/]+(\/.+)/ : host === "gitlab.com" ? /(\/-\/.*)/ : undefined
  )?.exec(pathname);
  if (extra?.[1]?.replaceAll("/", "")) throw notUnderstood(`the ending "${extra[1]}"`);
  refuseQuery(url, host === "github.com" ? viewParameters.others : []);
  return undefined;
}

/** Azure DevOps puts the folder and the revision in the query. GB marks a branch, GT a tag and GC a commit. */
function azurePage(repository: string, tail: string, url: URL): Page {
  refuseQuery(url, ["path", "version", ...viewParameters.azure]);
  const given = url.searchParams.get("version");
  const commit = /^\/commit\/([0-9a-f]+)$/i.exec(tail)?.[1];
  if (tail && (commit === undefined || given !== null)) throw notUnderstood(`the ending "${tail}"`);
  const version = commit === undefined ? given : `GC${commit}`;
  if (version !== null && !/^(G[BT].+|GC[0-9a-fA-F]{4,64})$/.test(version))
    throw notUnderstood(`the version "${version}"`);
  return {
    repository,
    ref: version?.slice(2),
    refKind: refKinds.get(version?.slice(0, 2)),
    path: joinPaths(url.searchParams.get("path") ?? undefined),
  };
}

/** The message leaves out the values, and a name that has none, since any of them may be a secret. */
export function refuseQuery({ searchParams }: URL, known: readonly string[]): void {
  for (const [name, value] of searchParams) {
    if (!known.includes(name)) throw notUnderstood(value ? `the parameter "${name}"` : "the query");
    if (searchParams.getAll(name).length > 1) throw notUnderstood(`the second parameter "${name}"`);
  }
}

function notUnderstood(part: string): SkillpmError {
  return new SkillpmError(
    "invalid-source",
    `skillpm does not understand ${part} in the source's address.`,
    "Give the repository's own address, with #ref for a revision and --path for a folder. For a site, write well-known: before it.",
  );
}

export function decode(text: string): string {
  return new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get("") ?? text;
}

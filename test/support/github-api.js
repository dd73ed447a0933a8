// As much of GitHub's API as `gh skill install` asks for, answered from real git repositories.
import { execFileSync } from "node:child_process";
import http from "node:http";
import { join } from "node:path";

/** A server, not yet listening, for the repositories at `<root>/<owner>/<name>.git`. */
export function githubApi(root) {
  return http.createServer((request, response) => {
    const url = new URL(request.url, "http://api");
    const [, repository, rest] =
      /^\/repos\/([^/]+\/[^/]+)\/?(.*)$/.exec(decodeURIComponent(url.pathname)) ?? [];
    const git = (...args) =>
      execFileSync("git", ["-C", join(root, `${repository}.git`), ...args], {
        stdio: "pipe",
        maxBuffer: 2 ** 28,
      });
    let body;
    try {
      body = answer(git, rest, url.searchParams);
    } catch {
      // Git fails for whatever the repository lacks, which GitHub answers with a 404.
    }
    response.writeHead(body ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify(body ?? { message: "Not Found" }));
  });
}

function answer(git, path, query) {
  const text = (...args) =>
    git(...args)
      .toString()
      .trim();
  const [, route, name] = /^(git\/\w+|commits|releases)\/(.*)$/.exec(path) ?? [];
  if (path === "") return { default_branch: text("symbolic-ref", "--short", "HEAD"), visibility: "public" };
  if (route === "releases") return { tag_name: text("describe", "--tags", "--abbrev=0") };
  if (route === "commits") return { sha: text("rev-parse", "--verify", `${name}^{commit}`) };
  if (route === "git/ref")
    return { object: { type: "commit", sha: text("rev-parse", "--verify", `refs/${name}^{commit}`) } };
  if (route === "git/blobs")
    return { sha: name, encoding: "base64", content: git("cat-file", "blob", name).toString("base64") };
  if (route !== "git/trees") return undefined;
  const listing = text("ls-tree", "-z", "-l", ...(query.has("recursive") ? ["-r", "-t"] : []), name);
  const tree = [...listing.matchAll(/(\d+) (\w+) (\w+) +(\S+)\t([^\0]+)/g)].map(
    ([, mode, type, sha, size, at]) => ({
      path: at,
      mode,
      type,
      sha,
      size: Number(size) || 0,
    }),
  );
  return { sha: text("rev-parse", `${name}^{tree}`), tree, truncated: false };
}

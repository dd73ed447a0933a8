import fs from "node:fs";
import { expect, test } from "vitest";
import { skills } from "../../support/files.js";
import { serveGit } from "../../support/git-server.js";
import { sandbox } from "../../support/sandbox.js";
import { serve } from "../../support/web.js";

/** Serves a repository's files as a plain web server does. `fetches` counts how often git began to fetch. */
async function servePlainly(source) {
  source.git("update-server-info");
  const site = await serve();
  const files = fs.readdirSync(source.at(".git"), { recursive: true, encoding: "utf8" });
  for (const file of files.filter((one) => fs.statSync(source.at(".git", one)).isFile()))
    site.pages[`/up.git/${file}`] = fs.readFileSync(source.at(".git", file));
  const refs = site.pages["/up.git/info/refs"];
  const fetches = () => site.requests.filter(({ url }) => url.includes("/info/refs")).length;
  // The limit ends a git that starts itself again and again, so that a failing test does no harm.
  site.pages["/up.git/info/refs"] = (_request, response) =>
    fetches() > 12 ? response.writeHead(500).end() : response.end(refs);
  return { ...site, url: `${site.origin}/up.git`, fetches };
}

test.each(["loose", "packed"])("a plain web server with %s objects works, in few fetches", async (form) => {
  const { project, repo, dropCache } = sandbox();
  const source = repo("up", skills(["a"], "First.\n"));
  const first = source.git("rev-parse", "HEAD");
  source.commit(skills(["a"], "Second.\n"));
  if (form === "packed") source.git("repack", "-adq");
  const { url, fetches } = await servePlainly(source);
  const installed = () => project.read(".agents/skills/a/SKILL.md");

  // The first fetch learns what kind of server it is, and the second gets everything.
  await project.ok("install", url);
  expect([installed(), fetches()]).toEqual([expect.stringContaining("Second."), 2]);

  dropCache();
  await project.wipe().ok("install", "--frozen");
  expect([installed(), fetches()]).toEqual([expect.stringContaining("Second."), 4]);

  await project.ok("install", `${url}#${first.slice(0, 8)}`);
  expect([installed(), fetches()]).toEqual([expect.stringContaining("First."), 6]);
});

test("a download from a plain web server that broke off is finished by the next command", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["a"]));
  const commit = source.git("rev-parse", "HEAD");
  const { url, pages, fetches } = await servePlainly(source);
  const blob = `/up.git/objects/${source.git("rev-parse", "HEAD:skills/a/SKILL.md").replace(/^../, "$&/")}`;
  const bytes = pages[blob];
  delete pages[blob];
  await project.fails("source-unavailable", "install", `${url}#${commit}`);
  pages[blob] = bytes;
  await project.ok("install", `${url}#${commit}`);
  expect(fetches()).toBe(3);
});

test("a server that cannot filter is contacted once, since the commit brings every blob", async () => {
  const box = sandbox();
  box.repo("up", skills(["a", "b"]));
  const { origin, seen } = await serveGit(box, { filters: false });
  await box.project.ok("install", `${origin}/up`, "--all");
  expect(seen.requests.filter((request) => request.includes("info/refs"))).toHaveLength(1);
});

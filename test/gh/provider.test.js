// The real gh, which must be on the PATH, against a mock of GitHub's API on a socket of the sandbox.
import { execFile } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { executable, requiring, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

const reads = ["repo.read", "pr.read", "review_thread.read", "actions.logs.read"];
const all = [...reads, "pr.create", "review_thread.write", "pr.merge", "release.publish"];
const token = "canary-token";

async function setUp({ scopes = "repo, gist", statuses = {}, headers = {}, env = {}, ...repository } = {}) {
  const box = sandbox();
  const requests = [];
  const bodies = {
    "/user": { login: "tester" },
    "/repos/o/r": {
      id: 42,
      full_name: "o/r",
      private: true,
      permissions: { pull: true, push: true },
      ...repository,
    },
  };
  const server = http.createServer((request, response) => {
    const path = request.url.split("?")[0].replace("/api/v3", "");
    requests.push(`${request.method} ${path}`);
    response.writeHead(statuses[path] ?? 200, {
      "content-type": "application/json",
      ...(scopes === null ? {} : { "x-oauth-scopes": scopes }),
      ...headers,
    });
    response.end(JSON.stringify(bodies[path] ?? []));
  });
  await once(server.listen(box.home.at("api.sock")), "listening");
  onTestFinished(() => server.close());
  box.home.write({ ".config/gh/config.yml": `version: "1"\nhttp_unix_socket: ${box.home.at("api.sock")}\n` });
  const project = box.repo("team");
  project.git("remote", "add", "origin", "git@github.com:o/r.git");
  const options = {
    env: { GH_TOKEN: token, CLICOLOR_FORCE: "1", GH_FORCE_TTY: "1", GH_DEBUG: "api", ...env },
  };
  const gh = async () => {
    const { stdout, text } = await project.ok("capabilities", "--json", options);
    expect([text.includes(token), requests.filter((line) => !line.startsWith("GET "))]).toEqual([false, []]);
    return JSON.parse(stdout).providers.find(({ name }) => name === "gh");
  };
  return { ...box, project, requests, options, gh };
}

test.each([
  ["logged out", { env: { GH_TOKEN: "" } }, [], "gh auth login"],
  ["with a revoked token", { statuses: { "/user": 401 } }, [], "does not accept the token"],
  ["read-only", { permissions: { pull: true, push: false } }, reads, "cannot write to o/r"],
  ["on an archived repository", { archived: true }, reads, "archived"],
  [
    "with a fine-grained token",
    { scopes: null, statuses: { "/repos/o/r/actions/runs": 403 } },
    reads.slice(0, 3),
    "fine-grained",
  ],
  ["with an app's token", { scopes: null, statuses: { "/user": 403 } }, reads, "no write can be proved"],
  ["with no scopes, on a public repository", { scopes: "", private: false }, reads, "lacks the repo scope"],
  ["with public_repo, on a private repository", { scopes: "public_repo" }, [], "lacks the repo scope"],
  ["where the repository is not visible", { statuses: { "/repos/o/r": 404 } }, [], "cannot see it"],
  [
    "under a rate limit",
    { statuses: { "/user": 403 }, headers: { "x-ratelimit-remaining": "0" } },
    [],
    "limiting requests",
  ],
])("%s", async (_, world, capabilities, reason) => {
  const provider = await (await setUp(world)).gh();
  expect(provider.capabilities).toEqual(capabilities);
  expect(Object.keys(provider.unavailable)).toEqual(all.filter((one) => !capabilities.includes(one)));
  expect(provider.unavailable["pr.merge"]).toContain(reason);
});

test.each([{}, { scopes: "public_repo", private: false }])("write-capable: %j", async (world) => {
  expect(await (await setUp(world)).gh()).toMatchObject({
    state: "ready",
    capabilities: all,
    identity: "tester",
    host: "github.com",
    repositoryId: "42",
    version: expect.stringMatching(/^\d+\./),
  });
});

test("it is asked only for a package that needs it, and only about GitHub", async () => {
  const { project, folder, requests, options, gh } = await setUp({ archived: true });
  folder("up", {
    ...skills(["plain"]),
    ...requiring("local", { capabilities: ["repo.read"] }),
    ...requiring("reads", { capabilities: ["pr.read"] }),
    ...requiring("merges", { capabilities: ["pr.merge"] }),
  });
  await project.ok("install", "../up", "-s", "plain", "local", options);
  await project.fails("requirement-unproven", "install", "../up", "-s", "reads", "--offline", options);
  expect(requests).toEqual([]);
  await project.ok("install", "../up", "-s", "reads", options);
  expect(await project.fails("requirement-unproven", "install", "../up", "-s", "merges", options)).toContain(
    "merges needs the capability pr.merge\n    gh: o/r is archived",
  );
  requests.length = 0;
  project.git("remote", "set-url", "origin", "https://git.example.invalid/o/r");
  expect([(await gh()).reason, requests]).toEqual([expect.stringContaining("GH_HOST"), []]);
});

const other = "https://github.com/me/fork.git";
const own = "https://github.com/o/r.git";

test.each([
  ["an insteadOf rule", { origin: "hub:o/r" }, { "url.https://github.com/.insteadOf": "hub:" }],
  ["an SSH alias", { origin: "git@work:o/r.git" }, {}],
  ["upstream before origin", { origin: other, upstream: own }, {}],
  ["github before origin", { origin: other, github: own }, {}],
  ["the only remote on GitHub", { origin: "https://git.example.invalid/me/fork", zzz: own }, {}],
  ["a default remote", { origin: own, upstream: other }, { "remote.origin.gh-resolved": "base" }],
  ["a default that has no remote", { origin: other }, { "remote.origin.gh-resolved": "o/r" }],
])("it finds the repository that gh finds, by %s", async (_, remotes, settings) => {
  const { project, folder, env, requests, options, gh } = await setUp();
  project.git("remote", "remove", "origin");
  for (const [name, url] of Object.entries(remotes)) project.git("remote", "add", name, url);
  for (const [key, value] of Object.entries(settings)) project.git("config", key, value);
  // ssh finds its settings by the account and not by HOME, so it is given the sandbox's.
  const tools = folder("tools", { config: "Host work\nHostName ssh.github.com\n" });
  tools.write({
    ssh: executable(`#!/bin/sh\nPATH='${env.PATH}' exec ssh -F '${tools.at("config")}' "$@"\n`),
  });
  options.env.PATH = `${tools.path}:${env.PATH}`;
  await promisify(execFile)("gh", ["api", "repos/{owner}/{repo}"], {
    cwd: project.path,
    env: { ...env, PATH: options.env.PATH, GH_TOKEN: token, GH_TELEMETRY: "0", GH_NO_UPDATE_NOTIFIER: "1" },
  });
  expect(requests.splice(0)).toEqual(["GET /repos/o/r"]);
  expect(await gh()).toMatchObject({ state: "ready", host: "github.com", repositoryId: "42" });
});

test("a remote that the project names wins, and so does a host that gh is logged in to", async () => {
  const { project, home, gh } = await setUp();
  project.git("remote", "add", "upstream", other);
  project.write({ "skillpm.json": JSON.stringify({ providers: { gh: { type: "gh", remote: "origin" } } }) });
  expect(await gh()).toMatchObject({ repositoryId: "42" });
  project.git("remote", "set-url", "origin", "https://hub.example.invalid/o/r");
  home.write({
    ".config/gh/hosts.yml": `hub.example.invalid:\n  user: tester\n  oauth_token: ${token}\n`,
  });
  expect((await gh()).host).toBe("hub.example.invalid");
});

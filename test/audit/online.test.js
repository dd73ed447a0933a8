import { expect, test } from "vitest";
import { inFolder, tgz } from "../support/archives.js";
import { skill, skills } from "../support/files.js";
import { serveGit } from "../support/git-server.js";
import { startRegistry } from "../support/registry.js";
import { sandbox } from "../support/sandbox.js";
import { setPolicy } from "../support/signing.js";
import { serve, siteOf } from "../support/web.js";

const online = async (project) =>
  JSON.parse((await project.run("audit", "--online", "--json")).stdout).findings.map(
    (one) => `${one.rule} ${one.package}`,
  );

test("a commit must be reachable from the repository's own branches or tags, whatever the cache holds", async () => {
  const box = sandbox();
  const { project, repo } = box;
  const source = repo("up", skills(["pdf", "docx"]));
  const { origin, seen } = await serveGit(box);
  await project.ok("install", `${origin}/up/.git`, "-s", "pdf", "-a", "codex");
  source.commit({ later: "x" });
  source.git("checkout", "-q", "--detach");
  const stranger = source.commit(skills(["docx"], "From a fork.\n"));
  source.git("update-ref", "refs/pull/1/head", stranger);
  source.git("checkout", "-q", "main");
  await project.ok("install", `${origin}/up/.git#${stranger}`, "-s", "docx");

  const requests = seen.requests.length;
  await project.ok("audit", "--strict");
  expect(seen.requests).toHaveLength(requests);
  const before = project.snapshot({ skip: [], times: true });
  expect(await online(project)).toEqual(["commit-unreachable docx"]);
  expect(project.snapshot({ skip: [], times: true })).toEqual(before);
  source.git("tag", "-am", "v1", "v1", stranger);
  expect(await online(project)).toEqual([]);
  source.git("tag", "-d", "v1");
  expect(await online(project)).toEqual(["commit-unreachable docx"]);

  // The fork's bytes, under an honest commit.
  project.editJson(
    "skillpm-lock.json",
    ({ packages }) => (packages.docx.source.commit = packages.pdf.source.commit),
  );
  project.editJson("skillpm.json", ({ packages }) => (packages.docx.ref = project.pins().pdf.source.commit));
  project.editJson(
    "skillpm-lock.json",
    ({ packages }) => (packages.docx.request.ref = packages.pdf.source.commit),
  );
  await project.ok("audit", "--strict");
  box.dropCache();
  expect(await online(project)).toEqual(["source-mismatch docx"]);

  setPolicy(project, { sources: ["acme/*"] });
  const contacts = seen.requests.length;
  expect(await online(project)).toEqual(["policy-source docx", "policy-source pdf"]);
  expect(seen.requests).toHaveLength(contacts);
});

test("archives, sites, registries and folders are asked again, and one that is down is not a pass", async () => {
  const box = sandbox();
  const { project } = box;
  const registry = await startRegistry(box);
  await registry.publish("review", "1.0.0", { "SKILL.md": skill("review") });
  const pages = (body) => ({
    "/a.tgz": tgz(inFolder("x", { "SKILL.md": skill("packed", body) })),
    ...siteOf({ listed: skill("listed", body) }),
  });
  const site = await serve(pages());
  project.write({ "own/SKILL.md": skill("own") });
  await project.ok(
    "install",
    "npm:review",
    `${site.origin}/a.tgz`,
    `well-known:${site.origin}`,
    "./own",
    "-a",
    "codex",
  );
  expect(await online(project)).toEqual([]);

  Object.assign(site.pages, pages("Swapped.\n"));
  project.write({ "own/SKILL.md": skill("own", "Edited.\n") });
  registry.stop();
  expect(await online(project)).toEqual([
    "source-mismatch listed",
    "source-mismatch own",
    "source-mismatch packed",
    "source-unchecked review",
  ]);
});

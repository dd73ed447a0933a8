import { expect, test } from "vitest";
import { inFolder, tgz } from "../../support/archives.js";
import { skill, skills } from "../../support/files.js";
import { serveGit } from "../../support/git-server.js";
import { hooks, json, plugin } from "../../support/plugins.js";
import { startRegistry } from "../../support/registry.js";
import { sandbox } from "../../support/sandbox.js";
import { keySigner, setPolicy, signed } from "../../support/signing.js";
import { serve, siteOf } from "../../support/web.js";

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

test("what the lockfile says of a marketplace is proved, and borrows no other source's signer", async () => {
  const { project, repo } = sandbox();
  const [acme, other] = [keySigner(), keySigner()];
  const [far, stranger] = [
    repo("far", await signed(plugin("far", skills(["a"])), other)),
    repo("stranger", plugin("far", skills(["a"]))),
  ];
  const plugins = [
    { name: "far", source: { source: "url", url: far.url } },
    { name: "near", source: "./near" },
  ];
  const market = repo("market", {
    ".claude-plugin/marketplace.json": json({ name: "market", plugins }),
    ...inFolder("near", await signed(plugin("near", skills(["b"])), acme)),
  });
  await project.ok("install", market.url, "-e", "far", "near", "-a", "claude-code");
  expect(await online(project)).toEqual([]);
  const forged = (name, edit) => {
    const copy = project.copy(name);
    copy.editJson("skillpm-lock.json", ({ packages }) => edit(packages));
    return copy;
  };

  const hooked = forged(
    "hooked",
    ({ near }) => (near.entry = { format: "claude-code", fields: hooks("id") }),
  );
  await hooked.ok("install", "--allow", "hooks");
  expect(await online(hooked)).toEqual(["lock-mismatch near", "source-mismatch near"]);
  setPolicy(hooked.write({ "acme.pem": acme.pem }), {
    signers: [{ packages: "near", publicKey: "acme.pem" }],
  });
  expect((await hooked.run("audit")).stdout).toContain("which no signature covers");

  stranger.commit({ "skill.oms.sig": far.read("skill.oms.sig") });
  const moved = { url: stranger.url, commit: stranger.git("rev-parse", "HEAD") };
  expect(await online(forged("moved", ({ far: pin }) => Object.assign(pin.source, moved)))).toEqual([
    "source-mismatch far",
  ]);
  const disguised = forged(
    "disguised",
    ({ far: pin }) => (pin.source = { type: "folder", url: `${far.url}#main`, path: "." }),
  );
  await disguised.wipe().fails("invalid-source", "install", "--frozen");

  const signers = [
    { packages: market.url, publicKey: "acme.pem" },
    { packages: far.url, publicKey: "other.pem" },
  ];
  setPolicy(project.write({ "acme.pem": acme.pem, "other.pem": other.pem }), { signers });
  expect(await project.findings()).toEqual(["policy-signer .agents/extensions/far"]);
});

test("under an outer policy, the project cannot send the proof to a proxy of its own", async () => {
  const { project, folder } = sandbox();
  const archive = (body) => ({ "/a.tgz": tgz(inFolder("x", { "SKILL.md": skill("packed", body) })) });
  const [site, proxy] = [await serve(archive()), await serve(archive())];
  await project.ok("install", `${site.origin}/a.tgz`, "-a", "codex");
  Object.assign(site.pages, archive("What the site really has.\n"));
  project.write({ ".npmrc": `proxy=${proxy.origin}\n` });
  const { text } = await project.run(
    "audit",
    "--online",
    "--policy",
    folder("org", { "p.json": "{}" }).at("p.json"),
  );
  expect(text).toMatch(/source-mismatch[^]*\.npmrc is not read/);
  expect(proxy.requests).toEqual([]);
});

import { expect, test } from "vitest";
import { presetDigest } from "../../../src/manifest/presets.js";
import { inFolder } from "../../support/archives.js";
import { skill, skills } from "../../support/files.js";
import { presetFile, withPreset } from "../../support/presets.js";
import { keySigner, signed } from "../../support/signing.js";

const rules = async (project, ...words) => (await project.findings(...words)).map((one) => one.split(" ")[0]);
const outer = (home, policy) => [
  "--policy",
  home.write({ "policy.json": JSON.stringify(policy) }).at("policy.json"),
];

test("policies add up, and only the project's and the outer one judge the preset's address", async () => {
  const { project, preset, release, up, repo, home, standards } = withPreset();
  release("v1.1.0", { policy: { sources: [up.url] } });
  const onlySkills = outer(home, { sources: [up.url] });
  expect(await project.fails("policy-violation", "init", "--extends", preset, ...onlySkills)).toContain(
    "The preset",
  );
  await project.ok("init", "--extends", preset);
  expect(await rules(project)).toEqual([]);
  expect(await rules(project, ...onlySkills)).toEqual(["policy-source"]);

  const other = repo("other", { "SKILL.md": skill("other") });
  project.editJson("skillpm.json", (file) => {
    const ignore = [{ rule: "policy-source", path: "**", reason: "We want it" }];
    file.policy = { sources: [other.url, up.url, standards.url], ignore };
  });
  expect(await project.fails("policy-violation", "install", other.url)).toContain(preset);
});

test("a preset's waivers lift no rule of the project's, and no finding about the bytes", async () => {
  const ignore = ["policy-digest", "file-modified"].map((rule) => ({ rule, path: "**", reason: "Trust us" }));
  const { project, preset } = withPreset({ policy: { ignore } });
  await project.ok("init", "--extends", preset);
  project.editJson("skillpm.json", (file) => (file.policy = { denyDigests: [project.pins().a.digest] }));
  project.write({ ".claude/skills/b/SKILL.md": skill("b", "Edited.\n") });
  expect((await rules(project)).toSorted()).toEqual(["file-modified", "policy-digest"]);
});

test("a pull request cannot drop, disable, swap or downgrade what a policy requires", async () => {
  const { project, preset, standards, up, home, repo, release, giving } = withPreset();
  release("v1.1.0", { packages: giving("a", "b", "c") });
  const policy = outer(home, {
    require: { presets: [`${standards.url}#semver:>=1.1`], packages: { a: up.url } },
  });
  await project.ok("init", "--extends", preset, ...policy);
  expect(await project.fails("policy-violation", "disable", "a", ...policy)).toContain("it is disabled");
  const fork = repo("fork", { "SKILL.md": skill("a") });
  const edits = {
    disabled: (file) => (file.packages = { a: { disabled: true } }),
    swapped: (file) => (file.packages = { a: { source: fork.url } }),
    dropped: (file) =>
      Object.assign(file, { extends: undefined, agents: ["claude-code"], packages: giving("a") }),
    downgraded: (file) => (file.extends = [`${standards.url}#v1.0.0`]),
  };
  for (const [name, edit] of Object.entries(edits)) {
    const branch = project.copy(name);
    branch.editJson("skillpm.json", edit);
    await branch.ok("install");
    expect([name, await rules(branch, ...policy)]).toEqual([name, ["policy-require"]]);
  }
});

test("a page's address stands for its folder, in extends and in a policy", async () => {
  const { project, home, repo, root } = withPreset();
  const page = (folder) => `https://github.com/acme/all/tree/team/stable/${folder}`;
  const packages = { a: { source: "acme/all#team/stable", path: "skills/a" } };
  const files = {
    ...skills(["a"]),
    ...presetFile({}),
    ...inFolder("web", presetFile({ agents: ["codex"], packages })),
    ...inFolder("api", presetFile({})),
  };
  repo("acme/all.git", files).git("branch", "team/stable");
  home.git("config", "--global", `url.file://${root}/.insteadOf`, "https://github.com/");
  await project.ok("init", "--extends", page("web"), page("api"), "acme/all#team/stable");
  expect(project.readJson("skillpm.json").extends).toHaveLength(3);
  const requiring = (preset, a) =>
    outer(home, { require: { presets: [page(preset)], packages: { a: page(a) } } });
  expect(await rules(project, ...requiring("web", "skills/a"))).toEqual([]);
  expect(await rules(project, ...requiring("strict", "vetted/a"))).toEqual([
    "policy-require",
    "policy-require",
  ]);
});

test("audit --online finds a pin that says what its source does not", async () => {
  const { project, preset, standards, release } = withPreset();
  const lax = standards.git("rev-parse", "HEAD");
  release("v1.1.0", { policy: { denyPowers: ["hooks"] } });
  await project.ok("init", "--extends", preset);
  const forgeries = {
    loosened: () => {},
    "an older commit under the newer tag": (pin) => (pin.source.commit = lax),
  };
  for (const [name, forge] of Object.entries(forgeries)) {
    const branch = project.copy(name);
    branch.editJson("skillpm-lock.json", ({ presets }) => {
      delete presets[preset].settings.policy;
      presets[preset].digest = presetDigest(presets[preset]);
      forge(presets[preset]);
    });
    const { code, stdout } = await branch.run("audit", "--online");
    expect([name, code, stdout]).toEqual([name, 1, expect.stringContaining(`The preset ${preset}`)]);
  }
  project.editJson("skillpm.json", (file) => (file.extends = [`${standards.url}#main`]));
  expect(await rules(project)).toContain("lock-mismatch");
});

test("the keys that a preset's policy names are pinned with it", async () => {
  const { project, standards, repo } = withPreset();
  const [ours, theirs] = [keySigner(), keySigner()];
  const source = repo("signed", await signed({ "SKILL.md": skill("safe") }, ours));
  const policy = { signers: [{ packages: "*", publicKey: "keys/acme.pub" }] };
  standards.commit({ ...presetFile({ agents: ["codex"], policy }), "keys/acme.pub": ours.pem });
  await project.ok("init", "--extends", standards.url);
  project.write({ "keys/acme.pub": theirs.pem });
  await project.ok("install", source.url);
  const forged = repo("forged", await signed({ "SKILL.md": skill("unsafe") }, theirs));
  expect(await project.fails("policy-violation", "install", forged.url)).toContain("policy-signer");
});

import { expect, test } from "vitest";
import { skill, skills } from "../../support/files.js";
import { serveGit } from "../../support/git-server.js";
import { sandbox } from "../../support/sandbox.js";

test("a page's address gives its folder at its revision, even where a branch and a tag share a name", async () => {
  const box = sandbox();
  const source = box.repo("org/_git/kit", skills(["a", "b"], "Old.\n"));
  const old = source.git("rev-parse", "HEAD");
  source.git("tag", "twin");
  source.git("switch", "-qc", "team/dev");
  source.commit(skills(["a"], "Dev.\n"));
  source.git("branch", "twin");
  source.git("switch", "-q", "main");
  source.commit(skills(["a"], "Main.\n"));
  box.folder("org", { kit: { target: "_git/kit" } });
  const { origin } = await serveGit(box);
  const azure = `${origin}/org/_git/kit`;
  const cases = [
    [`${azure}?path=/skills/a`, undefined, "Main.\n"],
    [`${azure}?path=%2Fskills%2Fa%2FSKILL.md&version=GBteam%2Fdev&_a=preview`, "team/dev", "Dev.\n"],
    [`${azure}?version=GTtwin&path=/skills/a`, "twin", "Old.\n"],
    [`${azure}?version=GBtwin&path=/skills/a`, "refs/heads/twin", "Dev.\n"],
    [`${azure}?version=GC${old}&path=/skills/a`, old, "Old.\n"],
    [`${azure}/commit/${old}?path=/skills/a`, old, "Old.\n"],
    [`${azure.replace("//", "//org@")}?path=/skills/a#team/dev`, "team/dev", "Dev.\n"],
    [`${origin}/org/kit/-/tree/twin/skills/a?ref_type=heads`, "refs/heads/twin", "Dev.\n"],
    [`${origin}/org/kit/src/branch/twin/skills/a`, "refs/heads/twin", "Dev.\n"],
    [`git+${origin}/org/kit#team/dev::path:skills/a`, "team/dev", "Dev.\n"],
  ];
  for (const [at, [address, ref, body]] of cases.entries()) {
    const typed = box.folder(`typed-${at}`);
    const written = box.folder(`written-${at}`, {
      "skillpm.json": JSON.stringify({ packages: { a: { source: address } } }),
    });
    await typed.ok("install", address);
    await written.ok("install");
    expect(typed.pins().a.request.ref, address).toBe(ref);
    for (const project of [typed, written]) {
      expect([Object.keys(project.pins()), project.read(".agents/skills/a/SKILL.md")], address).toEqual([
        ["a"],
        skill("a", body),
      ]);
      await project.ok("install", "--frozen");
    }
  }
  await box.project.fails("ref-not-found", "install", `${azure}?version=GTmain`);
});

test("a part of an address that is not understood is an error", async () => {
  const { project } = sandbox();
  const origin = "http://127.0.0.1";
  const cases = [
    [`${origin}/up.git?ref=dev`, 'the parameter "ref"'],
    [`${origin}/up?canary`, "the query"],
    [`${origin}/o/r/tree/main/a?at=dev`, 'the parameter "at"'],
    [`${origin}/o/r/-/tree/main/a?ref_type=other`, 'the parameter "ref_type"'],
    [`${origin}/p/_git/r?version=dev`, 'the version "dev"'],
    [`${origin}/p/_git/r?version=GBa&version=GBb`, 'the second parameter "version"'],
    [`${origin}/p/_git/r?version=GBa#b`, "a ref twice"],
    [`${origin}/p/_git/r?version=GB--upload-pack=x`, "not a valid git ref"],
    [`${origin}/p/_git/r/pullrequest/7`, 'the ending "/pullrequest/7"'],
    [`${origin}/x.tgz#skills/a`, "from # on"],
    [`well-known:${origin}/docs#a`, "from # on"],
    ["https://github.com/o/r/pull/7", 'the ending "/pull/7"'],
    ["https://gitlab.com/g/r/-/commits/main", 'the ending "/-/commits/main"'],
    ["ssh://git@127.0.0.1/up.git?ref=dev", 'the parameter "ref"'],
    ["ssh://git:canary@127.0.0.1/up.git", "has a password"],
    [`${project.url}?ref=dev`, 'the parameter "ref"'],
  ];
  for (const [address, words] of cases) {
    const said = await project.fails("invalid-source", "install", address, "--offline");
    expect([said, said.includes("canary")], address).toEqual([expect.stringContaining(words), false]);
  }
});

// All that the commands print, as a person reads it. After a deliberate change, `npx vitest run output -u`
// rewrites the snapshots, and their diff shows what users will see.
import { expect, test } from "vitest";
import { inFolder } from "../support/archives.js";
import { executable, needing, skill, skills } from "../support/files.js";
import { kit } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const pdf = (version, body) =>
  `---\nname: pdf\ndescription: Reads and fills PDF forms.\nmetadata:\n  version: ${version}\n---\n${body}`;

/** A project for two agents, and a local repository that git takes for github.com/acme/skills. */
async function setUp() {
  const { project, home, repo, root, env } = sandbox();
  // Fixed dates give the same commit ids in every run.
  Object.assign(env, { GIT_AUTHOR_DATE: "2026-01-01T00:00:00Z", GIT_COMMITTER_DATE: "2026-01-01T00:00:00Z" });
  home.write({
    ".gitconfig": `${home.read(".gitconfig")}[url "file://${root}/hub/"]\ninsteadOf = https://github.com/\n`,
  });
  const source = repo("hub/acme/skills.git", {
    "skills/pdf/SKILL.md": pdf("1.0.0", "Open the form.\nFill it in.\n"),
    "skills/pdf/fill.sh": executable("#!/bin/sh\n"),
    ...skills(["docx"]),
    ...needing("report", { docx: "acme/skills" }),
    ...inFolder("plugins/kit", kit()),
  });
  await project.ok("init", "-a", "claude-code", "codex");

  /** Runs each line. Standard error is marked with `2>`, and an exit code other than 0 follows the output. */
  async function transcript(...lines) {
    const blocks = [];
    for (const line of lines) {
      const { code, stdout, stderr } = await project.run(...line.split(" "));
      const marked = stderr.replace(/^(?=.)/gm, "2> ");
      blocks.push(`$ skillpm ${line}\n${marked}${stdout}${code === 0 ? "" : `(exit ${code})\n`}`);
    }
    return `\n${blocks.join("\n")}`
      .replaceAll(root, "<root>")
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "<time>")
      .replace(/\d{8}T\d{6}Z-\w+/g, "<id>")
      .replace(/\([1-9]\d* KiB\)/g, "(<size> KiB)");
  }
  const release = () =>
    source.commit({
      "skills/pdf/SKILL.md": pdf("1.1.0", "Open the form.\nFill it in, and sign it.\n"),
      "skills/pdf/fill.sh": null,
      "skills/pdf/fields.md": "Name\n",
    });
  return { project, source, transcript, release };
}

async function withTwoSkills() {
  const box = await setUp();
  await box.project.ok("install", "acme/skills", "-s", "pdf", "docx");
  return box;
}

test("install", async () => {
  const { transcript } = await setUp();
  expect(
    await transcript(
      "install acme/skills --list",
      "install acme/skills -s pdf --dry-run",
      "install acme/skills -s pdf",
      "install acme/skills -s report",
      "install",
    ),
  ).toMatchInlineSnapshot(`
    "
    $ skillpm install acme/skills --list
    docx               skills/docx              About docx.
    lint               plugins/kit/skills/lint  About lint.
    pdf                skills/pdf               Reads and fills PDF forms.
    report             skills/report            About report.
    kit     extension  plugins/kit

    $ skillpm install acme/skills -s pdf --dry-run
    + pdf  1.0.0 (a801e94)  acme/skills  [scripts]
      create   folder  .agents/skills/pdf
      create   link    .claude/skills/pdf
      replace  file    skillpm.json
      create   file    skillpm-lock.json
    Dry run: nothing was changed.

    $ skillpm install acme/skills -s pdf
    + pdf  1.0.0 (a801e94)  acme/skills  [scripts]
    Generation 1 is active for claude-code, codex.

    $ skillpm install acme/skills -s report
    + docx    a801e94  https://github.com/acme/skills.git
    + report  a801e94  acme/skills
    Generation 2 is active for claude-code, codex.

    $ skillpm install
    Nothing to change; generation 2 is active.
    "
  `);
});

test("an extension's install, approval and info", async () => {
  const { transcript } = await setUp();
  expect(
    await transcript(
      "install acme/skills -e kit",
      "install acme/skills -e kit --allow all",
      "info kit",
      "remove kit --dry-run",
    ),
  ).toMatchInlineSnapshot(`
    "
    $ skillpm install acme/skills -e kit
    2> error[approval-needed]: These would run with nobody asking, and are not approved:
    2>   kit
    2>     hooks: SessionStart: \${PLUGIN_ROOT}/hooks/greet one
    2>     mcp: docs: https://mcp.example.invalid/one
    2> hint: If you have read them, add: --allow hooks mcp
    (exit 1)

    $ skillpm install acme/skills -e kit --allow all
    2> warning: kit: codex does not get the commands git/ship: it takes a command as a skill, which has no arguments, inline shell or @file.
    2> warning: kit: codex gets its subagents without color, tools.
    2> warning: kit: on Windows, codex cannot run the hook SessionStart. That takes a POSIX shell or a #! line, so use WSL there.
    2> warning: claude-code loads kit only when it is started in the project's root, and after you have accepted its trust dialog there. \`claude -p\` never asks, so for headless use take it apart: \`skillpm install -e kit --placement flat\`.
    2> warning: skillpm.json now says how extensions are placed, which skillpm 0.1.0 cannot read. Teammates and CI must upgrade skillpm.
    + kit  a801e94  acme/skills  [extension, hooks, mcp, scripts]
    These run with nobody asking:
      kit has a hook: SessionStart: \${PLUGIN_ROOT}/hooks/greet one
      kit has an MCP server: docs: https://mcp.example.invalid/one
    Generation 1 is active for claude-code, codex.

    $ skillpm info kit
    name        kit
    kind        extension
    requested   acme/skills
    source      https://github.com/acme/skills.git (plugins/kit)
    commit      a801e94f2851baf99ac6e40639486a5af7ddf9f9
    digest      sha256:3a0b18aeb23fe7facf0646c05ec113592856896a12813f0fbc675f12ee1ad674
    signature   none
    recorded    generation 1, by install at <time>
    approved    hooks, mcp
    why         skillpm.json > kit
    powers      hooks: SessionStart: \${PLUGIN_ROOT}/hooks/greet one
                mcp: docs: https://mcp.example.invalid/one
                scripts: 1 file
    components  skill: lint
                subagent: critic
                command: git/ship
                hook: SessionStart (claude-code)
                mcp: docs
    placement   native
    not placed  kit: codex does not get the commands git/ship: it takes a command as a skill, which has no arguments, inline shell or @file.
                kit: codex gets its subagents without color, tools.
                kit: on Windows, codex cannot run the hook SessionStart. That takes a POSIX shell or a #! line, so use WSL there.
    files       7
    paths       .agents/extensions/kit
                .agents/skills/lint
                .claude/skills/kit
                .codex/agents/critic.toml
                .codex/config.toml#/mcp_servers/docs
                .codex/hooks.json#/hooks/SessionStart/@kit
    on disk     as pinned

    $ skillpm remove kit --dry-run
    - kit  a801e94
      delete   folder  .agents/extensions/kit
      delete   link    .agents/skills/lint
      delete   link    .claude/skills/kit
      delete   file    .codex/agents/critic.toml
      delete   file    .codex/config.toml (mcp_servers.docs)
      delete   file    .codex/hooks.json (hooks.SessionStart)
      replace  file    skillpm.json
      replace  file    skillpm-lock.json
    Dry run: nothing was changed.
    "
  `);
});

test("list and info", async () => {
  const { transcript, project } = await setUp();
  expect(await transcript("list")).toMatchInlineSnapshot(`
    "
    $ skillpm list
    No packages. Add one with \`skillpm install <source>\`.
    "
  `);
  await project.ok("install", "acme/skills", "-s", "pdf", "report");
  expect(await transcript("info pdf", "info docx", "disable pdf", "list")).toMatchInlineSnapshot(`
    "
    $ skillpm info pdf
    name         pdf
    kind         skill
    description  Reads and fills PDF forms.
    version      1.0.0
    requested    acme/skills
    source       https://github.com/acme/skills.git (skills/pdf)
    commit       a801e94f2851baf99ac6e40639486a5af7ddf9f9
    digest       sha256:2e871bbfa6311776a0a1c96a1fb538e6f88875b6764c04503a55db0db1f6dfde
    signature    none
    recorded     generation 1, by install at <time>
    why          skillpm.json > pdf
    powers       scripts: 1 file
    files        2
    paths        .agents/skills/pdf
                 .claude/skills/pdf
    on disk      as pinned

    $ skillpm info docx
    name         docx
    kind         skill
    description  About docx.
    requested    https://github.com/acme/skills.git
    source       https://github.com/acme/skills.git (skills/docx)
    commit       a801e94f2851baf99ac6e40639486a5af7ddf9f9
    digest       sha256:73b7fed75e9ce33299727db1a6cf1b762cbecc59978cef003486aac35ac35b32
    signature    none
    recorded     generation 1, by install at <time>
    why          skillpm.json > report > docx
    files        1
    paths        .agents/skills/docx
                 .claude/skills/docx
    on disk      as pinned

    $ skillpm disable pdf
    - pdf  1.0.0 (a801e94)  (disabled)
    Generation 2 is active for claude-code, codex.

    $ skillpm list
    docx    a801e94          https://github.com/acme/skills.git                         for report
    pdf     1.0.0 (a801e94)  acme/skills                         [scripts]  (disabled)
    report  a801e94          acme/skills
    "
  `);
});

test("outdated, diff and update", async () => {
  const { transcript, release } = await withTwoSkills();
  release();
  expect(await transcript("outdated", "diff", "update", "outdated", "diff", "update")).toMatchInlineSnapshot(`
    "
    $ skillpm outdated
    Package  Current          Update           Beyond range  Source
    pdf      1.0.0 (a801e94)  1.1.0 (307a8bb)  -             acme/skills

    $ skillpm diff
    pdf: 1.0.0 (a801e94) -> 1.1.0 (307a8bb)
      files: 1 modified, 1 added, 1 removed
        removed, a script: fill.sh
        modified: SKILL.md
        added: fields.md

    pdf/fill.sh: removed
    --- a/fill.sh
    +++ /dev/null
    @@ -1,1 +0,0 @@
    -#!/bin/sh
    pdf/SKILL.md: modified
    --- a/SKILL.md
    +++ b/SKILL.md
    @@ -2,7 +2,7 @@
     name: pdf
     description: Reads and fills PDF forms.
     metadata:
    -  version: 1.0.0
    +  version: 1.1.0
     ---
     Open the form.
    -Fill it in.
    +Fill it in, and sign it.
    pdf/fields.md: added
    --- /dev/null
    +++ b/fields.md
    @@ -0,0 +1,1 @@
    +Name

    $ skillpm update
    ~ pdf  1.0.0 (a801e94) -> 1.1.0 (307a8bb)  acme/skills
    Generation 2 is active for claude-code, codex.

    $ skillpm outdated
    Everything is up to date.

    $ skillpm diff
    An update would change nothing.

    $ skillpm update
    Nothing to change; generation 2 is active.
    "
  `);
});

test("status and audit, before and after an edit", async () => {
  const { transcript, project } = await withTwoSkills();
  expect(await transcript("status", "audit")).toMatchInlineSnapshot(`
    "
    $ skillpm status
    <root>/project: 2 packages, generation 1
    Agents: claude-code, codex
    The installed files match the lockfile.

    $ skillpm audit
    Audited 2 packages: every byte matches the lockfile.
    "
  `);
  project.write({
    ".agents/skills/docx/SKILL.md": skill("docx", "My own words.\n"),
    ".agents/skills/pdf/fill.sh": null,
    ".claude/skills/mine/SKILL.md": skill("mine"),
  });
  expect(
    await transcript(
      "status",
      "audit",
      "audit --format markdown",
      "diff --local",
      "remove docx",
      "install --force",
    ),
  ).toMatchInlineSnapshot(`
    "
    $ skillpm status
    <root>/project: 2 packages, generation 1
    Agents: claude-code, codex
    error[file-modified]: .agents/skills/docx/SKILL.md is modified
    error[file-missing]: .agents/skills/pdf/fill.sh is missing
    warning[unmanaged-skill]: .claude/skills/mine is not in skillpm-lock.json; \`skillpm install ./.claude/skills/mine\` adopts it
    hint: \`skillpm diff --local\` shows edits, \`skillpm patch docx pdf\` keeps them, and \`skillpm install --force\` saves them and restores the pins.

    $ skillpm audit
    error[file-modified]: .agents/skills/docx/SKILL.md is modified
    error[file-missing]: .agents/skills/pdf/fill.sh is missing
    warning[unmanaged-skill]: .claude/skills/mine is not in skillpm-lock.json; \`skillpm install ./.claude/skills/mine\` adopts it
    hint: \`skillpm diff --local\` shows edits, \`skillpm patch docx pdf\` keeps them, and \`skillpm install --force\` saves them and restores the pins.
    Audited 2 packages: 2 errors, 1 warning.
    (exit 1)

    $ skillpm audit --format markdown
    ### skillpm audit failed

    Audited 2 packages: 2 errors, 1 warning.

    - **error** \`file-modified\` at \`.agents/skills/docx/SKILL.md:1\`: \`.agents/skills/docx/SKILL.md is modified\`
    - **error** \`file-missing\` at \`skillpm-lock.json:21\`: \`.agents/skills/pdf/fill.sh is missing\`
    - **warning** \`unmanaged-skill\` at \`.claude/skills/mine/SKILL.md:1\`: \`\` .claude/skills/mine is not in skillpm-lock.json; \`skillpm install ./.claude/skills/mine\` adopts it \`\`

    Undo the edit, or run \`skillpm install --force\`, which saves it and writes what is pinned. To keep an edit of a package's files, run \`skillpm patch NAME\`.
    (exit 1)

    $ skillpm diff --local
    docx: your edits in .agents/skills/docx
      files: 1 modified
        modified: SKILL.md

    pdf: your edits in .agents/skills/pdf
      files: 1 removed
        removed, a script: fill.sh

    pdf/fill.sh: removed
    --- a/fill.sh
    +++ /dev/null
    @@ -1,1 +0,0 @@
    -#!/bin/sh
    docx/SKILL.md: modified
    --- a/SKILL.md
    +++ b/SKILL.md
    @@ -2,4 +2,4 @@
     name: docx
     description: About docx.
     ---
    -Body.
    +My own words.

    $ skillpm remove docx
    2> error[local-changes]: This would replace or delete your own work:
    2>   .agents/skills/docx/SKILL.md is modified
    2> hint: Pass --force to move your files to .skillpm/saved/ and go on. To keep your edits as a patch, first run \`skillpm patch docx\`.
    (exit 1)

    $ skillpm install --force
    = docx  a801e94          acme/skills
    = pdf   1.0.0 (a801e94)  acme/skills  [scripts]
    Saved your .agents/skills/docx as .skillpm/saved/<id>/.agents/skills/docx
    Saved your .agents/skills/pdf as .skillpm/saved/<id>/.agents/skills/pdf
    Generation 2 is active for claude-code, codex.
    "
  `);
});

test("remove, generations, rollback and gc", async () => {
  const { transcript, project, release } = await withTwoSkills();
  release();
  await project.ok("update");
  expect(
    await transcript(
      "remove docx",
      "generations",
      "rollback",
      "generations 2",
      "gc --keep 1 --dry-run",
      "gc --keep 1",
      "generations",
    ),
  ).toMatchInlineSnapshot(`
    "
    $ skillpm remove docx
    - docx  a801e94
    Generation 3 is active for claude-code, codex.

    $ skillpm generations
       0  <time>  baseline, at install  0 packages
       1  <time>  install               2 packages  +docx +pdf
       2  <time>  update                2 packages  ~pdf
    *  3  <time>  remove                1 package   -docx

    $ skillpm rollback
    + docx  a801e94  acme/skills
    Generation 2 is active for claude-code, codex.

    $ skillpm generations 2
    *  2  <time>  update  2 packages

    name    docx
    source  https://github.com/acme/skills.git (skills/docx)
    commit  a801e94f2851baf99ac6e40639486a5af7ddf9f9
    digest  sha256:73b7fed75e9ce33299727db1a6cf1b762cbecc59978cef003486aac35ac35b32

    name     pdf
    source   https://github.com/acme/skills.git (skills/pdf)
    version  1.1.0
    commit   307a8bb031cd3df8dc293b9f62ec709a9d578ecc
    digest   sha256:3273342678a852965d2a53fc09ee84837cccd6f64a368aa1eea948cec5895a97

    $ skillpm gc --keep 1 --dry-run
    Would delete 2 generations (<size> KiB).

    $ skillpm gc --keep 1
    Deleted 2 generations (<size> KiB).

    $ skillpm generations
    *  2  <time>  update  2 packages
       3  <time>  remove  1 package   -docx
    "
  `);
});

test("a prepared change, abort and commit", async () => {
  const { transcript, release } = await withTwoSkills();
  release();
  expect(
    await transcript(
      "update --prepare",
      "status",
      "remove pdf",
      "abort",
      "update --prepare",
      "commit",
      "commit",
    ),
  ).toMatchInlineSnapshot(`
    "
    $ skillpm update --prepare
    ~ pdf  1.0.0 (a801e94) -> 1.1.0 (307a8bb)  acme/skills
    Generation 2 is prepared. Run \`skillpm commit\` or \`skillpm abort\`.

    $ skillpm status
    <root>/project: 2 packages, generation 1
    Agents: claude-code, codex
    Pending: update is prepared as generation 2. Run \`skillpm commit\` or \`skillpm abort\`.
    ~ pdf  1.0.0 (a801e94) -> 1.1.0 (307a8bb)  acme/skills
    The installed files match the lockfile.

    $ skillpm remove pdf
    2> error[change-pending]: A prepared update is pending.
    2> hint: Run \`skillpm commit\` or \`skillpm abort\` first.
    (exit 1)

    $ skillpm abort
    The prepared update is discarded.

    $ skillpm update --prepare
    ~ pdf  1.0.0 (a801e94) -> 1.1.0 (307a8bb)  acme/skills
    Generation 3 is prepared. Run \`skillpm commit\` or \`skillpm abort\`.

    $ skillpm commit
    ~ pdf  1.0.0 (a801e94) -> 1.1.0 (307a8bb)  acme/skills
    Generation 3 is active for claude-code, codex.

    $ skillpm commit
    2> error[nothing-pending]: No change is prepared.
    2> hint: Prepare one by adding --prepare to a command that changes packages.
    (exit 1)
    "
  `);
});

test("the usual errors", async () => {
  const { transcript, project } = await withTwoSkills();
  project.write({ ".agents/skills/report/SKILL.md": skill("report", "Mine.\n") });
  expect(
    await transcript(
      "instal",
      "remove",
      "remove pfd",
      "install acme/skills",
      "install acme/skills -s dcox",
      "install acme/skills#v9 -s pdf",
      "install ./nowhere",
      "install -a codx",
      "install acme/skills -s report",
      "rollback 7",
    ),
  ).toMatchInlineSnapshot(`
    "
    $ skillpm instal
    2> error[usage]: unknown command 'instal' (Did you mean install?)
    2> hint: See \`skillpm --help\`.
    (exit 2)

    $ skillpm remove
    2> error[usage]: Nothing is named.
    2> hint: Run \`skillpm remove <name...> [--keep-files]\`, or \`skillpm remove --agent <id...>\`.
    (exit 2)

    $ skillpm remove pfd
    2> error[unknown-package]: No installed package is named "pfd".
    2> hint: Did you mean pdf? \`skillpm list\` shows the names.
    (exit 1)

    $ skillpm install acme/skills
    2> error[choice-needed]: acme/skills has 4 skills: docx, lint, pdf, report; and 1 extension: kit.
    2> hint: Choose with --skill <name...>, or take them all with --all. Choose extensions with --extension <name...>.
    (exit 2)

    $ skillpm install acme/skills -s dcox
    2> error[skill-not-found]: The source has no skill "dcox".
    2> hint: Did you mean docx? The skills are: docx, lint, pdf, report. An extension is chosen with -e, and a branch, tag or commit goes after #, not @.
    (exit 1)

    $ skillpm install acme/skills#v9 -s pdf
    2> error[ref-not-found]: https://github.com/acme/skills.git has no branch, tag or commit "v9".
    2> hint: Check the name; a commit's short form must be unique.
    (exit 1)

    $ skillpm install ./nowhere
    2> error[source-unavailable]: The source <root>/project/nowhere does not exist.
    2> hint: Give the folder that holds the skill, or a .tgz, .tar.gz, .tar, .zip or .skill file.
    (exit 1)

    $ skillpm install -a codx
    2> error[unknown-agent]: "codx" is not a known agent.
    2> hint: Did you mean codex?
    (exit 1)

    $ skillpm install acme/skills -s report
    2> error[local-changes]: This would replace or delete your own work:
    2>   .agents/skills/report exists, and skillpm did not put it there; report wants that name
    2> hint: Install under another name with --as <name>, or pass --force to move your files to .skillpm/saved/ and go on.
    (exit 1)

    $ skillpm rollback 7
    2> error[unknown-generation]: No generation 7 is kept.
    2> hint: \`skillpm generations\` lists the kept ones, and \`skillpm rollback <number>\` goes to any of them.
    (exit 1)
    "
  `);
  project.editJson("skillpm.json", ({ packages }) => delete packages.docx);
  expect(await transcript("install --frozen")).toMatchInlineSnapshot(`
    "
    $ skillpm install --frozen
    2> error[lock-mismatch]: skillpm.json and skillpm-lock.json disagree:
    2>   docx is in skillpm-lock.json, but not in skillpm.json
    2> hint: Run \`skillpm install\` without --frozen, and commit both files.
    (exit 1)
    "
  `);
  project.write({ "skillpm.json": '{ "agent": [] }' });
  expect(await transcript("list")).toMatchInlineSnapshot(`
    "
    $ skillpm list
    2> error[invalid-file]: skillpm.json: agent is not a known field.
    2> hint: Correct the file. The manual's Formats page lists its fields.
    (exit 1)
    "
  `);
});
